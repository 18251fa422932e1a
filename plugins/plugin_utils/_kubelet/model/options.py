"""The options of kubelet_eviction, as people type them, turned into KubeletConfiguration fields."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..._values import lenient
from ..._values.quantity import format_bytes, parse_quantity
from . import signals
from .fields import ENFORCEMENTS, OPTIONS, RESERVABLE, Field, Kind, same_value

_INT32_MAX = 2**31 - 1


def settings_from_options(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields that the options set, in canonical form.

    Options that are omitted, null, blank text or an empty mapping are left out, and other keys are passed over.
    """
    settings: dict[str, Any] = {}
    for option, field in OPTIONS.items():
        value = params.get(option)
        if is_unset(value):
            continue
        if field.kind is Kind.DURATIONS and _is_one_time(value):
            value = _for_each_soft_signal(value, settings.get("evictionSoft", {}), option)
        if field.is_map:
            result = _read_map(field, value, option)
        else:
            result = (_STRICTER.get(option) or _BY_KIND[field.kind])(value, option)
        if result != {}:
            settings[field.name] = result
    return settings


def options_of_policy(policy: object, name: str) -> dict[str, Any]:
    """Read a mapping that holds only these options, where nothing else has refused a misspelt one."""
    given = lenient.mapping(policy, name)
    return {lenient.known_name(key, name, tuple(OPTIONS)): value for key, value in given.items()}


def is_unset(value: object) -> bool:
    """Whether a value leaves its setting alone. kubespray writes that as a pair of quotation marks."""
    return lenient.is_blank(value) or (isinstance(value, str) and value.strip() == '""')


def signal_named(value: object, option: str) -> str:
    """Return the signal that a value spells, in any letter case."""
    return lenient.known_name(lenient.text(value, option), option, signals.SIGNALS)


def _is_one_time(value: object) -> bool:
    return isinstance(value, (int, float)) or (isinstance(value, str) and value.strip()[0].isdigit())


def _for_each_soft_signal(value: object, soft: Mapping[str, str], option: str) -> dict[str, object]:
    if not soft:
        raise lenient.invalid(option, value, "names no signal, and soft is not given; write memory.available=90s")
    return {signal: value for signal, threshold in soft.items() if not signals.is_disabled(threshold)}


def _read_map(field: Field, value: object, option: str) -> dict[str, str]:
    is_reservation = option.endswith("_reserved")
    result: dict[str, str] = {}
    for written, item in _entries(field, value, option):
        key = lenient.known_name(written, option, RESERVABLE if is_reservation else signals.SIGNALS)
        where = f"{option}[{key}]"
        if lenient.is_blank(item):
            off = "0%" if field.kind is Kind.THRESHOLDS else "0"
            raise lenient.invalid(where, item, f"is no value; leave the key out to keep it as it is, or write {off}")
        if field.kind is Kind.DURATIONS:
            canonical = lenient.duration(item, where)
        elif field.kind is Kind.THRESHOLDS:
            canonical = _threshold(item, where)
        else:
            canonical = _reservation(key, item, where) if is_reservation else _reclaim(item, where)
        if not same_value(field.name, {key: result.setdefault(key, canonical)}, {key: canonical}):
            raise lenient.invalid(option, key, f"is given twice, as {result[key]} and {canonical}; keep one")
    return result


def _entries(field: Field, value: object, option: str) -> Iterator[tuple[str, object]]:
    """Read pairs, also from a pasted flag, and from ``memory: {available: 1Gi}``, which some tools make of a dot."""
    if isinstance(value, str):
        value = re.sub(rf"^\s*{field.flag}[= ]", "", value)
    for key, item in lenient.pairs(value, option):
        if isinstance(item, Mapping) and item:
            yield from ((f"{key}.{inner}", amount) for inner, amount in item.items())
        else:
            yield key, item


def _threshold(value: object, option: str) -> str:
    written = lenient.text(value, option).removeprefix("<").strip()
    if written.endswith("%"):
        return lenient.percent(written, option)
    amount = lenient.quantity(written, option)
    if parse_quantity(amount) == 0:
        raise lenient.invalid(option, value, "would stop the kubelet; to switch a threshold off, write 0%")
    return amount


def _reclaim(value: object, option: str) -> str:
    if not lenient.text(value, option).endswith("%"):
        return lenient.quantity(value, option)
    share = lenient.percent(value, option)
    return "0" if share == "0%" else share


