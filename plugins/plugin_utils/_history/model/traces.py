"""Gathers every sign of one pod in one place, so that it is judged once, however many sources tell of it.

A pod is known by its UID. A sign that has only a name goes to the pod that had this name at the time.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ....module_utils._node.log_records import NodeLogs, OomKill
from ..._k8s.model import verdicts
from ..._k8s.model.events import KILLING, Event
from . import journals
from .events import Events
from .journals import Line
from .names import is_generated
from .pods import Pods
from .records import SKEW_SECONDS, Evidence, KnownPod

#: How far apart two sources may date one termination, which a pod's grace period can draw out.
AT_ONCE_SECONDS, SAME_SECONDS = 15, 300
_STARTS = ("Scheduled", "Started")
#: A StatefulSet's pod can end thousands of times under one name, so only the nearest in time are looked at.
_NEAREST = 3


class Kill(NamedTuple):
    """The kubelet began to stop a container. `message` says why, where the pod itself is to stay."""

    time: float
    first: float
    container: str | None
    message: str
    evidence: Evidence


@dataclass(slots=True)
class Trace:
    namespace: str | None
    name: str | None
    uid: str | None
    node: str | None = None
    pod: KnownPod | None = None
    events: list[Event] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    oom_kills: list[OomKill] = field(default_factory=list)
    #: The rest is worked out once the signs that have a UID are in.
    kills: list[Kill] = field(default_factory=list)
    began: float = 0
    stopped: float | None = None
    last_seen: float = 0

    @property
    def anchor(self) -> float:
        """The time that is nearest to the pod's end."""
        return self.stopped or (float("inf") if self.pod else self.last_seen)

    def add(self, sign: Event | Line) -> None:
        if isinstance(sign, Event):
            self.events.append(sign)
        else:
            self.lines.append(sign)
        self.node, self.last_seen = self.node or sign.node, max(self.last_seen, sign.time)

    def settle(self) -> None:
        self.events.sort(key=lambda each: each.time)
        kills = [each for each in self.events if each.reason == KILLING]
        self.kills = [Kill(each.time, each.first, each.container, each.message, Evidence.of(each)) for each in kills]
        for line in self.lines:
            own = (each for each in kills if each.container in (None, line.container))
            if line.cause is None and not any(_spans(each, line.time) for each in own):
                self.kills.append(Kill(line.time, line.time, line.container, line.reason, line.evidence))
        self.kills.sort(key=lambda each: each.time)
        starts = [each.first for each in self.events if each.reason in _STARTS]
        self.began = self.pod.created if self.pod else min(starts, default=0)
        if self.pod:
            self.stopped = self.pod.ended
            return
        # A container that was started again has not gone with its pod.
        restarted = max((each.time for each in self.events if each.reason == "Started"), default=0)
        plain = (each for each in self.kills if not verdicts.of_kill(each.message))
        stops = sorted(time for each in plain for time in (each.first, each.time) if time >= restarted)
        stops = stops or [each.first for each in self.events if verdicts.of_kubelet_event(each)][:1]
        self.stopped = min((time for time in stops if time >= stops[-1] - SAME_SECONDS), default=None)


def _spans(event: Event, time: float) -> bool:
    return event.first - AT_ONCE_SECONDS <= time <= event.time + AT_ONCE_SECONDS


def gather(pods: Pods, events: Events, logs: Mapping[str, NodeLogs]) -> list[Trace]:
    by_uid = {uid: Trace(pod.namespace, pod.name, uid, pod.node, pod) for uid, pod in pods.by_uid.items()}
    unplaced: list[Event | Line] = []
    lines = (line for node, own in logs.items() for line in journals.lines_in(node, own))
    signs: list[Event | Line] = [*events.of_pods, *lines]
    for sign in signs:
        if uid := pods.static_uids.get(sign.uid or "", sign.uid):
            if uid not in by_uid:
                by_uid[uid] = Trace(sign.namespace, sign.name, uid)
            by_uid[uid].add(sign)
        elif isinstance(sign, Event):
            # An event without a UID is counted up for each pod of that name, as a StatefulSet's are.
            unplaced += [sign._replace(time=at, first=at) for at in sign.moments]
        else:
            unplaced.append(sign)
    nameless = []
    for node, own in logs.items():
        for kill in journals.killed_in_pods(own):
            namespace, _, name = (kill["pod"] or "").partition("/")
            trace = Trace(namespace or None, name or None, kill["uid"], node)
            if kill["uid"]:
                trace = by_uid.setdefault(kill["uid"], trace)
            else:
                nameless.append(trace)
            trace.oom_kills.append(kill)
            trace.node = trace.node or node
    by_name: dict[tuple[str | None, str | None], list[Trace]] = defaultdict(list)
    for trace in by_uid.values():
        trace.settle()
        by_name[trace.namespace, trace.name].append(trace)
    others = _place(unplaced, by_name)
    for (namespace, name), event in events.of_owners.deleted():
        if (namespace, name) not in by_name:
            others.append(Trace(namespace, name, None, last_seen=event.time))
    return [*by_uid.values(), *others, *nameless]


