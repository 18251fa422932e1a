"""The work of karmada_cluster_taint: plan every cluster, judge the evictions as a whole, write, and wait."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._k8s.api import Api, ApiError, Object
from .._k8s.model import taints
from .._k8s.model.selectors import label_query
from .._k8s.model.taints import NO_EXECUTE, NO_SCHEDULE, Plan
from .._k8s.model.tolerations import LATER, NEVER, NOW
from .._k8s.parallel import attempt_all
from .._k8s.task import Task
from .._k8s.waiting import Deadline, poll
from .._taints.options import optional_count, timeout_of, wanted_taints
from .._taints.tainting import timestamp, write_taints
from .._values import lenient
from .._values.errors import EvictionError, Finding, enforce
from .._values.listing import DEFAULT_LIMIT, Caps, count, some
from .model.bindings import SYSTEM_KEYS, Fate, fates_of, targets
from .resources import all_bindings, cluster_path, controller_state, describe_off, list_clusters

GUARDS = ("max_evictions", "no_cluster_left", "system_taint", "controller_off")


def converge(task: Task) -> dict[str, Any]:
    """Run the module."""
    params, removing = task.params, task.params["state"] == "absent"
    wanted = wanted_taints(task, params["taints"], "taints", (NO_SCHEDULE, NO_EXECUTE))
    limit, allow = optional_count(params, "max_evictions"), lenient.codes(params["allow"], "allow", GUARDS)
    timeout = timeout_of(params)
    deadline = task.limit(timeout)
    chosen, others = _select(task.api, params)

    def plan(cluster: Object) -> Plan:
        return taints.plan(cluster, wanted, state=params["state"], exclusive=params["exclusive"], now=timestamp())

    plans = {name: plan(cluster) for name, cluster in chosen.items()}
    evicts = not removing and any(taint.effect == NO_EXECUTE for taint in wanted or ())
    fates = _forecast(task.api, plans) if evicts or any(each.added for each in plans.values()) else []
    leaving = [each for each in fates if each.seconds is not None]
    controller = controller_state(task, params["host_cluster"])
    result: dict[str, Any] = {"forecast": _report(fates), "controller": controller}
    guards = _guards(plans, others, leaving, limit)
    waits = params["wait"] and evicts and bool(leaving)
    if waits and controller and not controller["evicts"]:
        guards.append(Finding("controller_off", f"{describe_off(controller)} The wait would only time out."))
    try:
        findings = enforce(guards, allow)
    except EvictionError as refusal:
        refusal.details.update(result)
        raise
    if evicts and not (controller and controller["evicts"]):
        findings.append(Finding("controller_off" if controller else "controller_unknown", describe_off(controller)))
    for finding in findings:
        task.warn(finding.message)
    result["findings"] = [finding.as_dict() for finding in findings]

    pending = {name: each for name, each in plans.items() if each.changed}
    if task.check_mode:
        return result | _changes(pending, f"{len(pending)} of {count(len(plans), 'cluster')} would change.")
    tally = attempt_all(lambda name: write_taints(task.api, cluster_path(name), chosen[name], plan), pending)
    written = {name: each for name, each in tally.done.items() if each.changed}
    result |= _changes(written, f"{len(written)} of {count(len(plans), 'cluster')} changed.")
    for cause in tally.failed.values():
        rest = [*tally.failed, *tally.untried]
        message = f"{some(rest)} could not be tainted; {len(tally.done)} done. {cause.message}"
        raise EvictionError("partial_failure" if tally.done else cause.code, message, **result, failed_clusters=rest)
    if waits:
        try:
            result |= _wait(task.api, leaving, deadline)
        except ApiError as error:
            message = f"The taints are in place, but the evictions could not be followed. {error.message}"
            raise EvictionError(error.code, message, **result) from error
        if result["remaining"]:
            slow = all((each.seconds or 0) >= timeout for each in leaving if _title(each) in result["remaining"])
            advice = "Their tolerations last longer; raise timeout." if slow else describe_off(controller)
            message = f"The taints are in place, but after {timeout:g} s Karmada still has {some(result['remaining'])}."
            raise EvictionError("timeout", f"{message} {advice}", **result)
    return result


def _select(api: Api, params: Mapping[str, Any]) -> tuple[dict[str, Object], list[Object]]:
    """The chosen clusters by name, and the rest."""
    names = lenient.string_list(params["clusters"], "clusters")
    selector = label_query(params["label_selectors"], "label_selectors")
    if bool(names) == bool(selector):
        raise EvictionError("invalid_option", "Give either clusters or label_selectors, and do not leave it empty.")
    every = list_clusters(api)
    if unknown := [name for name in names if name not in every]:
        raise EvictionError(
            "cluster_not_found", f"Karmada has no cluster {some(unknown)}; it has {some(list(every)) or 'none'}."
        )
    chosen = {name: every[name] for name in names} or list_clusters(api, selector)
    if not chosen:
        raise EvictionError("no_clusters_matched", f"No member cluster has the labels {selector}.")
    return chosen, [cluster for name, cluster in every.items() if name not in chosen]


def _forecast(api: Api, plans: Mapping[str, Plan]) -> list[Fate]:
    if not any(_has_no_execute(plan.after) for plan in plans.values()):
        return []
    now = int(time.time())  # timeAdded has whole seconds
    found = [each for kind, binding in all_bindings(api) for each in fates_of(kind, binding, plans, now)]
    return sorted(found, key=lambda each: (each.seconds is None, each.seconds or 0, each.binding, each.cluster))


def _guards(
    plans: Mapping[str, Plan], others: Sequence[Object], leaving: Sequence[Fate], limit: int | None
) -> list[Finding]:
    found = []
    if touched := {taint["key"] for plan in plans.values() for taint in plan.added + plan.removed} & SYSTEM_KEYS:
        found.append(Finding("system_taint", f"Karmada keeps {some(sorted(touched))} in step with the cluster's state"))
    caused = sorted({each.binding for each in leaving if each.caused})
    if limit is not None and len(caused) > limit:
        message = f"{count(len(caused), 'binding')} would leave, more than max_evictions {limit}: {some(caused)}"
        found.append(Finding("max_evictions", message))
    stranded = sorted({each.binding for each in leaving if each.caused and each.last_cluster})
    if stranded and all(_has_no_execute(cluster["spec"].get("taints") or ()) for cluster in others):
        message = (
            f"Every member cluster would have a NoExecute taint, so {some(stranded)} may have nowhere to go. "
            "Karmada removes a workload after its graceful eviction timeout even if it has no replacement"
        )
        found.append(Finding("no_cluster_left", message))
    return found


def _has_no_execute(stored: Sequence[taints.Stored]) -> bool:
    return any(taint["effect"] == NO_EXECUTE for taint in stored)


def _report(fates: Sequence[Fate]) -> dict[str, Any]:
    caps = Caps(DEFAULT_LIMIT)
    shown = ("binding", "workload", "cluster", "when", "seconds", "reason", "last_cluster")
    return {
        "summary": {when: sum(each.when == when for each in fates) for when in (NOW, LATER, NEVER)},
        "bindings": [{key: getattr(each, key) for key in shown} for each in caps("bindings", fates)],
        "omitted": caps.omitted,
    }


def _changes(plans: Mapping[str, Plan], message: str) -> dict[str, Any]:
    sides = {
        side: {name: [taints.format_taint(taint) for taint in getattr(plan, side)] for name, plan in plans.items()}
        for side in ("before", "after")
    }
    return {"changed": bool(plans), "changed_clusters": list(plans), "msg": message, "diff": sides}


def _wait(api: Api, leaving: Sequence[Fate], deadline: Deadline) -> dict[str, Any]:
    """Wait until each binding, known by its UID, no longer lists its cluster."""
    left: dict[Fate, float] = {}
    began = deadline.elapsed

    def all_left() -> bool:
        placed = {(each["metadata"]["uid"], name) for _kind, each in all_bindings(api) for name in targets(each)}
        for each in leaving:
            if (each.uid, each.cluster) not in placed:
                left.setdefault(each, round(deadline.elapsed - began, 1))
        return len(left) == len(leaving)

    # Karmada evicts one or two bindings a second, so a long queue need not be looked at often.
    poll(all_left, deadline, min(10.0, 0.5 + len(leaving) / 50))
    evictions = [
        {"binding": each.binding, "cluster": each.cluster, "expected_seconds": each.seconds, "seconds": left.get(each)}
        for each in leaving
    ]
    return {"evictions": evictions, "remaining": [_title(each) for each in leaving if each not in left]}


def _title(fate: Fate) -> str:
    return f"{fate.binding} on {fate.cluster}"
