"""Why a pod that should leave its node is still there, and what would let it go."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._values.listing import count, some
from . import pods as facts
from .budgets import Budget, is_stale
from .nodes import Node, condition
from .pod_summary import PodSummary
from .selectors import matches
from .taints import OUT_OF_SERVICE

_WEBHOOK = re.compile(r'admission webhook "([^"]+)" denied the request(?:: (.*))?', re.DOTALL)
_POLICY = re.compile(r"ValidatingAdmissionPolicy '([^']+)'.*? denied request(?:: (.*))?", re.DOTALL)
_BROKEN_WEBHOOK = re.compile(r'failed calling webhook "([^"]+)"(?:: (.*))?', re.DOTALL)


class Cause(NamedTuple):
    """``message`` names the object in the way, and the remedy."""

    code: str
    message: str


class Blocker(NamedTuple):
    """A cause, with all the pods that it holds."""

    cause: Cause
    pods: list[str]

    def __str__(self) -> str:
        return f"{some(self.pods, 3)}: {self.cause.message}"

    def as_dict(self) -> dict[str, Any]:
        """Return the entry of a result's ``blockers``."""
        return {"cause": self.cause.code, "pods": self.pods, "message": self.cause.message}


class Refusal(NamedTuple):
    """An answer of the Eviction API: the server's own words, ours around them, and the budget that it names."""

    said: str
    message: str
    budget: str | None

    @property
    def overlapping(self) -> bool:
        """Whether several budgets select the pod."""
        return "more than one PodDisruptionBudget" in self.said

    @property
    def by_admission(self) -> bool:
        """Whether a webhook or an admission policy answered, and may have chosen any HTTP status."""
        return bool(_WEBHOOK.search(self.said) or _POLICY.search(self.said))


@dataclass
class Evidence:
    """The cluster as it is now: pods by namespace and UID, and budgets by namespace. Any part may be missing."""

    nodes: Mapping[str, Node] = field(default_factory=dict)
    pods: Mapping[str, Mapping[str, facts.Pod]] = field(default_factory=dict)
    budgets: Mapping[str, Sequence[Budget]] = field(default_factory=dict)


def group(pods: Iterable[PodSummary], cause_of: Callable[[PodSummary], Cause]) -> list[Blocker]:
    """Gather the pods that have the same cause."""
    held: dict[Cause, list[str]] = {}
    for pod in pods:
        held.setdefault(cause_of(pod), []).append(pod.title)
    return [Blocker(*each) for each in held.items()]


def describe(blockers: Sequence[Blocker], shown: int = 4) -> str:
    """Write the first few blockers as sentences."""
    rest = f" See blockers for {len(blockers) - shown} more." if len(blockers) > shown else ""
    return " ".join(map(str, blockers[:shown])) + rest


def node_down(node: Node | None) -> Cause | None:
    """Only its kubelet can confirm that a pod has stopped."""
    ready = condition(node or {}, "Ready")
    if node is None or ready.get("status") == "True":
        return None
    name, since = node["metadata"]["name"], ready.get("lastTransitionTime")
    if ready.get("status") == "False":
        return Cause(
            "node_not_ready",
            f"Node {name} is not Ready ({ready.get('message') or 'no reason given':.200}), so its kubelet may be "
            "unable to stop pods. Repair the node.",
        )
    marked = any(taint["key"] == OUT_OF_SERVICE for taint in node["spec"].get("taints") or ())
    remedy = (
        "It is marked out of service, so the pod garbage collector should remove them; check the controller manager."
        if marked
        else "Bring it back. Only if the machine is known to be off, delete the Node or give it the taint "
        f"{OUT_OF_SERVICE}=nodeshutdown:NoExecute."
    )
    return Cause(
        "node_down",
        f"Node {name} is down: its kubelet does not report{f' (since {since})' if since else ''}, so evicted pods "
        f"stay Terminating. {remedy}",
    )


def why_terminating(pod: PodSummary, evidence: Evidence) -> Cause:
    """Explain a pod whose deletion has begun."""
    metadata = evidence.pods.get(pod.namespace, {}).get(pod.uid, {}).get("metadata", {})
    grace, finalizers = metadata.get("deletionGracePeriodSeconds"), metadata.get("finalizers")
    # The kubelet sets the grace period to 0 once the containers have stopped.
    if grace != 0 and (down := node_down(evidence.nodes.get(pod.node))):
        return down
    if finalizers and not grace:
        return Cause("finalizers", f"The finalizer {some(finalizers)} holds it. Check the controller that owns it.")
    period = f" Its grace period is {grace} s." if grace else ""
    then = f" After that, the finalizer {some(finalizers)} must be removed." if finalizers else ""
    return Cause(
        "still_stopping",
        f"It has not stopped yet.{period}{then} Raise timeout, or check the kubelet of {pod.node}.",
    )


