"""The kubelet settings that bear on eviction: their option, field and flag names, and when two values are equal."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import Any

from ..._values.duration import parse_duration
from ..._values.errors import EvictionError
from ..._values.quantity import parse_quantity
from .signals import is_disabled, parse_percentage


class Kind(Enum):
    """What a field holds, which decides how it is read, compared and written as a flag."""

    THRESHOLDS = "thresholds"
    AMOUNTS = "amounts"
    DURATIONS = "durations"
    DURATION = "duration"
    INTEGER = "integer"
    BOOLEAN = "boolean"
    STRING = "string"
    LIST = "list"
    NUMA = "numa"


MAP_KINDS = (Kind.THRESHOLDS, Kind.AMOUNTS, Kind.DURATIONS)


@dataclass(frozen=True)
class Field:
    """One KubeletConfiguration field. ``option`` is None for those that are read but never set."""

    name: str
    flag: str | None
    kind: Kind
    option: str | None = None
    default: Any = None

    @property
    def is_map(self) -> bool:
        return self.kind in MAP_KINDS

    def zero(self) -> Any:
        """Return the value that /configz leaves out."""
        if self.is_map:
            return {}
        if self.kind in (Kind.LIST, Kind.NUMA):
            return []
        return {Kind.DURATION: "0s", Kind.INTEGER: 0, Kind.BOOLEAN: False, Kind.STRING: ""}[self.kind]


_TABLE = (
    Field("evictionHard", "--eviction-hard", Kind.THRESHOLDS, "hard"),
    Field("evictionSoft", "--eviction-soft", Kind.THRESHOLDS, "soft"),
    Field("evictionSoftGracePeriod", "--eviction-soft-grace-period", Kind.DURATIONS, "soft_grace_period"),
    Field("evictionMinimumReclaim", "--eviction-minimum-reclaim", Kind.AMOUNTS, "minimum_reclaim"),
    Field("evictionMaxPodGracePeriod", "--eviction-max-pod-grace-period", Kind.INTEGER, "max_pod_grace_period"),
    Field(
        "evictionPressureTransitionPeriod",
        "--eviction-pressure-transition-period",
        Kind.DURATION,
        "pressure_transition_period",
        "5m0s",
    ),
    Field("kernelMemcgNotification", "--kernel-memcg-notification", Kind.BOOLEAN, "kernel_memcg_notification"),
    Field("enforceNodeAllocatable", "--enforce-node-allocatable", Kind.LIST, "enforce_node_allocatable", ["pods"]),
    Field("kubeReserved", "--kube-reserved", Kind.AMOUNTS, "kube_reserved"),
    Field("systemReserved", "--system-reserved", Kind.AMOUNTS, "system_reserved"),
    Field("kubeReservedCgroup", "--kube-reserved-cgroup", Kind.STRING, "kube_reserved_cgroup"),
    Field("systemReservedCgroup", "--system-reserved-cgroup", Kind.STRING, "system_reserved_cgroup"),
    Field("reservedMemory", "--reserved-memory", Kind.NUMA, "reserved_memory"),
    Field("imageGCHighThresholdPercent", "--image-gc-high-threshold", Kind.INTEGER, "image_gc_high_threshold", 85),
    Field("imageGCLowThresholdPercent", "--image-gc-low-threshold", Kind.INTEGER, "image_gc_low_threshold", 80),
    Field("mergeDefaultEvictionSettings", None, Kind.BOOLEAN),
    Field("reservedSystemCPUs", "--reserved-cpus", Kind.STRING),
    Field("cpuManagerPolicy", "--cpu-manager-policy", Kind.STRING, default="none"),
    Field("memoryManagerPolicy", "--memory-manager-policy", Kind.STRING, default="None"),
    Field("cgroupDriver", "--cgroup-driver", Kind.STRING, default="cgroupfs"),
    Field("cgroupRoot", "--cgroup-root", Kind.STRING),
    Field("cgroupsPerQOS", "--cgroups-per-qos", Kind.BOOLEAN, default=True),
    Field("localStorageCapacityIsolation", "--local-storage-capacity-isolation", Kind.BOOLEAN, default=True),
)

#: Every modelled field, by its name in a KubeletConfiguration.
FIELDS = {field.name: field for field in _TABLE}
#: The fields that can be set, by the name of their module option.
OPTIONS = {field.option: field for field in _TABLE if field.option}
#: The fields that a flag can set, by that flag.
FLAGS = {field.flag: field for field in _TABLE if field.flag}

RESERVATIONS = ("kubeReserved", "systemReserved")
RESERVABLE = ("cpu", "memory", "ephemeral-storage", "pid")
ENFORCEMENTS = (
    "pods",
    "none",
    "system-reserved",
    "kube-reserved",
    "system-reserved-compressible",
    "kube-reserved-compressible",
)


def render_flag(field: str, value: Any) -> str:
    """Return the one command-line argument that sets a field. It is not quoted for any shell."""
    spec = FIELDS[field]
    if spec.is_map:
        separator = "<" if spec.kind is Kind.THRESHOLDS else "="
        written = ",".join(f"{key}{separator}{item}" for key, item in sorted(value.items()))
    elif spec.kind is Kind.LIST:
        written = ",".join(value)
    elif spec.kind is Kind.NUMA:
        written = ";".join(
            f"{entry['numaNode']}:" + ",".join(f"{name}={amount}" for name, amount in entry["limits"].items())
            for entry in value
        )
    else:
        written = str(value).lower() if spec.kind is Kind.BOOLEAN else str(value)
    return f"{spec.flag}={written}"


def same_value(field: str, a: Any, b: Any) -> bool:
    """Tell whether a kubelet would treat two values alike. None stands for a value that /configz omits."""
    spec = FIELDS[field]
    return bool(_meaning(spec, a) == _meaning(spec, b))


def differences(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[str]:
    """Return the settable fields in which two whole configurations (settings or /configz) differ."""
    return [
        field.name for field in OPTIONS.values() if not same_value(field.name, a.get(field.name), b.get(field.name))
    ]


def _meaning(field: Field, value: Any) -> Any:
    value = field.zero() if value is None else value
    if field.is_map:
        read = {Kind.THRESHOLDS: _threshold, Kind.AMOUNTS: _amount, Kind.DURATIONS: parse_duration}[field.kind]
        return {key: _or_text(read, item) for key, item in value.items()}
    if field.kind is Kind.DURATION:
        return _or_text(parse_duration, value)
    if field.kind is Kind.LIST:
        return sorted(value)
    if field.kind is Kind.NUMA:
        return {
            (entry.get("numaNode", 0), name): _or_text(parse_quantity, amount)
            for entry in value
            for name, amount in (entry.get("limits") or {}).items()
        }
    return value


def _or_text(read: Callable[[str], object], value: object) -> object:
    """Return what a value means; a malformed one only equals itself."""
    try:
        return read(str(value))
    except EvictionError:
        return str(value)


def _threshold(value: str) -> object:
    return "off" if is_disabled(value) else _amount(value)


def _amount(value: str) -> Fraction | str:
    return f"{parse_percentage(value)}%" if value.endswith("%") else parse_quantity(value)
