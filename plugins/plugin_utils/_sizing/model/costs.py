"""What the recommended policy, the present one and each vendor's formula cost a pool, and what they withstand."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypedDict

from ..._k8s.model import pods as facts
from ..._kubelet.model import admission, signals
from ..._kubelet.model.allocatable import in_units, split_capacity
from ..._kubelet.model.machine_advice import unsuited
from ..._kubelet.model.merge import default_hard
from ..._kubelet.model.reservation import FORMULAS
from ..._kubelet.model.wanted import Wanted
from .evidence import Pool
from .measured import withstood
from .sample import Sample

Settings = Mapping[str, Any]

#: So many of the pods that no longer fit are named.
MOST_NAMED = 10


class Cost(TypedDict):
    """``name`` is ``recommended``, ``present`` or a formula's. Bytes and millicores."""

    name: str
    #: On the pool's smallest node.
    reserved_memory: int
    hard_memory: int
    #: Of the whole pool, and how that differs from the present.
    allocatable: dict[str, int]
    change: dict[str, int]
    #: The lowest of any node: the percentage of its memory that is allocatable, and the growth that is withstood.
    allocatable_percent: float
    surge_rate: int
    #: The nodes that reserve no memory, or of whose reservations the audit would warn.
    under_reserved: int
    #: None if the pods could not be listed.
    rejected: int | None
    rejected_pods: list[str]


def compare(pool: Pool, recommended: Mapping[str, Settings] | None) -> list[Cost]:
    """``recommended`` has by node the settings that the policy leads to."""
    present = _cost(pool, "present", lambda sample: sample.settings)
    costs = [_cost(pool, "recommended", lambda sample: recommended[sample.name])] if recommended else []
    costs += [present, *(_cost(pool, formula, _by_formula(formula)) for formula in FORMULAS)]
    for each in costs:
        each["change"] = {name: amount - present["allocatable"][name] for name, amount in each["allocatable"].items()}
    return costs


def _by_formula(formula: str) -> Callable[[Sample], Settings]:
    """The formula as the only reservation, with the kubelet's default threshold."""

    def settings(sample: Sample) -> Settings:
        reserved = Wanted(formulas={"kubeReserved": formula}).for_size(sample.capacity)
        hard = {**sample.settings["evictionHard"], signals.MEMORY: default_hard(sample.minor)[signals.MEMORY]}
        return {**sample.settings, **reserved, "systemReserved": {}, "evictionHard": hard}

    return settings


def _cost(pool: Pool, name: str, settings_of: Callable[[Sample], Settings]) -> Cost:
    cost = Cost(
        name=name,
        reserved_memory=0,
        hard_memory=0,
        allocatable={"cpu": 0, "memory": 0},
        change={},
        allocatable_percent=100,
        surge_rate=0,
        under_reserved=0,
        rejected=None,
        rejected_pods=[],
    )
    rates: list[int] = []
    rejected: list[str] = []
    for sample, usage in zip(pool.samples, pool.usages):
        settings = settings_of(sample)
        splits = split_capacity(settings, sample.amounts, sample.minor)
        left = {resource: in_units(resource, split.allocatable) for resource, split in splits.items()}
        if sample.settings["reservedSystemCPUs"]:  # They take the place of any reservation of CPU.
            left["cpu"] = sample.present.allocatable.get("cpu", left["cpu"])
        reserved = int(splits["memory"].kube_reserved + splits["memory"].system_reserved)
        if sample is pool.smallest:
            cost["reserved_memory"], cost["hard_memory"] = reserved, int(splits["memory"].eviction)
        for resource in cost["allocatable"]:
            cost["allocatable"][resource] += left[resource]
        cost["allocatable_percent"] = min(cost["allocatable_percent"], left["memory"] * 1000 // sample.memory / 10)
        warned = {each.code for each in unsuited(settings, sample.machine)}
        cost["under_reserved"] += not reserved or "reservation_below_usage" in warned
        rates.append(withstood(sample, usage, settings))
        rejected += _rejected(sample, left)
    cost["surge_rate"], cost["rejected_pods"] = min(rates), rejected[:MOST_NAMED]
    if all(each.pods is not None for each in pool.samples):
        cost["rejected"] = len(rejected)
    return cost


def _rejected(sample: Sample, allocatable: Mapping[str, int]) -> Iterator[str]:
    if any(sample.requested.get(resource, 0) > amount for resource, amount in allocatable.items()):
        yield from (facts.name(each.pod) for each in admission.rejected(sample.pods or (), allocatable))
