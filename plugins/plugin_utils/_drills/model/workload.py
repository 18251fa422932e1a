"""Which real pods a drill would hit (by its taint, ahead of its hog, or as the next victim), and which it did."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model import tolerations, verdicts
from ..._k8s.model.pod_losses import Loss, describe
from ..._k8s.model.pods import Pod
from ..._kubelet.model import ranking
from ..._kubelet.model.signals import PID, describe_amount
from ..._values.errors import Finding
from ..._values.listing import some
from . import pressure

#: The priority of a hog. No workload has reason to be this low, so the hog is the kubelet's first choice.
LOWEST_PRIORITY = -2_000_000_000
AT_RISK = "workload_at_risk"
DISTURBED = "workload_disturbed"
_EVICTIONS = ("Evicted", "TerminationByKubelet", "DeletionByTaintManager", "EvictionByEvictionAPI")


def names(pods: Sequence[Pod]) -> str:
    """List pods for a message, cutting a long list short."""
    return some([facts.name(pod) for pod in pods])


def hit_by_taint(pods: Iterable[Pod], taint: Mapping[str, Any]) -> list[Finding]:
    """Name the pods that do not tolerate a taint for ever; a cancelled job may leave it for any length of time."""
    hit = [
        pod
        for pod in pods
        if not (facts.is_leaving(pod) or facts.is_mirror(pod))
        and tolerations.fate(pod["spec"].get("tolerations"), [taint]).when != tolerations.NEVER
    ]
    if not hit:
        return []
    remedy = f"Drain the node first, or let them tolerate {taint['key']}"
    return [Finding(AT_RISK, f"The drill's NoExecute taint would evict {names(hit)}. {remedy}.")]


def not_drained(pods: Iterable[Pod]) -> list[Finding]:
    """Name the pods that a drain would remove. Those of DaemonSets and static pods are on every node.

    No look beforehand can clear the others: a pod whose container exits has no figures, and is evicted first.
    """
    found = [pod for pod in pods if not (facts.is_finished(pod) or facts.is_mirror(pod) or facts.daemon_set(pod))]
    text = (
        f"The pressure could cost any pod of the node, which runs {names(found)}. "
        "Drain it first, as the playbook does with eviction_drain=when_needed."
    )
    return [Finding(AT_RISK, text)] if found else []


def ahead_of_hog(signal: str, pods: Iterable[Pod], summary: Mapping[str, Any], minor: int) -> list[Finding]:
    """Name the pods that the kubelet could evict before a hog that is over its request.

    Being under its own request protects no pod here, since its figures may be stale or change at any moment.
    """
    order = ranking.victims(signal, pods, summary, minor)
    unmeasured = [entry for entry in order if entry.usage is None and signal != PID]
    groups = {
        "it has no usage figures for them yet": [entry.pod for entry in unmeasured],
        "their priority is no higher": [entry.pod for entry in order if entry.priority <= LOWEST_PRIORITY],
    }
    return [
        Finding(AT_RISK, f"The kubelet would evict {names(found)} before the hog, because {why}.")
        for why, found in groups.items()
        if found
    ]


def seen_over_request(signal: str, hog: Pod, summary: Mapping[str, Any], least: int = 1) -> bool:
    """Tell whether the kubelet's figures have a hog over its request, and using at least so much.

    A new pod's memory reads 0 for up to 20 s. Until then its priority counts for nothing, and any
    real pod that is over its request goes first.
    """
    return any(
        signal == PID or (entry.exceeds_request and (entry.usage or 0) >= least)
        for entry in ranking.rank(signal, [hog], summary)
    )


def next_victim(limit: pressure.Limit, pods: Iterable[Pod], summary: Mapping[str, Any], minor: int) -> list[Finding]:
    """Name the pod that goes after the hog if evicting the hog does not end the pressure."""
    order = ranking.victims(limit.signal, pods, summary, minor)
    if not order or pressure.recovers(limit):
        return []
    margin = f"only {describe_amount(limit.signal, limit.distance)} above {limit.name}"
    if limit.reclaim:
        margin += f", and the minimum reclaim is {describe_amount(limit.signal, limit.reclaim)}"
    text = f"Without the hog the node is {margin}, so the next eviction round could take {facts.name(order[0].pod)}."
    return [Finding(AT_RISK, text)]


def evicted_newcomers(known: Collection[str], pods: Iterable[Pod]) -> list[Loss]:
    """Return the pods that arrived after those with the ``known`` UIDs, and that the kubelet has evicted since."""
    judged = ((pod, verdicts.of_pod(pod)) for pod in pods if pod["metadata"]["uid"] not in known)
    return [
        Loss(facts.name(pod), pod["metadata"]["uid"], None, verdict.reason, verdict.message)
        for pod, verdict in judged
        if verdict and verdict.cause == "node_pressure"
    ]


def weigh(losses: Sequence[Loss], allow: Collection[str]) -> tuple[Finding | None, Finding | None]:
    """Return the failure and the warning for what a drill cost. Lifting the guard allows evictions, and no more."""
    allowed = [loss for loss in losses if AT_RISK in allow and loss.reason in _EVICTIONS]
    failure, warning = (
        Finding(DISTURBED, f"The node lost {describe(group)}.") if group else None
        for group in ([loss for loss in losses if loss not in allowed], allowed)
    )
    return failure, warning
