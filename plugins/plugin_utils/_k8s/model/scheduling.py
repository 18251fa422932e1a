"""Where the replacement of a removed pod can run: a first-fit estimate of the scheduler's filters.

It covers readiness, cordons, taints, nodeSelector, required node affinity, a nodeName in the template and free
requests. It takes the replacement to be like the pod, and leaves out what `NOT_MODELLED` names.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from ..._values.errors import Finding
from ..._values.listing import some
from .nodes import Node, has_condition
from .pod_summary import Constraints, PodSummary
from .pods import amounts
from .selectors import mismatch
from .taints import CORDON_KEY, NO_SCHEDULE, format_taint
from .tolerations import NEVER, fate, schedulable

NOT_MODELLED = "inter-pod affinity, topology spread, host ports, volumes, devices, quotas, preemption and autoscaling"

Outcome = Literal["same_node", "may_return", "nowhere"]
Requested = Callable[[str], Mapping[str, int]]

_CORDON = {"key": CORDON_KEY, "effect": NO_SCHEDULE}
#: Each takes an entry a node, and a fleet of pinned pods has as many constraints as nodes.
_REMEMBERED_CONSTRAINTS = 64
#: For each outcome, the code of its warning, what it means, and the remedy.
_WARNINGS: dict[Outcome, tuple[str, str, str]] = {
    "same_node": (
        "replacement_returns",
        "will land on the same node again",
        "Narrow its tolerations, let it run elsewhere, or scale its controller down",
    ),
    "may_return": (
        "replacement_may_return",
        "may land on the same node again",
        "Close the node to it with a cordon or a NoSchedule taint that it does not tolerate",
    ),
    "nowhere": (
        "replacement_pending",
        "will fit on no node and stay Pending",
        f"Add or free a node that suits it. The estimate leaves out {NOT_MODELLED}",
    ),
}


class Replacement(NamedTuple):
    """A removed pod whose replacement will not simply run on another node."""

    pod: PodSummary
    outcome: Outcome
    reason: str

    def as_dict(self) -> dict[str, str]:
        """Return the entry of a result's ``replacements``."""
        pod = self.pod
        return {"pod": pod.title, "uid": pod.uid, "node": pod.node, "outcome": self.outcome, "reason": self.reason}


def replacements(removed: Sequence[PodSummary], nodes: Iterable[Node], requested: Requested) -> list[Replacement]:
    """Foresee which replacements come back or fit nowhere. ``nodes`` are all nodes, tainted and cordoned as planned."""
    running = [pod for pod in removed if not pod.finished and pod.owner != "Node"]
    placement = Placement(nodes, requested, leaving=running)
    found = (placement.replace(pod) for pod in running if pod.owner and not pod.terminating)
    return [each for each in found if each]


def tally(found: Sequence[Replacement]) -> dict[str, int]:
    """Count the replacements by outcome."""
    return {outcome: sum(each.outcome == outcome for each in found) for outcome in _WARNINGS}


def sentence(found: Sequence[Replacement]) -> str:
    """Sum the replacements up for the end of a message; empty if all simply move."""
    counts = tally(found)
    parts = [
        f"{counts[outcome]} {meaning}" for outcome, (_code, meaning, _remedy) in _WARNINGS.items() if counts[outcome]
    ]
    return f" Of the replacements, {', '.join(parts)}." if parts else ""


def findings(found: Sequence[Replacement]) -> list[Finding]:
    """Return one warning for each outcome that occurs."""
    pods: dict[Outcome, dict[str, list[str]]] = {}
    for each in found:
        pods.setdefault(each.outcome, {}).setdefault(each.reason, []).append(each.pod.title)
    return [
        Finding(code, f"The replacement {meaning} for {_by_reason(pods[outcome])}. {remedy}.")
        for outcome, (code, meaning, remedy) in _WARNINGS.items()
        if outcome in pods
    ]


def _by_reason(pods: Mapping[str, Sequence[str]]) -> str:
    groups = [f"{some(names, 3)} ({reason})" for reason, names in pods.items()]
    return "; ".join(groups[:3]) + ("; and others" if groups[3:] else "")


