"""Shows from its controller's events that a pod was rolled out, scaled down or done.

client-go combines the events of one object after 10 and drops them after 25, so a large change names few of its pods.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._k8s.model.events import Event
from ..._k8s.model.evictors import POD_EVENTS, Cause, Evictor
from ..._k8s.model.verdicts import evictor_of
from ..._values.timestamps import epoch_seconds
from .names import deployment_of, is_generated, stem_of, template_hash
from .pods import Siblings
from .records import SKEW_SECONDS, WITH_ITS_JOB, Evidence

Key = tuple[str, str]

_COMBINED = "(combined from similar events)"
_BURST = 25
_POD = {
    "SuccessfulDelete": re.compile(r"deleted? pod:? (\S+)", re.IGNORECASE),
    "SuccessfulCreate": re.compile(r"created? pod:? (\S+)", re.IGNORECASE),
}
#: A StatefulSet or a DaemonSet also deletes a pod that something else has ended.
_CLEARED = re.compile(r"(?:recreating \w+ Pod |Found \w+ daemon pod [^/ ]+/)(\S+)")
_SCALED_DOWN = re.compile(r"Scaled down replica set (\S+) (?:from (\d+) )?to (\d+)(?: from (\d+))?")
#: How long a kubelet may take to act on a deletion, a controller to replace a pod, and a rollout to finish.
_ACT_SECONDS, _REPLACE_SECONDS, _ROLLOUT_SECONDS = 30, 120, 600
#: The reasons with which a Job ends, and how long it waits at least before it replaces a pod that has failed.
_OUTCOMES = (
    "Completed",
    "DeadlineExceeded",
    "BackoffLimitExceeded",
    "PodFailurePolicy",
    "FailedIndexes",
    "MaxFailedIndexesExceeded",
)
RETRY_SECONDS = 10


class Ordinary(NamedTuple):
    """What a controller did. The deletions of a Job that has failed or was evicted are not ordinary after all."""

    cause: Cause
    by: str | None
    evidence: Evidence
    detail: str | None = None


class Owners:
    """Events are added first, and asked for afterwards."""

    def __init__(self) -> None:
        #: By pod: its controller as ``Kind/name``, and the events that say that this deleted it.
        self.controllers: dict[Key, str] = {}
        self._deletions: dict[Key, list[Event]] = defaultdict(list)
        self._cleared: Counter[Key] = Counter()
        #: By controller.
        self._all_deletions: dict[Key, list[Event]] = defaultdict(list)
        self._written: Counter[Key] = Counter()
        self._combined: dict[Key, Event] = {}
        self._scalings: dict[Key, list[tuple[Event, int, int]]] = defaultdict(list)
        self._outcomes: dict[Key, Event] = {}
        self._evictions: dict[Key, list[tuple[Evictor, Event]]] = defaultdict(list)
        #: By workload.
        self._creations: dict[Key, list[Event]] = defaultdict(list)
        self._is_sorted = True

    def add(self, event: Event) -> None:
        namespace, self._is_sorted = event.namespace, False
        if event.reason in _POD and (named := _POD[event.reason].search(event.message)):
            workload = _workload(event)
            self._written[namespace, event.name] += event.repeats
            self.controllers[namespace, named[1]] = (
                f"{'Deployment' if workload != event.name else event.kind}/{workload}"
            )
            split = [event._replace(time=at, first=at, repeats=1) for at in event.moments]
            if event.reason == "SuccessfulCreate":
                self._creations[namespace, workload] += split
                return
            self._all_deletions[namespace, event.name] += split
            if event.message.startswith(_COMBINED):
                self._combined[namespace, event.name], split = event, split[-1:]
            elif event.repeats > 2:
                split = [event]
            self._deletions[namespace, named[1]] += split
        elif named := _CLEARED.search(event.message):
            self._cleared[namespace, named[1]] += event.repeats
        elif scaled := _SCALED_DOWN.search(event.message):
            before, after = int(scaled[2] or scaled[4] or 2**31), int(scaled[3])
            self._scalings[namespace, scaled[1]].append((event, before - after, after))
        elif event.kind == "Job" and event.reason in _OUTCOMES:
            self._outcomes[namespace, event.name] = event
        elif event.kind == "Job" and (row := evictor_of(event, POD_EVENTS)):
            self._evictions[namespace, event.name].append((row, event))

    def deleted(self) -> Iterator[tuple[Key, Event]]:
        """Each pod that its controller has deleted, with the last event of that."""
        self._sort()
        return ((key, events[-1]) for key, events in self._deletions.items() if key not in self._cleared)

    def is_incomplete(self, namespace: str, controller: str) -> bool:
        """Whether the controller may have deleted pods that no event names."""
        return (namespace, controller) in self._combined or self._written[namespace, controller] >= _BURST

    def deletion(self, namespace: str, pod: str, start: float, end: float) -> Ordinary | None:
        """The controller's own word that it deleted the pod, which it did between these times."""
        self._sort()
        events = self._deletions.get((namespace, pod), ())
        if 0 < self._cleared[namespace, pod] >= sum(each.repeats for each in events[-50:]):
            return None
        index = bisect_left(events, start, key=_time)
        if index == len(events) or events[index].first > end:
            return None
        return self._ordinary(events[index], pod, min(events[index].time, end))

    def unnamed_deletion(self, namespace: str, pod: str, time: float) -> Ordinary | None:
        """The controller was deleting more pods at that time than its events name."""
        self._sort()
        key = namespace, stem_of(pod)
        combined = self._combined.get(key)
        if combined and combined.first - SKEW_SECONDS <= time <= combined.time + SKEW_SECONDS:
            return self._ordinary(combined, pod, time)
        for event, fewer, _left in self._scalings.get(key, ())[-50:]:
            named = _between(self._all_deletions.get(key, ()), event.time - 1, event.time + _ACT_SECONDS)
            if -SKEW_SECONDS <= time - event.time <= _ACT_SECONDS and len(named) < fewer:
                return self._ordinary(event, pod, time)
        return None

    def superseded(
        self, namespace: str, pod: str, time: float, family: Mapping[str, Siblings], has_events: bool
    ) -> Ordinary | None:
        """Where the events were dropped or have expired, the pods that are there now still show a rollout."""
        stem = stem_of(pod)
        if stem in family or not template_hash(stem) or (has_events and not self.is_incomplete(namespace, stem)):
            return None
        for name, others in family.items():
            if epoch_seconds(others.oldest) - _ACT_SECONDS <= time <= epoch_seconds(others.newest) + _ROLLOUT_SECONDS:
                text = f"ReplicaSet {stem} has no pod left, and {name} has taken over since {others.oldest}."
                return Ordinary("rollout", None, Evidence(time, "pod", text))
        return None

    def outcome(self, namespace: str, pod: str) -> Event | None:
        """How the pod's Job ended."""
        job = stem_of(pod) if is_generated(pod) else ""
        return self._outcomes.get((namespace, job)) or self._outcomes.get((namespace, job.rpartition("-")[0]))

    def completion(self, namespace: str, pod: str, start: float, end: float, retried: float) -> Ordinary | None:
        """The pod's Job completed between these times, and from `retried` on made no pod that may be its retry."""
        self._sort()
        event = self.outcome(namespace, pod)
        if event is None or event.reason != "Completed" or not start <= event.time <= end:
            return None
        later = _between(self._creations.get((namespace, event.name), ()), retried, end)
        if any(f" {stem_of(pod)}-" in each.message for each in later):
            return None
        return Ordinary("finished", None, Evidence.of(event))

    def _ordinary(self, event: Event, pod: str, time: float) -> Ordinary:
        for row, eviction in self._evictions.get((event.namespace, event.name), ())[-50:]:
            if any(-SKEW_SECONDS <= time - at <= _ACT_SECONDS for at in eviction.moments):
                return Ordinary(row.cause, row.by or eviction.component, Evidence.of(eviction))
        outcome = self._outcomes.get((event.namespace, event.name)) if event.kind == "Job" else None
        if outcome and outcome.reason != "Completed" and -_ACT_SECONDS <= outcome.time - time <= _ROLLOUT_SECONDS:
            if outcome.reason == "DeadlineExceeded":
                return Ordinary("deadline", event.component or None, Evidence.of(outcome))
            return Ordinary("unknown", event.component or None, Evidence.of(outcome), WITH_ITS_JOB)
        cause: Cause = "rollout" if self._was_replaced(event, pod, time) else "scale_down"
        return Ordinary(cause, event.component or None, Evidence.of(event))

    def _was_replaced(self, event: Event, pod: str, time: float) -> bool:
        """A Deployment's new pods come from another ReplicaSet, and first, unless it recreates them all."""
        controller = stem_of(pod) if event.kind == "Deployment" else event.name
        creations = self._creations.get((event.namespace, _workload(event)), ())
        later = _between(creations, time, time + _REPLACE_SECONDS)
        if event.kind == "StatefulSet":
            return any(pod in each.message.split() for each in later)
        if event.kind not in ("ReplicaSet", "Deployment"):
            return event.kind != "Job" and bool(later or _between(creations, time - _ACT_SECONDS, time))
        last = bisect_right(creations, time + SKEW_SECONDS, key=_time)
        is_emptied = any(left == 0 for _event, _fewer, left in self._scalings.get((event.namespace, controller), ()))
        return any(each.name != controller for each in (*creations[max(last - 1, 0) : last], *later[:is_emptied]))

    def _sort(self) -> None:
        for table in () if self._is_sorted else (self._deletions, self._all_deletions, self._creations):
            for events in table.values():
                events.sort(key=_time)
        self._is_sorted = True


def _workload(event: Event) -> str:
    return deployment_of(event.name) if event.kind == "ReplicaSet" else event.name


def _between(events: Sequence[Event], start: float, end: float) -> Sequence[Event]:
    return events[bisect_left(events, start, key=_time) : bisect_right(events, end, key=_time)]


def _time(event: Event) -> float:
    return event.time
