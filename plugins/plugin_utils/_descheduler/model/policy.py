"""Edits a descheduler policy, one setting at a time, and leaves the other plugins alone.

A setting's key is a top-level field, or `profile/plugin/item`. An item is an argument, `enabled`, `entry`
(whether the plugin is in pluginConfig) or the name of a protection (whether it is in podProtections).
"""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

from ..._k8s.model.ownership import Ledger
from ..._k8s.model.taints import CORDON_KEY
from ..._values import releases
from ..._values.errors import EvictionError
from ..._values.releases import Release
from . import schema
from .options import ENABLED, INCLUDE_CORDON, PolicyOptions
from .schema import AFFINITY, EVICTOR, PROTECTIONS, TAINTS
from .validation import enabled_at

Document = dict[str, Any]

_ENTRY = "entry"
_INCLUDED, _EXCLUDED = "includedTaints", "excludedTaints"
_DECIDE_ON_CORDONS = (ENABLED, _INCLUDED, _EXCLUDED)


def edited(policy: Document, options: PolicyOptions, ledger: Ledger, release: Release | None) -> Document:
    """The policy as it should become. The ledger is brought up to date."""
    draft = copy.deepcopy(policy)
    wanted: dict[str, Any] = dict(options.limits)
    needs = {field: since for field, since in schema.LIMITS.values() if options.limits.get(field) is not None}
    if options.plugins or options.protections:
        profile = choose_profile(draft, options.profile)
        plugins = {name: dict(items) for name, items in options.plugins.items()}
        plugins.get(TAINTS, {}).pop(INCLUDE_CORDON, None)
        for name, items in plugins.items():
            known = schema.ARGUMENTS[name]
            needs |= {item: known[item].since for item, value in items.items() if item in known and value is not None}
        if options.protections:
            plugins.setdefault(EVICTOR, {}).update(_protections(profile, options.protections, ledger, release))
            needs |= {
                name: PROTECTIONS[name].since
                for name, on in options.protections.items()
                if on != PROTECTIONS[name].by_default
            }
        for name, items in plugins.items():
            prefix = f"{profile.get('name') or ''}/{name}/"
            wanted |= {prefix + item: value for item, value in _completed(profile, name, items).items()}
    releases.require("descheduler", release, needs, "would not start, or would ignore the setting")

    def release_key(key: str) -> bool:
        in_scope = options.profile is None or key.startswith(f"{options.profile}/")
        return in_scope if options.absent else options.exclusive and (in_scope or "/" not in key)

    if TAINTS in options.plugins:
        prefix = f"{choose_profile(draft, options.profile).get('name') or ''}/{TAINTS}/"
        planned = copy.deepcopy(ledger).plan(lambda key: _stored(draft, key), wanted, release_key)
        after = {item: planned.get(prefix + item, _stored(draft, prefix + item)) for item in _DECIDE_ON_CORDONS}
        is_ours = prefix + _EXCLUDED in ledger.entries and prefix + _EXCLUDED not in wanted
        changes = _for_cordons(after, bool(options.plugins[TAINTS].get(INCLUDE_CORDON)), is_ours)
        wanted |= {prefix + item: value for item, value in changes.items()}
    writes = ledger.plan(lambda key: _stored(draft, key), wanted, release_key)
    # An entry can go only once it is empty.
    for key in sorted(writes, key=lambda key: key.endswith(f"/{_ENTRY}")):
        # An old value does not go back into a plugin that someone has since taken out.
        if key in wanted or writes[key] is None or "/" not in key or _entry(*_locate(draft, key)[:2]):
            _write(draft, key, writes[key])
    return draft


def choose_profile(policy: Mapping[str, Any], name: str | None) -> Document:
    """The named profile, or the only one."""
    profiles: list[Document] = policy.get("profiles") or []
    found = [profile for profile in profiles if name in (None, profile.get("name"))]
    if len(found) == 1 and [each.get("name") for each in profiles].count(found[0].get("name")) == 1:
        return found[0]
    names = ", ".join(str(profile.get("name")) for profile in profiles) or "none"
    raise EvictionError("profile_not_found", f"Set `profile` to exactly one of the policy's profiles: {names}.")


def arguments(profile: Mapping[str, Any], plugin: str) -> Document:
    return (_entry(profile, plugin) or {}).get("args") or {}


def is_protected(profile: Mapping[str, Any], name: str) -> bool:
    """Whether DefaultEvictor spares this kind of pod, in whichever form the profile says so."""
    args, protection = arguments(profile, EVICTOR), PROTECTIONS[name]
    return protection.by_default != bool(args.get(protection.switch or "") or name in _listed(args, name))


