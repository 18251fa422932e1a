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


class Headroom(TypedDict):
    available: int
    capacity: int
    #: Under ``hard`` and ``soft``, the one that fires first.
    thresholds: dict[str, Level]
    #: None without a threshold, and negative past one.
    headroom: int | None


def headroom_of(settings: Mapping[str, Any], observed: Mapping[str, Observation]) -> dict[str, Headroom]:
    """By signal, its thresholds and how much more can be used before the first of them fires."""
    rows: dict[str, Headroom] = {}
    for signal in signals.SIGNALS:
        # The kubelet gives containerfs the thresholds of nodefs or imagefs, whose rows therefore stand for it.
        if signal not in observed or signal.startswith("containerfs."):
            continue
        found, seen = first_of_each_kind(signal, settings, observed), observed[signal]
        rows[signal] = {
            "available": seen.available,
            "capacity": seen.capacity,
            "thresholds": {kind: {"value": each.value, "amount": each.amount} for kind, each in found.items()},
            "headroom": seen.available - max(each.amount for each in found.values()) if found else None,
        }
    return rows
