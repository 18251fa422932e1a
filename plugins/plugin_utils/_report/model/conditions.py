"""What a Node says of itself: its conditions and taints, why a pressure holds, and when it ends."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, TypedDict

from ..._k8s.model.nodes import Node, condition, has_condition
from ..._k8s.model.taints import format_taint
from ..._kubelet.model import signals
from ..._kubelet.model.signals import Observation, describe_amount
from ..._kubelet.model.thresholds import Threshold, thresholds_for
from ..._values.errors import Finding

PRESSURES = tuple(dict.fromkeys(signals.CONDITIONS.values()))
_OWN_PREFIXES = ("node.kubernetes.io/", "headroom.eviction/")
_CORDON = "node.kubernetes.io/unschedulable"


class Condition(TypedDict):
    type: str
    status: str
    since: str | None
    message: str


class NodeState(TypedDict):
    conditions: list[Condition]
    taints: list[str]
    cordoned: bool


def state_of(node: Node) -> NodeState:
    """Return the conditions, the taints, and whether the node is cordoned."""
    spec = node.get("spec") or {}
    return {
        "conditions": [
            {
                "type": each["type"],
                "status": each["status"],
                "since": each.get("lastTransitionTime"),
                "message": each.get("message") or "",
            }
            for each in (node.get("status") or {}).get("conditions") or ()
        ],
        "taints": [format_taint(taint) for taint in spec.get("taints") or ()],
        "cordoned": bool(spec.get("unschedulable")),
    }


def state_findings(node: Node, settings: Mapping[str, Any], observed: Mapping[str, Observation]) -> Iterator[Finding]:
    """Yield what is wrong with the node now. ``observed`` is empty if its kubelet could not be read."""
    explained = {_CORDON}
    if not has_condition(node, "Ready"):
        explained |= {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}
        ready = condition(node, "Ready")
        cause = f": {ready['message'].rstrip('.')}" if ready.get("message") else ""
        yield Finding("node_not_ready", f"The node has not been Ready{_since(ready)}{cause}.")
    for name in PRESSURES:
        if has_condition(node, name):
            explained.add(signals.pressure_taint(name))
            why = _why(name, settings, observed)
            yield Finding("under_pressure", f"The node has had {name}{_since(condition(node, name))}. {why}")
    for taint in (node.get("spec") or {}).get("taints") or ():
        if taint["key"].startswith(_OWN_PREFIXES) and taint["key"] not in explained:
            own = taint["key"].startswith("headroom.")
            remedy = " Unless a drill is running, run the playbook cleanup." if own else ""
            yield Finding("node_tainted", f"The taint {format_taint(taint)} keeps pods off the node.{remedy}")


def _since(reported: Mapping[str, Any]) -> str:
    return f" since {reported['lastTransitionTime']}" if reported.get("lastTransitionTime") else ""


def _why(name: str, settings: Mapping[str, Any], observed: Mapping[str, Observation]) -> str:
    """A threshold that has fired counts as met until its minimum reclaim is free too; then the condition lingers."""
    own = [signal for signal, raised in signals.CONDITIONS.items() if raised == name and signal in observed]
    if not own:
        return "Without the kubelet's figures, its cause is unknown."
    holding: dict[str, Threshold] = {}
    for signal in own:
        found = thresholds_for(signal, settings, observed)
        highest = max(found, key=lambda each: each.amount + each.reclaim, default=None)
        if highest and observed[signal].available < highest.amount + highest.reclaim:
            holding.setdefault(highest.setting, highest)
    period = settings.get("evictionPressureTransitionPeriod") or "5m0s"
    if not holding:
        return (
            f"No threshold is met any more. The condition and its taint clear once none has been met for {period}, "
            "which is evictionPressureTransitionPeriod."
        )
    causes = " ".join(_cause(each, observed[each.signal]) for each in holding.values())
    if any(each.amount + each.reclaim > observed[each.signal].capacity for each in holding.values()):
        return f"{causes} That is more than the whole capacity, so the pressure never ends. Lower the setting."
    return f"{causes} The condition and its taint clear {period} after that."


def _cause(threshold: Threshold, seen: Observation) -> str:
    def amount(count: int) -> str:
        return describe_amount(threshold.signal, count)

    goal = threshold.amount + threshold.reclaim
    start = f"{threshold.signal} is {amount(seen.available)}"
    named = f"{threshold.setting} ({threshold.value})"
    reclaim = f"evictionMinimumReclaim[{threshold.source}] adds {amount(threshold.reclaim)}"
    if seen.available >= threshold.amount:
        start += f", above {named}, but once that has fired {reclaim}"
    else:
        start += f", below {named}" + (f", to which {reclaim}" if threshold.reclaim else "")
    return (
        f"{start}. The kubelet evicts until {amount(goal)} is free, which takes {amount(goal - seen.available)} more."
    )
