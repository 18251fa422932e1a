"""An Event, in the one form that both of its APIs and every writer's habits come down to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..._values.timestamps import epoch_seconds

KUBELET = "kubelet"
#: The component under which this collection writes events.
OURS = "headroom.eviction"
#: The reason of the event with which a kubelet begins to stop a container.
KILLING = "Killing"
#: Anyone who may write an event chooses its length. The kubelet's longest names each container of a pod.
LONGEST_MESSAGE = 4096
#: How long a starting kubelet may take to read the kernel's log.
_REPLAY_SECONDS = 10
#: These run on the pod's node. For any other component, `source.host` is where that component runs.
_ON_THE_NODE = (KUBELET, "koordlet", OURS)
_NODE_IN_MESSAGE = {
    "Scheduled": re.compile(r"Successfully assigned \S+ to (\S+)"),
    "Preempted": re.compile(r"Preempted by .{1,300} on node (\S+)"),
    "Descheduled": re.compile(r"pod evict\w+ from (\S+) node"),
    "PodEviction": re.compile(r"Pod evicted due to node drain \(node (\S+)\)"),
}


class Event(NamedTuple):
    """A repeated event is stored once, with the `first` and the latest `time`. The next five say what it is about."""

    time: float
    first: float
    repeats: int
    kind: str
    namespace: str
    name: str
    uid: str | None
    container: str | None
    node: str | None
    component: str
    reason: str
    message: str
    action: str = ""
    is_warning: bool = False

    @property
    def moments(self) -> list[float]:
        return sorted({self.first, self.time})


def event_of(stored: Mapping[str, Any]) -> Event:
    """Read an Event of the core API. Every field may be missing."""
    about, source, series = stored.get("involvedObject") or {}, stored.get("source") or {}, stored.get("series") or {}
    began = _written(stored.get("firstTimestamp"), stored.get("eventTime"))
    latest = _written(series.get("lastObservedTime"), stored.get("lastTimestamp")) or began
    latest = latest or stored["metadata"].get("creationTimestamp")
    time = epoch_seconds(latest) if latest else 0
    reason, action = stored.get("reason") or "", stored.get("action") or ""
    message = (stored.get("message") or "")[:LONGEST_MESSAGE]
    component = source.get("component") or stored.get("reportingComponent") or ""
    node = source.get("host") if not component or component.startswith(_ON_THE_NODE) else None
    if not node and (pattern := _NODE_IN_MESSAGE.get(reason) or _NODE_IN_MESSAGE.get(action)):
        node = named[1] if (named := pattern.match(message)) else None
    return Event(
        time=time,
        first=epoch_seconds(began) if began and began != latest else time,
        repeats=max(series.get("count") or stored.get("count") or 1, 1),
        kind=about.get("kind") or "",
        namespace=about.get("namespace") or "",
        name=about.get("name") or "",
        uid=about.get("uid") or None,
        container=(about.get("fieldPath") or "").partition("{")[2].rstrip("}") or None,
        node=node or None,
        component=component,
        reason=reason,
        message=message,
        action=action,
        is_warning=stored.get("type") == "Warning",
    )


def _written(*times: str | None) -> str | None:
    """The first that a clock can have given. The API server takes any year from 0 to 9999."""
    return next((each for each in times if each and "1971" < each < "3000"), None)


def is_replayed(kill: Event, starts: Iterable[Event]) -> bool:
    """A starting kubelet reports each OOM kill that the kernel's log still holds, as if it had just happened."""
    own = (each for each in starts if each.node == kill.node)
    return any(0 <= kill.time - moment <= _REPLAY_SECONDS for each in own for moment in each.moments)
