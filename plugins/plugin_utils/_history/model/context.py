"""What surrounds a pod, and helps to judge it."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from .events import Events
from .pods import Pods
from .records import SKEW_SECONDS, Evidence
from .traces import Trace

_BEFORE_SECONDS, _POD_EVENTS_SHOWN, _NODE_EVENTS_SHOWN = 600, 5, 3


class Context(NamedTuple):
    pods: Pods
    events: Events
    #: From when no event is missing.
    events_since: float = 0
    gone_nodes: Collection[str] = ()

    def around(self, trace: Trace, time: float) -> list[Evidence]:
        """The events just before a stop, about the pod and its node, from whichever component."""
        own = [
            each for each in trace.events if each.first <= time + SKEW_SECONDS and each.time >= time - _BEFORE_SECONDS
        ]
        telling = [each for each in own if each.reason not in ("Scheduled", "Started")] or trace.events[-1:]
        # What was over before the pod came has not stopped it.
        near = (each for each in self.events.of_nodes.near(trace.node, time) if each.time >= trace.began)
        of_node = sorted({each.reason: each for each in near}.values(), key=lambda each: each.time)
        return list(map(Evidence.of, [*telling[-_POD_EVENTS_SHOWN:], *of_node[-_NODE_EVENTS_SHOWN:]]))
