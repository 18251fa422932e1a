"""Whether the cluster sees the restarted kubelet as the plan predicted."""

from __future__ import annotations

from .._k8s import nodes, paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model import pods
from .._k8s.waiting import Deadline, poll
from .._values.errors import EvictionError, Finding
from .._values.timestamps import stamp
from .model.fields import differences
from .plan import Plan


def verify(api: Api, before: Object, plan: Plan, restarted_at: float, timeout: float) -> None:
    """Wait for /configz where there is one, allocatable, and the new process's heartbeat; fail with what is missing."""
    problems: list[Finding | None] = []

    def agrees() -> bool:
        try:
            problems.append(_problem(api, before, plan, restarted_at))
        except ApiError as error:  # The restart takes the proxy away, and on k3s the API server itself.
            problems.append(Finding(error.code, error.message))
        return problems[-1] is None or problems[-1].code == "configz_mismatch"

    poll(agrees, Deadline(timeout), 0.3)
    if last := problems[-1]:
        raise EvictionError(last.code, f"The restarted kubelet could not be verified. {last.message}")


def _problem(api: Api, before: Object, plan: Plan, restarted_at: float) -> Finding | None:
    name, expected = before["metadata"]["name"], plan.review
    running = nodes.configz(api, name, attempts=1) if plan.after.serves_configz() else expected.settings
    if wrong := differences(running, expected.settings):
        listed = "; ".join(f"{field} is {running.get(field)}, not {expected.settings[field]}" for field in wrong)
        return Finding("configz_mismatch", f"In its /configz, {listed}. Something else must be setting it.")
    node = api.request("GET", paths.nodes(name), attempts=1)
    ready: Object = next((each for each in node["status"].get("conditions", ()) if each["type"] == "Ready"), {})
    # A dead kubelet leaves its Node Ready. The heartbeat and the restart are both dated by the node's clock.
    since = stamp(int(restarted_at))
    if (ready.get("lastHeartbeatTime") or "") < since:
        return Finding("node_not_ready", f"It has not reported the status of node {name}.")
    if pods.is_ready(before) and not pods.is_ready(node):
        return Finding("node_not_ready", f"Node {name} is no longer Ready: {ready.get('message')}.")
    reported = pods.amounts(node["status"].get("allocatable"))
    for resource, amount in expected.allocatable.items():
        if resource in before["status"].get("allocatable", ()) and reported.get(resource) != amount:
            return Finding(
                "allocatable_mismatch", f"Its allocatable {resource} is {reported.get(resource)}, not {amount}."
            )
    return None
