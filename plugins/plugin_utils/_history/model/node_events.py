"""What happened to a node around the time at which a pod on it stopped."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

from ..._k8s.model.events import KUBELET, Event, is_replayed
from ..._k8s.model.evictors import NODE_EVENTS, Evictor
from ..._k8s.model.verdicts import evictor_of
from .records import SKEW_SECONDS

CORDONED, UNCORDONED = "NodeNotSchedulable", "NodeSchedulable"
#: The starts of the reasons that bear on no pod, most of which every starting kubelet writes.
_ROUTINE = (
    *("NodeHasSufficient", "NodeHasNo", "NodeAllocatableEnforced", "InvalidDiskCapacity", "CgroupV1"),
    *("PossibleMemoryBackedVolumesOnDisk", "Unconsolidatable", "DisruptionBlocked"),
)
#: How far back an event may bear on a stop, and how many of them are looked at.
_BEFORE_SECONDS, _MOST = 600, 100
#: The kubelet tells of a cordon only with its next report.
_REPORT_SECONDS = 12


class NodeEvents:
    """Events are added first, and asked for afterwards."""

    def __init__(self) -> None:
        self._events: dict[str, list[Event]] = defaultdict(list)
        self._moments: dict[str, list[Event]] = {}

    @property
    def nodes(self) -> set[str]:
        return set(self._events)

    def add(self, event: Event) -> None:
        if not event.reason.startswith(_ROUTINE):
            self._events[event.name].append(event._replace(node=event.name))
            self._moments.pop(event.name, None)

    def between(self, node: str | None, start: float, end: float) -> list[Event]:
        """The newest events of that time, oldest first. A repeated one counts at its first and its last moment."""
        if node not in self._events:
            return []
        if node not in self._moments:
            split = (each._replace(time=at, first=at, repeats=1) for each in self._events[node] for at in each.moments)
            self._moments[node] = sorted(split, key=_time)
        own = self._moments[node]
        stop = bisect_right(own, end, key=_time)
        return own[max(bisect_left(own, start, key=_time), stop - _MOST) : stop]

    def near(self, node: str | None, time: float) -> list[Event]:
        return self.between(node, time - _BEFORE_SECONDS, time + _REPORT_SECONDS)

    def evictor(self, node: str | None, time: float) -> tuple[Evictor, Event] | None:
        """What had announced that it would take the node's pods. The first is the cause of those that follow it."""
        events = self.between(node, time - _BEFORE_SECONDS, time + SKEW_SECONDS)
        last = {each.reason: each.time for each in events if each.time < time}
        for event in events:
            row = evictor_of(event, NODE_EVENTS)
            stands = row and all(last.get(reason, 0) <= event.time for reason in row.withdrawn_by)
            if row and stands and time - event.time <= row.lead:
                return row, event
        return None

    def removal(self, node: str | None, after: float) -> tuple[Evictor, Event] | None:
        """The first thing that took the node's pods after a time."""
        events = self.between(node, after - SKEW_SECONDS, float("inf"))
        return next(((row, event) for event in events if (row := evictor_of(event, NODE_EVENTS))), None)

    def reboot(self, node: str | None, started: float, time: float) -> Event | None:
        """The runtime dates a container that a reboot has ended by its own next start, just before the kubelet's."""
        events = self.between(node, max(time - 60, started + SKEW_SECONDS), time + _BEFORE_SECONDS)
        return next((each for each in events if each.reason == "Rebooted"), None)

    def cordon(self, node: str | None, time: float) -> Event | None:
        found = None
        for event in self.between(node, 0, time + _REPORT_SECONDS):
            if event.reason == CORDONED and event.component != KUBELET and event.time > time + 1:
                break  # The Node's own mark has the exact time.
            if event.reason == CORDONED or (event.reason == UNCORDONED and event.time < time):
                found = event if event.reason == CORDONED else None
        return found

    def shortages(self, node: str) -> Iterator[tuple[float, float]]:
        """The periods in which the node was short of memory."""
        for event in self._events.get(node, ()):
            if event.reason == "SystemOOM":
                yield from ((at, at) for at in event.moments if not self._is_replayed(event._replace(time=at)))
            elif event.reason in ("EvictionThresholdMet", "NodeHasInsufficientMemory"):
                yield from [(event.first, event.time)] * ("memory" in event.message.lower())

    def _is_replayed(self, kill: Event) -> bool:
        before = self.between(kill.node, kill.time - _BEFORE_SECONDS, kill.time)
        return is_replayed(
            kill, (each for each in before if each.reason == "Starting" and each.component in (KUBELET, ""))
        )


def _time(event: Event) -> float:
    return event.time
