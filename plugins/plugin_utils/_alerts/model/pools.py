"""The hosts' policies as the alerts need them: for each set of like hosts, where the kubelet starts to evict."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..._kubelet.model import signals
from ..._kubelet.model.allocatable import total_reserved
from ..._kubelet.model.thresholds import enforces_pods, thresholds_for

#: The signals that have series, each with a common capacity, at which a percentage is compared with an amount.
WATCHED = {
    signals.MEMORY: 16 * 2**30,
    signals.ALLOCATABLE_MEMORY: 16 * 2**30,
    signals.NODEFS: 100 * 2**30,
    signals.IMAGEFS: 100 * 2**30,
    signals.NODEFS_INODES: 6_000_000,
    signals.IMAGEFS_INODES: 6_000_000,
}
#: The pool of a node that is in no inventory and has no label that names one.
UNKNOWN = "unknown"


class Level(NamedTuple):
    """A signal's first threshold fires below the larger of an amount and a share of the capacity."""

    amount: int
    share: float

    def at(self, capacity: int) -> float:
        return max(self.amount, self.share * capacity)


class Limits(NamedTuple):
    levels: tuple[tuple[str, Level], ...]
    #: The memory that the pods' cgroup lacks of the node's.
    reserved: int
    #: Whether the pods have another threshold than the hard one of the node, which is all that allocatable allows for.
    has_own_for_pods: bool


class Host(NamedTuple):
    """``limits`` is None for a host that was not chosen, whose node the rules leave alone."""

    node: str
    pool: str
    limits: Limits | None


@dataclass(frozen=True)
class Group:
    """The hosts of a pool that have the same limits. ``name`` is the pool's for its largest group."""

    name: str
    pool: str
    nodes: Sequence[str]
    #: The names under which Prometheus may know them.
    spellings: Sequence[str]
    limits: Limits | None

    @property
    def label_values(self) -> str | None:
        """Those from which the inventory plugin would make the pool's name. Only the largest group gains nodes."""
        named = self.name == self.pool and self.pool.startswith("pool_")
        return self.pool.removeprefix("pool_").replace("_", "[-_.]") if named else None


def limits_of(settings: Mapping[str, Any]) -> Limits:
    levels = {}
    for signal in WATCHED:
        found = thresholds_for(signal, settings, {})
        if found and (signal != signals.ALLOCATABLE_MEMORY or enforces_pods(settings)):
            shares = (round(signals.parse_percentage(each.value), 6) for each in found if each.value.endswith("%"))
            levels[signal] = Level(max(each.amount for each in found), max(shares, default=0))
    for_pods = {(each.kind, each.source) for each in thresholds_for(signals.ALLOCATABLE_MEMORY, settings, {})}
    return Limits(
        tuple(levels.items()), total_reserved(settings, "memory"), bool(for_pods - {("hard", signals.MEMORY)})
    )


def groups_of(hosts: Iterable[Host]) -> list[Group]:
    """A node that is listed twice counts where it comes first, since two limits for one node would fail a rule."""
    by_pool: dict[str, dict[Limits | None, list[str]]] = defaultdict(lambda: defaultdict(list))
    nodes: dict[str, Host] = {}
    for host in hosts:
        if nodes.setdefault(host.node.lower(), host) is host:
            by_pool[re.sub(r"\W", "_", host.pool, flags=re.ASCII)][host.limits].append(host.node.lower())
    # A host is often known by its full name, and its Node by the short one.
    short = {node: node.partition(".")[0] for node in nodes if not re.fullmatch(r"[\d.]+", node)}
    sharing = Counter(short.values())
    groups = []
    for pool, kinds in sorted(by_pool.items()):
        ordered = sorted(kinds.items(), key=lambda kind: (kind[0] is None, -len(kind[1]), min(kind[1])))
        for number, (limits, names) in enumerate(ordered, start=1):
            spellings = sorted({*names, *(short[name] for name in names if sharing[short.get(name, "")] == 1)})
            groups.append(Group(f"{pool}/{number}" if number > 1 else pool, pool, sorted(names), spellings, limits))
    return groups


def lowest(limits: Sequence[Limits]) -> Limits:
    """For a node of unknown pool. These raise no false alarm, whichever of the pools it is in."""
    levels = [dict(each.levels) for each in limits]
    shared = [signal for signal in WATCHED if any(signal in each for each in levels)]

    def least(signal: str) -> Level:
        return min((each[signal] for each in levels if signal in each), key=lambda level: level.at(WATCHED[signal]))

    return Limits(
        tuple((signal, least(signal)) for signal in shared),
        min(each.reserved for each in limits),
        all(each.has_own_for_pods for each in limits),
    )
