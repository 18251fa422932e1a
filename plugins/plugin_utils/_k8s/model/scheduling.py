"""Whether another node would take a pod: a first-fit estimate of the scheduler's filters.

It covers readiness, cordons, taints, nodeSelector, required node affinity and free requests. It leaves
out inter-pod affinity, topology spread, host ports, volumes, preemption and autoscaling.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .pod_summary import Constraints, PodSummary
from .pods import amounts, is_ready
from .selectors import mismatch
from .taints import NO_SCHEDULE
from .tolerations import NEVER, fate, schedulable

Node = Mapping[str, Any]

_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": NO_SCHEDULE}


class Placement:
    """Finds nodes for displaced pods, one after another, so that they cannot all count on the same room.

    ``requested`` gives the requests already on a node, and is asked only about nodes that otherwise suit.
    """

    def __init__(self, nodes: Iterable[Node], requested: Callable[[str], Mapping[str, int]]) -> None:
        self._nodes = [node for node in nodes if is_ready(node)]
        self._requested = requested
        self._free: dict[str, dict[str, int]] = {}
        self._ruled_out: dict[tuple[Constraints, tuple[tuple[str, int], ...]], int] = {}

    def place(self, pod: PodSummary) -> str | None:
        """Book room on a node other than the pod's own and return its name, or None if none suits."""
        # Room only shrinks, so the leading nodes that turned one replica away are not tried for the next.
        shape = pod.constraints, tuple(pod.requests.items())
        for position in range(self._ruled_out.setdefault(shape, 0), len(self._nodes)):
            node = self._nodes[position]
            if not (_admits(node, pod.constraints) and self._has_room(node, pod)):
                if self._ruled_out[shape] == position:
                    self._ruled_out[shape] += 1
                continue
            name: str = node["metadata"]["name"]
            if name != pod.node:
                for resource, amount in pod.requests.items():
                    self._free[name][resource] = self._free[name].get(resource, 0) - amount
                return name
        return None

    def _has_room(self, node: Node, pod: PodSummary) -> bool:
        name = node["metadata"]["name"]
        if name not in self._free:
            taken = self._requested(name)
            allocatable = amounts(node["status"].get("allocatable"))
            self._free[name] = {resource: total - taken.get(resource, 0) for resource, total in allocatable.items()}
        return all(amount <= self._free[name].get(resource, 0) for resource, amount in pod.requests.items() if amount)


def _admits(node: Node, constraints: Constraints) -> bool:
    """A node that would take the pod only to evict it again is no home for it."""
    taints = [*(node["spec"].get("taints") or ()), *([_CORDON] if node["spec"].get("unschedulable") else ())]
    return (
        schedulable(constraints.tolerations, taints)
        and fate(constraints.tolerations, taints).when == NEVER
        and mismatch(constraints.node_selector, constraints.affinity, node) is None
    )
