"""Who ends pods, and by which trace each is known. A new evictor is a new row."""

from __future__ import annotations

from typing import Literal, NamedTuple

from .events import KUBELET, OURS

Cause = Literal[
    "node_pressure",
    "storage_limit",
    "admission",
    "shutdown",
    "oom_limit",
    "oom_node",
    "liveness",
    "crash",
    "preemption",
    "taint",
    "api",
    "autoscaler",
    "node_removed",
    "descheduler",
    "koordlet",
    "unknown",
    "finished",
    "deadline",
    "rollout",
    "scale_down",
    "drill",
]
#: What a pod's own spec or its owner asked for.
ORDINARY: tuple[Cause, ...] = ("finished", "deadline", "rollout", "scale_down", "drill")

KARPENTER, CLUSTER_AUTOSCALER, VPA = "karpenter", "cluster-autoscaler", "vpa-updater"
SPOT_HANDLER = "aws-node-termination-handler"
TAINT_CONTROLLER, DEVICE_TAINT_CONTROLLER = "taint-eviction-controller", "device-taint-eviction-controller"
#: The reasons of our own events.
DRAINED, TAINTED = "EvictedByDrain", "NodeTainted"
#: kured writes no event. With --annotate-nodes, this annotation of a Node says when it began to drain it.
KURED_ANNOTATION = "weave.works/kured-most-recent-reboot-needed"


class Evictor(NamedTuple):
    """An event, by its reason or its action, a part of its component's name and words of its message."""

    reason: str
    cause: Cause
    #: Empty for the event's own component.
    by: str = ""
    component: str = ""
    words: str = ""
    #: An event that only announces explains a stop that follows within this many seconds. With 0 it reports a deed.
    lead: int = 0
    #: The reasons of the events that take an announcement back.
    withdrawn_by: tuple[str, ...] = ()
    #: How often it must have been written.
    repeats: int = 1


POD_EVENTS = (
    Evictor(DRAINED, "api", OURS),
    Evictor("Evicted", "autoscaler", KARPENTER, component=KARPENTER),
    Evictor("Disrupted", "autoscaler", KARPENTER, component=KARPENTER),
    # EKS Auto Mode runs Karpenter under a name of its own.
    Evictor("Evicted", "autoscaler", KARPENTER, component="eks-auto-mode"),
    Evictor("Disrupted", "autoscaler", KARPENTER, component="eks-auto-mode"),
    Evictor("ScaleDown", "autoscaler", CLUSTER_AUTOSCALER, "autoscaler", lead=600, withdrawn_by=("ScaleDownFailed",)),
    Evictor("EvictedByVPA", "autoscaler", VPA),
    # It writes this on every pod of the node before it drains, also on those that go only with the machine.
    Evictor("PodEviction", "node_removed", SPOT_HANDLER, words="due to node drain", lead=600),
    Evictor("TaintManagerEviction", "taint", TAINT_CONTROLLER, words="Marking for deletion"),
    Evictor("DeviceTaintManagerEviction", "taint", DEVICE_TAINT_CONTROLLER, words="Marking for deletion"),
    Evictor("Preempted", "preemption"),
    # Kueue writes this on a bare pod, or on the Job that it suspends.
    Evictor("Stopped", "preemption", "kueue", "kueue", words="Preempted"),
    Evictor("Stopped", "unknown", "kueue", "kueue"),
    Evictor("Descheduled", "descheduler", "descheduler"),
    Evictor("evictPodSuccess", "koordlet", "koordlet"),
    # client-go lets 25 events about one pod through, and then one in five minutes, so a late success is not written.
    Evictor("evictPodFail", "koordlet", "koordlet", lead=330, repeats=20),
)

#: These explain the pods of a node that stop afterwards with no trace of their own.
NODE_EVENTS = (
    # The pod garbage collector waits 40 s for the Node to come back, and looks every 20 s.
    Evictor("RemovingNode", "node_removed", "pod-garbage-collector", lead=120, withdrawn_by=("RegisteredNode",)),
    Evictor("DeletingNode", "node_removed", lead=120, withdrawn_by=("RegisteredNode",)),
    Evictor("ScaleDown", "autoscaler", CLUSTER_AUTOSCALER, "autoscaler", lead=600, withdrawn_by=("ScaleDownFailed",)),
    Evictor("DisruptionTerminating", "autoscaler", KARPENTER, lead=600),
    Evictor("SpotInterrupted", "node_removed", KARPENTER, lead=600),
    Evictor("TerminatingOnInterruption", "node_removed", KARPENTER, lead=600),
    Evictor("SpotInterruption", "node_removed", SPOT_HANDLER, lead=600, withdrawn_by=("Uncordon",)),
    Evictor("SQSTermination", "node_removed", SPOT_HANDLER, lead=600, withdrawn_by=("Uncordon",)),
    Evictor("DrainStarting", "api", lead=600, withdrawn_by=("DrainSucceeded", "DrainFailed")),  # draino
    Evictor(KURED_ANNOTATION, "api", "kured", lead=600, withdrawn_by=("Rebooted", "NodeSchedulable")),
    Evictor("Shutdown", "shutdown", KUBELET, KUBELET, "detected shutdown event", 300, ("Starting",)),
)

#: By the reason of a pod's DisruptionTarget condition. That of the kubelet has the cause in its message.
CONDITIONS: dict[str, tuple[Cause, str | None]] = {
    "EvictionByEvictionAPI": ("api", None),
    "DeletionByTaintManager": ("taint", TAINT_CONTROLLER),
    "DeletionByDeviceTaintManager": ("taint", DEVICE_TAINT_CONTROLLER),
    "PreemptionByScheduler": ("preemption", "scheduler"),
    "DeletionByPodGC": ("node_removed", "pod-garbage-collector"),
}

#: By words of the kubelet's event Killing. For a pod that is going, it says only that it is stopping the container.
KILLS: dict[str, Cause] = {
    "failed liveness probe": "liveness",
    "failed startup probe": "liveness",
    "PostStartHook": "crash",
    "definition changed": "rollout",
    "resize requires restart": "rollout",
}
