"""The cluster's events, sorted by what they are about."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._k8s.model.events import Event, event_of
from ..._values.timestamps import epoch_seconds
from .node_events import NodeEvents
from .owners import Owners

#: The reason of an evictor that is new to us can be anything, so the server can only be told what to leave out.
NOISE = ("Pulling", "Pulled", "Created", "FailedScheduling", "FailedMount", "AddedInterface", "DNSConfigForming")
#: The API server's default for --event-ttl, which it does not publish.
KEPT_SECONDS = 3600


class Events:
    """Takes the events one by one."""

    def __init__(self) -> None:
        self.of_pods: list[Event] = []
        self.of_nodes, self.of_owners = NodeEvents(), Owners()
        #: The latest warning about each object, by its kind, namespace and name. It may say why a pod does not run.
        self.warnings: dict[tuple[str, str, str], Event] = {}
        self.oldest = float("inf")

    def add(self, stored: Mapping[str, Any]) -> None:
        event = event_of(stored)
        # An event's lifetime starts anew with each write, whatever time it tells of.
        if event.time < self.oldest:
            created = stored["metadata"].get("creationTimestamp")
            self.oldest = min(self.oldest, max(event.time, epoch_seconds(created) if created else 0))
        key = event.kind, event.namespace, event.name
        if event.is_warning and _rank(event) >= _rank(self.warnings.get(key, event)):
            self.warnings[key] = event
        if not event.name or event.reason in NOISE:
            return
        if event.kind == "Pod":
            self.of_pods.append(event)
        elif event.kind == "Node":
            self.of_nodes.add(event)
        else:
            self.of_owners.add(event)


def _rank(warning: Event) -> tuple[bool, float]:
    """The kubelet follows each cause with a bare back-off, or with the name of the error."""
    is_bare = warning.reason == "BackOff" or (warning.message.startswith("Error: ") and warning.message.count(" ") == 1)
    return not is_bare, warning.time
