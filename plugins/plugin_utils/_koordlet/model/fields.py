"""The fields of a koordlet threshold strategy, and the rules that the webhook and koordlet each apply to them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..._values import lenient
from ..._values.releases import Release

_INT32 = 2**31 - 1
_INT64 = 2**63 - 1


@dataclass(frozen=True)
class Field:
    """`minimum` and `maximum` are the webhook's."""

    kind: type = int
    minimum: int = 0
    maximum: int = 100
    since: Release = (0, 4, 0)
    choices: tuple[str, ...] = ()


FIELDS = {
    "enable": Field(bool),
    "memoryEvictThresholdPercent": Field(),
    "memoryEvictLowerPercent": Field(),
    "memoryAllocatableEvictThresholdPercent": Field(maximum=_INT64, since=(1, 8, 0)),
    "memoryAllocatableEvictLowerPercent": Field(maximum=_INT64, since=(1, 8, 0)),
    "cpuEvictBESatisfactionUpperPercent": Field(),
    "cpuEvictBESatisfactionLowerPercent": Field(),
    "cpuEvictBEUsageThresholdPercent": Field(since=(1, 1, 0)),
    "cpuEvictTimeWindowSeconds": Field(minimum=1, maximum=_INT64),
    "cpuEvictPolicy": Field(str, since=(1, 4, 0), choices=("evictByRealLimit", "evictByAllocatable")),
    "cpuEvictThresholdPercent": Field(since=(1, 7, 0)),
    "cpuEvictLowerPercent": Field(since=(1, 7, 0)),
    "cpuAllocatableEvictThresholdPercent": Field(maximum=_INT64, since=(1, 8, 0)),
    "cpuAllocatableEvictLowerPercent": Field(maximum=_INT64, since=(1, 8, 0)),
    "evictEnabledPriorityThreshold": Field(minimum=-_INT32 - 1, maximum=_INT32, since=(1, 7, 0)),
    "allocatableEvictPriorityThreshold": Field(maximum=7999, since=(1, 8, 0)),
    # Not eviction, but `enable` switches suppression on as well.
    "cpuSuppressThresholdPercent": Field(),
    "cpuSuppressMinPercent": Field(since=(1, 7, 0)),
    "cpuSuppressPolicy": Field(str, choices=("cpuset", "cfsQuota")),
}
#: What koord-manager merges the cluster's strategy over.
DEFAULTS = {
    "enable": False,
    "memoryEvictThresholdPercent": 70,
    "cpuEvictPolicy": "evictByRealLimit",
    "cpuSuppressThresholdPercent": 65,
    "cpuSuppressPolicy": "cpuset",
}
_MEMORY = ("memoryEvictThresholdPercent", "memoryEvictLowerPercent")
_MEMORY_ALLOCATABLE = ("memoryAllocatableEvictThresholdPercent", "memoryAllocatableEvictLowerPercent")
_SATISFACTION = ("cpuEvictBESatisfactionUpperPercent", "cpuEvictBESatisfactionLowerPercent")
_CPU = ("cpuEvictThresholdPercent", "cpuEvictLowerPercent")
_CPU_ALLOCATABLE = ("cpuAllocatableEvictThresholdPercent", "cpuAllocatableEvictLowerPercent")
_PAIRS = (_MEMORY, _MEMORY_ALLOCATABLE, _SATISFACTION, _CPU, _CPU_ALLOCATABLE)
#: The fields without which each gate does nothing.
NEEDS = {
    "BEMemoryEvict": _MEMORY[:1],
    "BECPUEvict": _SATISFACTION,
    "MemoryEvict": (_MEMORY[0], "evictEnabledPriorityThreshold"),
    "CPUEvict": (_CPU[0], "evictEnabledPriorityThreshold"),
    "MemoryAllocatableEvict": (*_MEMORY_ALLOCATABLE, "allocatableEvictPriorityThreshold"),
    "CPUAllocatableEvict": (*_CPU_ALLOCATABLE, "allocatableEvictPriorityThreshold"),
}
_RELEASE_BUFFER_PERCENT = 2


def parse_settings(value: object, option: str) -> dict[str, Any]:
    """Read fields by Koordinator's names or in snake_case. A null or blank value asks to remove the field."""
    names = {name.lower(): name for name in FIELDS}
    settings: dict[str, Any] = {}
    for key, item in lenient.pairs(value, option):
        name = names.get(key.lower().replace("_", "").replace("-", ""))
        if name is None:
            raise lenient.invalid(option, key, f"is not one of {', '.join(FIELDS)}")
        parsed = None if lenient.is_blank(item) or item == "null" else _parse(name, item, f"{option}.{name}")
        if settings.setdefault(name, parsed) != parsed:
            raise lenient.invalid(option, name, "is given twice with different values; keep one")
    return settings


def _parse(name: str, value: object, option: str) -> Any:
    field = FIELDS[name]
    if field.kind is bool:
        return lenient.boolean(value, option)
    if field.kind is str:
        return lenient.choice(value, option, field.choices)
    if name.endswith("Seconds"):
        value = lenient.whole_seconds(value, option)
    elif name.endswith("Percent"):
        value = lenient.text(value, option).removesuffix("%")
    return lenient.integer(value, option, field.minimum, field.maximum)


def webhook_problems(block: Mapping[str, Any]) -> Iterator[str]:
    """Why the webhook would refuse one strategy. It looks at each on its own, before any merging."""
    for name, value in block.items():
        field = FIELDS[name]
        if field.kind is int and not field.minimum <= value <= field.maximum:
            yield f"{name} {value} is out of range"
    for upper, lower in _PAIRS:
        if (upper in block) != (lower in block):
            given, missing = (upper, lower) if upper in block else (lower, upper)
            yield f"{given} needs {missing} in the same strategy"
        elif upper in block and block[lower] >= block[upper]:
            yield f"{lower} {block[lower]} must be below {upper} {block[upper]}"


def koordlet_problems(merged: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each field whose merged value koordlet rejects, and why. It only logs that, and evicts nothing."""
    for upper, lower in _PAIRS:
        if merged.get(upper, 0) < 0:
            yield upper, f"{upper} {merged[upper]} is negative"
        elif upper in merged and lower in merged:
            equal_is_fine = (upper, lower) == _SATISFACTION
            if merged[lower] > merged[upper] or (merged[lower] == merged[upper] and not equal_is_fine):
                yield upper, f"{lower} {merged[lower]} must be below {upper} {merged[upper]}"
    for name, highest in zip(_SATISFACTION, (99, 60)):
        if not 1 <= merged.get(name, 1) <= highest:
            yield name, f"{name} {merged[name]} must be from 1 to {highest}"
    priority = "allocatableEvictPriorityThreshold"
    if merged.get(priority, 0) > FIELDS[priority].maximum:
        yield priority, f"{priority} {merged[priority]} must be at most {FIELDS[priority].maximum}"


def with_koordlet_defaults(merged: Mapping[str, Any]) -> dict[str, Any]:
    """Add what koordlet assumes by itself, which no NodeSLO shows."""
    implied = {lower: merged[upper] - _RELEASE_BUFFER_PERCENT for upper, lower in (_MEMORY, _CPU) if upper in merged}
    return {"cpuEvictBEUsageThresholdPercent": 90, **implied, **merged}
