"""How a node's capacity splits into reservations, the hard eviction margin and what is left for pods."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..._values.errors import EvictionError
from ..._values.quantity import parse_quantity, whole_units
from . import signals, version
from .fields import RESERVATIONS
from .flags import IGNORE_EVICTION

RESOURCES = ("cpu", "memory", "ephemeral-storage")
#: The one hard threshold that is subtracted from each resource.
MARGIN_SIGNALS = {"memory": signals.MEMORY, "ephemeral-storage": signals.NODEFS}


@dataclass(frozen=True)
class Split:
    """One resource, exactly, in cores or bytes."""

    capacity: Fraction
    kube_reserved: Fraction
    system_reserved: Fraction
    eviction: Fraction
    hugepages: Fraction

    @property
    def reserved(self) -> Fraction:
        return self.kube_reserved + self.system_reserved + self.eviction

    @property
    def allocatable(self) -> Fraction:
        return max(Fraction(0), self.capacity - self.reserved - self.hugepages)


def read_capacity(capacity: Mapping[str, Any] | None) -> dict[str, Fraction]:
    """Parse the parts of a Node's ``status.capacity`` that the model uses."""
    amounts = {}
    for name, value in (capacity or {}).items():
        if name in RESOURCES or str(name).startswith("hugepages-"):
            try:
                amounts[name] = parse_quantity(value)
            except EvictionError as error:
                raise EvictionError("invalid_capacity", f"capacity[{name}]: {error.message}") from error
            if amounts[name] < 0:
                raise EvictionError("invalid_capacity", f"capacity[{name}] is {value}, but must not be negative")
    return amounts


def split_capacity(settings: Mapping[str, Any], capacity: Mapping[str, Fraction], minor: int) -> dict[str, Split]:
    """Split each resource whose capacity is known. The settings must be ones that parse."""
    return {name: split_resource(settings, name, capacity, minor) for name in RESOURCES if name in capacity}


def split_resource(settings: Mapping[str, Any], resource: str, capacity: Mapping[str, Fraction], minor: int) -> Split:
    """Split one resource; if its capacity is unknown, that and any percentage of it count as zero."""
    total = capacity.get(resource, Fraction(0))
    if resource == "ephemeral-storage" and not settings["localStorageCapacityIsolation"]:
        return Split(total, *[Fraction(0)] * 4)
    threshold = settings["evictionHard"].get(MARGIN_SIGNALS.get(resource), "0%")
    counted = not (signals.is_disabled(threshold) or settings.get(IGNORE_EVICTION))
    pages = [size for name, size in capacity.items() if resource == "memory" and name.startswith("hugepages-")]
    return Split(
        capacity=total,
        kube_reserved=_reservation(settings["kubeReserved"], resource, minor),
        system_reserved=_reservation(settings["systemReserved"], resource, minor),
        eviction=signals.exact_amount(threshold, math.ceil(total)) if counted else Fraction(0),
        hugepages=sum(pages, Fraction(0)),
    )


def _reservation(reserved: Mapping[str, str], resource: str, minor: int) -> Fraction:
    amount = parse_quantity(reserved.get(resource, "0"))
    if resource == "cpu" and minor >= version.ROUNDED_CPU_RESERVATION:
        return Fraction((math.ceil(amount * 10**6) + 500) // 1000, 1000)
    return amount


def total_reserved(settings: Mapping[str, Any], resource: str) -> int:
    """Return the bytes or processes of both reservations together. ``settings`` may be a raw /configz."""
    return sum(whole_units((settings.get(name) or {}).get(resource, 0)) for name in RESERVATIONS)


def in_units(resource: str, amount: Fraction) -> int:
    """Return millicores for CPU and bytes for the rest, rounded up."""
    return math.ceil(amount * 1000 if resource == "cpu" else amount)


def parse_cpu_set(text: str) -> list[range] | None:
    """Read a CPU list such as ``0-3,8`` into disjoint, ordered ranges; None if it is malformed."""
    bounds = []
    for part in text.split(",") if text else ():
        match = re.fullmatch(r"(\+?[0-9]{1,18})(?:-(\+?[0-9]{1,18}))?", part)
        if match is None or int(match[1]) > int(match[2] or match[1]):
            return None
        bounds.append((int(match[1]), int(match[2] or match[1]) + 1))
    ranges: list[range] = []
    for start, stop in sorted(bounds):
        first_new = max(start, ranges[-1].stop) if ranges else start
        if first_new < stop:
            ranges.append(range(first_new, stop))
    return ranges
