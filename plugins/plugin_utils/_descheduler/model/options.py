"""The options of descheduler_policy, read into the policy's own names and forms."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..._k8s.model import label_selector
from ..._k8s.model.taints import parse_taints
from ..._values import lenient
from ..._values.errors import EvictionError
from .schema import AFFINITY, ARGUMENTS, EVICTOR, HIGHEST_PRIORITY, LIMITS, PREFERRED, PROTECTIONS, REQUIRED, TAINTS

ENABLED = "enabled"
#: A key of node_taints that is no argument of the plugin.
INCLUDE_CORDON = "includeCordon"
_OWN_KEYS = {TAINTS: (ENABLED, INCLUDE_CORDON), AFFINITY: (ENABLED,), EVICTOR: ()}
_PLUGIN_OPTIONS = {"node_taints": TAINTS, "node_affinity": AFFINITY, "default_evictor": EVICTOR}


@dataclass(frozen=True)
class PolicyOptions:
    """`plugins` holds each one's arguments, and `enabled` among them. None asks to remove a value."""

    profile: str | None
    plugins: Mapping[str, Mapping[str, Any]]
    protections: Mapping[str, bool]
    limits: Mapping[str, int | None]
    absent: bool = False
    exclusive: bool = False

    @classmethod
    def parse(cls, params: Mapping[str, Any]) -> PolicyOptions:
        given = {option: value for option, value in params.items() if not lenient.is_blank(value)}
        profile = given.get("profile")
        if given.get("state") == "absent":
            return cls(profile, {}, {}, {}, absent=True)
        plugins = {name: _plugin(name, given[each], each) for each, name in _PLUGIN_OPTIONS.items() if each in given}
        protections = {
            _spelled(key, PROTECTIONS, "protections"): lenient.boolean(value, f"protections.{key}")
            for key, value in lenient.mapping(given.get("protections"), "protections").items()
        }
        limits = {field: _limit(given[option], option) for option, (field, _since) in LIMITS.items() if option in given}
        return cls(profile, plugins, protections, limits, exclusive=bool(given.get("exclusive")))


def _plugin(name: str, given: object, option: str) -> dict[str, Any]:
    switchable = name != EVICTOR
    if switchable and (isinstance(given, bool) or (isinstance(given, str) and given.strip().isalnum())):
        return {ENABLED: lenient.boolean(given, option)}
    found: dict[str, Any] = {}
    for key, value in lenient.mapping(given, option).items():
        if _folded(key) == "degradationallowed":
            raise EvictionError(
                "degradation_unsupported",
                "The descheduler never evicts for affinity unless another node suits the pod. "
                "Use headroom.eviction.pod_evict with only: misplaced and degradation_allowed: true.",
            )
        argument = _spelled(key, [*ARGUMENTS[name], *_OWN_KEYS[name]], option)
        if argument in _OWN_KEYS[name]:
            found[argument] = lenient.boolean(value, f"{option}.{key}")
        elif lenient.is_blank(value) or value in ([], {}):
            # An empty list would not do for "none": includedTaints: [] makes the plugin see no taint at all.
            found[argument] = None
        else:
            found[argument] = _READERS[ARGUMENTS[name][argument].kind](value, f"{option}.{key}")
    return found


def _limit(value: object, option: str) -> int | None:
    return None if str(value).strip().lower() == "unlimited" else lenient.integer(value, option, 0, 2**32 - 1)


def _spelled(key: str, names: Iterable[str], option: str) -> str:
    known = {_folded(name): name for name in names}
    if _folded(key) not in known:
        raise lenient.invalid(option, key, f"is not one of {', '.join(known.values())}")
    return known[_folded(key)]


def _folded(name: str) -> str:
    return re.sub("[-_]", "", name.lower())


def _namespaces(value: object, option: str) -> dict[str, list[str]]:
    sides = value if isinstance(value, Mapping) else {"include": value}
    found = {
        lenient.choice(side, option, ("include", "exclude")): lenient.string_list(sides[side], option) for side in sides
    }
    for name in (name for names in found.values() for name in names):
        if not re.fullmatch(r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?", name):
            raise lenient.invalid(option, name, "is not the name of a namespace")
    return {side: names for side, names in found.items() if names}


def _taints(value: object, option: str) -> list[str]:
    taints = parse_taints(value, option, removing=True)
    for taint in taints:
        if taint.effect:
            raise lenient.invalid(option, str(taint), "has an effect, so it would never match; write key or key=value")
    return [str(taint) for taint in taints]


def _affinities(value: object, option: str) -> list[str]:
    short = {"required": REQUIRED, "preferred": PREFERRED}
    chosen = [lenient.choice(each, option, [*short, *short.values()]) for each in lenient.string_list(value, option)]
    return list(dict.fromkeys(short.get(each, each) for each in chosen))


def _priority(value: object, option: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        value = {"value" if re.fullmatch(r"[+-]?[0-9]+", lenient.text(value, option)) else "name": value}
    if set(value) == {"name"}:
        return {"name": lenient.text(value["name"], option)}
    if set(value) == {"value"}:
        return {"value": lenient.integer(value["value"], option, -(2**31), HIGHEST_PRIORITY)}
    raise lenient.invalid(option, value, "must be a priority or the name of a PriorityClass, not both")


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "affinities": _affinities,
    "boolean": lenient.boolean,
    "count": lambda value, option: lenient.integer(value, option, 0, 2**32 - 1),
    "duration": lenient.duration,
    "namespaces": _namespaces,
    "policy": lambda value, option: lenient.choice(value, option, ("Preferred", "Mandatory")),
    "priority": _priority,
    "selector": label_selector.parse,
    "taints": _taints,
}
