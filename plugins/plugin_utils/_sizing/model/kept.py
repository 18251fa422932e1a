"""The rest of a complete policy: what the pool has now where that is sound, and else the kubelet's defaults."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ..._kubelet.model import signals
from ..._kubelet.model.advice import LONGEST_POD_GRACE
from ..._kubelet.model.fields import OPTIONS, same_value
from ..._kubelet.model.merge import default_hard
from ..._kubelet.model.version import NEWEST
from ..._values.duration import parse_duration
from ..._values.quantity import MEBIBYTE, format_bytes
from .sample import Sample
from .values import Value, unmeasured, whole_mebibytes

#: In percent. The kubelet has no default for process IDs.
_DEFAULTS = {
    **{signal: float(value[:-1]) for signal, value in default_hard(NEWEST).items() if signal != signals.MEMORY},
    signals.PID: 10.0,
}
#: A present threshold outside these percentages is taken for a mistake.
_SOUND = (0.1, 40)
#: Points between a hard threshold, a soft one, the start of image GC and its end.
_STEP = 5
_LEAST_SOFT_GAP = 100 * MEBIBYTE
_SOFT_GRACE, _POD_GRACE = "90s", 60
_AS_NOW = "As at present."


def other_thresholds(samples: Sequence[Sample], hard_memory: int) -> list[Value]:
    """The thresholds of disks and process IDs, any soft ones that the pool has, and image GC ahead of them."""
    values, earliest = [], 0.0
    soft = dict(_soft_memory(samples, hard_memory))
    for signal, default in _DEFAULTS.items():
        present = _highest_share(samples, "evictionHard", signal)
        share = present or default
        origin = "A usual value, as the kubelet has no default" if signal == signals.PID else "The kubelet's default"
        reason = "As the highest at present." if present else f"{origin}. The pool has no working threshold."
        values.append(unmeasured("hard", signal, f"{share:g}%", reason))
        if _having(samples, "evictionSoft", signal):
            present = _highest_share(samples, "evictionSoft", signal) or 0
            share = present if present > share else share + _STEP
            soft[signal] = f"{share:g}%"
        if signal in (signals.NODEFS, signals.IMAGEFS):
            earliest = max(earliest, share)
    return [*values, *_soft(samples, soft), *_image_gc(samples, earliest)]


def _having(samples: Sequence[Sample], field: str, signal: str) -> list[Sample]:
    return [each for each in samples if not signals.is_disabled(each.settings[field].get(signal, "0%"))]


def _highest_share(samples: Sequence[Sample], field: str, signal: str) -> float | None:
    """As a percentage, which suits every disk of the pool."""
    shares = []
    for sample in _having(samples, field, signal):
        value, seen = sample.settings[field][signal], sample.supply.get(signal)
        if value.endswith("%"):
            shares.append(round(signals.parse_percentage(value) * 100, 1))
        elif seen and seen.capacity:
            shares.append(math.ceil(signals.threshold_amount(value, seen.capacity) * 1000 / seen.capacity) / 10)
    return max((share for share in shares if _SOUND[0] <= share <= _SOUND[1]), default=None)


def _soft_memory(samples: Sequence[Sample], hard: int) -> Iterator[tuple[str, str]]:
    def gap(sample: Sample) -> int:
        soft, present = (
            signals.threshold_amount(sample.settings[field].get(signals.MEMORY), sample.memory)
            for field in ("evictionSoft", "evictionHard")
        )
        return soft - present

    if having := _having(samples, "evictionSoft", signals.MEMORY):
        room = (min(each.memory for each in samples) - hard) // 4
        yield signals.MEMORY, format_bytes(hard + whole_mebibytes(min(max(_LEAST_SOFT_GAP, *map(gap, having)), room)))


def _soft(samples: Sequence[Sample], thresholds: dict[str, str]) -> Iterator[Value]:
    for signal, value in thresholds.items():
        yield unmeasured("soft", signal, value, "The pool has a soft threshold, which stays ahead of the hard one.")
        periods = (each.settings["evictionSoftGracePeriod"].get(signal, "0s") for each in samples)
        longest = max(periods, key=parse_duration)
        kept = parse_duration(longest) > 0
        reason = "As the longest at present." if kept else "Without one, a soft threshold is a hard one."
        yield unmeasured("soft_grace_period", signal, longest if kept else _SOFT_GRACE, reason)
    if thresholds:
        cap = max(each.settings["evictionMaxPodGracePeriod"] for each in samples)
        kept = 0 < cap <= LONGEST_POD_GRACE
        reason = "As the longest at present." if kept else "The time that a soft eviction gives a pod to stop."
        yield unmeasured("max_pod_grace_period", None, cap if kept else _POD_GRACE, reason)


def _image_gc(samples: Sequence[Sample], earliest: float) -> Iterator[Value]:
    evicted = any(each.trouble.disk_evictions for each in samples)
    lead = _STEP * (2 if evicted else 1)
    present_high, present_low = (
        min(each.settings[name] for each in samples)
        for name in ("imageGCHighThresholdPercent", "imageGCLowThresholdPercent")
    )
    high = max(_STEP + 1, min(present_high, math.floor(100 - earliest - lead)))
    why = ", as pods were evicted for disk space" if evicted else ""
    reason = f"At least {lead} points before a disk's threshold fires at {100 - earliest:g}% used{why}."
    yield unmeasured("image_gc_high_threshold", None, high, reason)
    low = max(1, min(present_low, high - _STEP))
    yield unmeasured("image_gc_low_threshold", None, low, f"At least {_STEP} points below the start of image GC.")


def enforcement(samples: Sequence[Sample]) -> Iterator[Value]:
    """Nodes that differ in it keep what they have: the memory threshold holds with or without."""
    if _shared(samples, "enforceNodeAllocatable") and all(each.settings["cgroupsPerQOS"] for each in samples):
        others = [entry for entry in samples[0].settings["enforceNodeAllocatable"] if entry not in ("none", "pods")]
        reason = "Holds the pods to allocatable, so that they cannot take what is reserved."
        yield unmeasured("enforce_node_allocatable", None, ["pods", *others], reason)
    if any(each.machine["cgroup_version"] == 2 and each.settings["kernelMemcgNotification"] for each in samples):
        yield unmeasured("kernel_memcg_notification", None, False, "It does nothing on cgroup v2.")


def numa_reservation(samples: Sequence[Sample], total: int) -> Iterator[Value]:
    """The static memory manager wants the reservations and the threshold again, divided among the NUMA nodes."""
    entries = next((each.settings["reservedMemory"] for each in samples if _is_static(each)), None)
    if not entries:
        return
    share, rest = divmod(total // MEBIBYTE, len(entries))
    amounts = (format_bytes((share + (index < rest)) * MEBIBYTE) for index in range(len(entries)))
    divided = [
        {"numaNode": entry.get("numaNode", 0), "limits": {**entry["limits"], "memory": amount}}
        for entry, amount in zip(entries, amounts)
    ]
    reason = "The reservations and the threshold again, for the static memory manager. Changing it takes a drain."
    yield unmeasured("reserved_memory", None, divided, reason)


def _is_static(sample: Sample) -> bool:
    return bool(sample.settings["memoryManagerPolicy"] == "Static")


def carried_over(samples: Sequence[Sample], taken: Sequence[Value]) -> Iterator[Value]:
    """What all nodes have, so that a policy which replaces theirs does not drop it."""
    settled = {(each["option"], each["key"]) for each in taken}
    for option in ("minimum_reclaim", "kube_reserved", "system_reserved"):
        field = OPTIONS[option].name
        for key, value in samples[0].settings[field].items():
            pinned = key == "cpu" and any(each.settings["reservedSystemCPUs"] for each in samples)
            alike = all(each.settings[field].get(key) == value for each in samples)
            if alike and not pinned and (option, key) not in settled:
                yield unmeasured(option, key, value, _AS_NOW)
    for option in ("pressure_transition_period", "kube_reserved_cgroup", "system_reserved_cgroup"):
        spec = OPTIONS[option]
        present: Any = samples[0].settings[spec.name]
        if _shared(samples, spec.name) and not any(
            same_value(spec.name, present, each) for each in (spec.default, None)
        ):
            yield unmeasured(option, None, present, _AS_NOW)


def _shared(samples: Sequence[Sample], field: str) -> bool:
    return all(same_value(field, each.settings[field], samples[0].settings[field]) for each in samples)
