"""Forecasts of what a kubelet does: whom it evicts under pressure, and whom it rejects at a restart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model.pods import Pod
from ..._values.errors import Finding
from ..._values.listing import Caps, count
from . import admission, ranking, restart, signals, thresholds
from .advice import with_measurements
from .allocatable import RESOURCES
from .guards import breaches
from .headroom import headroom_on
from .machine import machine_of
from .review import review_configz
from .supply import supply_of
from .version import minor_of_node

Fields = Mapping[str, Any]
Entry = dict[str, Any]


def victim_order(node: Fields, signal: str, pods: Sequence[Pod], summary: Fields, running: Fields) -> Entry:
    """Return one node's standing on a signal, and its pods from the first victim on. Exempt pods come last."""
    figures = supply_of(node, running, summary)
    row: Fields = headroom_on(signal, running, figures) if signal in figures else {}
    first = thresholds.first_of_each_kind(signal, running, figures)
    ranked = sorted(ranking.rank(signal, pods, summary, minor_of_node(node)), key=lambda each: each.exempt is not None)
    return {
        "node": node["metadata"]["name"],
        **{key: row.get(key) for key in ("available", "capacity", "headroom", "supply")},
        **{kind: first[kind].value if kind in first else None for kind in thresholds.FIELDS},
        "can_fire": any(each.can_fire for each in first.values()),
        "pods": [
            {
                "pod": facts.name(each.pod),
                "uid": each.pod["metadata"]["uid"],
                "rank": None if each.exempt else position,
                "exempt": each.exempt,
                "usage": each.usage,
                "request": each.request if signals.counts_bytes(signal) else 0,
                "exceeds_request": each.exceeds_request,
                "priority": each.priority,
                "qos": facts.qos(each.pod),
            }
            for position, each in enumerate(ranked, start=1)
        ],
    }


def signal_report(signal: str, entries: Sequence[Entry], unread: Mapping[str, str], caps: Caps) -> Entry:
    """Return the result for a signal, the node with the least headroom first."""
    ordered = sorted(entries, key=lambda entry: (entry["headroom"] is None, entry["headroom"] or 0))
    pods = [pod for entry in ordered for pod in entry["pods"]]
    first = next((pod["pod"] for pod in pods if pod["rank"]), None)
    summary = {
        "nodes": len(ordered),
        "pods": len(pods),
        "exempt": sum(pod["rank"] is None for pod in pods),
        "first_victim": first,
        "breached": sum((entry["headroom"] or 0) < 0 for entry in ordered),
        "without_threshold": sum(not (entry["hard"] or entry["soft"]) for entry in ordered),
        "unreachable": sum(bool(entry["hard"] or entry["soft"]) and not entry["can_fire"] for entry in ordered),
    }
    message = (
        f"Under {signal} pressure, {first or 'no pod'} would go first. Of {count(len(ordered), 'node')}, "
        f"{summary['breached']} past a threshold and {summary['without_threshold']} without one."
    )
    if summary["unreachable"]:
        message += f" On {count(summary['unreachable'], 'node')} the supply ends before any threshold can fire."
    return _report(message, summary, "victim_order", ordered, "pods", unread, caps)


def verdict(
    node: Fields,
    running: Fields,
    changes: Fields,
    pods: Sequence[Pod],
    summary: Fields | None = None,
    more: Sequence[Finding] = (),
) -> Entry:
    """Return what one node's kubelet would make of the changed settings, and of its pods, at its restart.

    ``more`` are the guards that hold whatever the settings.
    """
    status = node["status"]
    old, new = (
        review_configz(status["nodeInfo"]["kubeletVersion"], running, status["capacity"], each)
        for each in ({}, changes)
    )
    state = restart.NodeState(node, pods, summary or {})
    present = facts.amounts(status["allocatable"])
    requested = admission.total_requests(pods)
    observed, machine = signals.observe(state.summary), machine_of(node, running, state.summary)
    breached = breaches(old.settings, new.settings, observed) if new.starts else ()
    warnings = new.warnings
    if new.starts:
        warnings = with_measurements(warnings, new.settings, observed, minor_of_node(node), machine)
    return {
        "node": node["metadata"]["name"],
        "starts": new.starts,
        "errors": [finding.as_dict() for finding in new.errors],
        "findings": [finding.as_dict() for finding in warnings],
        "guards": [finding.as_dict() for finding in (*breached, *restart.guards(state, old, new), *more)],
        "allocatable_before": {resource: present[resource] for resource in RESOURCES if resource in present},
        "allocatable": new.allocatable,
        "requested": {resource: requested.get(resource, 0) for resource in RESOURCES},
        "rejected": [each.as_dict() for each in restart.rejections(state, new)] if new.starts else [],
    }


def settings_report(entries: Sequence[Entry], unread: Mapping[str, str], caps: Caps) -> Entry:
    """Return the result for proposed settings, the worst-hit node first."""
    ordered = sorted(entries, key=lambda entry: (entry["starts"], -len(entry["rejected"]), -len(entry["guards"])))
    summary = {
        "nodes": len(ordered),
        "would_not_start": sum(not entry["starts"] for entry in ordered),
        "rejected": sum(len(entry["rejected"]) for entry in ordered),
        "guarded": sum(bool(entry["guards"]) for entry in ordered),
    }
    message = (
        f"On {count(len(ordered), 'node')}, {count(summary['rejected'], 'pod')} would be rejected at a restart "
        f"and {count(summary['would_not_start'], 'kubelet')} would not start."
    )
    if codes := sorted({guard["code"] for entry in ordered for guard in entry["guards"]}):
        message += f" Guards would refuse the restart of {count(summary['guarded'], 'node')}: {', '.join(codes)}."
    return _report(message, summary, "verdicts", ordered, "rejected", unread, caps)


def _report(
    message: str, summary: Entry, key: str, entries: Sequence[Entry], inner: str, unread: Mapping[str, str], caps: Caps
) -> Entry:
    shown = [entry | {inner: caps(inner, entry[inner])} for entry in caps(key, entries)]
    missing = caps("unread", [{"node": node, "message": text} for node, text in unread.items()])
    message += f" {count(len(unread), 'node')} could not be read." if unread else ""
    return {
        "msg": message + caps.notice(),
        "summary": summary | {"unread": len(unread)},
        "truncated": caps.omitted,
        "unread": missing,
        key: shown,
    }
