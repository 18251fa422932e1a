"""The rest of a complete policy: what the pool has now where that is sound, and else the kubelet's defaults."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ..._kubelet.model import signals
from ..._kubelet.model.advice import LONGEST_POD_GRACE
from ..._kubelet.model.fields import OPTIONS, same_value
from ..._values.duration import parse_duration
from ..._values.quantity import MEBIBYTE, format_bytes
from . import present
from .evidence import Pool
from .sample import Sample
from .values import Value, unmeasured, whole_mebibytes

#: Points between a hard threshold, a soft one, the start of image GC and its end.
_STEP = 5
_LEAST_SOFT_GAP = 100 * MEBIBYTE
_SOFT_GRACE, _POD_GRACE = "90s", 60
_AS_NOW = "As at present."


def other_thresholds(pool: Pool, hard_memory: int) -> list[Value]:
    """The thresholds of disks and process IDs, any soft ones that the pool has, and image GC ahead of them."""
    values, earliest = [], 0.0
    soft = dict(_soft_memory(pool, hard_memory))
    for signal, default in present.DEFAULT_SHARES.items():
        highest = max(present.share("evictionHard", signal, each) for each in _usual(pool, f"hard[{signal}]"))
        share = highest or default
        origin = "A usual value, as the kubelet has no default" if signal == signals.PID else "The kubelet's default"
        reason = "As the highest at present." if highest else f"{origin}. The pool has no working threshold."
        values.append(unmeasured("hard", signal, f"{share:g}%", reason))
        if _with_soft(pool, signal):
            highest = pool.highest(f"soft[{signal}]")
            share = highest if highest > share else share + _STEP
            soft[signal] = f"{share:g}%"
        if signal in (signals.NODEFS, signals.IMAGEFS):
            earliest = max(earliest, share)
    return [*values, *_soft(pool, soft), *_image_gc(pool, earliest)]


def _usual(pool: Pool, setting: str) -> list[Sample]:
    return [each.sample for each in pool.usual(setting)]


def _with_soft(pool: Pool, signal: str) -> list[Sample]:
    return [each for each in _usual(pool, f"soft[{signal}]") if present.has_threshold("evictionSoft", signal, each)]


def _soft_memory(pool: Pool, hard: int) -> Iterator[tuple[str, str]]:
    def gap(sample: Sample) -> int:
        return present.memory_threshold("evictionSoft", sample) - present.memory_threshold("evictionHard", sample)

    if having := _with_soft(pool, signals.MEMORY):
        room = (pool.smallest.memory - hard) // 4
        amount = hard + min(max(_LEAST_SOFT_GAP, *map(gap, having)), room)
        least = pool.highest(f"soft[{signals.MEMORY}]") if pool.doubts else 0
        yield signals.MEMORY, format_bytes(whole_mebibytes(max(amount, least)))


def _soft(pool: Pool, thresholds: dict[str, str]) -> Iterator[Value]:
    for signal, value in thresholds.items():
        yield unmeasured("soft", signal, value, "The pool has a soft threshold, which stays ahead of the hard one.")
        periods = (present.grace_period(signal, each) for each in _usual(pool, f"soft_grace_period[{signal}]"))
        longest = max(periods, key=parse_duration)
        kept = parse_duration(longest) > 0
        reason = "As the longest at present." if kept else "Without one, a soft threshold is a hard one."
        yield unmeasured("soft_grace_period", signal, longest if kept else _SOFT_GRACE, reason)
    if thresholds:
        cap = max(each.intended["evictionMaxPodGracePeriod"] for each in _usual(pool, "max_pod_grace_period"))
        kept = 0 < cap <= LONGEST_POD_GRACE
        reason = "As the longest at present." if kept else "The time that a soft eviction gives a pod to stop."
        yield unmeasured("max_pod_grace_period", None, cap if kept else _POD_GRACE, reason)


def _image_gc(pool: Pool, earliest: float) -> Iterator[Value]:
    evicted = any(each.terminations.disk_evictions for each in pool.samples)
    lead = _STEP * (2 if evicted else 1)
    present_high, present_low = (
        min(each.intended[OPTIONS[option].name] for each in _usual(pool, option))
        for option in ("image_gc_high_threshold", "image_gc_low_threshold")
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
        others = [entry for entry in samples[0].intended["enforceNodeAllocatable"] if entry not in ("none", "pods")]
        reason = "Holds the pods to allocatable, so that they cannot take what is reserved."
        yield unmeasured("enforce_node_allocatable", None, ["pods", *others], reason)
    if any(each.machine["cgroup_version"] == 2 and each.intended["kernelMemcgNotification"] for each in samples):
        yield unmeasured("kernel_memcg_notification", None, False, "It does nothing on cgroup v2.")


def numa_reservation(samples: Sequence[Sample], total: int) -> Iterator[Value]:
    """The static memory manager wants the reservations and the threshold again, divided among the NUMA nodes."""
    entries = next((each.intended["reservedMemory"] for each in samples if _is_static(each)), None)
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
        running: Any = samples[0].settings[spec.name]
        if _shared(samples, spec.name) and not any(
            same_value(spec.name, running, each) for each in (spec.default, None)
        ):
            yield unmeasured(option, None, running, _AS_NOW)


def _shared(samples: Sequence[Sample], field: str) -> bool:
    return all(same_value(field, each.intended[field], samples[0].intended[field]) for each in samples)
