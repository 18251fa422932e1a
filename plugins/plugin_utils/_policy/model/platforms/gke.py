"""The config of a GKE node pool, as the container API has it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from ...._kubelet.model import signals
from ...._kubelet.model.allocatable import read_capacity
from ...._values.quantity import parse_quantity
from .base import Platform, Rendering, given

_NAMES = {
    "evictionSoft": "evictionSoft",
    "evictionSoftGracePeriod": "evictionSoftGracePeriod",
    "evictionMinimumReclaim": "evictionMinimumReclaim",
    "evictionMaxPodGracePeriod": "evictionMaxPodGracePeriodSeconds",
    "imageGCHighThresholdPercent": "imageGcHighThresholdPercent",
    "imageGCLowThresholdPercent": "imageGcLowThresholdPercent",
}
_RANGES = {
    "evictionMaxPodGracePeriod": (0, 300),
    "imageGCHighThresholdPercent": (10, 85),
    "imageGCLowThresholdPercent": (10, 85),
}
_LEAST_SOFT_PERCENT = {
    signals.NODEFS: 10,
    signals.NODEFS_INODES: 5,
    signals.IMAGEFS: 15,
    signals.IMAGEFS_INODES: 5,
    signals.PID: 10,
}


class Gke(Platform):
    name = "gke"
    place = "a GKE node pool"
    fields = tuple(_NAMES)

    def problem(self, name: str, key: str | None, value: Any, capacity: Mapping[str, Any]) -> str | None:
        if unknown := self.unknown_signal(key):
            return unknown
        if name in _RANGES:
            least, most = _RANGES[name]
            fits, takes = least <= value <= most, f"from {least} to {most}"
        elif name == "evictionSoft" and key == signals.MEMORY:
            fits, takes = _fits_memory(value, capacity), "whole Ki, Mi or Gi, from 100Mi to half of the node's memory"
        elif name == "evictionSoftGracePeriod":
            return None
        else:
            least, most = (_LEAST_SOFT_PERCENT[str(key)], 50) if name == "evictionSoft" else (0, 10)
            fits = value.endswith("%") and least <= Fraction(value[:-1]) <= most
            takes = f"a percentage from {least}% to {most}%"
        return None if fits else f"{self.place} takes {takes}, not {value}"

    def write(self, policy: Rendering) -> dict[str, Any]:
        config = {
            _NAMES[name]: {_camel_case(key): item for key, item in value.items()} if name not in _RANGES else value
            for name, value in policy.whole.items()
        }
        memory = config.get("evictionSoft", {}).get("memoryAvailable", "")
        if memory and not re.fullmatch(r"[0-9]+[KMG]i", memory):
            config["evictionSoft"]["memoryAvailable"] = f"{parse_quantity(memory) // 2**10}Ki"
        taints = [
            {**taint.as_dict(), "effect": re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(taint.effect)).upper()}
            for taint in policy.taints
        ]
        return given({"kubeletConfig": config, "taints": taints})


def _fits_memory(threshold: str, capacity: Mapping[str, Any]) -> bool:
    if threshold.endswith("%"):
        return False
    amount, memory = parse_quantity(threshold), read_capacity(capacity).get("memory")
    return amount % 2**10 == 0 and amount >= 100 * 2**20 and (memory is None or amount <= memory / 2)


def _camel_case(signal: str) -> str:
    resource, _dot, measure = signal.partition(".")
    return resource + measure[0].upper() + measure[1:]
