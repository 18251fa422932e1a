"""What a pod's status or an event says has ended it. The history, the soak, a restart and the drills all ask here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import evictors
from . import pods as facts
from .events import KUBELET, LONGEST_MESSAGE, Event
from .evictors import Cause, Evictor

BY_KUBELET = "TerminationByKubelet"
#: The reasons of a DisruptionTarget that a pod which had finished already can get too.
DELETIONS = tuple(evictors.CONDITIONS)
#: The exit codes of a container that a signal has ended.
SIGKILL, SIGTERM = 137, 143
#: What the runtime says of a container that ended while nobody was watching it.
VANISHED = ("Unknown", "ContainerStatusUnknown")
_REFUSALS = re.compile(
    r"OutOf.+|Node(Affinity|Name|Ports|Shutdown)|TaintToleration|PodOS\w+|\w+(Admission|Affinity|Alignment)Error"
    r"|SysctlForbidden|AppArmor|InvalidNodeInfo|VolumeAttachmentLimitExceeded"
    r"|(SupplementalGroupsPolicy|PodLevelResources)NotSupported"
)
_KUBELET_REASONS: dict[str, Cause] = {
    "Evicted": "unknown",
    "Preempting": "preemption",
    "Terminated": "shutdown",
    "DeadlineExceeded": "deadline",
}
#: A pod that is turned away from a node under pressure gets the reason of a real eviction, so only the words tell.
_KUBELET_WORDS: dict[str, Cause] = {
    "Pod was rejected": "admission",
    "had condition": "admission",
    "low on resource": "node_pressure",
    "exceeds the limit": "storage_limit",
    "exceeds the total limit": "storage_limit",
    "exceeded its local ephemeral storage limit": "storage_limit",
    "node shutdown": "shutdown",
    "preempted by Kubelet": "preemption",
}


class Verdict(NamedTuple):
    """`reason` and `message` are the cluster's own words."""

    cause: Cause
    by: str | None
    reason: str
    message: str

    @property
    def is_eviction(self) -> bool:
        """Whether the kubelet took the pod, or kept it out, because the node was short of something."""
        is_vague = self.reason == "Evicted" and self.cause != "storage_limit"
        return self.by == KUBELET and (self.cause == "node_pressure" or is_vague)


def disruption(pod: facts.Pod) -> Mapping[str, Any]:
    """Return the pod's DisruptionTarget condition if it is true, and else nothing."""
    conditions = (pod.get("status") or {}).get("conditions") or ()
    return next((each for each in conditions if each["type"] == "DisruptionTarget" and each["status"] == "True"), {})


def of_pod(pod: facts.Pod) -> Verdict | None:
    """Return None for a pod that runs, that ended by itself or that was plainly deleted."""
    status, target = pod.get("status") or {}, disruption(pod)
    reason, message = status.get("reason") or "", (status.get("message") or "")[:LONGEST_MESSAGE]
    if reason and (facts.is_finished(pod) or reason == "Evicted"):
        return of_kubelet(reason, message) or Verdict("unknown", None, reason, message)
    reason, message = target.get("reason") or "", (target.get("message") or "")[:LONGEST_MESSAGE]
    # An evicted pod that exits with 0 is Succeeded and has no reason, so that only the condition tells.
    if reason == BY_KUBELET:
        return of_kubelet(reason, message) or Verdict("unknown", KUBELET, reason, message)
    # The others set the condition first, and may then fail to delete the pod.
    if target and (facts.is_terminating(pod) or reason == "DeletionByPodGC"):
        return Verdict(*evictors.CONDITIONS.get(reason, ("unknown", None)), reason, message)
    return None


def of_kubelet(reason: str, message: str) -> Verdict | None:
    """Read the words with which a kubelet ends a pod."""
    cause = "admission" if _REFUSALS.fullmatch(reason) else _KUBELET_REASONS.get(reason)
    if cause in (None, "unknown"):
        cause = next((cause for words, cause in _KUBELET_WORDS.items() if words in message), cause)
    return Verdict(cause, KUBELET, reason, message) if cause else None


def of_kubelet_event(event: Event) -> Verdict | None:
    """Others use the kubelet's reasons too, and its other events quote the output of probes and hooks."""
    is_fatal = event.reason in _KUBELET_REASONS or _REFUSALS.fullmatch(event.reason)
    return of_kubelet(event.reason, event.message) if is_fatal and event.component in (KUBELET, "") else None


def of_kill(message: str) -> Cause | None:
    """Say why the kubelet kills one container of a pod that stays, by the message of its event Killing."""
    return next((cause for words, cause in evictors.KILLS.items() if words in message), None)


def evictor_of(event: Event, table: Iterable[Evictor]) -> Evictor | None:
    """Find an event's row. An action counts only in an event that reports no failure."""
    for row in table:
        is_named = row.reason == event.reason or (row.reason == event.action and not event.is_warning)
        if is_named and row.component in event.component and row.words in event.message:
            return row
    return None
