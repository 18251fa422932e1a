"""The config of a GKE node pool, as the container API has it and as Terraform's provider google does."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, ClassVar

from ...._k8s.model.taints import Taint
from ...._kubelet.model import signals
from ...._kubelet.model.allocatable import read_capacity
from ...._values.quantity import parse_quantity
from .base import COMMON_SIGNALS, Platform, Rendering, given, snake_case
from .eks import Eks
from .pool import TAINTS, Pool, list_at, mapping_at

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
    """The kubelet's settings and the taints each replace those that the pool has."""

    name = "gke"
    place = "a GKE node pool"
    fields = tuple(_NAMES)
    config_key, taints_key = "config", "taints"
    keys: ClassVar[tuple[str, ...]] = (config_key, taints_key, "kubeletConfig", "machineType")
    stock: ClassVar[Mapping[str, Any]] = {
        "evictionHard": {**Eks.stock["evictionHard"], signals.PID: "10%"},
        "kernelMemcgNotification": True,
    }
    formulas: ClassVar[Mapping[str, str]] = {"kubeReserved": "gke"}
    adds_taints = True

    def spelled(self, name: str) -> str:
        return name

    def read(self, pool: Pool) -> dict[str, Any]:
        if not pool.base.documents:
            return {}
        own = self._kubelet(pool)
        config: dict[str, Any] = {}
        for name, theirs in _NAMES.items():
            value = own.get(self.spelled(theirs))
            if name not in _RANGES:
                found = mapping_at(own, self.spelled(theirs))
                value = {signal: found[self._key(signal)] for signal in COMMON_SIGNALS if found.get(self._key(signal))}
            config |= {name: value} if value else {}
        taints = [mapping_at({"taint": each}, "taint") for each in list_at(self._config(pool), self.taints_key)]
        return {**config, TAINTS: [{**each, "effect": str(each.get("effect")).replace("_", "")} for each in taints]}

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
        settings = dict(policy.whole)
        memory = settings.get("evictionSoft", {}).get(signals.MEMORY)
        if memory and not re.fullmatch(r"[0-9]+[KMG]i", memory):
            amount = f"{parse_quantity(memory) // 2**10}Ki"
            settings["evictionSoft"] = {**settings["evictionSoft"], signals.MEMORY: amount}
        config = self._kubelet(policy.pool) if settings else {}
        for name, value in settings.items():
            written = value if name in _RANGES else {self._key(signal): item for signal, item in value.items()}
            config[self.spelled(_NAMES[name])] = written
        taints = [self._taint(taint) for taint in policy.taints]
        return given({self.spelled("kubeletConfig"): config, self.taints_key: taints})

    def _taint(self, taint: Taint) -> dict[str, Any]:
        return {**taint.as_dict(), "effect": snake_case(str(taint.effect)).upper()}

    def _key(self, signal: str) -> str:
        resource, _dot, measure = signal.partition(".")
        return self.spelled(resource + measure[0].upper() + measure[1:])

    def _config(self, pool: Pool) -> dict[str, Any]:
        """The base is the node pool, or only its config."""
        return mapping_at(pool.base.only(), self.config_key) or dict(pool.base.only())

    def _kubelet(self, pool: Pool) -> dict[str, Any]:
        return mapping_at(self._config(pool), self.spelled("kubeletConfig"))


class GkeTerraform(Gke):
    """The node_config of a google_container_node_pool."""

    name = "gke_terraform"
    config_key, taints_key = "node_config", "taint"
    keys = (config_key, taints_key, "kubelet_config", "machine_type")

    def spelled(self, name: str) -> str:
        return snake_case(name)

    def _taint(self, taint: Taint) -> dict[str, Any]:
        return {**super()._taint(taint), "value": taint.value or ""}  # The provider requires one.


def _fits_memory(threshold: str, capacity: Mapping[str, Any]) -> bool:
    if threshold.endswith("%"):
        return False
    amount, memory = parse_quantity(threshold), read_capacity(capacity).get("memory")
    return amount % 2**10 == 0 and amount >= 100 * 2**20 and (memory is None or amount <= memory / 2)
