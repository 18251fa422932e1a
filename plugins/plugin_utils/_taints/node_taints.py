"""The work of ``node_taint``: plan every node, judge the evictions as a whole, write, and wait."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._k8s import paths
from .._k8s.api import Object
from .._k8s.deletions import Departure, await_deletions
from .._k8s.model import taints
from .._k8s.model.taints import Plan, Taint
from .._k8s.model.tolerations import NEVER, fate
from .._k8s.parallel import Tally, attempt_all
from .._k8s.pod_lister import PodLister, violated_budgets
from .._k8s.selection import named_nodes, select_nodes
from .._k8s.task import Task
from .._k8s.waiting import Deadline
from .._values import lenient
from .._values.errors import EvictionError, Finding, enforce
from .._values.listing import DEFAULT_LIMIT, Caps, count, some
from . import model as taint_forecast
from .model import Outlook, evicting
from .tainting import timestamp, write_taints

DEFAULT_TIMEOUT = 300
EARLY_SECONDS = 2
LATE_SECONDS = 10


@dataclass(frozen=True)
class Request:
    """The task's options, checked. A node's taints are None where they were left out."""

    nodes: dict[str, Object]
    wanted: dict[str, list[Taint] | None]
    state: str
    exclusive: bool
    max_evictions: int | None
    wait: bool
    timeout: float
    allow: list[str]

    def plan(self, node: Object) -> Plan:
        """Plan one node, as last read."""
        wanted = self.wanted[node["metadata"]["name"]]
        return taints.plan(node, wanted, state=self.state, exclusive=self.exclusive, now=timestamp())

    def awaited(self, node: str) -> list[taints.Stored]:
        """Return the NoExecute taints whose victims to wait for, be they new or not."""
        wanted = self.wanted[node] if self.wait and self.state == "present" else None
        return evicting(taint.as_dict() for taint in wanted or ())


def converge(task: Task) -> dict[str, Any]:
    """Run the module."""
    request = _request(task)
    plans = {name: request.plan(node) for name, node in request.nodes.items()}
    pods, forecast = _judge(task, request, plans)
    pending = {name: plan for name, plan in plans.items() if plan.changed}
    if task.check_mode:
        return _result(request, pending, "would change") | {"forecast": forecast}

    written_at: dict[str, float] = {}

    def write(name: str) -> Plan:
        written_at[name] = time.monotonic()
        return write_taints(task.api, paths.nodes(name), request.nodes[name], request.plan)

    tally = attempt_all(write, pending)
    written = {name: plan for name, plan in tally.done.items() if plan.changed}
    result = _result(request, written, "changed") | {"forecast": forecast}
    if tally.failed:
        raise incomplete(tally, "tainted", result)
    if request.wait:
        leaving = [each for each in pods if _is_awaited(each, request)]
        try:
            result |= _wait(task, request, leaving, written_at)
        except EvictionError as error:
            message = f"The taints are in place. {error.message}"
            raise EvictionError(error.code, message, **result, **error.details) from error
    return result


def incomplete(tally: Tally[str, Any], verb: str, result: Mapping[str, Any]) -> EvictionError:
    """Describe writes to nodes of which some failed. If none succeeded, the code is that of the cause."""
    cause = next(iter(tally.failed.values()))
    rest = [*tally.failed, *tally.untried]
    return EvictionError(
        "partial_failure" if tally.done else cause.code,
        f"{count(len(rest), 'node')} could not be {verb} ({some(rest)}); {len(tally.done)} done. {cause.message}",
        **result,
        failed_nodes=[{"node": name, **Finding(e.code, e.message).as_dict()} for name, e in tally.failed.items()],
        untried_nodes=tally.untried,
    )


def optional_count(params: Mapping[str, Any], option: str) -> int | None:
    """Read a number that is not negative, or None if the option is blank."""
    return None if lenient.is_blank(params[option]) else lenient.integer(params[option], option, minimum=0)


def _request(task: Task) -> Request:
    params = task.params
    removing = params["state"] == "absent"

    def parse(given: object, option: str) -> list[Taint] | None:
        if given is not None:
            return taints.parse_taints(given, option, removing=removing)
        if not (removing or params["exclusive"]):
            raise EvictionError("invalid_option", f"{option} is required, unless state is absent or exclusive is set.")
        return None

    if removing and params["exclusive"]:
        raise EvictionError("invalid_option", "exclusive needs state: present. To remove all our taints, omit taints.")
    max_evictions = optional_count(params, "max_evictions")
    timeout = DEFAULT_TIMEOUT if lenient.is_blank(params["timeout"]) else lenient.seconds(params["timeout"], "timeout")
    allow = lenient.string_list(params["allow"], "allow")
    wanted: dict[str, list[Taint] | None]
    if params["per_node"] is None:
        shared = parse(params["taints"], "taints")
        nodes = select_nodes(task.api, params)
        wanted = dict.fromkeys(nodes, shared)
    elif params["per_node"]:
        wanted = {name: parse(given, f"per_node[{name}]") for name, given in params["per_node"].items()}
        nodes = named_nodes(task.api, list(wanted))
    else:
        raise EvictionError("invalid_option", "per_node names no node.")
    return Request(nodes, wanted, params["state"], params["exclusive"], max_evictions, params["wait"], timeout, allow)


def _judge(task: Task, request: Request, plans: Mapping[str, Plan]) -> tuple[list[Outlook], dict[str, Any]]:
    """Forecast the nodes whose NoExecute taints matter, and refuse what the guards object to."""
    watched = {
        name: plan
        for name, plan in plans.items()
        if evicting(plan.added) or request.awaited(name) or (evicting(plan.removed) and evicting(plan.after))
    }
    pods = taint_forecast.outlooks(watched, PodLister(task.api).summaries(watched))
    victims = [each.pod for each in pods if each.caused and each.disrupted]
    violated = violated_budgets(task.api, victims)
    forecast = taint_forecast.report(len(watched), pods, violated, None, Caps(DEFAULT_LIMIT))
    guards = _system_taints(plans) + taint_forecast.guards(victims, violated, request.max_evictions)
    try:
        lifted = enforce(guards, request.allow)
    except EvictionError as refusal:
        refusal.details["forecast"] = forecast
        raise
    for guard in lifted:
        task.warn(f"Allowed {guard.code}: {guard.message}.")
    counting = [each.pod.title for each in pods if each.timer_running and evicting(plans[each.pod.node].removed)]
    if counting:
        task.warn(
            f"timer_not_cancelled: another NoExecute taint remains, so {some(counting)} may still be deleted "
            "at the time that the removed taint set."
        )
    return pods, forecast


def _system_taints(plans: Mapping[str, Plan]) -> list[Finding]:
    touched = {taint["key"] for plan in plans.values() for taint in plan.added + plan.removed} & taints.SYSTEM_KEYS
    message = f"Kubernetes keeps {some(sorted(touched))} in step with the node's state, and will undo the change"
    return [Finding("system_taint", message)] if touched else []


def _result(request: Request, plans: Mapping[str, Plan], verb: str) -> dict[str, Any]:
    def view(stored: Sequence[taints.Stored], owned: Sequence[taints.Stored]) -> dict[str, list[str]]:
        return {"taints": list(map(taints.format_taint, stored)), "owned": list(map(taints.format_taint, owned))}

    return {
        "changed": bool(plans),
        "msg": f"{len(plans)} of {count(len(request.nodes), 'node')} {verb}.",
        "changed_nodes": list(plans),
        "diff": {
            "before": {name: view(plan.before, plan.owned_before) for name, plan in plans.items()},
            "after": {name: view(plan.after, plan.owned_after) for name, plan in plans.items()},
        },
    }


def _is_awaited(outlook: Outlook, request: Request) -> bool:
    return fate(outlook.pod.constraints.tolerations, request.awaited(outlook.pod.node)).when != NEVER


def _wait(task: Task, request: Request, pods: Sequence[Outlook], written_at: Mapping[str, float]) -> dict[str, Any]:
    started = time.monotonic()
    departures = await_deletions(task.api, [each.pod for each in pods], Deadline(request.timeout))
    entries = [_timed(each, departures[each.pod.uid], written_at.get(each.pod.node, started)) for each in pods]
    staying = [each.pod for each in pods if not departures[each.pod.uid].gone]
    outcome = {"evictions": entries, "remaining": [pod.title for pod in staying]}
    if not staying:
        return outcome
    message = (
        f"After {request.timeout:g} s the nodes still hold "
        f"{some([departures[pod.uid].describe(pod) for pod in staying])}."
    )
    overdue = any(
        departures[each.pod.uid].deleted_at is None and (each.fate.seconds or 0) < request.timeout for each in pods
    )
    advice = " Is the taint eviction controller running?" if overdue else " Raise timeout."
    raise EvictionError("timeout", message + advice, **outcome)


def _timed(outlook: Outlook, departure: Departure, since: float) -> dict[str, Any]:
    """Compare a deletion with its forecast. Lateness is claimed only for a deletion seen as it happened."""
    expected = outlook.fate.seconds or 0
    seconds = None if departure.deleted_at is None else round(departure.deleted_at - since, 1)
    if seconds is None:
        timing = "never"
    elif seconds < expected - EARLY_SECONDS and not outlook.timer_running:
        timing = "early"
    else:
        timing = "late" if departure.witnessed and seconds > expected + LATE_SECONDS else "on_time"
    pod = outlook.pod
    return {"pod": pod.title, "uid": pod.uid, "expected_seconds": expected, "seconds": seconds, "timing": timing}
