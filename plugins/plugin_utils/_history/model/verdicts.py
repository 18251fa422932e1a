"""Reads the reason and message with which a kubelet ends a pod. The pod's status and its event have the same."""

from __future__ import annotations

import re

from ..._k8s.model.pod_losses import at_own_storage_limit
from ..._values.errors import EvictionError
from ..._values.quantity import whole_units
from .records import MEMORY, STORAGE, Ending

_LOW = re.compile(r"The node was low on resource: ([\w-]+)")
_FIGURES = re.compile(r"Threshold quantity: (\S+), available: (\S+?)\.(?: |$)")
_USING = re.compile(r"(Container|Pod) (\S+) was using (\S+), request is (\S+),")
_OWN_LIMIT = re.compile(r'(?:EmptyDir volume "(.*)"|Container (\S+))? exceed.* "?(\S+?)"?\.\s*$')
_CONDITION = re.compile(r"had condition: \[?([\w ]+)")
_REFUSALS = re.compile(
    r"OutOf.+|UnexpectedAdmissionError|Node(Affinity|Name|Ports|Shutdown)|TaintToleration|InvalidNodeInfo|AppArmor"
    r"|(TopologyAffinity|SMTAlignment)Error|PodOS\w+|SysctlForbidden|VolumeAttachmentLimitExceeded"
)


def read_verdict(ending: Ending, reason: str, message: str) -> bool:
    """Give the ending its cause and figures, and tell whether these are the words of an ending at all."""
    if message.startswith("Pod was rejected") or _REFUSALS.fullmatch(reason) or _CONDITION.search(message):
        read_refusal(ending, reason, message)
    elif reason == "Preempting":
        ending.cause = "preemption"
    elif reason == "Terminated" and "shutdown" in message:
        ending.cause = "shutdown"
    elif reason != "Evicted":
        return False
    elif low := _LOW.search(message):
        ending.cause, ending.resource = "node_pressure", low[1]
        _read_pressure(ending, message)
    elif at_own_storage_limit({"message": message}):
        ending.cause, ending.resource = "storage_limit", STORAGE
        if found := _OWN_LIMIT.search(message):
            ending.detail, ending.container, ending.limit = found[1], found[2], _amount(found[3])
    return True


def read_refusal(ending: Ending, reason: str, message: str) -> None:
    """A node under pressure turns a pod away with the reason of a real eviction, so its condition says more."""
    condition = _CONDITION.search(message)
    ending.cause, ending.detail = "admission", condition[1] if condition else reason
    if reason.startswith("OutOf"):
        ending.resource = reason.removeprefix("OutOf")


def _read_pressure(ending: Ending, message: str) -> None:
    """The kubelet names each container that is above its request, for memory and for bytes on disk."""
    if figures := _FIGURES.search(message):
        ending.threshold, ending.available = _amount(figures[1]), _amount(figures[2])
    if ending.resource not in (MEMORY, STORAGE):
        return
    named = [
        (kind, name, _amount(used) or 0, _amount(asked) or 0) for kind, name, used, asked in _USING.findall(message)
    ]
    above = [each for each in named if each[0] == "Pod"] or named
    ending.excess = sum(used - asked for _kind, _name, used, asked in above)
    if above:
        kind, name, ending.usage, ending.request = max(above, key=lambda each: each[2] - each[3])
        ending.container = name if kind == "Container" else None


def _amount(text: str) -> int | None:
    """Anyone who may write an event chooses its words."""
    try:
        return whole_units(text)
    except EvictionError:
        return None
