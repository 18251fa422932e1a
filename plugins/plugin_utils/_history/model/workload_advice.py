"""Advice to a workload on anything but its size."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ..._k8s.model.events import KUBELET
from ..._k8s.model.evictors import CLUSTER_AUTOSCALER, KARPENTER, VPA
from ..._values.listing import some
from ..._values.quantity import approximate_bytes as size
from .nodes import NodeNow
from .records import FORCED, MEMORY, NOT_STARTED, ON_CORDONED_NODE, STORAGE, WITH_ITS_JOB, Termination
from .size_advice import Remedy, subject

Group = Sequence[Termination]
Nodes = Mapping[str, NodeNow]

_KEEPS_A_POD = {
    KARPENTER: 'karpenter.sh/do-not-disrupt: "true"',
    CLUSTER_AUTOSCALER: 'cluster-autoscaler.kubernetes.io/safe-to-evict: "false"',
}


def commonest(values: Iterable[str | None]) -> str:
    return some([value for value, _number in Counter(filter(None, values)).most_common()], 3)


def _has_replicas(termination: Termination) -> bool:
    """A PodDisruptionBudget helps only where another pod can serve meanwhile."""
    return (termination.owner or "").startswith(("Deployment/", "ReplicaSet/", "StatefulSet/"))


def _budget(termination: Termination) -> str:
    return " A PodDisruptionBudget limits how many go at once." if _has_replicas(termination) else ""


def _logs(termination: Termination) -> str:
    if termination.is_gone:
        return "Its log has gone with the pod, unless a collector kept it."
    container = f" -c {termination.container}" if termination.container else ""
    is_restarted = termination.spec is None or termination.spec.restart_policy != "Never"
    target = f"-n {termination.namespace} {termination.pod}{container}"
    return f"See why with kubectl logs {target}{' --previous' * is_restarted}."


def liveness(group: Group, _nodes: Nodes) -> Remedy:
    last = group[-1]
    if last.detail == "startup":
        remedy = "If it only starts slowly, raise the failureThreshold of its startupProbe."
    else:
        remedy = "If it was only slow, raise the timeoutSeconds or the failureThreshold of its livenessProbe."
    return Remedy(f"{subject(last)} failed its probe. {_logs(last)} {remedy}")


def crash(group: Group, _nodes: Nodes) -> Remedy:
    last = group[-1]
    if last.detail == NOT_STARTED:
        return Remedy(f"{subject(last)} could not be started, so it has no log. Check its command and its mounts.")
    if last.by == KUBELET:
        return Remedy(f"{subject(last)} was killed by the kubelet, as its postStart hook failed. Check that hook.")
    code = "" if last.exit_code is None else f" with exit code {last.exit_code}"
    then = " A program that is meant to finish belongs in a Job." if last.exit_code == 0 else ""
    return Remedy(f"{subject(last)} ended{code}, and nothing evicted it. {_logs(last)}{then}")


def preemption(group: Group, _nodes: Nodes) -> Remedy:
    others = commonest(each.culprit for each in group) or "a pod of higher priority"
    return Remedy(f"It had to make room for {others}. Give it a higher priorityClassName, or the pool more room.")


def admission(group: Group, nodes: Nodes) -> Remedy:
    last, where = group[-1], commonest(each.node for each in group)
    seen = f"The kubelet of {where or 'its node'} turned it away with {last.detail}."
    if last.resource:
        asked = last.spec.requests.get(last.resource) if last.spec else None
        room = nodes.get(last.node or "", NodeNow()).allocatable.get(last.resource)
        if asked and room is not None and asked > room:
            figures = f" ({size(asked)} against {size(room)})" if last.resource in (MEMORY, STORAGE) else ""
            more = f"It requests more {last.resource} than the node has for all pods{figures}."
            return Remedy(f"{seen} {more} Request less, or use a larger node.")
        return Remedy(
            f"{seen} Its request for {last.resource} did not fit beside the other pods. Leave the choice of the node "
            "to the scheduler. If the pod ran before, a restart with less allocatable has cost it its place."
        )
    if last.detail == "NodeShutdown":
        return Remedy(f"{seen} Drain a node first where its shutdown is planned.")
    if "Pressure" in (last.detail or ""):
        then = "Relieve the node. A pod that names its node or tolerates the pressure's taint keeps coming back."
        return Remedy(f"{seen} {then}")
    return Remedy(f"{seen} Compare what the pod asks of a node with that node's labels, taints, ports and devices.")


def autoscaler(group: Group, _nodes: Nodes) -> Remedy:
    last = group[-1]
    budget = _budget(last)
    if last.by == VPA:
        seen = "Its VerticalPodAutoscaler evicted it to change its requests. With updateMode: Initial it would not."
        return Remedy(seen + budget)
    seen = f"{last.by} removed it in order to give up its node."
    if last.detail == FORCED:
        then = "See the NodePool's expireAfter and terminationGracePeriod."
        return Remedy(f"{seen} The node had expired, failed or been deleted, or its time to drain had run out. {then}")
    if (last.owner or "").startswith("DaemonSet/") or last.by not in _KEEPS_A_POD:
        return Remedy(seen)
    return Remedy(f"{seen}{budget} If it must not be moved for savings, annotate the pod with {_KEEPS_A_POD[last.by]}.")


def descheduler(group: Group, _nodes: Nodes) -> Remedy:
    budget = ", or give it a PodDisruptionBudget" if _has_replicas(group[-1]) else ""
    plugin = f" for {group[-1].detail}" if group[-1].detail else ""
    return Remedy(
        f"The descheduler evicted it{plugin}. If that is not wanted, leave its namespace or labels "
        f"out in the descheduler's policy{budget}."
    )


def unknown(group: Group, _nodes: Nodes) -> Remedy:
    last = group[-1]
    if last.is_oom:
        limit = f"its limit of {size(last.limit)}" if last.limit else "a limit"
        return Remedy(
            f"{subject(last)} was OOM-killed, and nothing shows whether at {limit} or because the node ran out. "
            "The kernel's journal decides that: run explain with the node in its inventory."
        )
    if last.of_container:
        return Remedy(f"{subject(last)} stopped, and the API does not say why. {_logs(last)}")
    if last.detail == WITH_ITS_JOB:
        return Remedy(
            "The pod was cleared away when its Job ended, and with it the status that says how it did. A Job keeps its "
            "pods with restartPolicy: Never, as long as ttlSecondsAfterFinished and a CronJob's history limits allow."
        )
    if last.by:
        return Remedy(f"An event from {last.by} says that it acted on the pod. See that component's settings and log.")
    seen = "Nothing says who removed it."
    if last.detail == ON_CORDONED_NODE:
        seen = f"A drain of a cordoned node leaves no record once the pod has gone.{_budget(last)}"
    return Remedy(f"{seen} The API server's audit log names whoever deletes or evicts a pod.")
