"""Tells a container at its own limit from a node out of memory, where the kernel's journal does not."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate

from ..._k8s.model.evictors import Cause
from ..._values.quantity import approximate_bytes as size
from .node_events import NodeEvents
from .nodes import NodeNow
from .records import MEMORY, Evidence, Termination

#: A kill this near to a sign of shortage on its node may have been part of it.
_NEAR_SECONDS = 30


def is_open(kill: Termination) -> bool:
    """Whether the pod's figures are known, and nothing has decided yet."""
    return kill.is_oom and kill.cause == "unknown" and kill.request is not None


def settle(
    terminations: Sequence[Termination], events: NodeEvents, nodes: Mapping[str, NodeNow], events_since: float
) -> None:
    """Give each open kill the cause that the figures show, and say which did. No event is missing `events_since`."""
    limited: dict[str, list[Termination]] = defaultdict(list)
    for kill in filter(is_open, terminations):
        room = nodes.get(kill.node or "", NodeNow()).allocatable.get(MEMORY)
        if kill.limit is None:
            _decide(kill, "oom_node", "It has no memory limit of its own to reach.")
        elif room and kill.limit > room:
            text = f"Its limit of {size(kill.limit)} is more than the {size(room)} that the node has for all pods."
            _decide(kill, "oom_node", text)
        else:
            limited[kill.node or ""].append(kill)
    shortages = {node: list(events.shortages(node)) for node in limited}
    for each in terminations:
        if each.cause == "oom_node" or (each.cause, each.resource) == ("node_pressure", MEMORY):
            shortages.get(each.node or "", []).append((each.time, each.time))
    for node, kills in limited.items():
        periods = sorted(shortages[node])
        ends = list(accumulate((last for _first, last in periods), max))
        for kill in kills:
            index = bisect_right(periods, (kill.time + _NEAR_SECONDS, float("inf")))
            if index and ends[index - 1] >= kill.time - _NEAR_SECONDS:
                _decide(kill, "unknown", "It has a limit, but the node was short of memory at that time too.")
            elif kill.time < events_since and not (kill.spec and kill.spec.is_guaranteed):
                _decide(kill, "unknown", "It has a limit, but the node's events of that time are not known.")
            else:
                _decide(kill, *_by_room(kill, nodes.get(node, NodeNow())))


def _by_room(kill: Termination, node: NodeNow) -> tuple[Cause, str]:
    """No event tells when all pods together run out. The kernel then kills what is furthest above its request.

    So each other container can have been no further above its own, which bounds what all of them held.
    """
    limit, room = kill.limit or 0, node.allocatable.get(MEMORY)
    excess = limit - (kill.request or 0)
    if excess <= 0:
        return "oom_limit", "It requests all that its limit allows, and no event shows the node short of memory."
    if not room or node.containers is None:
        return "unknown", "It has a limit, but the node's size or its other pods are not known."
    others = [each for each in node.containers if (each.uid, each.name) != (kill.uid, kill.container)]
    most = sum(max(min(each.limit or room, each.request + excess), each.usage) for each in others)
    if most + limit > room:
        return "unknown", f"It has a limit, but the pods together may as well have used up their {size(room)}."
    return "oom_limit", f"The node has {size(room)} for pods, which leaves room for its whole limit beside the others."


def _decide(kill: Termination, cause: Cause, why: str) -> None:
    kill.cause = cause
    kill.evidence.append(Evidence(kill.time, "node", why))
