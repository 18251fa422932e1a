"""The work of ``node_taint``: plan every node, judge the evictions as a whole, write, and wait."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .. import _option_types as option_types
from .._k8s import paths
from .._k8s.api import Object
from .._k8s.deletions import Departure, await_deletions
from .._k8s.model import blockers, scheduling, taints
from .._k8s.model.evictors import TAINTED
from .._k8s.model.pod_summary import PodSummary
from .._k8s.model.taints import Plan, Taint
from .._k8s.model.tolerations import NEVER, fate
from .._k8s.parallel import Tally, attempt_all
from .._k8s.recorder import Recorder
from .._k8s.removals import gather_evidence
from .._k8s.selection import SELECTION, named_nodes, select_nodes
from .._k8s.task import Task
from .._k8s.waiting import Deadline
from .._values import lenient
from .._values.claims import Writer
from .._values.errors import EvictionError, Finding, enforce
from .._values.listing import DEFAULT_LIMIT, Caps, count, some
from . import model
from .forecast import TaintForecast, taint_forecast
from .model import PodFate, evicting
from .options import optional_count, timeout_of, wanted_taints
from .tainting import timestamp, write_taints

ARGUMENT_SPEC: dict[str, Any] = {
    **SELECTION,
    "taints": {"type": "raw"},
    "per_node": {"type": "dict"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "max_evictions": option_types.integer(),
    "wait": {"type": "bool", "default": False},
    "timeout": option_types.text(),
    "allow": option_types.some_of(model.GUARDS),
}

EARLY_SECONDS = 2
LATE_SECONDS = 10


@dataclass(frozen=True)
class TaintOptions:
    """The task's options, checked. A node's taints are None where they were left out."""

    nodes: dict[str, Object]
    wanted: dict[str, list[Taint] | None]
    state: str
    exclusive: bool
    max_evictions: int | None
    wait: bool
    deadline: Deadline
    allow: list[str]
    writer: Writer

    def plan(self, node: Object) -> Plan:
        """Plan one node, as last read."""
        wanted = self.wanted[node["metadata"]["name"]]
        return taints.plan(
            node, wanted, state=self.state, exclusive=self.exclusive, now=timestamp(), writer=self.writer
        )

    def awaited(self, node: str) -> list[taints.Stored]:
        """Return the NoExecute taints whose victims to wait for, be they new or not."""
        wanted = self.wanted[node] if self.wait and self.state == "present" else None
        return evicting(taint.as_dict() for taint in wanted or ())


def converge(task: Task) -> dict[str, Any]:
    """Run the module."""
    options = _read_options(task)
    plans = {name: options.plan(node) for name, node in options.nodes.items()}
    forecast = _judge(task, options, plans)
    pending = {name: plan for name, plan in plans.items() if plan.changed}
    if task.check_mode:
        return _result(options, pending, "would change", forecast)

    written_at: dict[str, float] = {}

    def write(name: str) -> Plan:
        written_at[name] = time.monotonic()
        return write_taints(task.api, paths.nodes(name), options.nodes[name], options.plan)

    tally = attempt_all(write, pending)
    written = {name: plan for name, plan in tally.done.items() if plan.changed}
    _record(task, written, forecast)
    result = _result(options, written, "changed", forecast)
    if tally.failed:
        raise incomplete(tally, "tainted", result)
    if options.wait:
        leaving = [each for each in forecast.pods if _is_awaited(each, options)]
        try:
            result |= _wait(task, options, leaving, written_at)
        except EvictionError as error:
            message = f"The taints are in place. {error.message}"
            raise EvictionError(error.code, message, **result, **error.details) from error
    return result


def _record(task: Task, written: Mapping[str, Plan], forecast: TaintForecast) -> None:
    """The taint controller's own event names neither the taint nor who set it."""
    origin = " from eviction_policy" if task.writer.is_policy else ""

    def deed(doomed: PodFate) -> str:
        added = some([taints.format_taint(each) for each in evicting(written[doomed.pod.node].added)])
        when = f"tolerates for {doomed.fate.seconds} s" if doomed.fate.seconds else "does not tolerate"
        return f"gave node {doomed.pod.node} the taint {added}{origin}, which the pod {when}"

    doomed = (each for each in forecast.pods if each.disrupted and each.caused and each.pod.node in written)
    Recorder(task).record(TAINTED, [(each.pod, deed(each)) for each in doomed])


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


def _read_options(task: Task) -> TaintOptions:
    params = task.params
    max_evictions = optional_count(params, "max_evictions")
    deadline = task.limit(timeout_of(params))
    allow = lenient.codes(params["allow"], "allow", model.GUARDS)
    wanted: dict[str, list[Taint] | None]
    if params["per_node"] is None:
        shared = wanted_taints(task, params["taints"], "taints")
        nodes = select_nodes(task.api, params)
        wanted = dict.fromkeys(nodes, shared)
    elif params["per_node"]:
        wanted = {name: wanted_taints(task, given, f"per_node[{name}]") for name, given in params["per_node"].items()}
        nodes = named_nodes(task.api, list(wanted))
    else:
        raise EvictionError("invalid_option", "per_node names no node.")
    return TaintOptions(
        nodes, wanted, params["state"], params["exclusive"], max_evictions, params["wait"], deadline, allow, task.writer
    )


