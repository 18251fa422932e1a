"""Tells the pod that caused a shortage from its victims."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from .nodes import NodeNow
from .records import MEMORY, STORAGE, Termination

#: Evictions for one resource of one node belong together until there is a pause of this length.
_PAUSE_SECONDS = 120
#: A drill ends its pressure as soon as its hog has gone.
_DRILL_SECONDS = 30
#: Whatever tips a full node over has covered its shortfall. An excess of this size is a cause of its own.
LARGE = {MEMORY: 128 * 2**20, STORAGE: 2**30}


def assign_roles(terminations: Sequence[Termination], nodes: Mapping[str, NodeNow]) -> None:
    """Name culprits and victims where the figures show them. `terminations` are in the order of time."""
    for each in terminations:
        if each.cause in ("oom_limit", "storage_limit"):
            each.role = "culprit"
        elif each.cause == "preemption":
            each.role = "victim"
        elif each.cause == "oom_node" and each.role == "culprit" and (each.usage or 0) <= (each.request or 0):
            each.role = "victim"  # The largest process of all, but it had asked for that much.
    for shortage in _shortages(terminations):
        hogs = [each for each in shortage if each.is_drill][-10:]
        for each in shortage:
            hog = next((hog for hog in hogs if abs(hog.time - each.time) <= _DRILL_SECONDS), None)
            if hog and not each.is_drill:
                each.role, each.culprit, each.during_drill = "victim", f"{hog.namespace}/{hog.pod}", True
        if real := [each for each in shortage if not (each.is_drill or each.during_drill)]:
            _blame(real, nodes.get(real[0].node or "", NodeNow()))


def _blame(shortage: Sequence[Termination], node: NodeNow) -> None:
    worst = max(shortage, key=_excess)
    rest = max((_excess(each) for each in shortage if each is not worst), default=None)
    # The kubelet takes the largest excess first, so one that outlasts smaller ones was shielded by its priority.
    was_shielded = rest is not None and worst.time > shortage[0].time and _excess(worst) >= 2 * rest
    is_large = _excess(worst) >= LARGE.get(worst.resource or "", 0)
    has_culprit = _covers(worst) and (is_large or was_shielded)
    if worst.resource == MEMORY and node.is_mostly_reserved(worst.threshold):
        # In the little that is left, any pod is too much. Only one that takes it from others is to blame.
        has_culprit = _covers(worst) and rest is not None and _excess(worst) >= 0.75 * node.allocatable[MEMORY]
    for each in shortage:
        if has_culprit and _covers(each) and 2 * _excess(each) > _excess(worst):
            each.role = "culprit"
        elif _is_measured(each) and (has_culprit or _excess(each) < max(_shortfall(each), 1)):
            each.role, each.culprit = "victim", f"{worst.namespace}/{worst.pod}" if has_culprit else None


def _shortages(terminations: Sequence[Termination]) -> Iterator[list[Termination]]:
    current: dict[object, list[Termination]] = {}
    for each in terminations:
        if each.cause == "node_pressure":
            key = (each.node, each.resource)
            if key in current and each.time - current[key][-1].time > _PAUSE_SECONDS:
                yield current.pop(key)
            current.setdefault(key, []).append(each)
    yield from current.values()


def _excess(termination: Termination) -> int:
    return termination.excess or 0


def _shortfall(termination: Termination) -> int:
    threshold, available = termination.threshold, termination.available
    return 0 if threshold is None or available is None else threshold - available


def _covers(termination: Termination) -> bool:
    """Within its request, the pod would have left the node above the threshold."""
    return bool(termination.threshold) and _excess(termination) >= max(_shortfall(termination), 1)


def _is_measured(termination: Termination) -> bool:
    """The kubelet's figure for the disk leaves a pod's emptyDir volumes out."""
    spec = termination.spec
    has_all = termination.resource != STORAGE or (spec is not None and not spec.empty_dirs)
    return termination.excess is not None and has_all
