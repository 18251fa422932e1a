"""What events tell of endings, of where a pod ran, and of nodes that were short of memory."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ..._values.timestamps import epoch_seconds
from .records import Ending, Trace
from .verdicts import read_verdict

Event = Mapping[str, Any]

#: The descheduler's reason is the name of any plugin, so the server can only be told what to leave out.
NOISE = ("Pulling", "Pulled", "Created", "Started", "BackOff", "Unhealthy", "FailedScheduling", "FailedMount")
#: The API server's default for --event-ttl, which it does not publish.
KEPT_SECONDS = 3600
_NODE = re.compile(r"(?:on node|assigned \S+ to|eviction from) (\S+)")
_PREEMPTOR = re.compile(r"by pod (\S+) on node")


class Events:
    """Takes the events one by one. `shortages` has, by node, the periods in which it was short of memory."""

    def __init__(self) -> None:
        self.endings: list[Ending] = []
        self.traces: dict[tuple[str | None, str | None], list[Trace]] = defaultdict(list)
        self.shortages: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self.oldest = float("inf")

    def add(self, event: Event) -> None:
        about, reason, message = event["involvedObject"], event.get("reason") or "", event.get("message") or ""
        began = event.get("firstTimestamp") or event.get("eventTime") or event["metadata"]["creationTimestamp"]
        first = epoch_seconds(began)
        last = epoch_seconds((event.get("series") or {}).get("lastObservedTime") or event.get("lastTimestamp") or began)
        # An event's lifetime starts anew with each write, whatever time it tells of.
        self.oldest = min(self.oldest, max(last, epoch_seconds(event["metadata"]["creationTimestamp"])))
        if about.get("kind") == "Node":
            if reason == "SystemOOM" or (reason == "EvictionThresholdMet" and "memory" in message):
                self.shortages[about.get("name")].append((first, last))
            return
        if about.get("kind") != "Pod" or not about.get("name"):
            return
        named = _NODE.search(message)
        node = (event.get("source") or {}).get("host") or (named[1] if named else None)
        name, uid = (about.get("namespace"), about["name"]), about.get("uid")
        if reason in ("Killing", "Scheduled"):
            if uid and node:
                self.traces[name].append(Trace(last, uid, node, reason == "Killing"))
            return
        # An event without a UID is counted up for each pod of that name, as a StatefulSet's are.
        for when in [first] if uid else sorted({first, last}):
            ending = Ending(when, "unknown", [("event", f"{reason}: {message}")], *name, uid, node)
            if _read(ending, event, reason, message):
                self.endings.append(ending)


def _read(ending: Ending, event: Event, reason: str, message: str) -> bool:
    if reason == "TaintManagerEviction":
        ending.cause = "taint"
        return "Marking for deletion" in message
    if event.get("action") == "Descheduled":
        ending.cause, ending.detail = "descheduler", reason
        return event.get("type") == "Normal"
    if reason == "Preempted":
        other = _PREEMPTOR.search(message)
        ending.cause, ending.culprit = "preemption", other[1] if other else None
    elif reason == "evictPodSuccess":
        ending.cause = "koordlet"
    else:
        return read_verdict(ending, reason, message)
    return True
