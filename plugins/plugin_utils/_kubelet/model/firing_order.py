"""Which evictor fires first on a node as its memory or disk fills.

The evictors measure different things, so they are compared by how many more bytes pods can take before each fires.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

from ..._values.duration import format_duration
from ..._values.errors import Finding
from . import signals
from .signals import Observation
from .supply import HUGE_PAGES
from .thresholds import Threshold, thresholds_for


class Step(TypedDict):
    #: koordlet, soft, hard, allocatable, image_gc, swap or kernel.
    evictor: str
    threshold: str
    #: How many more bytes pods can take before it acts.
    remaining: int
    used_percent: float
    action: str


_IMAGE_GC_DEFAULT = 85
_KOORDLET_ACTIONS = {"api": "evicts {} through the API, within budgets", "kill": "kills the containers of {}"}
_KOORDLET_VICTIMS = {"BEMemoryEvict": "BE pods", "MemoryEvict": "pods that opted in"}


def firing_order(
    effective: Mapping[str, Any], observations: Mapping[str, Observation], koordlet: Mapping[str, Any] | None = None
) -> dict[str, list[Step]]:
    """The steps for `memory`, `nodefs` and `imagefs`, first to fire first.

    `effective` is the kubelet's /configz, `observations` come from `supply`, and `koordlet` is one node of
    koordlet_info's result.
    koordlet does not count page cache as used, so it can fire later than its place here.
    """
    order = {}
    if signals.MEMORY in observations:
        order["memory"] = _memory(effective, observations, koordlet)
    for resource, signal in (("nodefs", signals.NODEFS), ("imagefs", signals.IMAGEFS)):
        if signal in observations:
            order[resource] = _disk(effective, observations, signal)
    # The sort is stable, and each list is built with the gentler evictor first.
    return {resource: sorted(steps, key=lambda step: step["remaining"]) for resource, steps in order.items()}


def order_findings(order: Mapping[str, list[Step]], koordlet: Mapping[str, Any] | None = None) -> list[Finding]:
    """What only the comparison shows: that the kubelet gets there before koordlet."""
    evictors = [step["evictor"] for step in order.get("memory", ())]
    if koordlet is None or "koordlet" not in evictors or evictors[0] == "koordlet":
        return []
    first, own = order["memory"][0], order["memory"][evictors.index("koordlet")]
    message = (
        f"koordlet acts at {own['used_percent']:g}% of memory, but the {first['evictor']} limit is reached at "
        f"{first['used_percent']:g}%, so BE pods get no head start. Lower memoryEvictThresholdPercent."
    )
    return [Finding("koordlet_preempted", message)]


def _memory(
    effective: Mapping[str, Any], observations: Mapping[str, Observation], koordlet: Mapping[str, Any] | None
) -> list[Step]:
    seen, steps = observations[signals.MEMORY], []
    victims = [who for gate, who in _KOORDLET_VICTIMS.items() if koordlet and gate in koordlet["active"]]
    if koordlet and victims:
        percent = koordlet["thresholds"]["memoryEvictThresholdPercent"]
        action = _KOORDLET_ACTIONS[koordlet["mode"]].format(" and ".join(victims))
        # koordlet goes by MemAvailable, to which huge pages are in use.
        remaining = seen.available - seen.withheld.get(HUGE_PAGES, 0) - seen.capacity * (100 - percent) // 100
        steps.append(_step("koordlet", f"{percent}% used", remaining, seen, action))
    pods = observations.get(signals.ALLOCATABLE_MEMORY, seen)
    found = thresholds_for(signals.MEMORY, effective, observations)
    if pods is not seen:
        # The pods' cgroup is capped at capacity less reservations. Without any, a copied threshold adds nothing.
        theirs = thresholds_for(signals.ALLOCATABLE_MEMORY, effective, observations)
        found += [each for each in theirs if each.source == each.signal or pods.capacity < seen.capacity]
    steps += _kubelet([each for each in found if each.can_fire], observations, seen)

    room = min(seen.room, pods.room)
    unseen = min(seen.supply, pods.supply) - room
    if seen.swap:
        steps.append(_step("swap", "no memory left", room, seen, "swaps out the pods that may use swap", unseen))
        unseen += seen.swap
    left = "no memory or swap left" if seen.swap else "no memory left"
    kernel = _step("kernel", left, room, seen, "OOM-kills processes", unseen)
    late = _kubelet([each for each in found if not each.can_fire], observations, seen)
    for step in late:
        step["remaining"] = max(step["remaining"], kernel["remaining"])
    return [*steps, kernel, *late]


def _disk(effective: Mapping[str, Any], observations: Mapping[str, Observation], signal: str) -> list[Step]:
    seen, steps = observations[signal], []
    shared = signals.same_filesystem(observations, "nodefs", "imagefs")
    percent = effective.get("imageGCHighThresholdPercent", _IMAGE_GC_DEFAULT)
    if percent < 100 and (shared or signal == signals.IMAGEFS):
        remaining = seen.available - seen.capacity * (100 - percent) // 100
        steps.append(_step("image_gc", f"{percent}% used", remaining, seen, "deletes unused images"))
    # On one filesystem, filling it trips the thresholds of both signals.
    for each in (signals.NODEFS, signals.IMAGEFS) if shared else (signal,):
        steps += _kubelet(thresholds_for(each, effective, observations), observations, seen)
    return [*steps, _step("kernel", "no space left", seen.available, seen, "fails writes")]


def _kubelet(found: list[Threshold], observations: Mapping[str, Observation], seen: Observation) -> list[Step]:
    steps = []
    for each in sorted(found, key=lambda each: each.kind != "soft"):
        action = "evicts pods " + (f"after {format_duration(each.grace_period)}" if each.grace_period else "at once")
        if each.reclaim:
            action += f", until {signals.describe_amount(each.signal, each.amount + each.reclaim)} is free"
        of_pods = each.signal == signals.ALLOCATABLE_MEMORY
        remaining = (observations[each.signal] if of_pods else seen).available - each.amount
        evictor = "allocatable" if of_pods else each.kind
        steps.append(_step(evictor, f"{each.signal}<{each.value}", remaining, seen, action))
    return steps


def _step(evictor: str, threshold: str, remaining: int, seen: Observation, action: str, unseen: int = 0) -> Step:
    """``unseen`` is what pods can take besides, from page cache and swap, without moving the signal."""
    used = seen.capacity - seen.available + remaining
    return {
        "evictor": evictor,
        "threshold": threshold,
        "remaining": remaining + unseen,
        "used_percent": round(100 * used / max(seen.capacity, 1), 1),
        "action": action,
    }
