"""Watching pods until they are gone. They are known by UID, as a replacement may take the name."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from . import paths
from .api import Api
from .model import pods as facts
from .model.pod_summary import PodSummary
from .nodes import on_node
from .parallel import run_all
from .selection import FEW
from .waiting import Deadline


@dataclass
class Departure:
    """``deleted_at`` is when, on the monotonic clock, the deletion was first seen; ``witnessed`` if as it began."""

    deleted_at: float | None = None
    witnessed: bool = False
    gone: bool = False

    def describe(self, pod: PodSummary) -> str:
        """Say how far a pod that is still there has got."""
        return f"{pod.title} ({'not deleted' if self.deleted_at is None else 'still terminating'})"


def await_deletions(api: Api, pods: Iterable[PodSummary], deadline: Deadline) -> dict[str, Departure]:
    """Return each pod's departure by UID, as soon as all are gone or else at the deadline."""
    departures: dict[str, Departure] = {}
    by_node: dict[str, set[str]] = defaultdict(set)
    for pod in pods:
        departures[pod.uid] = Departure()
        by_node[pod.node].add(pod.uid)

    def follow(query: dict[str, str], waiting: set[str]) -> None:
        listed: set[str] = set()
        live = False

        def note(uid: str, gone: bool) -> None:
            departure = departures[uid]
            if departure.deleted_at is None:
                departure.deleted_at, departure.witnessed = time.monotonic(), live
            if gone:
                departure.gone = True
                waiting.remove(uid)

        for kind, pod in api.watch(paths.pods(), deadline, query):
            if kind == "SYNCED":
                for uid in waiting - listed:
                    note(uid, gone=True)
                live = True
            elif (uid := pod["metadata"]["uid"]) in waiting:
                listed.add(uid)
                if kind == "DELETED" or facts.is_terminating(pod):
                    note(uid, gone=kind == "DELETED")
            if not waiting:
                return

    if len(by_node) > FEW:
        follow({}, set(departures))
    else:
        run_all(lambda node: follow(on_node(node), by_node[node]), by_node)
    return departures
