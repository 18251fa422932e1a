"""The pods' standings, rolled up by workload and by namespace."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from ..._k8s.model import pods as facts
from ..._kubelet.model import signals
from ..._prometheus.model.period import Coverage
from ..._values.quantity import MEBIBYTE, format_bytes
from .pods import memory_limit, owner_of
from .standing import LEVELS, NEAR_THRESHOLD, OVER, PAST, WITHIN, Standing

#: What a request should have beyond the highest use.
_MARGIN = 1.2
#: The highest value that a PriorityClass of one's own may have.
_HIGHEST_PRIORITY = 1_000_000_000
#: Nearly every pod logs more than it requests of the disk, so one that is not near counts only this far up the order.
_FIRST_FOR_DISK = 3
LEVELS_AT_RISK = LEVELS[: LEVELS.index(WITHIN)]


class Workload(TypedDict):
    """One workload on one resource. From ``level`` to ``margin`` it is the replica that would go first."""

    namespace: str
    workload: str
    level: str
    pod: str
    node: str
    signal: str
    place: int | None
    places: int
    usage: int | None
    peak: int | None
    request: int
    priority: int
    headroom: int | None
    margin: int | None
    #: In the whole cluster.
    replicas: int
    replicas_at_risk: int
    #: Whether every replica is at risk, and over how many nodes those at risk are spread.
    all_replicas: bool
    nodes_at_risk: int
    #: For each pod. It puts the workload behind all that use more than they request.
    request_to_set: str | None
    #: It puts the workload behind the others that are on the same side of their requests.
    priority_to_set: int | None


class Summary(TypedDict):
    nodes: int
    pods: int
    #: The number of workloads at each level.
    memory: dict[str, int]
    disk: dict[str, int]


class Risk(TypedDict):
    summary: Summary
    history: Coverage | None
    namespaces: dict[str, dict[str, dict[str, int]]]
    memory: list[Workload]
    disk: list[Workload]
    truncated: dict[str, int]
    #: By node, why it is left out. ``not_ready`` has those that were not asked.
    unread: dict[str, str]
    not_ready: list[str]
    #: The nodes of which Prometheus has no peak.
    without_history: list[str]


def workloads_of(
    resource: str, standings: Iterable[Standing], replicas: Mapping[tuple[str, str], int]
) -> list[Workload]:
    """The first to go comes first."""
    by_owner: dict[tuple[str, str], list[Standing]] = defaultdict(list)
    for each in sorted(standings, key=lambda each: (each.urgency, each.node)):
        by_owner[owner_of(each.pod)].append(each)
    return [
        _workload(resource, pods, replicas[owner])
        for owner, pods in by_owner.items()
        if resource == "memory" or any(map(_counts_for_disk, pods))
    ]


def _counts_for_disk(pod: Standing) -> bool:
    is_first = pod.level == OVER and pod.margin is not None and (pod.place or 0) <= _FIRST_FOR_DISK
    return is_first or pod.level in (PAST, NEAR_THRESHOLD)


def _workload(resource: str, pods: Sequence[Standing], replicas: int) -> Workload:
    first, at_risk = pods[0], [each for each in pods if each.level in LEVELS_AT_RISK]
    namespace, workload = owner_of(first.pod)
    # No request and no priority helps a pod without statistics.
    measured = [each for each in at_risk if each.usage is not None]
    return Workload(
        namespace=namespace,
        workload=workload,
        level=first.level,
        pod=first.pod["metadata"]["name"],
        node=first.node,
        signal=first.pressure.signal,
        place=first.place,
        places=first.places,
        usage=first.usage,
        peak=first.peak,
        request=first.request,
        priority=facts.priority(first.pod),
        headroom=first.pressure.headroom,
        margin=first.margin,
        replicas=replicas,
        replicas_at_risk=len(at_risk),
        all_replicas=len(at_risk) == replicas,
        nodes_at_risk=len({each.node for each in at_risk}),
        request_to_set=_request(resource, measured),
        priority_to_set=_priority(measured),
    )


def _request(resource: str, measured: Sequence[Standing]) -> str | None:
    """It covers the replica that uses most, and stays within the limit, as the API server demands."""
    sized = [each for each in measured if signals.counts_bytes(each.pressure.signal)]
    over = {use: each for each in sized if (use := max(each.usage or 0, each.peak or 0)) > each.request}
    if not over:
        return None
    amount = math.ceil(max(over) * _MARGIN / MEBIBYTE) * MEBIBYTE
    limit = memory_limit(over[max(over)].pod) if resource == "memory" else None
    amount = min(amount, limit or amount)
    return format_bytes(amount) if amount > over[max(over)].request else None


def _priority(measured: Sequence[Standing]) -> int | None:
    rivals = [each.rival for each in measured if each.rival is not None and each.rival >= facts.priority(each.pod)]
    return max(rivals) + 1 if rivals and max(rivals) < _HIGHEST_PRIORITY else None


def by_level(workloads: Iterable[Workload]) -> dict[str, int]:
    counts = Counter(each["level"] for each in workloads)
    return {level: counts[level] for level in LEVELS if counts[level]}


def by_namespace(found: Mapping[str, Sequence[Workload]]) -> dict[str, dict[str, dict[str, int]]]:
    """By namespace and resource, the number of workloads at each level. The namespace that loses first comes first."""
    grouped: dict[str, dict[str, list[Workload]]] = defaultdict(lambda: {resource: [] for resource in found})
    pairs = ((resource, each) for resource, workloads in found.items() for each in workloads)
    for resource, each in sorted(pairs, key=lambda pair: LEVELS.index(pair[1]["level"])):
        grouped[each["namespace"]][resource].append(each)
    return {name: {resource: by_level(own) for resource, own in parts.items()} for name, parts in grouped.items()}
