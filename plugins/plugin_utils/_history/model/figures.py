"""Reads the figures from the message with which a kubelet ends a pod."""

from __future__ import annotations

import re

from ..._k8s.model.evictors import KARPENTER
from ..._k8s.model.verdicts import Verdict
from ..._values.errors import EvictionError
from ..._values.quantity import whole_units
from .records import FORCED, MEMORY, STORAGE, Termination

_LOW = re.compile(r"low on resource: ([\w-]+)")
_FIGURES = re.compile(r"Threshold quantity: (\S{1,40}), available: (\S{1,40}?)\.(?: |$)")
_USING = re.compile(r"(Container|Pod) (\S{1,253}) was using (\S{1,40}), request is (\S{1,40}),")
_OWN_LIMIT = re.compile(
    r'(?:EmptyDir volume "([^"]{1,63})" exceeds the limit'
    r"|Container (\S{1,63}) exceeded its local ephemeral storage limit"
    r'|total limit of containers) "?([^\s"]{1,40}?)"?\.(?:\s|$)'
)
_CONDITION = re.compile(r"had condition: \[?([\w ]{1,80})")
_PREEMPTOR = re.compile(r"by pod (\S{1,253}) on node")


def add_figures(termination: Termination, verdict: Verdict) -> None:
    message = verdict.message
    if verdict.cause == "node_pressure":
        _read_pressure(termination, message)
    elif verdict.cause == "storage_limit":
        termination.resource = STORAGE
        if found := _OWN_LIMIT.search(message):
            termination.detail, termination.container, termination.limit = found[1], found[2], _amount(found[3])
    elif verdict.cause == "admission":
        # A node under pressure turns a pod away with the reason of a real eviction, so its condition says more.
        termination.detail = found[1] if (found := _CONDITION.search(message)) else verdict.reason
        termination.resource = verdict.reason.removeprefix("OutOf") if verdict.reason.startswith("OutOf") else None
    elif verdict.cause == "preemption" and (found := _PREEMPTOR.search(message)):
        termination.culprit = found[1]
    elif verdict.cause == "descheduler":
        termination.detail = None if verdict.reason in ("Descheduled", "NotSet") else verdict.reason
    elif verdict.by == KARPENTER and (verdict.reason == "Disrupted" or "Forceful Termination" in message):
        termination.detail = FORCED


def _read_pressure(termination: Termination, message: str) -> None:
    """The kubelet names each container that is above its request, for memory and for bytes on disk."""
    if not (low := _LOW.search(message)):
        return
    termination.resource = low[1]
    if figures := _FIGURES.search(message):
        termination.threshold, termination.available = _amount(figures[1]), _amount(figures[2])
    if termination.resource not in (MEMORY, STORAGE):
        return
    named = [
        (kind, name, _amount(used) or 0, _amount(asked) or 0) for kind, name, used, asked in _USING.findall(message)
    ]
    above = [each for each in named if each[0] == "Pod"] or named
    termination.excess = sum(used - asked for _kind, _name, used, asked in above)
    if above:
        kind, name, termination.usage, termination.request = max(above, key=lambda each: each[2] - each[3])
        termination.container = name if kind == "Container" else None


def _amount(text: str) -> int | None:
    """Anyone who may write an event chooses its words."""
    try:
        amount = whole_units(text)
    except EvictionError:
        return None
    return amount if 0 <= amount < 2**63 else None
