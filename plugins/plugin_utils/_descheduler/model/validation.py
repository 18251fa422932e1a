"""Why the descheduler would refuse a policy at start."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..._k8s.model import label_selector
from ..._values.duration import parse_duration
from ..._values.errors import EvictionError, Finding
from ..._values.releases import Release
from . import keys, schema
from .schema import AFFINITY, EVICTOR, PROTECTIONS

Fields = Mapping[str, Any]


def check_shape(policy: Fields, name: str) -> None:
    """Refuse what is not a v1alpha2 policy, or is too misshapen to edit."""
    if (policy.get("apiVersion"), policy.get("kind")) != (schema.API_VERSION, "DeschedulerPolicy"):
        raise EvictionError(
            "unsupported_policy",
            f"{name} is {policy.get('apiVersion')!r:.60} {policy.get('kind')!r:.60}, not a {schema.API_VERSION} "
            "DeschedulerPolicy. Convert it first.",
        )
    if not _is_list(policy.get("profiles"), dict) or not all(map(_is_profile, policy.get("profiles") or ())):
        raise EvictionError(
            "unsupported_policy",
            f"{name} must have a list of profiles, each with a name, a pluginConfig list of name and args, "
            "and plugins with lists of enabled names. Repair it by hand; it was not changed.",
        )


def _is_profile(profile: Fields) -> bool:
    configs, points = profile.get("pluginConfig"), profile.get("plugins")
    return (
        _is(profile.get("name"), str)
        and _is_list(configs, dict)
        and all(isinstance(each.get("name"), str) and _is(each.get("args"), dict) for each in configs or ())
        and _is(points, dict)
        and all(_is(each, dict) and _is_list((each or {}).get("enabled"), str) for each in (points or {}).values())
    )


def problems(policy: Fields, release: Release | None) -> list[Finding]:
    """Everything fatal. Of the plugins other than the three, only the keys are examined."""
    found = [
        Finding("invalid_policy", f"{field} must be a whole number that is not negative.")
        for field, _since in schema.LIMITS.values()
        if not _CHECKS["count"](policy.get(field))
    ]
    for profile in policy.get("profiles") or ():
        where = f"In profile {profile.get('name')}, "
        configs = profile.get("pluginConfig") or []
        names = [config["name"] for config in configs]
        enabled = {point: enabled_at(profile, point) for point in schema.EXTENSION_POINTS}
        for name in dict.fromkeys([*names, *(name for each in enabled.values() for name in each)]):
            if name not in schema.PLUGINS:
                found.append(Finding("unknown_plugin", f"{where}{name} is not a plugin of the official descheduler."))
        texts = [text for config in configs for text in _arguments(config["name"], config.get("args") or {}, release)]
        for point, plugins in enabled.items():
            for name in plugins:
                if name in schema.PLUGINS - schema.EXTENSION_POINTS[point]:
                    texts.append(f"{name} cannot be enabled under {point}")
                if name not in (*names, EVICTOR):
                    texts.append(f"{name} is enabled but has no entry in pluginConfig")
        found += [Finding("invalid_policy", f"{where}{text}.") for text in texts]
    return found


def is_beyond_knowledge(plugin: str, release: Release | None) -> bool:
    """Whether an unknown argument may be one that a later release added to a plugin that we do not edit."""
    return plugin not in schema.ARGUMENTS and (release is None or release[:2] > schema.NEWEST[:2])


def enabled_at(profile: Fields, point: str) -> list[str]:
    return ((profile.get("plugins") or {}).get(point) or {}).get("enabled") or []


def _arguments(plugin: str, args: Fields, release: Release | None) -> Iterator[str]:
    strays = [] if is_beyond_knowledge(plugin, release) else keys.in_arguments(plugin, args, release)
    yield from (f"{plugin} has no argument {each.path}{each.hint}" for each in strays)
    if not strays and plugin in schema.ARGUMENTS:
        known = schema.all_arguments(plugin)
        yield from [
            f"{name} of {plugin} has the unusable value {value!r:.80}"
            for name, value in args.items()
            if name in known and not _CHECKS[known[name].kind](value)
        ] or _conflicts(plugin, args)


def _conflicts(plugin: str, args: Fields) -> Iterator[str]:
    namespaces, priority = args.get("namespaces") or {}, args.get("priorityThreshold") or {}
    if namespaces.get("include") and namespaces.get("exclude"):
        yield f"{plugin} may include or exclude namespaces, not both"
    if args.get("includedTaints") and args.get("excludedTaints"):
        yield f"{plugin} may have includedTaints or excludedTaints, not both; set one to null"
    if plugin == AFFINITY and not args.get("nodeAffinityType"):
        yield f"{plugin} needs nodeAffinityType"
    if priority.get("name") and priority.get("value") is not None:
        yield "priorityThreshold may have a name or a value, not both"
    if (priority.get("value") or 0) > schema.HIGHEST_PRIORITY:
        yield f"priorityThreshold may be at most {schema.HIGHEST_PRIORITY}"
    lists = {name: (args.get("podProtections") or {}).get(name) or [] for name in ("defaultDisabled", "extraEnabled")}
    if any(lists.values()) and (switches := [name for name in schema.SWITCHES if args.get(name)]):
        yield f"{', '.join(switches)} cannot stand beside podProtections; move the setting into its lists"
    for list_name, names in lists.items():
        if len(set(names)) < len(names):
            yield f"podProtections.{list_name} repeats a name"
        for name in names:
            if name not in PROTECTIONS or PROTECTIONS[name].list_name != list_name:
                yield f"{name} does not belong in podProtections.{list_name}"


def _is(value: object, kind: type) -> bool:
    """Null passes for anything, as in Go, and true is no number."""
    return value is None or (isinstance(value, kind) and isinstance(value, bool) == (kind is bool))


def _is_list(value: Any, kind: type) -> bool:
    return _is(value, list) and all(isinstance(item, kind) for item in value or ())


def _is_record(record: Any, **fields: Callable[[Any], bool]) -> bool:
    return _is(record, dict) and all(key in fields and fields[key](item) for key, item in (record or {}).items())


def _is_duration(value: Any) -> bool:
    if not isinstance(value, str):
        return value is None
    try:
        parse_duration(value)
    except EvictionError:
        return False
    return True


def _is_texts(value: Any) -> bool:
    return _is_list(value, str)


_CHECKS: dict[str, Callable[[Any], bool]] = {
    "affinities": _is_texts,
    "boolean": lambda value: _is(value, bool),
    "count": lambda value: _is(value, int) and (value or 0) >= 0,
    "duration": _is_duration,
    "namespaces": lambda value: _is_record(value, include=_is_texts, exclude=_is_texts),
    "policy": lambda value: value in (None, "", "Preferred", "Mandatory"),
    "priority": lambda value: _is_record(value, name=lambda each: _is(each, str), value=lambda each: _is(each, int)),
    "protections": lambda value: _is_record(
        value, defaultDisabled=_is_texts, extraEnabled=_is_texts, config=lambda each: _is(each, dict)
    ),
    "selector": lambda value: value is None or label_selector.problem(value) is None,
    "taints": _is_texts,
    "text": lambda value: _is(value, str),
}
