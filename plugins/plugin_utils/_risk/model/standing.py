"""Where each pod of one node stands: its place in the kubelet's order, and how much growth would reach it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._k8s.model.pods import Pod
from ..._kubelet.model import ranking, signals
from ..._kubelet.model.headroom import headroom_on
from ..._kubelet.model.nearness import NEAR
from ..._kubelet.model.signals import Observation
from ..._kubelet.model.supply import supply_of
from ..._kubelet.model.version import minor_of_node
from ..._values.errors import EvictionError
from .pods import owner_of, stem_of

Fields = Mapping[str, Any]

#: By resource, its signals. The first stands for a node that has no threshold on any.
RESOURCES = {
    "memory": (signals.MEMORY, signals.ALLOCATABLE_MEMORY),
    "disk": (signals.NODEFS, signals.IMAGEFS, signals.NODEFS_INODES, signals.IMAGEFS_INODES),
}
PAST, NEAR_THRESHOLD, UNMEASURED = "past_threshold", "near_threshold", "no_statistics"
OVER, WITHIN, EXEMPT = "over_request", "within_request", "exempt"
#: The gravest first. Those before WITHIN are at risk.
LEVELS = (PAST, NEAR_THRESHOLD, UNMEASURED, OVER, WITHIN, EXEMPT)


@dataclass(frozen=True)
class Peaks:
    """The highest working sets that Prometheus has: by node and signal, and by namespace and `stem_of` a pod."""

    nodes: Mapping[tuple[str, ...], float] = field(default_factory=dict)
    pods: Mapping[tuple[str, ...], float] = field(default_factory=dict)


class Pressure(NamedTuple):
    """The signal of a resource that is nearest to its threshold on a node. The rest is None without a threshold."""

    signal: str
    #: The use at which the kubelet starts to evict, what is left of it, and the least, with any history.
    limit: int | None = None
    headroom: int | None = None
    least: int | None = None


class Standing(NamedTuple):
    pod: Pod
    node: str
    pressure: Pressure
    level: str
    #: From 1, and the number of the node's pods that may be evicted. An exempt pod has no place.
    place: int | None
    places: int
    usage: int | None
    peak: int | None
    request: int
    #: How much more the node can take before this pod goes: its least headroom, and what the pods ahead would free.
    margin: int | None
    #: The highest priority of the other workloads' pods that the kubelet weighs against this one.
    rival: int | None

    @property
    def urgency(self) -> tuple[float, ...]:
        """The lowest goes first. Within a node that is the kubelet's order."""
        share = float("inf") if self.margin is None else self.margin / max(1, self.pressure.limit or 0)
        return LEVELS.index(self.level), share, self.place or 0


def standings_on(
    node: Fields, pods: Sequence[Pod], summary: Fields, configz: Fields, peaks: Peaks
) -> dict[str, list[Standing]]:
    """By resource, the pods from the first victim on."""
    name, observed = node["metadata"]["name"], supply_of(node, configz, summary)
    if signals.MEMORY not in observed:
        raise EvictionError("not_measurable", f"Node {name} reports no figures for its memory.")
    found = {}
    for resource in RESOURCES:
        pressure = _pressure(name, resource, configz, observed, peaks)
        ranked = ranking.rank(pressure.signal, pods, summary, minor_of_node(node))
        found[resource] = list(_standings(name, resource, pressure, ranked, peaks if resource == "memory" else Peaks()))
    return found


def _pressure(node: str, resource: str, configz: Fields, observed: Mapping[str, Observation], peaks: Peaks) -> Pressure:
    """Inodes count only once they are short, as no request protects against that."""
    found: dict[Pressure, tuple[bool, float]] = {}
    for signal in filter(observed.__contains__, RESOURCES[resource]):
        row = headroom_on(signal, configz, observed)
        if (headroom := row["headroom"]) is None:
            continue
        limit = row["capacity"] - row["available"] + headroom
        least = min(headroom, limit - int(peaks.nodes.get((node, signal), 0)))
        left = least / max(1, limit)
        if signals.counts_bytes(signal) or left < 1 - NEAR[resource]:
            found[Pressure(signal, limit, headroom, least)] = headroom >= 0, left
    return min(found, key=found.__getitem__, default=Pressure(RESOURCES[resource][0]))


def _standings(
    node: str, resource: str, pressure: Pressure, ranked: Sequence[ranking.Ranked], peaks: Peaks
) -> Iterator[Standing]:
    victims = [each for each in ranked if not each.exempt]
    # The kubelet compares priorities only among the pods that are on the same side of their requests.
    priorities: dict[bool, dict[tuple[str, str], int]] = defaultdict(dict)
    for each in victims:
        priorities[each.exceeds_request][owner_of(each.pod)] = each.priority
    highest = {side: sorted(found.items(), key=lambda item: -item[1])[:2] for side, found in priorities.items()}
    freed = 0
    for place, each in enumerate([*victims, *(each for each in ranked if each.exempt)], start=1):
        owner = owner_of(each.pod)
        recorded = peaks.pods.get((owner[0], stem_of(each.pod["metadata"]["name"]))) if peaks.pods else None
        peak = None if recorded is None else max(int(recorded), each.usage or 0)
        request = each.request if signals.counts_bytes(pressure.signal) else 0
        margin = None if pressure.least is None or each.exempt else pressure.least + freed
        if each.exempt:
            level = EXEMPT
        elif pressure.headroom is not None and pressure.headroom + freed < 0:
            level = PAST
        elif margin is not None and margin < (1 - NEAR[resource]) * (pressure.limit or 0):
            level = NEAR_THRESHOLD
        elif each.usage is None:
            level = UNMEASURED
        elif each.exceeds_request or (peak or 0) > request or (resource == "memory" and not request):
            level = OVER
        else:
            level = WITHIN
        rival = next((priority for other, priority in highest.get(each.exceeds_request, ()) if other != owner), None)
        where = None if each.exempt else place
        yield Standing(each.pod, node, pressure, level, where, len(victims), each.usage, peak, request, margin, rival)
        freed += each.usage or 0