def why_refused(pod: PodSummary, refusal: Refusal, evidence: Evidence) -> Cause:
    """Explain a pod whose eviction was not accepted."""
    for pattern, kind in ((_WEBHOOK, "admission webhook"), (_POLICY, "ValidatingAdmissionPolicy")):
        if found := pattern.search(refusal.said):
            message = (
                f"The {kind} {found[1]} denies the eviction: {_clause(found[2])}. Do as it asks, or ask its owner."
            )
            return Cause("admission_denied", message)
    if found := _BROKEN_WEBHOOK.search(refusal.said):
        message = f"The admission webhook {found[1]} does not answer: {_clause(found[2])}."
        return Cause("webhook_unreachable", f"{message} Repair it; it may have run on a node that was drained.")
    budgets = evidence.budgets.get(pod.namespace, ())
    if refusal.overlapping:
        names = [each["metadata"]["name"] for each in budgets if matches(each["spec"].get("selector"), pod.labels)]
        return Cause(
            "overlapping_pdbs",
            f"More than one PodDisruptionBudget selects it{f' ({some(names)})' if names else ''}, and the Eviction API "
            "never evicts such a pod. Delete or narrow all but one.",
        )
    if refusal.budget is None:
        return Cause("api_refused", refusal.message)
    budget = next((each for each in budgets if each["metadata"]["name"] == refusal.budget), None)
    code, text = _why_closed(pod, budget, evidence)
    return Cause(code, f"PodDisruptionBudget {pod.namespace}/{refusal.budget} {text}")


def _why_closed(pod: PodSummary, budget: Budget | None, evidence: Evidence) -> tuple[str, str]:
    if budget is None:
        return "budget_closed", "allows no disruption now. Read its status with kubectl describe."
    status, neighbours = budget.get("status") or {}, evidence.pods.get(pod.namespace, {})
    if is_stale(budget):
        return "budget_stale", "has not been counted since it last changed. Check the controller manager."
    for each in status.get("conditions") or ():
        if each.get("reason") == "SyncFailed":
            return "budget_failed", f"cannot be counted: {_clause(each.get('message'))}. {_COUNTABLE}"
    healthy, needed, expected = (status.get(key, 0) for key in ("currentHealthy", "desiredHealthy", "expectedPods"))
    figures = f"needs {count(needed, 'healthy pod')} and has {healthy}"
    ready = facts.is_ready(neighbours[pod.uid]) if pod.uid in neighbours else pod.ready
    operator = _operator_of(budget)
    if not ready and budget["spec"].get("unhealthyPodEvictionPolicy") != "AlwaysAllow":
        down = node_down(evidence.nodes.get(pod.node))
        remedy = "Set its unhealthyPodEvictionPolicy to AlwaysAllow, or repair the pods."
        remedy = f"Repair the pods, as {operator} would undo an edit of the budget." if operator else remedy
        text = f"{figures}, and then keeps even pods that are not Ready. {remedy} {down.message if down else ''}"
        return "unhealthy_pods", text.rstrip()
    if not expected:
        return "budget_failed", f"expects no pods, as those it selects have no controller. {_COUNTABLE}"
    if needed >= expected:
        never = f"needs {needed} of {count(expected, 'pod')}, so it never allows a disruption."
        if operator:
            return "budget_of_operator", (
                f"{never} It belongs to {operator}, whose operator decides when the pod may go and would undo an edit. "
                "Have it move the pod, as by a switchover, or see what that resource offers for node maintenance."
            )
        return "budget_too_strict", f"{never} {_loosening(pod, budget, expected, neighbours)}"
    selected = [each for each in neighbours.values() if _is_missed(each, budget)]
    for other in selected:
        if (scheduled := condition(other, "PodScheduled")).get("status") == "False":
            return "replacement_pending", (
                f"{figures}, as {facts.name(other)} fits on no node: {_clause(scheduled.get('message'))}. "
                "Make room for it."
            )
    if selected:
        waited = some([facts.name(each) for each in selected], 3)
        return "replacement_not_ready", f"{figures}, and waits for {waited} to be Ready. Repair that, or raise timeout."
    return "budget_closed", f"{figures} of {expected}. Raise timeout, or see why its controller creates no more."


def _operator_of(budget: Budget) -> str | None:
    """The resource that owns the budget. Not every operator marks its reference as the controller's."""
    owners = budget["metadata"].get("ownerReferences") or [None]
    owner = facts.controller(budget) or owners[0]
    if owner is None:
        return None
    group = str(owner.get("apiVersion") or "").rpartition("/")[0]
    return f"{owner['kind']}{f'.{group}' if '.' in group else ''} {budget['metadata']['namespace']}/{owner['name']}"


def _loosening(pod: PodSummary, budget: Budget, expected: int, neighbours: Mapping[str, facts.Pod]) -> str:
    """More replicas help only against a fixed number, and only where the pod's controller has replicas to add."""
    least = budget["spec"].get("minAvailable")
    own = facts.controller(neighbours[pod.uid]) if pod.uid in neighbours else None
    siblings = (each for each in neighbours.values() if own and facts.controller(each) == own)
    if not all(_selects(budget, each) for each in siblings if not facts.is_leaving(each)):
        return (
            "It selects only some of its controller's pods, such as a primary, so more replicas would not help. "
            "Move that role to another pod, as by a switchover."
        )
    if "maxUnavailable" in budget["spec"]:
        return "Raise its maxUnavailable; more replicas would not help."
    if isinstance(least, int) and pod.owner in ("ReplicaSet", "StatefulSet", "ReplicationController"):
        return f"Add {count(least + 1 - expected, 'replica')}, or lower its minAvailable."
    return "Lower its minAvailable."


_COUNTABLE = "Give it a whole number as minAvailable, or select only pods whose controller has a scale."


def _is_missed(pod: facts.Pod, budget: Budget) -> bool:
    """Whether the budget would count this pod, were it Ready."""
    gone = facts.is_finished(pod) or facts.is_terminating(pod)
    return not (gone or facts.is_ready(pod)) and _selects(budget, pod)


def _selects(budget: Budget, pod: facts.Pod) -> bool:
    return matches(budget["spec"].get("selector"), pod["metadata"].get("labels") or {})


def _clause(text: str | None) -> str:
    return " ".join((text or "no reason given").split())[:300].rstrip(".")
