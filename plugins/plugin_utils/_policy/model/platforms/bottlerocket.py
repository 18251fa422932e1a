"""The user data of Bottlerocket."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...._values.duration import format_duration, parse_duration
from .base import Platform, Rendering, given
from .pool import TAINTS, Pool, list_at, mapping_at

_NAMES = {
    "evictionHard": "eviction-hard",
    "evictionSoft": "eviction-soft",
    "evictionSoftGracePeriod": "eviction-soft-grace-period",
    "evictionMaxPodGracePeriod": "eviction-max-pod-grace-period",
    "kubeReserved": "kube-reserved",
    "systemReserved": "system-reserved",
    "imageGCHighThresholdPercent": "image-gc-high-threshold-percent",
    "imageGCLowThresholdPercent": "image-gc-low-threshold-percent",
}


class Bottlerocket(Platform):
    """Its template writes the config file, where one hard threshold switches off all the default ones."""

    name = "bottlerocket"
    place = "Bottlerocket"
    fields = tuple(_NAMES)
    keys = ("settings",)

    def read(self, pool: Pool) -> dict[str, Any]:
        own = mapping_at(pool.base.only(), "settings", "kubernetes")
        config = {name: own[theirs] for name, theirs in _NAMES.items() if theirs in own}
        for name in ("imageGCHighThresholdPercent", "imageGCLowThresholdPercent"):
            if str(config.get(name)).isdecimal():  # It takes these as text too.
                config[name] = int(config[name])
        taints = mapping_at(own, "node-taints")
        return {**config, **given({TAINTS: [f"{key}={each}" for key in taints for each in list_at(taints, key)]})}

    def problem(self, name: str, key: str | None, value: Any, capacity: Mapping[str, Any]) -> str | None:
        if key == "pid":
            return "Bottlerocket reserves only cpu, memory and ephemeral-storage"
        if value == "100%":
            return "Bottlerocket takes percentages below 100%; to switch a threshold off, write 0%"
        if name == "evictionMaxPodGracePeriod" and value < 0:
            return "Bottlerocket takes no negative number"
        if name == "evictionSoftGracePeriod" and 0 < parse_duration(value) * 1000 < 1:
            return "Bottlerocket takes no time below 1ms"
        return self.unknown_signal(key)

    def write(self, policy: Rendering) -> dict[str, Any]:
        settings = {_NAMES[name]: value for name, value in policy.whole.items()}
        # It takes each unit once, the largest first.
        grace = policy.whole.get("evictionSoftGracePeriod", {})
        settings["eviction-soft-grace-period"] = {key: format_duration(parse_duration(grace[key])) for key in grace}
        taints: dict[str, list[str]] = {}
        for taint in policy.taints:
            taints.setdefault(taint.key, []).append(f"{taint.value}:{taint.effect}")
        return {"settings": {"kubernetes": given({**settings, "node-taints": taints})}}
