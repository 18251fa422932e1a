"""Eviction signals: what the kubelet observes for each, and the amount a threshold stands for."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from ..._values.errors import EvictionError
from ..._values.quantity import approximate_bytes, parse_quantity

MEMORY = "memory.available"
ALLOCATABLE_MEMORY = "allocatableMemory.available"
NODEFS = "nodefs.available"
NODEFS_INODES = "nodefs.inodesFree"
IMAGEFS = "imagefs.available"
IMAGEFS_INODES = "imagefs.inodesFree"
CONTAINERFS = "containerfs.available"
CONTAINERFS_INODES = "containerfs.inodesFree"
PID = "pid.available"

#: Every signal, with the node condition that it raises.
CONDITIONS = {
    MEMORY: "MemoryPressure",
    ALLOCATABLE_MEMORY: "MemoryPressure",
    NODEFS: "DiskPressure",
    NODEFS_INODES: "DiskPressure",
    IMAGEFS: "DiskPressure",
    IMAGEFS_INODES: "DiskPressure",
    CONTAINERFS: "DiskPressure",
    CONTAINERFS_INODES: "DiskPressure",
    PID: "PIDPressure",
}
SIGNALS = tuple(CONDITIONS)

_DECIMAL_FLOAT = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_DIGIT_SEPARATOR = re.compile(r"(?<=[0-9x])_(?=[0-9])")
_HEX_FLOAT = re.compile(r"[+-]?0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)p[+-]?[0-9]{1,3}")


@dataclass(frozen=True)
class Observation:
    """One signal as the kubelet sees it, in bytes, inodes or processes. ``supply.supply_of`` adds the other fields."""

    available: int
    capacity: int
    #: By cause, what the kubelet counts as available although no pod can have it.
    withheld: Mapping[str, int] = field(default_factory=dict)
    #: Whether the kernel's part of that is an estimate, for want of the host's own figures.
    estimated: bool = False
    #: Page cache that the kubelet counts as used, and that the kernel gives up before it kills.
    cache: int = 0
    #: Free swap that pods may use once the memory has run out. The kubelet does not count it.
    swap: int = 0

    @property
    def floor(self) -> int:
        """The level of the signal at which the supply ends. A threshold at or below it cannot fire."""
        return sum(self.withheld.values())

    @property
    def room(self) -> int:
        """How much more pods can take before the supply ends, without counting on ``cache`` or ``swap``."""
        return max(0, self.available - self.floor)

    @property
    def supply(self) -> int:
        """How much more pods can take before the kernel swaps, kills or refuses: ``room`` and the ``cache``."""
        return self.room + self.cache


def observe(summary: Mapping[str, Any]) -> dict[str, Observation]:
    """Return the signals in a /stats/summary document. One whose figures are missing is left out."""
    node = summary.get("node") or {}
    runtime = node.get("runtime") or {}
    pods: Mapping[str, Any] = next(
        (entry for entry in node.get("systemContainers") or () if entry.get("name") == "pods"), {}
    )
    found = {}
    for signal, memory in ((MEMORY, node.get("memory")), (ALLOCATABLE_MEMORY, pods.get("memory"))):
        if figures := _figures(memory, "availableBytes", "workingSetBytes"):
            found[signal] = Observation(figures[0], sum(figures))
    for space, inodes, filesystem in (
        (NODEFS, NODEFS_INODES, node.get("fs")),
        (IMAGEFS, IMAGEFS_INODES, runtime.get("imageFs")),
        (CONTAINERFS, CONTAINERFS_INODES, runtime.get("containerFs")),
    ):
        if figures := _figures(filesystem, "availableBytes", "capacityBytes"):
            found[space] = Observation(*figures)
        if figures := _figures(filesystem, "inodesFree", "inodes"):
            found[inodes] = Observation(*figures)
    if figures := _figures(node.get("rlimit"), "maxpid", "curproc"):
        found[PID] = Observation(figures[0] - figures[1], figures[0])
    return found


def _figures(stats: Mapping[str, Any] | None, first: str, second: str) -> tuple[int, int] | None:
    if not stats or stats.get(first) is None or stats.get(second) is None:
        return None
    return int(stats[first]), int(stats[second])


def same_filesystem(observed: Mapping[str, Observation], first: str, second: str) -> bool:
    """Tell whether two of ``nodefs``, ``imagefs`` and ``containerfs`` are one disk. One without figures is not.

    The summary names no devices, so the figures decide: the same size, and the same use of space and of inodes,
    give or take what is written between two readings.
    """
    one, other = (observed.get(f"{name}.available") for name in (first, second))
    if one is None or other is None or one.capacity != other.capacity:
        return False
    if abs(one.available - other.available) > one.capacity // 200:
        return False
    inodes = [observed.get(f"{name}.inodesFree") for name in (first, second)]
    used = [each.capacity - each.available for each in inodes if each]
    return not used or max(used) - min(used) <= max(used) // 20


def pressure_taint(condition: str) -> str:
    """Return the key of the taint that comes with a pressure condition."""
    return f"node.kubernetes.io/{condition.removesuffix('Pressure').lower()}-pressure"


def is_disabled(threshold: str) -> bool:
    """Tell whether a threshold is switched off. Only these two spellings are: ``100.0%`` always fires."""
    return threshold in ("0%", "100%")


def threshold_amount(threshold: str | None, capacity: int) -> int:
    """Return the amount below which a threshold fires, rounded up; 0 if it is absent or switched off."""
    if threshold is None or is_disabled(threshold):
        return 0
    return math.ceil(exact_amount(threshold, capacity))


def exact_amount(value: str, capacity: int) -> Fraction:
    """Return a quantity, or a percentage of ``capacity``, with the kubelet's own rounding."""
    if not value.endswith("%"):
        return parse_quantity(value)
    share = parse_percentage(value)
    return Fraction(int(float(capacity) * share) if math.isfinite(share) else 0)


def parse_percentage(text: str) -> float:
    """Return ``10%`` as the kubelet holds it: a 32-bit float, so slightly more than 0.1."""
    number = _DIGIT_SEPARATOR.sub("", text.rstrip("%").lower())
    if re.fullmatch(r"nan|[+-]?inf(?:inity)?", number):
        return float(number)
    for grammar, read in ((_DECIMAL_FLOAT, float), (_HEX_FLOAT, float.fromhex)):
        with suppress(OverflowError):
            if grammar.fullmatch(number) and math.isfinite(read(number)):
                return _float32(_float32(read(number)) / 100)
    raise EvictionError("invalid_percentage", f"{text!r:.80} is not a percentage; write for example 5% or 2.5%")


def _float32(number: float) -> float:
    return float(struct.unpack("<f", struct.pack("<f", number))[0])


def counts_bytes(signal: str) -> bool:
    """Tell whether a signal is measured in bytes, as opposed to inodes or processes."""
    return signal != PID and not signal.endswith(".inodesFree")


def describe_amount(signal: str, amount: int) -> str:
    """Write an amount of a signal for people to read."""
    return approximate_bytes(amount) if counts_bytes(signal) else f"{amount:,}"
