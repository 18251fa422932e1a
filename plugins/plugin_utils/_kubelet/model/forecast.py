"""Forecasts of what a kubelet does: whom it evicts under pressure, and whom new settings leave no room for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model.pods import Pod
from ..._values.listing import Caps, count
from . import admission, ranking, signals
from .allocatable import RESOURCES
from .review import review_configz

Fields = Mapping[str, Any]
Entry = dict[str, Any]


def victim_order(node: str, signal: str, pods: Sequence[Pod], summary: Fields, running: Fields) -> Entry:
    """Return one node's standing on a signal, and its pods from the first victim on. Exempt pods come last."""
    observed = signals.observe(summary).get(signal)
    thresholds = _thresholds(signal, running)
    amounts = [signals.threshold_amount(text, observed.capacity) for text in thresholds.values() if text and observed]
    ranked = sorted(ranking.rank(signal, pods, summary), key=lambda each: each.exempt is not None)
    return {
        "node": node,
        "available": observed.available if observed else None,
        "capacity": observed.capacity if observed else None,
        **thresholds,
        "headroom": observed.available - max(amounts) if observed and amounts else None,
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
    }
    message = (
        f"Under {signal} pressure, {first or 'no pod'} would go first. Of {count(len(ordered), 'node')}, "
        f"{summary['breached']} past a threshold and {summary['without_threshold']} without one."
    )
    return _report(message, summary, "victim_order", ordered, "pods", unread, caps)


def verdict(node: Fields, running: Fields, changes: Fields, pods: Sequence[Pod]) -> Entry:
    """Return what one node's kubelet would make of the changed settings at its restart."""
    status = node["status"]
    review = review_configz(status["nodeInfo"]["kubeletVersion"], running, status["capacity"], changes)
    present = facts.amounts(status["allocatable"])
    requested = admission.total_requests(pods)
    return {
        "node": node["metadata"]["name"],
        "starts": review.starts,
        "errors": [finding.as_dict() for finding in review.errors],
        "findings": [finding.as_dict() for finding in review.warnings],
        "allocatable_before": {resource: present[resource] for resource in RESOURCES if resource in present},
        "allocatable": review.allocatable,
        "requested": {resource: requested.get(resource, 0) for resource in RESOURCES},
        "rejected": [
            {"pod": facts.name(each.pod), "resource": each.resource, "request": each.requested, "reason": each.reason}
            for each in admission.rejected(pods, review.allocatable)
        ],
    }


def settings_report(entries: Sequence[Entry], unread: Mapping[str, str], caps: Caps) -> Entry:
    """Return the result for proposed settings, the worst-hit node first."""
    ordered = sorted(entries, key=lambda entry: (entry["starts"], -len(entry["rejected"])))
    summary = {
        "nodes": len(ordered),
        "would_not_start": sum(not entry["starts"] for entry in ordered),
        "rejected": sum(len(entry["rejected"]) for entry in ordered),
    }
    message = (
        f"On {count(len(ordered), 'node')}, {count(summary['rejected'], 'pod')} would no longer fit "
        f"and {count(summary['would_not_start'], 'kubelet')} would not start."
    )
    return _report(message, summary, "verdicts", ordered, "rejected", unread, caps)


def _thresholds(signal: str, running: Fields) -> dict[str, str | None]:
    """Return the hard and soft threshold in force, or None for each that is absent or switched off."""
    source = signal.replace("containerfs.", "nodefs.")
    found = {kind: (running.get(f"eviction{kind.title()}") or {}).get(source) for kind in ("hard", "soft")}
    if signal == signals.ALLOCATABLE_MEMORY:
        enforced = "pods" in (running.get("enforceNodeAllocatable") or ())
        found = {"hard": (running.get("evictionHard") or {}).get(signals.MEMORY) if enforced else None, "soft": None}
    return {kind: text if text and not signals.is_disabled(text) else None for kind, text in found.items()}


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
