"""Plans one change to the threshold strategies in the slo-controller-config ConfigMap."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._k8s.model import label_selector
from ..._k8s.model.ownership import Ledger
from ..._values import lenient, releases
from ..._values.claims import TASK, Writer
from ..._values.errors import EvictionError
from ..._values.releases import Release
from .fields import FIELDS, parse_settings
from .strategies import KEY, SELECTOR, Strategies


@dataclass(frozen=True)
class ThresholdOptions:
    """`strategy` is None for the cluster's; with `absent`, that stands for all of them."""

    strategy: str | None
    settings: Mapping[str, Any]
    absent: bool = False
    exclusive: bool = False
    writer: Writer = TASK

    @classmethod
    def parse(cls, params: Mapping[str, Any], writer: Writer = TASK) -> ThresholdOptions:
        strategy = None if lenient.is_blank(params.get("strategy")) else lenient.text(params["strategy"], "strategy")
        settings = parse_settings(params.get("settings"), "settings")
        if not lenient.is_blank(params.get("node_selector")):
            if strategy is None:
                raise lenient.invalid("node_selector", params["node_selector"], "needs `strategy`, a name for it")
            settings[SELECTOR] = label_selector.parse(params["node_selector"], "node_selector")
        absent = params.get("state") == "absent"
        return cls(strategy, {} if absent else settings, absent, bool(params.get("exclusive")), writer)

    def releases(self, key: str) -> bool:
        """Whether an owned field that is not listed goes back to its earlier value."""
        strategy, field = split_key(key)
        if self.absent:
            return self.strategy in (None, strategy)
        return self.exclusive and strategy == self.strategy and field != SELECTOR

    def keeps(self, key: str) -> bool:
        """Whether a policy's field is none of this change's business. A strategy with settings needs its selector."""
        strategy, field = split_key(key)
        return strategy != self.strategy or (field == SELECTOR and bool(self.settings))


def strategies_of(config_map: Mapping[str, Any]) -> Strategies:
    return Strategies((config_map.get("data") or {}).get(KEY))


def planned(config_map: dict[str, Any], options: ThresholdOptions, release: Release | None) -> dict[str, Any]:
    """The ConfigMap as it should become. Its text is rewritten only if a value changes."""
    draft = copy.deepcopy(config_map)
    strategies = strategies_of(draft)
    if options.settings and SELECTOR not in options.settings and strategies.find(options.strategy) is None:
        raise EvictionError(
            "strategy_not_found", f"{KEY} has no strategy {options.strategy}. Give `node_selector` to create it."
        )
    needs = {
        name: FIELDS[name].since for name, value in options.settings.items() if name in FIELDS and value is not None
    }
    releases.require("koordlet", release, needs, "would ignore the setting")
    wanted = {f"{options.strategy or ''}/{field}": value for field, value in options.settings.items()}
    ledger = Ledger(draft)
    kept = list(filter(options.keeps, ledger.entries))
    writes = ledger.plan_for(
        options.writer, lambda key: strategies.value(*split_key(key)), wanted, options.releases, kept
    )
    for strategy in dict.fromkeys(split_key(key)[0] for key in writes):
        strategies.write(
            strategy, {split_key(key)[1]: value for key, value in writes.items() if split_key(key)[0] == strategy}
        )
    if strategies.document != strategies_of(config_map).document:
        draft["data"] = {**(draft.get("data") or {}), KEY: strategies.text()}
    return draft


def split_key(key: str) -> tuple[str | None, str]:
    """The strategy and the field of a key of the ledger."""
    strategy, _slash, field = key.rpartition("/")
    return strategy or None, field