def _reservation(resource: str, value: object, option: str) -> str:
    if lenient.text(value, option).endswith("%"):
        raise lenient.invalid(option, value, "is a percentage, which the kubelet cannot reserve; write an amount")
    return lenient.cpu(value, option) if resource == "cpu" else lenient.quantity(value, option)


def _pod_grace(value: object, option: str) -> int:
    # A negative cap is legal, and draws the model's warning that it does not do what the kubelet's help says.
    negative = lenient.text(value, option).startswith("-")
    return lenient.integer(value if negative else lenient.whole_seconds(value, option), option, -_INT32_MAX, _INT32_MAX)


def _transition_period(value: object, option: str) -> str:
    if lenient.seconds(value, option) == 0:
        raise lenient.invalid(option, value, "would be read by the kubelet as its default of 5m; write 1s or more")
    return lenient.duration(value, option)


def _enforcement(value: object, option: str) -> list[str]:
    entries = [
        lenient.known_name(word, option, ENFORCEMENTS)
        for item in lenient.string_list(value, option)
        for word in item.split()
    ]
    # An empty list turns back into [pods] wherever it is defaulted; "none" says the same and stays.
    return list(dict.fromkeys(entries)) or ["none"]


def _cgroup(value: object, option: str) -> str:
    path = lenient.text(value, option)
    if not re.fullmatch(r"[\w./@:+\\-]+", path, re.ASCII) or ".." in path.split("/"):
        raise lenient.invalid(option, value, "is not a cgroup path such as /system.slice")
    return "/" + path.strip("/")


def _gc_percent(value: object, option: str) -> int:
    return lenient.integer(lenient.percent(value, option)[:-1], option)


def _reserved_memory(value: object, option: str) -> list[dict[str, Any]]:
    nodes: dict[int, dict[str, str]] = {}
    for node, limits in _numa_entries(value, option):
        held = nodes.setdefault(lenient.integer(node, f"{option} NUMA node", 0, _INT32_MAX), {})
        is_amount = not isinstance(limits, Mapping) and "=" not in str(limits)
        for name, amount in [("memory", limits)] if is_amount else lenient.pairs(limits, option):
            key = "memory" if name.lower() == "memory" else name
            if not re.fullmatch(r"memory|hugepages-[0-9]+[KMG]i", key):
                raise lenient.invalid(option, name, "is not memory or a page size such as hugepages-1Gi")
            canonical = format_bytes(lenient.byte_count(amount, f"{option}[{node}]"))
            if held.setdefault(key, canonical) != canonical:
                raise lenient.invalid(option, node, f"has {key} twice, as {held[key]} and {canonical}; keep one")
    return [{"numaNode": node, "limits": limits} for node, limits in sorted(nodes.items())]


def _numa_entries(value: object, option: str) -> list[tuple[object, object]]:
    """Read the kubelet's own list, its flag (``0:memory=1Gi;1:memory=2Gi``), or a mapping by NUMA node."""
    if isinstance(value, list):
        return [entry for item in value for entry in _numa_entries(item, option)]
    if isinstance(value, Mapping):
        node = value.get("numaNode", value.get("numa_node"))
        if node is None:
            return list(value.items())
        if "limits" in value and len(value) == 2:
            return [(node, value["limits"])]
    elif isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return _numa_entries(json.loads(value), option)
        except (ValueError, RecursionError) as error:
            raise lenient.invalid(option, value, f"is not valid JSON: {error}") from error
    elif isinstance(value, str) and ":" in value:
        parts = [part.partition(":") for part in re.split(r"[;\n]", value) if part.strip()]
        return [(node, limits) for node, _separator, limits in parts]
    raise lenient.invalid(option, value, "must look like [{numaNode: 0, limits: {memory: 1Gi}}] or 0:memory=1Gi")


_BY_KIND: dict[Kind, Callable[[object, str], Any]] = {
    Kind.BOOLEAN: lenient.boolean,
    Kind.DURATION: lenient.duration,
    Kind.INTEGER: lenient.integer,
    Kind.LIST: lenient.string_list,
    Kind.NUMA: _reserved_memory,
    Kind.STRING: lenient.text,
}
#: The options that take less than their kind does, or other spellings.
_STRICTER: dict[str, Callable[[object, str], Any]] = {
    "max_pod_grace_period": _pod_grace,
    "pressure_transition_period": _transition_period,
    "enforce_node_allocatable": _enforcement,
    "kube_reserved_cgroup": _cgroup,
    "system_reserved_cgroup": _cgroup,
    "image_gc_high_threshold": _gc_percent,
    "image_gc_low_threshold": _gc_percent,
}
