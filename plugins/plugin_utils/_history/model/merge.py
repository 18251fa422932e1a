"""Joins what the sources tell, so that one ending is counted once.

A pod ends once, so its UID is the key. A container can be OOM-killed in each run, so there the key is the run's ID.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace

from .events import Events
from .pods import Pods
from .records import Ending, Source

#: How far apart two sources may date one ending, which a pod's grace period can draw out.
_SAME_SECONDS, _AT_ONCE_SECONDS = 300, 15
#: How far a node's clock may be behind the API server's.
_SKEW_SECONDS = 5
#: The kubelet and the kernel say that they act. The others also announce what may then not happen.
_ANNOUNCED = ("taint", "preemption", "admission", "koordlet", "descheduler")
_FIELDS = tuple(field.name for field in fields(Ending))
_IDENTITY = ("namespace", "pod", "uid", "node")


def merge(told: Iterable[Ending], pods: Pods, events: Events) -> list[Ending]:
    """Return the endings, oldest first."""
    groups, unmatched = _Groups(pods), []
    # What names only a pod comes last. The close matches are made first, so that no distant one takes their place.
    for part in sorted(told, key=lambda each: (each.uid is None, each.time)):
        key: object = (part.uid, part.container_id or part.time) if part.is_oom else part.uid
        if key := key or groups.nearest(part, _AT_ONCE_SECONDS):
            groups.add(key, part)
        else:
            unmatched.append(part)
    for part in unmatched:
        key = groups.nearest(part, _SAME_SECONDS) or _identify(part, pods, events)
        if part.source == "kubelet" and key in groups.parts and not groups.suits(part, groups.parts[key]):
            key = part.uid = None
        groups.add(key or id(part), part)
    endings = [_joined(parts) for parts in groups.parts.values()]
    _name_by_uid(endings, pods, events)
    for ending in endings:
        _complete(ending, pods)
    return sorted((each for each in endings if not _was_spared(each, pods)), key=lambda each: each.time)


class _Groups:
    """The parts of each ending, by its key."""

    def __init__(self, pods: Pods) -> None:
        self.parts: dict[object, list[Ending]] = {}
        self._pods = pods
        #: By name and stretch of time, as a StatefulSet's pod can end thousands of times under one name.
        self._nearby: dict[object, dict[object, None]] = defaultdict(dict)

    def add(self, key: object, part: Ending) -> None:
        self.parts.setdefault(key, []).append(part)
        for step in () if part.is_oom else (-1, 0, 1):
            self._nearby[part.namespace, part.pod, part.time // _SAME_SECONDS + step][key] = None

    def nearest(self, part: Ending, seconds: float) -> object:
        """The key of the closest ending of a pod with this name that the part may belong to."""
        keys = self._nearby.get((part.namespace, part.pod, part.time // _SAME_SECONDS), ())
        gaps = {key: min(abs(other.time - part.time) for other in self.parts[key]) for key in keys}
        suitable = (key for key, gap in gaps.items() if gap <= seconds and self.suits(part, self.parts[key]))
        return min(suitable, key=gaps.__getitem__, default=None)

    def suits(self, part: Ending, others: Sequence[Ending]) -> bool:
        known = self._pods.by_uid.get(others[0].uid or "")
        if any(other.source == part.source for other in others) or (
            known and known.created > part.time + _SKEW_SECONDS
        ):
            return False
        if part.source != "kubelet":
            return all(other.cause == part.cause for other in others)
        # The kubelet's log only implies a cause, so the node and the time decide. Under pressure, the kubelet writes
        # the line and the event in one go.
        events = [other for other in others if other.source == "event" and other.cause == part.cause == "node_pressure"]
        is_timely = all(abs(other.time - part.time) <= _AT_ONCE_SECONDS for other in events)
        return is_timely and all(other.node in (None, part.node) for other in others)


def _identify(part: Ending, pods: Pods, events: Events) -> str | None:
    """Give a UID and a node to what names only a pod, by the pod that had this name at the time."""
    name = (part.namespace, part.pod)
    known = pods.by_name.get(name)
    traces = [each for each in events.traces.get(name, ()) if part.node in (None, each.node)]
    stops = [each for each in traces if each.is_stop and abs(each.time - part.time) <= _SAME_SECONDS]
    starts = [each for each in traces if not each.is_stop and each.time < part.time]
    if known and known.created < int(part.time) and part.node in (None, known.node):
        part.uid, part.node = known.uid, known.node
    elif trace := min(stops or starts, key=lambda each: abs(each.time - part.time), default=None):
        part.uid, part.node = trace.uid, trace.node
    return part.uid


def _joined(parts: Sequence[Ending]) -> Ending:
    """The cause is that of the best witness: the Eviction API is only the means of others, and a log is terse."""
    ranked = sorted(
        parts, key=lambda each: (each.cause == "unknown", each.cause == "api", each.source == "kubelet", each.time)
    )
    said: dict[Source, str] = {}
    for part in ranked:
        said.setdefault(*part.evidence[0])
    ending = replace(ranked[0], evidence=list(said.items()))
    agreeing = [each for each in ranked if each.cause in (ending.cause, "unknown")]
    for name in _FIELDS:
        if getattr(ending, name) is None:
            values = (getattr(each, name) for each in (ranked if name in _IDENTITY else agreeing))
            setattr(ending, name, next((value for value in values if value is not None), None))
    # A pod's status has no time of its ending, only times near it.
    ending.time = min(agreeing, key=lambda each: (each.source == "pod", each.time)).time
    return ending


def _complete(ending: Ending, pods: Pods) -> None:
    known = pods.by_uid.get(ending.uid or "")
    if known is None:
        ending.owner = pods.owner_of_siblings(ending.namespace, ending.pod or "")
        return
    ending.owner, ending.node = known.owner, ending.node or known.node
    if ending.is_oom:
        containers = set(known.containers.values())
        container = containers.pop() if len(containers) == 1 else known.containers.get(ending.container_id or "")
        if container:
            ending.container, ending.request = container.name, container.request
            ending.limit = ending.limit or container.limit


def _name_by_uid(endings: Sequence[Ending], pods: Pods, events: Events) -> None:
    """The kernel knows only the UID of a pod, and the scheduler gives no more of the one that it made room for."""
    names = {trace.uid: name for name, traces in events.traces.items() for trace in traces}
    names |= {uid: (known.namespace, known.name) for uid, known in pods.by_uid.items()}
    for ending in endings:
        ending.namespace, ending.pod = names.get(ending.uid or "", (ending.namespace, ending.pod))
        if ending.cause == "preemption" and ending.culprit:
            name = names.get(ending.culprit)
            ending.culprit = f"{name[0]}/{name[1]}" if name else f"the pod with UID {ending.culprit}"


def _was_spared(ending: Ending, pods: Pods) -> bool:
    known = pods.by_uid.get(ending.uid or "")
    return known is not None and known.is_running and ending.cause in _ANNOUNCED
