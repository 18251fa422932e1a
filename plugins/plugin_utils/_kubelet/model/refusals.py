"""Why a kubelet would exit over its eviction, reservation and enforcement settings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from ..._values.duration import parse_duration
from ..._values.errors import EvictionError, Finding
from ..._values.quantity import approximate_bytes, format_bytes, parse_quantity
from . import signals, version
from .allocatable import MARGIN_SIGNALS, in_units, parse_cpu_set, split_capacity, split_resource
from .fields import ENFORCEMENTS, RESERVABLE, RESERVATIONS
from .flags import IGNORE_EVICTION

Settings = Mapping[str, Any]

MOST_PIDS = 2**22


def unreadable_values(settings: Settings) -> Iterator[Finding]:
    """Find the signals, amounts and times that do not parse or are out of range."""
    for name, code, check in (
        ("evictionHard", "invalid_threshold", _threshold_problem),
        ("evictionSoft", "invalid_threshold", _threshold_problem),
        ("evictionSoftGracePeriod", "invalid_grace_period", _grace_problem),
        ("evictionMinimumReclaim", "invalid_reclaim", _reclaim_problem),
        ("kubeReserved", "invalid_reservation", _sign_problem),
        ("systemReserved", "invalid_reservation", _sign_problem),
    ):
        noun, known = ("resource", RESERVABLE) if name in RESERVATIONS else ("signal", signals.SIGNALS)
        for key, value in settings[name].items():
            if key not in known:
                message = f"{name} has the unknown {noun} {key!r:.80}; use one of {', '.join(known)}."
                yield Finding("unknown_resource" if name in RESERVATIONS else "unknown_signal", message)
                continue
            try:
                problem = check(value)
            except EvictionError as error:
                problem = error.message
            if problem:
                yield Finding(code, f"{name}[{key}]: {problem}.")


def _threshold_problem(value: str) -> str | None:
    if value.endswith("%"):
        share = signals.parse_percentage(value)
        return f"{value} is outside 0% to 100%" if share < 0 or share > 1 else None
    return f"{value} must be positive; to switch a threshold off, write 0%" if parse_quantity(value) <= 0 else None


def _grace_problem(value: str) -> str | None:
    return f"{value} must not be negative" if parse_duration(value) < 0 else None


def _reclaim_problem(value: str) -> str | None:
    if value.endswith("%"):
        return f"{value} must be positive; for no reclaim, write 0" if signals.parse_percentage(value) <= 0 else None
    return _sign_problem(value)


def _sign_problem(value: str) -> str | None:
    return f"{value} must not be negative" if parse_quantity(value) < 0 else None


def contradictions(settings: Settings, minor: int) -> Iterator[Finding]:
    """Find the settings that the kubelet refuses on any machine."""
    for signal, threshold in settings["evictionSoft"].items():
        if not signals.is_disabled(threshold) and signal not in settings["evictionSoftGracePeriod"]:
            yield Finding(
                "soft_without_grace_period",
                f"evictionSoft[{signal}] has no entry in evictionSoftGracePeriod; give it one, such as 1m30s.",
            )
    for signal in () if settings[IGNORE_EVICTION] else MARGIN_SIGNALS.values():
        # It parses, and then overflows the sum of reservations.
        if settings["evictionHard"].get(signal, "").lower().startswith("nan"):
            yield Finding("invalid_threshold", f"evictionHard[{signal}] is not a number.")
    high, low = settings["imageGCHighThresholdPercent"], settings["imageGCLowThresholdPercent"]
    if not 0 <= low < high <= 100:
        yield Finding(
            "invalid_image_gc",
            f"imageGCLowThresholdPercent ({low}) must be below imageGCHighThresholdPercent ({high}), "
            "and both from 0 to 100.",
        )
    for problem in _enforcement_problems(settings, minor):
        yield Finding("invalid_enforcement", f"enforceNodeAllocatable {problem}.")
    for problem in _reserved_cpu_problems(settings):
        yield Finding("invalid_reserved_cpus", f"reservedSystemCPUs {problem}.")
    for problem in _reserved_memory_problems(settings["reservedMemory"]):
        yield Finding("invalid_reserved_memory", f"reservedMemory {problem}.")
    for name, policies in (("cpuManagerPolicy", ("none", "static")), ("memoryManagerPolicy", ("None", "Static"))):
        if settings[name] not in policies:
            yield Finding("invalid_setting", f"{name} is {settings[name]!r:.80}; it must be {' or '.join(policies)}.")


def _enforcement_problems(settings: Settings, minor: int) -> Iterator[str]:
    listed = settings["enforceNodeAllocatable"]
    strict = minor >= version.STRICT_ENFORCEMENT_LIST
    for entry in dict.fromkeys(listed):
        if entry not in ENFORCEMENTS:
            yield f"has the unknown entry {entry!r:.80}; use {', '.join(ENFORCEMENTS)}"
        elif entry.endswith("-compressible") and minor < version.COMPRESSIBLE_ENFORCEMENT:
            yield f"has {entry}, which needs kubelet 1.{version.COMPRESSIBLE_ENFORCEMENT}"
        elif strict and listed.count(entry) > 1:
            yield f"lists {entry} twice"
    if "none" in listed and len(listed) > 1:
        yield "may have no other entry beside none"
    if not settings["cgroupsPerQOS"] and listed and not (strict and listed == ["none"]):
        yield f"must be {'[none] or ' if strict else ''}empty when cgroupsPerQOS is false"
    for owner in ("kube", "system"):
        entries = [entry for entry in (f"{owner}-reserved", f"{owner}-reserved-compressible") if entry in listed]
        if len(entries) > 1:
            yield f"may have only one of {' and '.join(entries)}"
        for needed in (f"{owner}ReservedCgroup", f"{owner}Reserved"):
            if entries and not settings[needed]:
                yield f"has {entries[0]}, so {needed} must be set"


def _reserved_cpu_problems(settings: Settings) -> Iterator[str]:
    listed = settings["reservedSystemCPUs"]
    if parse_cpu_set(listed) is None:
        yield f"is {listed!r:.80}, not a CPU list such as 0-1,4"
    for name in ("kubeReservedCgroup", "systemReservedCgroup"):
        if listed and settings[name]:
            yield f"cannot be combined with {name}"


def _reserved_memory_problems(reservations: list[dict[str, Any]]) -> Iterator[str]:
    seen = set()
    for node, name, amount in _limits(reservations):
        if name != "memory" and not name.startswith("hugepages-"):
            yield f"can limit memory and hugepages-SIZE, not {name!r:.80}"
        if parse_quantity(amount) == 0:
            yield f"may not reserve zero {name} on NUMA node {node}"
        if (node, name) in seen:
            yield f"lists {name} twice for NUMA node {node}"
        seen.add((node, name))


def _limits(reservations: list[dict[str, Any]]) -> list[tuple[int, str, str]]:
    return [(entry["numaNode"], name, amount) for entry in reservations for name, amount in entry["limits"].items()]


def misfits(settings: Settings, capacity: Mapping[str, Fraction], minor: int) -> Iterator[Finding]:
    """Find the sums that do not add up, as far as the capacity is known. Every value must parse."""
    for resource, split in split_capacity(settings, capacity, minor).items():
        if split.reserved > split.capacity:
            margin = f" and evictionHard[{MARGIN_SIGNALS[resource]}]" if split.eviction else ""
            yield Finding(
                "reserved_above_capacity",
                f"kubeReserved, systemReserved{margin} hold back {_describe(resource, split.reserved)} of {resource}, "
                f"but the capacity is {_describe(resource, split.capacity)}.",
            )
    cpus = parse_cpu_set(settings["reservedSystemCPUs"])
    if cpus and "cpu" in capacity and cpus[-1].stop > capacity["cpu"]:
        yield Finding(
            "invalid_reserved_cpus",
            f"reservedSystemCPUs names CPU {cpus[-1][-1]}, but the node has {capacity['cpu']} CPUs, counted from 0.",
        )
    for owner in ("kube", "system"):
        pids = parse_quantity(settings[f"{owner}Reserved"].get("pid", "0"))
        if f"{owner}-reserved" in settings["enforceNodeAllocatable"] and pids > MOST_PIDS:
            yield Finding(
                "invalid_enforcement",
                f"enforceNodeAllocatable makes {owner}Reserved[pid] a cgroup limit, which cannot exceed {MOST_PIDS}.",
            )
    if settings["cpuManagerPolicy"] == "static" and not split_resource(settings, "cpu", capacity, minor).reserved:
        yield Finding(
            "static_cpu_without_reservation",
            "cpuManagerPolicy static needs cpu in kubeReserved or systemReserved, or reservedSystemCPUs.",
        )
    if settings["memoryManagerPolicy"] == "Static":
        for problem in _static_memory_problems(settings, capacity, minor):
            yield Finding("reserved_memory_mismatch", f"With memoryManagerPolicy Static, reservedMemory {problem}.")


def _static_memory_problems(settings: Settings, capacity: Mapping[str, Fraction], minor: int) -> Iterator[str]:
    limits = _limits(settings["reservedMemory"])
    total = sum((parse_quantity(amount) for _node, name, amount in limits if name == "memory"), Fraction(0))
    needed = split_resource(settings, "memory", capacity, minor).reserved
    threshold = settings["evictionHard"].get(signals.MEMORY, "0%")
    knowable = "memory" in capacity or signals.is_disabled(threshold) or not threshold.endswith("%")
    if knowable and total != needed:
        yield (
            f"must add up to kubeReserved, systemReserved and evictionHard[memory.available], which is "
            f"{format_bytes(in_units('memory', needed))}, not {format_bytes(in_units('memory', total))}"
        )
    elif total <= 0:
        yield "must reserve some memory"
    for node, name, amount in limits:
        if node < 0:
            yield f"names NUMA node {node}, which cannot exist"
        if name != "memory":
            yield f"cannot hold {name}, since kubeReserved and systemReserved cannot match it"
        elif not _held_as_integer(amount):
            yield f"needs whole numbers; write {amount} as {format_bytes(in_units(name, parse_quantity(amount)))}"


def _held_as_integer(amount: str) -> bool:
    """Tell whether Kubernetes keeps a quantity as a plain integer, which depends on how it was spelled."""
    number, suffix = re.split(r"(?=[A-Za-z]|$)", amount, maxsplit=1)
    decimals = len(number.partition(".")[2])
    return not decimals if suffix.endswith("i") else parse_quantity("1" + suffix) >= 10**decimals


def _describe(resource: str, amount: Fraction) -> str:
    units = in_units(resource, amount)
    return f"{units}m" if resource == "cpu" else f"{approximate_bytes(units)} ({units} bytes)"
