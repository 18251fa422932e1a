"""Start-up refusals over settings that are not about eviction but share its files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from ..._values.duration import parse_duration
from ..._values.errors import EvictionError, Finding
from ..._values.go_flags import go_boolean
from ..._values.quantity import parse_quantity
from .flags import GATE_FLAG

_UNBOUNDED = 2**63
_RANGES = {
    **dict.fromkeys(("port", "readOnlyPort", "healthzPort"), (0, 65535)),
    **dict.fromkeys(("iptablesDropBit", "iptablesMasqueradeBit"), (0, 31)),
    **dict.fromkeys(("eventBurst", "eventRecordQPS", "kubeAPIBurst", "kubeAPIQPS"), (0, _UNBOUNDED)),
    **dict.fromkeys(("registryBurst", "registryPullQPS", "nodeLeaseDurationSeconds"), (0, _UNBOUNDED)),
    **dict.fromkeys(("maxPods", "podsPerCore", "maxOpenFiles"), (0, _UNBOUNDED)),
    **dict.fromkeys(("maxParallelImagePulls", "containerLogMaxWorkers"), (1, _UNBOUNDED)),
    "containerLogMaxFiles": (2, _UNBOUNDED),
    "nodeStatusMaxImages": (-1, _UNBOUNDED),
    "oomScoreAdj": (-1000, 1000),
}
_CHOICES = {
    "topologyManagerPolicy": ("none", "best-effort", "restricted", "single-numa-node"),
    "topologyManagerScope": ("container", "pod"),
    "hairpinMode": ("promiscuous-bridge", "hairpin-veth", "none"),
    "configMapAndSecretChangeDetectionStrategy": ("Watch", "Cache", "Get"),
}


def general_refusals(values: Mapping[str, Any], minor: int) -> Iterator[Finding]:
    """Check the ranges, choices and pairs that hold whatever the machine."""
    for problems in (_bounds(values), _times(values), _pairs(values), _by_release(values, minor)):
        for problem in problems:
            yield Finding("invalid_setting", problem + ".")


def _bounds(values: Mapping[str, Any]) -> Iterator[str]:
    for name, (low, high) in _RANGES.items():
        if not low <= values.get(name, low) <= high:
            bounds = f"at least {low}" if high == _UNBOUNDED else f"from {low} to {high}"
            yield f"{name} is {values[name]}; it must be {bounds}"
    for name, choices in _CHOICES.items():
        if values.get(name) and values[name] not in choices:
            yield f"{name} is {values[name]!r:.80}; it must be one of {', '.join(choices)}"
    if not 0 < values.get("memoryThrottlingFactor", 1) <= 1:
        yield "memoryThrottlingFactor must be above 0 and at most 1"
    for resource, share in values.get("qosReserved", {}).items():
        if resource != "memory" or not re.fullmatch(r"\+?0*(100|[0-9]{1,2})%+", share):
            yield "qosReserved takes only memory, as a whole percentage from 0% to 100%"
    try:
        parse_quantity(values.get("containerLogMaxSize") or "0")
    except EvictionError as error:
        yield f"containerLogMaxSize: {error.message}"


def _times(values: Mapping[str, Any]) -> Iterator[str]:
    def seconds(name: str) -> Fraction:
        return parse_duration(values.get(name, "0s"))

    youngest, oldest = seconds("imageMinimumGCAge") or 120, seconds("imageMaximumGCAge")
    if oldest < 0 or 0 < oldest <= youngest:
        yield "imageMaximumGCAge must be 0s, or longer than imageMinimumGCAge"
    for name in ("shutdownGracePeriod", "shutdownGracePeriodCriticalPods"):
        if seconds(name) < 1 and seconds(name) != 0:
            yield f"{name} must be 0s or at least 1s"
    if seconds("shutdownGracePeriodCriticalPods") > seconds("shutdownGracePeriod"):
        yield "shutdownGracePeriodCriticalPods must not be longer than shutdownGracePeriod"
    if values.get("shutdownGracePeriodByPodPriority") and seconds("shutdownGracePeriod") > 0:
        yield "shutdownGracePeriodByPodPriority cannot be combined with shutdownGracePeriod"
    if "containerLogMonitorInterval" in values and seconds("containerLogMonitorInterval") < 3:
        yield "containerLogMonitorInterval must be at least 3s"


def _pairs(values: Mapping[str, Any]) -> Iterator[str]:
    if values.get("runOnce"):
        yield "runOnce keeps the kubelet from staying up"
    if values.get("systemCgroups") and not values["cgroupRoot"]:
        yield "systemCgroups needs cgroupRoot"
    if values.get("cpuManagerPolicyOptions") and values["cpuManagerPolicy"] == "none":
        yield "cpuManagerPolicyOptions needs cpuManagerPolicy static"
    if values.get("serializeImagePulls") and values.get("maxParallelImagePulls", 1) > 1:
        yield "maxParallelImagePulls above 1 needs serializeImagePulls: false"


def _by_release(values: Mapping[str, Any], minor: int) -> Iterator[str]:
    swap = values.get("memorySwap", {}).get("swapBehavior")
    behaviours = ("LimitedSwap", "NoSwap" if minor >= 30 else "UnlimitedSwap")
    if swap and swap not in behaviours:
        yield f"memorySwap.swapBehavior is {swap!r:.80}; it must be {' or '.join(behaviours)}"
    gates = {**values.get("featureGates", {}), **values.get(GATE_FLAG, {})}
    for name, is_set, gate in (
        ("memorySwap.swapBehavior", swap, "NodeSwap"),
        ("imageMaximumGCAge", parse_duration(values.get("imageMaximumGCAge", "0s")), "ImageMaximumGCAge"),
    ):
        # Both gates are on by default from 1.30.
        if is_set and not go_boolean(str(gates.get(gate, minor >= 30))):
            yield f"{name} needs the feature gate {gate}"
    if minor >= 36 and parse_duration(values.get("imageMinimumGCAge", "0s")) < 0:
        yield "imageMinimumGCAge must not be negative"
