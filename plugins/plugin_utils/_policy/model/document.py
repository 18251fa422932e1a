"""The policy document: what it may hold, and its one canonical form."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypedDict

from ..._k8s.model import label_selector
from ..._k8s.model.taints import EFFECTS, Taint, parse_taints
from ..._koordlet.model import evictor
from ..._koordlet.model import fields as thresholds
from ..._kubelet.model.fields import OPTIONS
from ..._kubelet.model.wanted import Wanted
from ..._values import lenient
from ..._values.errors import EvictionError
from .koordlet import SETTINGS as KOORDLET_SETTINGS

VARIABLE = "eviction_policy"
PARTS = ("kubelet", "taints", "koordlet")
#: The option that stands for each field of a KubeletConfiguration.
OPTION_OF = {spec.name: option for option, spec in OPTIONS.items()}


class NodeStrategy(TypedDict, total=False):
    name: str
    node_selector: label_selector.Selector
    settings: dict[str, Any]


class KoordletPolicy(TypedDict, total=False):
    """The settings of role koordlet, without their prefix. Only those that are given are present."""

    mode: str
    feature_gates: dict[str, bool]
    intervals: dict[str, int]
    thresholds: dict[str, Any]
    node_strategies: list[NodeStrategy]


@dataclass(frozen=True)
class Policy:
    """A part that the document leaves out is empty."""

    #: By KubeletConfiguration field, without the reservations that name a formula.
    kubelet: Mapping[str, Any] = field(default_factory=dict)
    #: The name of a formula, by the field that it sizes.
    formulas: Mapping[str, str] = field(default_factory=dict)
    taints: tuple[Taint, ...] = ()
    koordlet: KoordletPolicy = field(default_factory=KoordletPolicy)

    @property
    def parts(self) -> tuple[str, ...]:
        """Those that ask for something."""
        return tuple(self.as_dict())

    @property
    def key(self) -> str:
        """Equal for two documents that differ only in how they are written."""
        return json.dumps(self.as_dict(), sort_keys=True)

    def as_dict(self) -> dict[str, Any]:
        """The document in canonical form, which reads back as the same policy."""
        kubelet = _as_options({**self.kubelet, **self.formulas})
        parts = zip(PARTS, (kubelet, [str(taint) for taint in self.taints], dict(self.koordlet)))
        return {name: part for name, part in parts if part}

    def kubelet_settings(self, capacity: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The fields for one node, with each formula worked out from its capacity."""
        for name, formula in self.formulas.items():
            if capacity is None or not has_size(capacity):
                raise EvictionError(
                    "capacity_required",
                    f"kubelet.{OPTION_OF[name]} names the formula {formula}, which needs a node's size. "
                    "Give a capacity with cpu, memory and pods, or write the amounts.",
                )
        return Wanted(self.kubelet, self.formulas).for_size(capacity or {})

    def kubelet_options(self, capacity: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The same, as options of kubelet_eviction."""
        return _as_options(self.kubelet_settings(capacity))


def parse_policy(document: object, name: str | None = VARIABLE) -> Policy:
    """Read the mapping. Each error starts with the path to the value, or without ``name`` with a role's variable."""
    parts = _keys(document, name or VARIABLE, PARTS)
    kubelet, koordlet = (f"{name}.{part}." if name else f"{part}_" for part in ("kubelet", "koordlet"))
    options = _keys(parts.get("kubelet"), kubelet[:-1], OPTIONS, OPTION_OF)
    with _below(kubelet):
        wanted = Wanted.of_options(options)
    taints = _taints(parts.get("taints"), f"{name}.taints" if name else "taints_list")
    return Policy(wanted.settings, wanted.formulas, taints, _koordlet(parts.get("koordlet"), koordlet))


def has_size(capacity: Mapping[str, Any]) -> bool:
    """Whether a formula can be worked out from this capacity."""
    return {"cpu", "memory"} <= capacity.keys()


def _as_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {option: settings[name] for name, option in OPTION_OF.items() if name in settings}


@contextmanager
def _below(prefix: str) -> Iterator[None]:
    """Put the path before a message that starts with the name of a module's option."""
    try:
        yield
    except EvictionError as error:
        raise EvictionError(error.code, f"{prefix}{error.message}") from error


def _keys(value: object, path: str, names: Collection[str], aliases: Mapping[str, str] | None = None) -> dict[str, Any]:
    """A mapping under its canonical keys."""
    found: dict[str, Any] = {}
    for written, item in lenient.pairs(value, path):
        key = lenient.known_name(written, path, names, aliases)
        if found.setdefault(key, item) != item:
            raise lenient.invalid(path, key, "is given twice with different values; keep one")
    return found


def _listed(value: object) -> list[Any]:
    return [item for item in (value if isinstance(value, (list, tuple)) else [value]) if item not in (None, "", {})]


def _taints(value: object, path: str) -> tuple[Taint, ...]:
    def readable(item: object) -> object:
        if not isinstance(item, Mapping):
            return item
        # With a space after its colon, YAML makes a mapping of pool=batch:NoSchedule.
        (key, effect), *others = item.items()
        if not others and str(effect).strip().lower() in map(str.lower, EFFECTS) and str(key).lower() != "effect":
            return f"{key}:{effect}"
        return _keys(item, path, ("key", "value", "effect", "timeAdded"))

    return tuple(parse_taints(value if isinstance(value, str) else [readable(item) for item in _listed(value)], path))


def _koordlet(value: object, prefix: str) -> KoordletPolicy:
    given = _keys(value, prefix[:-1], KOORDLET_SETTINGS)
    gates = _keys(given.get("feature_gates"), f"{prefix}feature_gates", evictor.GATES)
    intervals = _keys(given.get("intervals"), f"{prefix}intervals", evictor.INTERVALS)
    with _below(prefix):
        flags = evictor.EvictorOptions.parse({"mode": given.get("mode"), "feature_gates": gates}).settings
    with _below(f"{prefix}intervals."):
        times = evictor.EvictorOptions.parse(intervals).settings
    found = KoordletPolicy()
    if evictor.MODE_FLAG in flags:
        found["mode"] = "api" if flags[evictor.MODE_FLAG] else "kill"
    if gates:
        found["feature_gates"] = {gate: bool(flags[gate]) for gate in gates}
    if times:
        found["intervals"] = {name: times[flag] for name, (flag, _usual) in evictor.INTERVALS.items() if flag in times}
    if cluster := _thresholds(given.get("thresholds"), f"{prefix}thresholds"):
        found["thresholds"] = cluster
    if strategies := _strategies(given.get("node_strategies"), f"{prefix}node_strategies"):
        found["node_strategies"] = strategies
    return found


def _thresholds(value: object, path: str) -> dict[str, Any]:
    return thresholds.parse_settings(_keys(value, path, thresholds.FIELDS), path)


def _strategies(value: object, path: str) -> list[NodeStrategy]:
    found: dict[str, NodeStrategy] = {}
    for index, entry in enumerate(_listed(value)):
        where = f"{path}[{index}]"
        given = _keys(entry, where, ("name", "node_selector", "settings"))
        if lenient.is_blank(given.get("name")):
            raise lenient.invalid(where, entry, "has no name; give each strategy one")
        name = lenient.text(given["name"], f"{where}.name")
        if name in found:
            raise lenient.invalid(path, name, "names two strategies; rename one")
        found[name] = NodeStrategy(name=name, settings=_thresholds(given.get("settings"), f"{where}.settings"))
        if not lenient.is_blank(given.get("node_selector")):
            found[name]["node_selector"] = label_selector.parse(given["node_selector"], f"{where}.node_selector")
    return list(found.values())
