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
_SAME_SECONDS = 300
#: The kubelet and the kernel say that they act. The others also announce what may then not happen.
_ANNOUNCED = ("taint", "preemption", "admission", "koordlet", "descheduler")
_FIELDS = tuple(field.name for field in fields(Ending))
_IDENTITY = ("namespace", "pod", "uid", "node")


def merge(told: Iterable[Ending], pods: Pods, events: Events) -> list[Ending]:
    """Return the endings, oldest first."""
    groups: dict[object, list[Ending]] = defaultdict(list)
    by_name: dict[object, dict[object, list[Ending]]] = defaultdict(dict)
    for part in sorted(told, key=lambda each: (each.uid is None, each.time)):
        name = (part.namespace, part.pod)
        if part.is_oom:
            groups[part.uid, part.container_id or part.time].append(part)
            continue
        key = part.uid or _nearest(part, by_name[name]) or _identify(part, pods, events) or (name, part.node, part.time)
        groups[key].append(part)
        by_name[name][key] = groups[key]
    endings = [_completed(_joined(parts), pods) for parts in groups.values()]
    _name_preemptors(endings, pods, events)
    return sorted((each for each in endings if not _was_spared(each, pods)), key=lambda each: each.time)


def _nearest(part: Ending, groups: dict[object, list[Ending]]) -> object:
    """Of the endings of pods with this name, the closest in time of which this source has not told yet."""

    def suits(other: Ending) -> bool:
        # The kubelet's log only implies a cause, so there the node and the time decide.
        is_same = other.node == part.node if part.source == "kubelet" else other.cause == part.cause
        return is_same and other.source != part.source

    gaps = {
        key: min(abs(other.time - part.time) for other in others)
        for key, others in groups.items()
        if all(map(suits, others))
    }
    return min((key for key, gap in gaps.items() if gap <= _SAME_SECONDS), key=gaps.__getitem__, default=None)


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


def _completed(ending: Ending, pods: Pods) -> Ending:
    known = pods.by_uid.get(ending.uid or "")
    if known is None:
        ending.owner = pods.owner_of_siblings(ending.namespace, ending.pod or "")
        return ending
    ending.namespace, ending.pod, ending.owner = known.namespace, known.name, known.owner
    ending.node = ending.node or known.node
    if ending.is_oom:
        containers = set(known.containers.values())
        container = containers.pop() if len(containers) == 1 else known.containers.get(ending.container_id or "")
        if container:
            ending.container, ending.request = container.name, container.request
            ending.limit = ending.limit or container.limit
    return ending


def _name_preemptors(endings: Sequence[Ending], pods: Pods, events: Events) -> None:
    """The scheduler gives only the UID, as the pod may be of another team."""
    names = {trace.uid: name for name, traces in events.traces.items() for trace in traces}
    names |= {uid: (known.namespace, known.name) for uid, known in pods.by_uid.items()}
    for ending in endings:
        if ending.cause == "preemption" and ending.culprit:
            name = names.get(ending.culprit)
            ending.culprit = f"{name[0]}/{name[1]}" if name else f"the pod with UID {ending.culprit}"


def _was_spared(ending: Ending, pods: Pods) -> bool:
    known = pods.by_uid.get(ending.uid or "")
    return known is not None and known.is_running and ending.cause in _ANNOUNCED