def _completed(profile: Document, plugin: str, items: Document) -> Document:
    """Add what the descheduler demands along with the items. Off is stored as absent."""
    if ENABLED in items:
        items[ENABLED] = items[ENABLED] or None
    if _entry(profile, plugin) is None and all(value is None for value in items.values()):
        return items
    if plugin == AFFINITY:
        items.setdefault("nodeAffinityType", arguments(profile, plugin).get("nodeAffinityType") or [schema.REQUIRED])
    return {**items, _ENTRY: True}


def _for_cordons(items: Document, include_cordon: bool, is_ours: bool) -> Document:
    """Keep the plugin from emptying cordoned nodes. `is_ours` tells whether an earlier task wrote the exclusions."""
    excluded = items[_EXCLUDED] or []
    if not isinstance(excluded, list):
        return {}
    if include_cordon:
        return {_EXCLUDED: _with(excluded, CORDON_KEY, False)} if CORDON_KEY in excluded else {}
    if items[ENABLED] and items[_INCLUDED] is None:
        return {_EXCLUDED: excluded if CORDON_KEY in excluded else [*excluded, CORDON_KEY], _ENTRY: True}
    # Beside includedTaints, the descheduler would not start on it.
    return {_EXCLUDED: None} if is_ours and excluded == [CORDON_KEY] else {}


def _protections(profile: Document, wanted: Mapping[str, bool], ledger: Ledger, release: Release | None) -> Document:
    """Write protections in the form that the profile has, since the two cannot be mixed."""
    args = arguments(profile, EVICTOR)
    switched = any(
        args.get(name) or f"{profile.get('name') or ''}/{EVICTOR}/{name}" in ledger.entries for name in schema.SWITCHES
    )
    listed = any(_listed(args, name) for name in PROTECTIONS)
    # A release that cannot be told gets the switches, which every release reads.
    modern = release is not None and release >= schema.LISTS_SINCE
    use_lists = listed or (not switched and (modern or bool(wanted.get("PodsWithResourceClaims"))))
    items: Document = {}
    for name, protected in wanted.items():
        protection = PROTECTIONS[name]
        turned = protected != protection.by_default
        if use_lists or protection.switch is None:
            items[name] = turned or None
        else:
            items[protection.switch] = turned or (False if args.get(protection.switch) is False else None)
    return items


def _listed(args: Mapping[str, Any], name: str) -> list[str]:
    protections = args.get("podProtections")
    names = protections.get(PROTECTIONS[name].list_name) if isinstance(protections, dict) else None
    return names if isinstance(names, list) else []


def _entry(profile: Mapping[str, Any], plugin: str) -> Document | None:
    return next((config for config in profile.get("pluginConfig") or () if config["name"] == plugin), None)


def _locate(policy: Document, key: str) -> tuple[Document, str, str]:
    """The profile, plugin and item of a key. A profile that has gone gives a spare, so that its keys read as unset."""
    name, plugin, item = key.rsplit("/", 2)
    return next((each for each in policy.get("profiles") or () if (each.get("name") or "") == name), {}), plugin, item


def _stored(policy: Document, key: str) -> Any:
    if "/" not in key:
        return policy.get(key)
    profile, plugin, item = _locate(policy, key)
    if item == ENABLED:
        return plugin in enabled_at(profile, "deschedule") or None
    if item == _ENTRY:
        return _entry(profile, plugin) is not None or None
    args = arguments(profile, plugin)
    return (item in _listed(args, item) or None) if item in PROTECTIONS else args.get(item)


def _write(policy: Document, key: str, value: Any) -> None:
    if "/" not in key:
        _put(policy, (key,), value)
        return
    profile, plugin, item = _locate(policy, key)
    enabled, configs = enabled_at(profile, "deschedule"), profile.get("pluginConfig") or []
    entry = _entry(profile, plugin)
    if item == ENABLED:
        _put(profile, ("plugins", "deschedule", "enabled"), _with(enabled, plugin, bool(value)))
        return
    if entry is None:
        if value is None:
            return
        entry = {"name": plugin}
        profile["pluginConfig"] = [*configs, entry]
    if item in PROTECTIONS:
        names = _with(_listed(arguments(profile, plugin), item), item, bool(value))
        _put(entry, ("args", "podProtections", PROTECTIONS[item].list_name), names)
    elif item != _ENTRY:
        _put(entry, ("args", item), value)
    elif value is None and not entry.get("args") and plugin not in enabled:
        _put(profile, ("pluginConfig",), [config for config in configs if config is not entry] or None)


def _with(names: list[str], name: str, present: bool) -> list[str] | None:
    return [*(each for each in names if each != name), *([name] if present else ())] or None


def _put(target: Document, path: tuple[str, ...], value: Any) -> None:
    """Set a nested value. None removes it, along with the mappings that this leaves empty."""
    if len(path) > 1:
        inner = target[path[0]] if isinstance(target.get(path[0]), dict) else {}
        _put(inner, path[1:], value)
        value = inner or None
    if value is None:
        target.pop(path[0], None)
    else:
        target[path[0]] = value
