"""The taint eviction controller as the API shows it: through the control plane's own pods, and its events."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .._k8s import paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model import pods, tolerations
from .._k8s.model.taints import NO_EXECUTE
from .._k8s.nodes import pods_on
from .._k8s.waiting import Deadline, wait_for
from .._values.container_flags import CommandLine, find_container, words_of
from .._values.errors import EvictionError, Finding
from .._values.releases import release_of
from . import model

NAMESPACE = "kube-system"
_LABELS = ("component", "k8s-app")  # kubeadm and RKE2 use the first, kOps the second


def is_enabled(api: Api) -> bool | None:
    """Whether a NoExecute taint evicts. None if the control plane, or a lack of permission, hides that."""
    try:
        return _verdict(_managers(api, _pods_of(api, model.MANAGER)))
    except EvictionError:
        return None


def observe(api: Api) -> dict[str, Any]:
    """The result of taint_eviction_controller_info."""
    managers = _managers(api, _pods_of(api, model.MANAGER))
    servers = [_server(pod) for pod in _pods_of(api, model.API_SERVER)]
    enabled = _verdict(managers)
    seconds = {option: _common([server[option] for server in servers]) for option in model.TOLERATIONS}
    findings = []
    if not managers:
        message = (
            f"No {model.MANAGER} pod shows in {NAMESPACE}: a managed or embedded control plane hides whether taints "
            "evict. eviction_check with kind: taint finds out by trying."
        )
        findings.append(Finding("control_plane_hidden", message))
    if enabled is False:
        findings.append(Finding("controller_off", f"The {model.CONTROLLER} is off: NoExecute taints evict nothing."))
    if len({manager["enabled"] for manager in managers}) > 1:
        findings.append(Finding("managers_disagree", "The controller managers differ, so a new leader changes this."))
    if any(len({server[option] for server in servers}) > 1 for option in model.TOLERATIONS):
        findings.append(
            Finding("api_servers_disagree", "A new pod's tolerations depend on which API server admits it.")
        )
    return {
        "enabled": enabled,
        **seconds,
        "recent_deletions": _recent_deletions(api),
        "controller_managers": managers,
        "api_servers": servers,
        "findings": [finding.as_dict() for finding in findings],
    }


def awaiting_eviction(api: Api) -> list[str]:
    """The pods that the controller would delete, at once or in time, for the taints that nodes have now."""
    doomed = []
    for node in api.items(paths.nodes()):
        taints = node["spec"].get("taints") or ()
        if any(taint["effect"] == NO_EXECUTE for taint in taints):
            doomed += [
                pods.name(pod)
                for pod in pods_on(api, node["metadata"]["name"])
                if not (pods.is_finished(pod) or pods.is_terminating(pod))
                and tolerations.fate(pod["spec"].get("tolerations"), taints).when != tolerations.NEVER
            ]
    return doomed


def await_shown(api: Api, server: list[str], manager: list[str], deadline: Deadline) -> None:
    """Wait until the API shows one host's pods with these command lines.

    A kubelet that could not replace a mirror pod while its API server was away tries again after a minute or more,
    or as soon as that pod changes. So where that is permitted, the stale one gets an annotation.
    """

    def words(pod: Object, program: str) -> list[str]:
        return words_of(find_container(pod["spec"], program, pods.name(pod)))

    def shown() -> bool:
        servers = _pods_of(api, model.API_SERVER)
        nodes = {pod["spec"]["nodeName"] for pod in servers if words(pod, model.API_SERVER) == server}
        managers = [pod for pod in _pods_of(api, model.MANAGER) if pod["spec"]["nodeName"] in nodes]
        if any(words(pod, model.MANAGER) == manager for pod in managers):
            return True
        for pod in managers:
            with suppress(ApiError):
                mark = {"uid": pod["metadata"]["uid"], "annotations": {"headroom.eviction/stale": "true"}}
                api.patch(paths.pods(NAMESPACE, pod["metadata"]["name"]), {"metadata": mark})
        return False

    wait_for(shown, deadline, "the API to show the new pods", interval=2)


def _pods_of(api: Api, program: str) -> list[Object]:
    for label in _LABELS:
        if found := list(api.items(paths.pods(NAMESPACE), {"labelSelector": f"{label}={program}"})):
            return found
    return []


def _managers(api: Api, found: list[Object]) -> list[dict[str, Any]]:
    leader = _leader(api) if len(found) > 1 else None
    managers = []
    for pod in found:
        container = find_container(pod["spec"], model.MANAGER, pods.name(pod))
        node = pod["spec"].get("nodeName", "")
        managers.append(
            {
                **_identity(pod),
                "enabled": model.evicts(CommandLine(container, model.MANAGER), release_of(container.get("image"))),
                "leader": len(found) == 1 or leader in (node, node.partition(".")[0]),
            }
        )
    return managers


def _server(pod: Object) -> dict[str, Any]:
    line = CommandLine(find_container(pod["spec"], model.API_SERVER, pods.name(pod)), model.API_SERVER)
    seconds = model.toleration_seconds(line) if model.adds_tolerations(line) else dict.fromkeys(model.TOLERATIONS)
    return {**_identity(pod), **seconds}


def _identity(pod: Object) -> dict[str, Any]:
    return {"pod": pod["metadata"]["name"], "node": pod["spec"].get("nodeName"), "ready": pods.is_ready(pod)}


def _leader(api: Api) -> str | None:
    """The host name in the controller managers' Lease, if it may be read."""
    try:
        lease = api.get(paths.resource("coordination.k8s.io/v1", "leases", model.MANAGER, namespace=NAMESPACE))
    except ApiError as error:
        if error.status in (403, 404):
            return None
        raise
    return str(lease["spec"].get("holderIdentity") or "").rpartition("_")[0].lower() or None


def _verdict(managers: list[dict[str, Any]]) -> bool | None:
    """Only the leader acts. Where it is unknown, all must agree."""
    verdict: bool | None = _common([each["enabled"] for each in [m for m in managers if m["leader"]] or managers])
    return verdict


def _common(values: list[Any]) -> Any:
    return values[0] if len(set(values)) == 1 else None


def _recent_deletions(api: Api) -> int:
    """Counted from events, which every control plane shows. A cancelled eviction has the same reason."""
    events = api.items(paths.resource("v1", "events"), {"fieldSelector": "reason=TaintManagerEviction"})
    return sum(_occurrences(event) for event in events if event.get("message", "").startswith("Marking for deletion"))


def _occurrences(event: Mapping[str, Any]) -> int:
    return int(event.get("count") or 1)