class Placement:
    """Finds nodes for displaced pods, one after another, so that they cannot all count on the same room.

    ``requested`` gives the requests already on a node, and is asked only about nodes that otherwise suit.
    The room of the ``leaving`` pods counts as free.
    """

    def __init__(self, nodes: Iterable[Node], requested: Requested, leaving: Iterable[PodSummary] = ()) -> None:
        self._nodes = {node["metadata"]["name"]: node for node in nodes}
        self._names = list(self._nodes)
        self._requested = requested
        self._freed: dict[str, Counter[str]] = {}
        for pod in leaving:
            self._freed.setdefault(pod.node, Counter()).update(pod.requests)
        self._free: dict[str, dict[str, int]] = {}
        # Room only shrinks, so the leading nodes that turned one replica away are not tried for the next.
        self._ruled_out: dict[object, int] = {}
        self._objections: dict[object, Counter[str]] = {}
        self._unsuitable: dict[Constraints, dict[str, str | None]] = {}

    def place(self, pod: PodSummary) -> str | None:
        """Book room on a node other than the pod's own and return its name, or None if none suits."""
        if pod.constraints.pinned and pod.owner:  # without a controller there is no template that names the node
            return None
        shape = _shape(pod)
        for position in range(self._ruled_out.setdefault(shape, 0), len(self._names)):
            name = self._names[position]
            objection = self._why_unsuitable(name, pod.constraints) or self._shortage(name, pod)
            if objection and self._ruled_out[shape] == position:
                self._ruled_out[shape] += 1
                self._objections.setdefault(shape, Counter())[objection] += 1
            if not objection and name != pod.node:
                self._book(name, pod)
                return str(name)
        return None

    def replace(self, pod: PodSummary) -> Replacement | None:
        """Place one replacement. None means that it moves to another node, or that none is created."""
        if pod.constraints.pinned:
            return Replacement(pod, "same_node", "its template sets nodeName, which bypasses the scheduler")
        own = self._nodes.get(pod.node)
        admitted = own is not None and _scheduler_objection(own, pod.constraints) is None
        if pod.owner == "DaemonSet":
            return Replacement(pod, "same_node", "its DaemonSet still wants the node") if admitted else None
        moves = self.place(pod) is not None
        if own is None or not admitted or self._shortage(pod.node, pod):
            return None if moves else Replacement(pod, "nowhere", self.explain(pod))
        why = _why_admitted(own, pod.constraints)
        if moves:
            return Replacement(pod, "may_return", why)
        self._book(pod.node, pod)
        return Replacement(pod, "same_node", f"{why}, and no other node suits it")

    def explain(self, pod: PodSummary) -> str:
        """Count the nodes by what ruled them out for a pod that found no place."""
        counted = self._objections.get(_shape(pod), Counter()).most_common()
        reasons = [f"{number} {'node' if number == 1 else 'nodes'}: {why}" for why, number in counted]
        return "; ".join(reasons[:4]) + ("; and others" if reasons[4:] else "")

    def _why_unsuitable(self, name: str, constraints: Constraints) -> str | None:
        """A node that would take the pod only to evict it again is no home for it."""
        if len(self._unsuitable) > _REMEMBERED_CONSTRAINTS:
            self._unsuitable.clear()
        known = self._unsuitable.setdefault(constraints, {})
        if name not in known:
            node = self._nodes[name]
            objection = _scheduler_objection(node, constraints)
            if objection is None and not has_condition(node, "Ready"):
                objection = "not Ready"
            if objection is None and fate(constraints.tolerations, node["spec"].get("taints") or ()).when != NEVER:
                objection = "a taint would evict it again"
            known[name] = objection
        return known[name]

    def _shortage(self, name: str, pod: PodSummary) -> str | None:
        if name not in self._free:
            taken, freed = self._requested(name), self._freed.get(name, Counter())
            allocatable = amounts(self._nodes[name]["status"].get("allocatable"))
            self._free[name] = {each: total - taken.get(each, 0) + freed[each] for each, total in allocatable.items()}
        for resource, amount in pod.requests.items():
            if amount and amount > self._free[name].get(resource, 0):
                return "too many pods" if resource == "pods" else f"too little {resource}"
        return None

    def _book(self, name: str, pod: PodSummary) -> None:
        for resource, amount in pod.requests.items():
            self._free[name][resource] = self._free[name].get(resource, 0) - amount


def _shape(pod: PodSummary) -> object:
    return pod.constraints, tuple(pod.requests.items())


def _scheduler_objection(node: Node, constraints: Constraints) -> str | None:
    if objection := mismatch(constraints.node_selector, constraints.affinity, node):
        return objection
    if node["spec"].get("unschedulable") and not schedulable(constraints.tolerations, [_CORDON]):
        return "cordoned"
    for taint in node["spec"].get("taints") or ():
        if not schedulable(constraints.tolerations, [taint]):
            return f"taint {format_taint(taint)}"
    return None


def _why_admitted(node: Node, constraints: Constraints) -> str:
    again = fate(constraints.tolerations, node["spec"].get("taints") or ())
    if again.when != NEVER and again.taint:
        return f"it tolerates {format_taint(again.taint)} for {again.seconds} s and is then evicted again"
    return "it tolerates the cordon" if node["spec"].get("unschedulable") else "the node stays open to it"