def _judge(task: Task, options: TaintOptions, plans: Mapping[str, Plan]) -> TaintForecast:
    """Forecast the nodes whose NoExecute taints matter, and refuse what the guards object to."""
    watched = {
        name: plan
        for name, plan in plans.items()
        if evicting(plan.added) or options.awaited(name) or (evicting(plan.removed) and evicting(plan.after))
    }
    forecast = taint_forecast(task, plans, Caps(DEFAULT_LIMIT), examined=watched)
    guards = model.key_guards(plans, options.nodes) + model.guards(
        forecast.victims, forecast.violated, options.max_evictions
    )
    try:
        lifted = enforce(guards, options.allow, task.prefix)
    except EvictionError as refusal:
        refusal.details["forecast"] = forecast.report
        raise
    for guard in lifted:
        task.warn(f"Allowed {guard.code}: {guard.message}.")
    counting = [
        each.pod.title for each in forecast.pods if each.timer_running and evicting(plans[each.pod.node].removed)
    ]
    if counting:
        task.warn(
            f"timer_not_cancelled: another NoExecute taint remains, so {some(counting)} may still be deleted "
            "at the time that the removed taint set."
        )
    return forecast


def _result(options: TaintOptions, plans: Mapping[str, Plan], verb: str, forecast: TaintForecast) -> dict[str, Any]:
    def view(stored: Sequence[taints.Stored], owned: Sequence[taints.Stored]) -> dict[str, list[str]]:
        return {"taints": list(map(taints.format_taint, stored)), "owned": list(map(taints.format_taint, owned))}

    return {
        "changed": bool(plans),
        "msg": f"{len(plans)} of {count(len(options.nodes), 'node')} {verb}."
        + scheduling.sentence(forecast.replacements),
        "forecast": forecast.report,
        "changed_nodes": list(plans),
        "diff": {
            "before": {name: view(plan.before, plan.owned_before) for name, plan in plans.items()},
            "after": {name: view(plan.after, plan.owned_after) for name, plan in plans.items()},
        },
    }


def _is_awaited(doomed: PodFate, options: TaintOptions) -> bool:
    return fate(doomed.pod.constraints.tolerations, options.awaited(doomed.pod.node)).when != NEVER


def _wait(
    task: Task, options: TaintOptions, pods: Sequence[PodFate], written_at: Mapping[str, float]
) -> dict[str, Any]:
    started = time.monotonic()
    departures = await_deletions(task.api, [each.pod for each in pods], options.deadline)
    entries = [_timed(each, departures[each.pod.uid], written_at.get(each.pod.node, started)) for each in pods]
    staying = [each.pod for each in pods if not departures[each.pod.uid].gone]
    outcome = {"evictions": entries, "remaining": [pod.title for pod in staying]}
    if not staying:
        return outcome
    evidence = gather_evidence(task.api, staying)
    seconds = {each.pod.uid: each.fate.seconds or 0 for each in pods}

    def cause_of(pod: PodSummary) -> blockers.Cause:
        if departures[pod.uid].deleted_at is not None:
            return blockers.why_terminating(pod, evidence)
        if seconds[pod.uid] < time.monotonic() - written_at.get(pod.node, started):
            return blockers.Cause("not_deleted", "It is overdue. Is the taint eviction controller running?")
        return blockers.Cause("still_tolerated", f"It tolerates the taint for {seconds[pod.uid]} s. Raise timeout.")

    found = blockers.group(staying, cause_of)
    message = (
        f"After {options.deadline.seconds:g} s the nodes still hold "
        f"{some([departures[pod.uid].describe(pod) for pod in staying])}. {blockers.describe(found)}"
    )
    raise EvictionError("timeout", message, blockers=[each.as_dict() for each in found], **outcome)


def _timed(doomed: PodFate, departure: Departure, since: float) -> dict[str, Any]:
    """Compare a deletion with its forecast. Lateness is claimed only for a deletion seen as it happened."""
    expected = doomed.fate.seconds or 0
    seconds = None if departure.deleted_at is None else round(departure.deleted_at - since, 1)
    if seconds is None:
        timing = "never"
    elif seconds < expected - EARLY_SECONDS and not doomed.timer_running:
        timing = "early"
    else:
        timing = "late" if departure.witnessed and seconds > expected + LATE_SECONDS else "on_time"
    pod = doomed.pod
    return {"pod": pod.title, "uid": pod.uid, "expected_seconds": expected, "seconds": seconds, "timing": timing}
