"""How far each signal of a node is from its thresholds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import signals
from .signals import Observation


def headroom_of(settings: Mapping[str, Any], seen: Mapping[str, Observation]) -> dict[str, dict[str, Any]]:
    """By signal, its thresholds and how much more can be used before the first of them fires."""
    rows = {}
    for signal in signals.SIGNALS:
        # The kubelet gives containerfs the thresholds of nodefs or imagefs, whose bars therefore stand for it.
        if signal not in seen or signal.startswith("containerfs."):
            continue
        hard, soft = settings["evictionHard"].get(signal), settings["evictionSoft"].get(signal)
        capacity = seen[signal].capacity
        if signal == signals.ALLOCATABLE_MEMORY and "pods" in settings["enforceNodeAllocatable"]:
            both = (hard, settings["evictionHard"].get(signals.MEMORY))
            hard = max(
                both, key=lambda value: signals.threshold_amount(value, seen[signals.ALLOCATABLE_MEMORY].capacity)
            )
        thresholds = {
            kind: {"value": value, "amount": amount}
            for kind, value in (("hard", hard), ("soft", soft))
            if (amount := signals.threshold_amount(value, capacity))
        }
        highest = max((threshold["amount"] for threshold in thresholds.values()), default=None)
        rows[signal] = {
            "available": seen[signal].available,
            "capacity": capacity,
            "thresholds": thresholds,
            "headroom": None if highest is None else seen[signal].available - highest,
        }
    return rows
