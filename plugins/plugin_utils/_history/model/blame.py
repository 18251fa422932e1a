"""Tells a container at its own limit from a node out of memory, and the pod that caused a shortage from its victims."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from .pods import Pods
from .records import MEMORY, STORAGE, Ending

#: A kill this near to a sign of shortage on its node may have been part of it.
_NEAR_SECONDS = 30
#: Evictions for one resource of one node belong together until there is a pause of this length.
_PAUSE_SECONDS = 120


def settle_oom_kills(
    endings: Sequence[Ending], pods: Pods, shortages: Mapping[str, Sequence[tuple[float, float]]], seen_since: float
) -> None:
    """Give a cause to each kill that the kernel's log does not explain. `shortages` is complete from `seen_since`."""
    signs: dict[str | None, list[tuple[float, float]]] = defaultdict(list)
    for node, periods in shortages.items():
        signs[node] += periods
    open_kills = [each for each in endings if each.is_oom and each.cause == "unknown" and each.request is not None]
    for kill in open_kills:
        if kill.limit is None:
            kill.cause = "oom_node"
            kill.evidence.append(("pod", "It has no memory limit of its own to reach."))
    for each in endings:
        if each.cause == "oom_node" or (each.cause, each.resource) == ("node_pressure", MEMORY):
            signs[each.node].append((each.time, each.time))
    for kill in open_kills:
        if kill.limit is None:
            continue
        known = pods.by_uid.get(kill.uid or "")
        if any(first - _NEAR_SECONDS <= kill.time <= last + _NEAR_SECONDS for first, last in signs[kill.node]):
            kill.evidence.append(("event", "It has a limit, but the node was short of memory at that time too."))
        elif kill.time >= seen_since:
            kill.cause = "oom_limit"
            kill.evidence.append(("event", "It has a limit, and no event shows the node short of memory then."))
        elif known and known.is_guaranteed:
            kill.cause = "oom_limit"
            kill.evidence.append(("pod", "The pod is Guaranteed, so a node out of memory would kill it last."))
        else:
            kill.evidence.append(("event", "It has a limit, but the node's events of that time are not known."))


def assign_roles(endings: Sequence[Ending], pods: Pods) -> None:
    """Name culprits and victims where the figures show them. `endings` are in the order of time."""
    for ending in endings:
        if ending.cause in ("oom_limit", "storage_limit"):
            ending.role = "culprit"
        elif ending.cause == "preemption":
            ending.role = "victim"
        elif ending.cause == "oom_node" and ending.role == "culprit" and (ending.usage or 0) <= (ending.request or 0):
            ending.role = "victim"  # The largest process of all, but it had asked for that much.
    for shortage in _shortages(endings):
        worst = max(shortage, key=lambda each: each.excess or 0)
        culprit = worst if _explains(worst) else None
        for ending in shortage:
            if ending is culprit or (_explains(ending) and 2 * (ending.excess or 0) > (worst.excess or 0)):
                ending.role = "culprit"
            elif _is_measured(ending, pods) and (culprit or (ending.excess or 0) < max(_shortfall(ending), 1)):
                ending.role, ending.culprit = "victim", f"{culprit.namespace}/{culprit.pod}" if culprit else None


def _shortages(endings: Sequence[Ending]) -> Iterator[list[Ending]]:
    current: dict[object, list[Ending]] = {}
    for ending in endings:
        if ending.cause == "node_pressure":
            key = (ending.node, ending.resource)
            if key in current and ending.time - current[key][-1].time > _PAUSE_SECONDS:
                yield current.pop(key)
            current.setdefault(key, []).append(ending)
    yield from current.values()


def _shortfall(ending: Ending) -> int:
    return 0 if ending.threshold is None or ending.available is None else ending.threshold - ending.available


def _explains(ending: Ending) -> bool:
    """Within its request, the pod would have left the node above the threshold, and by no trifle."""
    return bool(ending.threshold) and (ending.excess or 0) >= max(_shortfall(ending), (ending.threshold or 0) / 2)


def _is_measured(ending: Ending, pods: Pods) -> bool:
    """The kubelet's figure for the disk leaves a pod's emptyDir volumes out."""
    known = pods.by_uid.get(ending.uid or "")
    return ending.excess is not None and (ending.resource != STORAGE or (known is not None and not known.has_empty_dir))
