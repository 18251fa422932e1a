"""Playing a run to its end, to find the pods that it would leave with nowhere to run."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..._k8s.model import taints
from ..._k8s.model.cordons import claimant
from ..._k8s.model.nodes import Node
from ..._k8s.model.pod_summary import PodSummary
from ..._k8s.model.pods import amounts
from ..._k8s.model.scheduling import Placement
from ..._k8s.model.selectors import mismatch
from ..._k8s.model.tolerations import NEVER, fate, schedulable
from .run import CORDON_OWNER


@dataclass(frozen=True)
class Step:
    """What a turn does to a node's pods and to its room. `evicted` has the UIDs where a drain takes only some pods."""

    node: str
    drains: bool = False
    evicted: Collection[str] | None = None
    cordons: bool = True
    #: The name under which the turn cordons the node, if it opens it again.
    owner: str | None = None
    #: The node is also drained if its pods, those that moved there included, do not fit its new allocatable.
    when_needed: bool = False
    allocatable: Mapping[str, int] | None = None
    tainting: taints.Plan | None = None

    @property
    def removes_pods(self) -> bool:
        return self.drains or self.tainting is not None

    def seconds_until_gone(self, pod: PodSummary, drains: bool) -> int | None:
        """None if the pod stays."""
        if pod.owner == "Node":
            return None
        moved_here = pod.node != self.node and self.cordons
        if drains and pod.owner != "DaemonSet" and (self.evicted is None or pod.uid in self.evicted or moved_here):
            return 0
        doom = fate(pod.constraints.tolerations, self.tainting.added if self.tainting else ())
        return None if doom.when == NEVER else doom.seconds or 0


class Stranded(NamedTuple):
    """A pod whose replacement fits nowhere. It `returns` if only its own node can ever run it, and will again."""

    pod: PodSummary
    node: str
    reason: str
    returns: bool


def stranded(
    nodes: Mapping[str, Node], pods: Iterable[PodSummary], batches: Iterable[Sequence[Step]]
) -> list[Stranded]:
    """The steps of a batch overlap, so none of its nodes can be counted on to take another's pods."""
    fleet = _Fleet(nodes, pods)
    return [each for steps in batches for each in fleet.play(steps)]


class _Fleet:
    def __init__(self, nodes: Mapping[str, Node], pods: Iterable[PodSummary]) -> None:
        self._original, self._nodes = nodes, dict(nodes)
        self._pods: dict[str, list[PodSummary]] = defaultdict(list)
        self._requested: dict[str, Counter[str]] = defaultdict(Counter)
        running = [pod for pod in pods if not (pod.finished or pod.terminating)]
        for pod in running:
            if pod.node:
                self._bind(pod, pod.node)
        # The pods that wait for the scheduler are ahead of ours.
        self._place([(pod, "") for pod in running if not pod.node])

    def play(self, steps: Sequence[Step]) -> list[Stranded]:
        steps = [step for step in steps if step.node in self._nodes]
        homeless = self._place([(pod, step.node) for step in steps for pod in self._close(step)])
        for step in steps:
            self._reopen(step)
        left = {each.pod.uid for each in self._place([(each.pod, each.node) for each in homeless])}
        return [
            each._replace(returns=each.pod.uid not in left and self._is_only_home(each))
            for each in homeless
            if not each.pod.pending
        ]

    def _close(self, step: Step) -> list[PodSummary]:
        """Take the step, and return the pods for which a controller then makes a replacement."""
        name, here = step.node, self._pods.pop(step.node, [])
        room = {**amounts(self._nodes[name]["status"].get("allocatable")), **(step.allocatable or {})}
        asked = self._requested.pop(name, Counter())
        drains = step.drains or (step.when_needed and any(asked[each] > room[each] for each in room))
        self._set(name, "status", allocatable={key: f"{n}m" if key == "cpu" else str(n) for key, n in room.items()})
        if drains and step.cordons:
            self._set(name, "spec", unschedulable=True)
        if step.tainting:
            self._set(name, "spec", taints=step.tainting.after)
        leaving = []
        for pod in here:
            # A template with nodeName brings its pod back past any cordon, though not past a NoExecute taint.
            if step.seconds_until_gone(pod, drains and not (pod.constraints.pinned and pod.owner)) is None:
                self._bind(pod, name)
            elif pod.owner not in (None, "DaemonSet"):
                leaving.append(pod)
        return leaving

    def _reopen(self, step: Step) -> None:
        """A cordon that was there before stays, unless an earlier run of the same kind or a rollout has left it."""
        before = self._original[step.node]
        if step.owner and (not before["spec"].get("unschedulable") or claimant(before) in (step.owner, CORDON_OWNER)):
            kept = [
                each for each in self._nodes[step.node]["spec"].get("taints") or () if each["key"] != taints.CORDON_KEY
            ]
            self._set(step.node, "spec", unschedulable=False, taints=kept)

    def _place(self, pods: Sequence[tuple[PodSummary, str]]) -> list[Stranded]:
        """The largest go first, so that the order does not strand a pod for which there is room."""
        placement, homeless = Placement(self._nodes.values() if pods else (), self._requested.__getitem__), []
        for pod, left in sorted(pods, key=lambda each: [-each[0].requests.get(kind, 0) for kind in ("memory", "cpu")]):
            if target := placement.place(pod._replace(node="")):
                self._bind(pod, target)
            else:
                homeless.append(Stranded(pod, left, placement.explain(pod) or "its template names the node", False))
        return homeless

    def _is_only_home(self, found: Stranded) -> bool:
        """Cordons and the taints for a node's conditions pass, so they rule no node out for good."""
        wants = found.pod.constraints

        def suits(node: Node) -> bool:
            lasting = [each for each in node["spec"].get("taints") or () if each["key"] not in taints.SYSTEM_KEYS]
            return not mismatch(wants.node_selector, wants.affinity, node) and schedulable(wants.tolerations, lasting)

        return not any(suits(node) for name, node in self._original.items() if name != found.node)

    def _bind(self, pod: PodSummary, node: str) -> None:
        self._pods[node].append(pod)
        self._requested[node].update(pod.requests)

    def _set(self, name: str, part: str, **fields: Any) -> None:
        self._nodes[name] = {**self._nodes[name], part: {**self._nodes[name][part], **fields}}
