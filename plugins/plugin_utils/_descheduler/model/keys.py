"""Every key of a v1alpha2 policy, by release, as the descheduler's Go types have them.

The descheduler reads a plugin's `args` strictly and exits on a key that it does not know. Anywhere else it drops
such a key without a word.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from ..._values import releases
from ..._values.releases import Release
from . import schema
from .schema import FIRST


class Key(NamedTuple):
    """`inner` holds the keys of the value, or of each of its items; None where any will do. `until` lacks the key."""

    inner: Mapping[str, Key] | None = None
    since: Release = FIRST
    until: Release | None = None

    def exists_in(self, release: Release | None) -> bool:
        return releases.has(release, self.since) and not (self.until and releases.has(release, self.until))


class Stray(NamedTuple):
    """A key that the release does not have, with a hint that starts with its own punctuation, or is empty."""

    path: str
    hint: str


def _keys(*plain: str, since: Release = FIRST, **others: Key) -> dict[str, Key]:
    return {**dict.fromkeys(plain, Key(since=since)), **others}


def _from(minor: int, inner: Mapping[str, Key] | None = None, patch: int = 0) -> Key:
    return Key(inner, (0, minor, patch))


_SIDES = _keys("include", "exclude")
_SELECTOR = _keys("matchLabels", matchExpressions=Key(_keys("key", "operator", "values")))
_SCOPE = _keys(namespaces=Key(_SIDES), labelSelector=Key(_SELECTOR))
_STORAGE_CLASSES = _keys(PodsWithPVC=Key(_keys(protectedStorageClasses=Key(_keys("name")))))
_BY_KIND = {
    "namespaces": _SIDES,
    "selector": _SELECTOR,
    "priority": _keys("name", "value"),
    "protections": _keys("defaultDisabled", "extraEnabled", config=_from(35, _STORAGE_CLASSES)),
}
_UTILIZATION = _keys("thresholds", "numberOfNodes", evictableNamespaces=Key(_SIDES))
_METRICS = _keys("metricsServer", source=_from(33), prometheus=_from(33, _keys("query")))

#: The `args` of each plugin, besides apiVersion and kind.
ARGUMENTS: dict[str, dict[str, Key]] = {
    **{
        plugin: {name: Key(_BY_KIND.get(each.kind), each.since) for name, each in schema.all_arguments(plugin).items()}
        for plugin in schema.ARGUMENTS
    },
    "HighNodeUtilization": _UTILIZATION
    | _keys(metricsUtilization=Key(_METRICS, (0, 32, 0), (0, 33, 0)), evictionModes=_from(33)),
    "LowNodeUtilization": _UTILIZATION
    | _keys("useDeviationThresholds", "targetThresholds")
    | _keys(metricsUtilization=_from(32, _METRICS), evictionLimits=_from(33, _keys("node"))),
    "PodLifeTime": _SCOPE
    | _keys("maxPodLifeTimeSeconds", "states")
    | _keys("includingInitContainers", "includingEphemeralContainers", since=(0, 31, 0))
    | _keys(
        ownerKinds=_from(35, _SIDES, patch=1),
        conditions=_from(35, _keys("type", "status", "reason", "minTimeSinceLastTransitionSeconds"), patch=1),
        exitCodes=_from(35, patch=1),
    ),
    "RemoveDuplicates": _keys("excludeOwnerKinds", namespaces=Key(_SIDES)),
    "RemoveFailedPods": _SCOPE
    | _keys("excludeOwnerKinds", "minPodLifetimeSeconds", "reasons", "includingInitContainers", exitCodes=_from(30)),
    "RemovePodsHavingTooManyRestarts": _SCOPE
    | _keys("podRestartThreshold", "includingInitContainers", states=_from(28)),
    "RemovePodsViolatingInterPodAntiAffinity": _SCOPE,
    "RemovePodsViolatingTopologySpreadConstraint": _SCOPE
    | _keys("constraints", "topologyBalanceNodeFit", since=(0, 28, 0), includeSoftConstraints=Key(until=(0, 28, 0))),
}

#: The descheduler reads these extension points and runs nothing for them.
UNUSED_POINTS = ("presort", "sort")
_POINTS = dict.fromkeys((*schema.EXTENSION_POINTS, *UNUSED_POINTS), Key(_keys("enabled", "disabled")))
_TOKEN = _keys(secretReference=Key(_keys("namespace", "name")))
_POLICY = _keys(
    "apiVersion",
    "kind",
    "nodeSelector",
    profiles=Key(_keys("name", pluginConfig=Key(_keys("name", "args")), plugins=Key(_POINTS))),
    metricsCollector=_from(32, _keys("enabled")),
    metricsProviders=_from(33, _keys("source", prometheus=Key(_keys("url", authToken=Key(_TOKEN))))),
    gracePeriodSeconds=_from(33),
    evictionFailureEventNotification=_from(33),
    # The field had no JSON name at first, so it went by its Go name.
    EvictionFailureEventNotification=Key(None, (0, 32, 0), (0, 33, 0)),
) | {field: Key(since=since) for field, since in schema.LIMITS.values()}


def outside_arguments(policy: Mapping[str, Any], release: Release | None) -> list[Stray]:
    """The keys that the descheduler drops."""
    return list(_strays(policy, _POLICY, release, ""))


def in_arguments(plugin: str, args: Mapping[str, Any], release: Release | None) -> list[Stray]:
    """The keys that stop the descheduler. Those of a plugin that is not official cannot be told."""
    if plugin not in ARGUMENTS:
        return []
    return list(_strays(args, ARGUMENTS[plugin] | _keys("apiVersion", "kind"), release, ""))


def _strays(value: Any, known: Mapping[str, Key], release: Release | None, path: str) -> Iterator[Stray]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strays(item, known, release, f"{path}[{index}]")
    elif isinstance(value, Mapping):
        for name, item in value.items():
            place = f"{path}.{name:.80}".removeprefix(".")
            if name not in known or not known[name].exists_in(release):
                yield Stray(place, _hint(name, known, release))
            elif (inner := known[name].inner) is not None:
                yield from _strays(item, inner, release, place)


def _hint(name: str, known: Mapping[str, Key], release: Release | None) -> str:
    if name in known:
        key = known[name]
        if not releases.has(release, key.since):
            return f"; it came with release {releases.describe(key.since)}"
        return f"; it went with release {releases.describe(key.until)}"
    spellings = {each.lower(): each for each, key in known.items() if key.exists_in(release)}
    if close := get_close_matches(name.lower()[:80], spellings, 1, 0.8):
        return f"; the nearest key is {spellings[close[0]]}"
    if name in _POLICY:
        return "; it belongs at the top of the policy"
    if plugins := [plugin for plugin, arguments in ARGUMENTS.items() if name in arguments]:
        return f"; it belongs in the args of {plugins[0] if len(plugins) == 1 else 'a plugin that takes it'}"
    return ""
