"""What in a policy lets the descheduler start, and then does less or more than it seems to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._k8s.model.taints import CORDON_KEY
from ..._values import releases
from ..._values.errors import Finding
from ..._values.releases import Release
from . import keys, schema
from .policy import arguments, is_protected
from .reach import acts_on
from .schema import AFFINITY, EVICTOR, TAINTS
from .validation import enabled_at, is_beyond_knowledge

Fields = Mapping[str, Any]

#: From this release the descheduler starts no informer for PodDisruptionBudgets, except in a dry run.
_BUDGETS_UNSEEN_SINCE: Release = (0, 35, 0)


def warnings_of(policy: Fields, release: Release | None) -> list[Finding]:
    """The warnings for a policy that `validation.problems` has passed."""
    found = [ignored(f"the key {each.path}{each.hint}") for each in keys.outside_arguments(policy, release)]
    found += zero_limits(policy, release)
    for profile in policy.get("profiles") or ():
        where = f"profile {profile.get('name')}"
        found += [ignored(f"{text} in {where}{hint}") for text, hint in _unused(profile, release)]
        found += [Finding(code, f"In {where}, {text}.") for code, text in _plugins(profile, release)]
        found += [Finding(code, f"In {where}, {text}.") for code, text in _traps(profile, release)]
    return found


def zero_limits(policy: Fields, release: Release | None) -> list[Finding]:
    return [
        Finding("limit_zero", f"{field} is 0, which allows no eviction at all. For no limit, write unlimited.")
        for field, since in schema.LIMITS.values()
        if policy.get(field) == 0 and releases.has(release, since)
    ]


def ignored(what: str) -> Finding:
    return Finding("key_ignored", f"The descheduler silently ignores {what}.")


def _unused(profile: Fields, release: Release | None) -> Iterator[tuple[str, str]]:
    """Keys that the descheduler reads and then never consults, each with a hint."""
    for point, plugins in (profile.get("plugins") or {}).items():
        if point in keys.UNUSED_POINTS and any((plugins or {}).values()):
            yield f"plugins.{point}", "; it runs no plugin there"
        elif point in schema.EXTENSION_POINTS and (plugins or {}).get("disabled"):
            yield f"plugins.{point}.disabled", "; to stop a plugin, take it out of enabled"
    names = [config["name"] for config in profile.get("pluginConfig") or ()]
    for name in dict.fromkeys(name for name in names if names.count(name) > 1):
        yield f"every pluginConfig entry of {name} but the first", "; merge them"
    args = arguments(profile, EVICTOR)
    selector = args.get("namespaceLabelSelector") or {}
    if selector.get("matchExpressions") and not selector.get("matchLabels") and not releases.has(release, (0, 36, 0)):
        yield "a namespaceLabelSelector without matchLabels", "; it evicts in every namespace until release 0.36.0"
    if (args.get("podProtections") or {}).get("config") and not is_protected(profile, "PodsWithPVC"):
        yield "podProtections.config", "; add PodsWithPVC to extraEnabled"


def _plugins(profile: Fields, release: Release | None) -> Iterator[tuple[str, str]]:
    enabled = {EVICTOR, *(name for point in schema.EXTENSION_POINTS for name in enabled_at(profile, point))}
    for config in profile.get("pluginConfig") or ():
        name, args, reason = config["name"], config.get("args") or {}, None
        if name not in enabled:
            reason = "it is not enabled" if args else None
        elif name == TAINTS and args.get("includedTaints") == []:
            reason = "includedTaints is empty"
        elif name == AFFINITY and not {schema.REQUIRED, schema.PREFERRED} & set(args.get("nodeAffinityType") or ()):
            reason = "nodeAffinityType names no known type"
        if reason:
            yield "plugin_idle", f"{name} does nothing: {reason}"
        for stray in keys.in_arguments(name, args, release) if is_beyond_knowledge(name, release) else ():
            newest = releases.describe(schema.NEWEST)
            yield "unknown_argument", f"{name} has {stray.path}, on which release {newest} would not start{stray.hint}"


def _traps(profile: Fields, release: Release | None) -> Iterator[tuple[str, str]]:
    if is_protected(profile, "PodsWithoutPDB") and releases.has(release, _BUDGETS_UNSEEN_SINCE):
        text = (
            "the protection PodsWithoutPDB (ignorePodsWithoutPDB) stops all evictions: releases 0.35.0 to "
            f"{releases.describe(schema.NEWEST)} see no PodDisruptionBudget outside a dry run, and so spare every pod. "
            "Turn it off, or run a release that loads the budgets"
        )
        yield "protection_blocks_all", text
    if TAINTS in enabled_at(profile, "deschedule") and acts_on(arguments(profile, TAINTS), {"key": CORDON_KEY}):
        text = (
            f"{TAINTS} empties every cordoned node, as a cordon is the taint {CORDON_KEY}. Unless you want that, "
            "set node_taints, and name the cordon neither by include_cordon nor in included_taints"
        )
        yield "evicts_cordoned", text
