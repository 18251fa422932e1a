"""The calls of koordlet's modules that the variables of role koordlet stand for."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ..._values import lenient

FLAGS = ("mode", "feature_gates", "intervals")
SETTINGS = (*FLAGS, "thresholds", "node_strategies")
_INTERVALS = ("memory_evict_interval", "cpu_evict_interval", "memory_evict_cool_time", "cpu_evict_cool_time")

Call = tuple[str, dict[str, Any]]


def calls(
    wanted: Mapping[str, Any], had_flags: bool = False, had_strategies: Collection[str | None] = ()
) -> list[Call]:
    """Each module with its options. A policy also makes an empty call for what an earlier one had, to take that back.

    The flags go in first and come out last, so that thresholds never meet a mode that they were not meant for.
    """
    shared = {"state": "present", **_only(wanted, ("namespace", "version", "allow", "state"))}
    intervals = _fields(wanted.get("intervals"), "koordlet_intervals", _INTERVALS)
    flags = ("koordlet_evictor", {**shared, **_only(wanted, ("mode", "feature_gates", "name", "timeout")), **intervals})
    if "name" in wanted:
        shared["daemonset"] = wanted["name"]
    if shared["state"] != "present":
        return [("koordlet_threshold", shared), flags]
    strategies = [{"settings": wanted["thresholds"]}] if "thresholds" in wanted else []
    listed = wanted.get("node_strategies", [])
    for entry in listed if isinstance(listed, list) else [listed]:
        strategy = _fields(entry, "koordlet_node_strategies", ("name", "node_selector", "settings"))
        if lenient.is_blank(strategy.get("name")):
            raise lenient.invalid("koordlet_node_strategies", entry, "has no name; give each strategy one")
        strategies.append({"strategy": strategy.pop("name"), **strategy})
    thresholds = [("koordlet_threshold", {**shared, **strategy}) for strategy in strategies]
    dropped = set(had_strategies) - {strategy.get("strategy") for strategy in strategies}
    # The cluster's strategy goes after those that build on it.
    endings = [
        ("koordlet_threshold", {**shared, "strategy": name})
        for name in sorted(dropped, key=lambda name: (not name, name))
    ]
    return [*endings, *([flags] if had_flags or wanted.keys() & FLAGS else []), *thresholds]


def _only(values: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in keys}


def _fields(value: object, variable: str, known: Collection[str]) -> dict[str, Any]:
    return {lenient.choice(key, variable, known): item for key, item in lenient.mapping(value, variable).items()}
