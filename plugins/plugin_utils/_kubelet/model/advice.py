"""Warnings about settings that a kubelet accepts but that do not do what their author hoped."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from ..._values.duration import parse_duration
from ..._values.errors import Finding
from ..._values.quantity import parse_quantity
from . import machine_advice, reach, signals
from .allocatable import split_capacity
from .fields import FIELDS, RESERVATIONS
from .machine import Machine, machine_of
from .merge import default_hard
from .signals import Observation
from .supply import supply_on, supply_when_empty

Settings = Mapping[str, Any]
Capacity = Mapping[str, Fraction]
#: By signal, the capacity that its percentages are of.
Sizes = Mapping[str, Fraction | int]

#: While a soft eviction waits for its pod, no other eviction starts; this is the longest wait left unremarked.
LONGEST_POD_GRACE = 600
_THRESHOLD_FIELDS = ("evictionHard", "evictionSoft")
_RESOURCE_OF = {signals.MEMORY: "memory", signals.NODEFS: "ephemeral-storage"}
#: The warnings that depend on the size of what a signal measures.
_SIZED = ("always_fires", "soft_preempted", "eviction_before_image_gc")


def advise(settings: Settings, capacity: Capacity, minor: int) -> Iterator[Finding]:
    """Yield every warning, the gravest kinds first. The settings must be ones that start."""
    sizes = {signal: capacity[resource] for signal, resource in _RESOURCE_OF.items() if resource in capacity}
    yield from _coverage(settings, minor)
    yield from _thresholds(settings, sizes)
    yield from _on_an_empty_node(settings, capacity, minor)
    yield from _pod_grace(settings)
    # A Node's capacity names one disk, which is taken to hold the images too, as it does unless they were moved.
    root = {signals.IMAGEFS: sizes[signals.NODEFS]} if signals.NODEFS in sizes else {}
    yield from _image_gc(settings, {**sizes, **root}, minor, (signals.IMAGEFS, signals.NODEFS))
    yield from _reservations(settings, capacity, minor)


def with_measurements(
    warnings: Iterable[Finding], settings: Settings, observed: Mapping[str, Observation], minor: int, machine: Machine
) -> list[Finding]:
    """Correct a review's warnings by the real machine and the kubelet's figures, which give each signal its disk."""
    found = _renewed(warnings, machine_advice.CODES, machine_advice.unsuited(settings, machine))
    if signals.MEMORY in observed:
        supply = supply_on(machine, settings, observed)
        found = _renewed(found, reach.CODES, reach.out_of_reach(settings, supply, minor))
    if not observed.keys() >= {signals.MEMORY, signals.NODEFS, signals.IMAGEFS}:
        return found
    sizes = {signal: seen.capacity for signal, seen in observed.items()}
    shared = signals.same_filesystem(observed, "nodefs", "imagefs")
    on_image_disk = (signals.IMAGEFS, signals.NODEFS) if shared else (signals.IMAGEFS,)
    return _renewed(found, _SIZED, (*_thresholds(settings, sizes), *_image_gc(settings, sizes, minor, on_image_disk)))


def _on_an_empty_node(settings: Settings, capacity: Capacity, minor: int) -> Iterator[Finding]:
    whole = {name: math.ceil(size) for name, size in capacity.items()}
    machine = machine_of({"status": {"capacity": whole}}, settings, {})
    supply = supply_when_empty(machine, settings, whole.get("ephemeral-storage", 0), minor)
    yield from reach.out_of_reach(settings, supply, minor)
    yield from machine_advice.unsuited(settings, machine)


def _renewed(old: Iterable[Finding], codes: tuple[str, ...], new: Iterable[Finding]) -> list[Finding]:
    return [*(each for each in old if each.code not in codes), *(each for each in new if each.code in codes)]


def _thresholds(settings: Settings, sizes: Sizes) -> Iterator[Finding]:
    for name in _THRESHOLD_FIELDS:
        yield from _reach(name, settings[name], sizes)
    yield from _soft_thresholds(settings, sizes)


def _active(thresholds: Mapping[str, str]) -> dict[str, str]:
    return {signal: value for signal, value in thresholds.items() if not signals.is_disabled(value)}


def _share(signal: str, value: str, sizes: Sizes) -> float | None:
    """Return a threshold as a percentage of its capacity, if that can be told."""
    if value.endswith("%"):
        return round(signals.parse_percentage(value) * 100, 4)
    total = sizes.get(signal)
    return float(min(parse_quantity(value) * 100 / total, Fraction(10**6))) if total else None


def _is_negligible(value: str) -> bool:
    return not signals.parse_percentage(value) > 0 if value.endswith("%") else parse_quantity(value) < 1


def _coverage(settings: Settings, minor: int) -> Iterator[Finding]:
    memory = [_active(settings[name]).get(signals.MEMORY) for name in _THRESHOLD_FIELDS]
    if all(value is None or _is_negligible(value) for value in memory):
        yield Finding(
            "no_memory_threshold",
            "Neither evictionHard nor evictionSoft has a working memory.available threshold, so the kernel's OOM "
            "killer acts before the kubelet. Set one, such as 500Mi.",
        )
    lost = {signal: value for signal, value in default_hard(minor).items() if signal not in settings["evictionHard"]}
    if lost:
        yield Finding(
            "defaults_lost",
            f"evictionHard lacks the default thresholds {', '.join(f'{s}<{v}' for s, v in lost.items())}: the "
            "kubelet only adds them when its config file has no evictionHard. List them, with 0% for any unwanted.",
        )


def _reach(name: str, thresholds: Mapping[str, str], sizes: Sizes) -> Iterator[Finding]:
    off = [f"{signal} ({value})" for signal, value in thresholds.items() if signals.is_disabled(value)]
    if off:
        yield Finding("threshold_disabled", f"{name} has these disabled, so they never fire: {', '.join(off)}.")
    for signal, value in _active(thresholds).items():
        subject = f"{name}[{signal}] is {value}"
        if signal in (signals.CONTAINERFS, signals.CONTAINERFS_INODES):
            yield Finding("never_fires", f"{subject}, but the kubelet replaces it with the nodefs or imagefs value.")
        elif _is_negligible(value):
            hint = f" The suffix m means thousandths; did you mean {value[:-1]}Mi?" if value.endswith("m") else ""
            yield Finding("never_fires", f"{subject}, which is next to nothing, so it never fires.{hint}")
        elif (_share(signal, value, sizes) or 0) >= 100:
            yield Finding("always_fires", f"{subject}, the whole capacity or more, so every pod is evicted.")
        elif signals.counts_bytes(signal) and not value.endswith("%") and parse_quantity(value) < 2**20:
            yield Finding("never_fires", f"{subject}, under 1Mi, so the node runs out first. Is a unit missing?")


def _soft_thresholds(settings: Settings, sizes: Sizes) -> Iterator[Finding]:
    hard, soft = (_active(settings[name]) for name in _THRESHOLD_FIELDS)
    for signal, value in soft.items():
        if signal in hard and _at_most(signal, value, hard[signal], sizes):
            yield Finding(
                "soft_preempted",
                f"evictionSoft[{signal}] ({value}) is not above evictionHard[{signal}] ({hard[signal]}), so the hard "
                "threshold always fires first. Raise the soft one.",
            )
        if parse_duration(settings["evictionSoftGracePeriod"][signal]) == 0:
            yield Finding(
                "soft_acts_as_hard",
                f"evictionSoftGracePeriod[{signal}] is zero, so evictionSoft[{signal}] acts as a hard threshold.",
            )
    for signal in settings["evictionSoftGracePeriod"]:
        if signal not in settings["evictionSoft"]:
            yield Finding(
                "ignored_setting", f"evictionSoftGracePeriod[{signal}] does nothing without evictionSoft[{signal}]."
            )


def _at_most(signal: str, first: str, second: str, sizes: Sizes) -> bool:
    if not first.endswith("%") and not second.endswith("%"):
        return parse_quantity(first) <= parse_quantity(second)
    one, other = _share(signal, first, sizes), _share(signal, second, sizes)
    return one is not None and other is not None and one <= other


def _pod_grace(settings: Settings) -> Iterator[Finding]:
    cap = settings["evictionMaxPodGracePeriod"]
    has_soft = bool(_active(settings["evictionSoft"]))
    if cap < 0 or (cap == 0 and has_soft):
        yield Finding(
            "no_pod_grace",
            f"evictionMaxPodGracePeriod is {cap}, so evictionSoft kills pods at once, whatever their own "
            "terminationGracePeriodSeconds. Set it to the seconds they may take, such as 60.",
        )
    elif cap > LONGEST_POD_GRACE and has_soft:
        yield Finding(
            "long_pod_grace",
            f"evictionMaxPodGracePeriod is {cap} seconds. While the kubelet waits for one pod it evicts no other, "
            f"even past a hard threshold. Keep it at {LONGEST_POD_GRACE} or less.",
        )


def _image_gc(settings: Settings, sizes: Sizes, minor: int, on_image_disk: tuple[str, ...]) -> Iterator[Finding]:
    high = settings["imageGCHighThresholdPercent"]
    stock = high == FIELDS["imageGCHighThresholdPercent"].default
    earliest = (0.0, "")
    for name in _THRESHOLD_FIELDS:
        for signal, value in _active(settings[name]).items():
            # Kubernetes' own defaults tie at 85%; a warning on every untouched node would hide the real ones.
            is_default = stock and name == "evictionHard" and value == default_hard(minor).get(signal)
            if signal in on_image_disk and not is_default:
                share = _share(signal, value, sizes) or 0
                earliest = max(earliest, (share, f"{name}[{signal}] ({value})"))
    share, subject = earliest
    if 0 < share < 100 and high >= 100 - share:
        yield Finding(
            "eviction_before_image_gc",
            f"{subject} fires at {100 - share:.4g}% disk use, but imageGCHighThresholdPercent is {high}. Where that "
            f"disk holds the images, the node is under pressure before routine image GC starts. Set it below "
            f"{math.ceil(100 - share)}.",
        )


def _reservations(settings: Settings, capacity: Capacity, minor: int) -> Iterator[Finding]:
    for name in RESERVATIONS:
        for resource in ("memory", "ephemeral-storage"):
            value = settings[name].get(resource, "0")
            if 0 < parse_quantity(value) < 2**20:
                yield Finding("tiny_reservation", f"{name}[{resource}] is {value}, under 1Mi. Was Mi or Gi meant?")
    for resource, split in split_capacity(settings, capacity, minor).items():
        if split.capacity and not split.allocatable:
            yield Finding(
                "nothing_allocatable",
                f"kubeReserved, systemReserved and evictionHard leave no {resource} for pods to request.",
            )
