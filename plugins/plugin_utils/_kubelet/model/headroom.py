"""How far each signal of a node is from its thresholds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

from . import signals
from .signals import Observation
from .thresholds import first_of_each_kind


class Level(TypedDict):
    value: str
    amount: int
    #: Once it has fired, the kubelet evicts until this much more than ``amount`` is available.
    reclaim: int
    can_fire: bool


class Headroom(TypedDict):
    available: int
    capacity: int
    #: Under ``hard`` and ``soft``, the one that fires first.
    thresholds: dict[str, Level]
    #: Until the first threshold, or ``supply`` if none can fire. None without a threshold, and negative past one.
    headroom: int | None
    #: These three are as in ``Observation``.
    supply: int
    withheld: dict[str, int]
    estimated: bool


def headroom_of(settings: Mapping[str, Any], observed: Mapping[str, Observation]) -> dict[str, Headroom]:
    """By signal, its thresholds and how much more can be used. ``observed`` comes from ``supply``."""
    # The kubelet gives containerfs the thresholds of nodefs or imagefs, whose rows therefore stand for it.
    shown = (signal for signal in signals.SIGNALS if signal in observed and not signal.startswith("containerfs."))
    return {signal: headroom_on(signal, settings, observed) for signal in shown}


def headroom_on(signal: str, settings: Mapping[str, Any], observed: Mapping[str, Observation]) -> Headroom:
    """The row of one signal that was observed."""
    found, seen = first_of_each_kind(signal, settings, observed), observed[signal]
    distances = [seen.available - each.amount for each in found.values() if each.can_fire]
    return {
        "available": seen.available,
        "capacity": seen.capacity,
        "thresholds": {
            kind: {"value": each.value, "amount": each.amount, "reclaim": each.reclaim, "can_fire": each.can_fire}
            for kind, each in found.items()
        },
        "headroom": min(distances, default=seen.supply) if found else None,
        "supply": seen.supply,
        "withheld": dict(seen.withheld),
        "estimated": seen.estimated,
    }