def _place(signs: Iterable[Event | Line], by_name: dict[tuple[str | None, str | None], list[Trace]]) -> list[Trace]:
    """Return the new traces of the signs that belong to no known pod."""
    for traces in by_name.values():
        traces.sort(key=lambda each: each.anchor)
    anchors = {name: [each.anchor for each in traces] for name, traces in by_name.items()}
    touched: dict[int, Trace] = {}

    def attach(sign: Event | Line, at_once: bool) -> bool:
        name = sign.namespace, sign.name
        index = bisect_left(anchors.get(name, ()), sign.time)
        near = by_name.get(name, [])[max(index - _NEAREST, 0) : index + _NEAREST]
        if trace := _owner_of(sign, near, at_once):
            trace.add(sign)
            touched[id(trace)] = trace
        return trace is not None

    # The close matches are made first, so that no distant one takes their place.
    distant = [sign for sign in sorted(signs, key=lambda each: each.time) if not attach(sign, at_once=True)]
    new: list[Trace] = []
    latest: dict[tuple[str, str], Trace] = {}
    for sign in [sign for sign in distant if not attach(sign, at_once=False)]:
        trace = latest.get((sign.namespace, sign.name))
        is_near = trace and (is_generated(sign.name) or sign.time - trace.last_seen <= SAME_SECONDS)
        if not (trace and is_near and _suits(sign, trace)):
            new.append(trace := Trace(sign.namespace, sign.name, None))
        trace.add(sign)
        latest[sign.namespace, sign.name] = trace
    for trace in (*touched.values(), *new):
        trace.settle()
    for trace in new:
        by_name.setdefault((trace.namespace, trace.name), [])
    return new


def _owner_of(sign: Event | Line, near: Sequence[Trace], at_once: bool) -> Trace | None:
    suitable = [each for each in near if _suits(sign, each)]
    if not at_once:
        suitable = [each for each in suitable if _may_be_distant(sign, each)]
    closest = min(suitable, key=lambda each: abs(each.anchor - sign.time), default=None)
    return closest if closest and (not at_once or abs(closest.anchor - sign.time) <= AT_ONCE_SECONDS) else None


def _suits(sign: Event | Line, trace: Trace) -> bool:
    """A successor can be created within the second in which its predecessor went."""
    if sign.node and trace.node and sign.node != trace.node:
        return False
    is_running = trace.pod is not None and trace.stopped is None
    if trace.began >= int(sign.time) if is_running else trace.began > sign.time + SKEW_SECONDS:
        return False
    if isinstance(sign, Line):
        return not any(each.cause == sign.cause for each in trace.lines[-10:])
    is_again = any(
        each.uid is None and (each.reason, each.message) == (sign.reason, sign.message) for each in trace.events[-10:]
    )
    return is_running or is_generated(sign.name) or not is_again


def _may_be_distant(sign: Event | Line, trace: Trace) -> bool:
    was_ended = any(map(verdicts.of_kubelet_event, trace.events[-10:]))
    if isinstance(sign, Line):
        # Under pressure, the kubelet writes the line and the event in one go.
        is_near = abs(trace.anchor - sign.time) <= SAME_SECONDS or trace.pod is not None or trace.stopped is None
        return is_near and not (was_ended and sign.cause == "node_pressure")
    if trace.pod or is_generated(sign.name):
        return True
    # A pod that the kubelet has ended stays in the API until something deletes it.
    return (was_ended or trace.stopped is None) if trace.anchor < sign.time else trace.anchor - sign.time <= 600
