"""Watches a test's pods while something happens to their node, and tells the story afterwards."""

from __future__ import annotations

import json
import re
import threading
import time
from collections.abc import Iterable, Iterator, Sequence

from .._k8s import paths
from .._k8s.api import Object
from .._k8s.model import pods as facts
from .._k8s.model import verdicts
from .._k8s.model.events import Event, event_of
from .._k8s.waiting import Deadline
from .lab import Lab, eventually
from .model.manifests import workload_of
from .model.terminations import Terminations, stops_in, termination

_RANKING = re.compile(r'pods ranked for eviction" pods=(\[.*\])')
_LONGEST_TEST = 3600


class Observer:
    """A deleted pod takes its last status with it, so the watch begins before anything happens."""

    def __init__(self, lab: Lab, node: str, namespace: str, pods: Sequence[Object], title: str) -> None:
        self._lab, self._node, self._namespace, self._title = lab, node, namespace, title
        self.pods = pods
        self._states = {pod["metadata"]["uid"]: [pod] for pod in pods}
        self._began, self._is_over = time.time(), False
        #: When each pod was first seen to be going, in that order.
        self._going: dict[str, float] = {}
        self._removed: set[str] = set()
        self._notes: list[tuple[float, str]] = []
        #: By the pod's name, what the kubelet ranks it by.
        self.figures: dict[str, str] = {}
        changes = lab.api.watch(paths.pods(namespace), Deadline(_LONGEST_TEST))
        next(kind for kind, _pod in changes if kind == "SYNCED")
        threading.Thread(target=self._follow, args=(changes,), daemon=True).start()

    def _follow(self, changes: Iterator[tuple[str, Object]]) -> None:
        for kind, pod in changes:
            if self._is_over:
                return
            if (uid := pod.get("metadata", {}).get("uid")) not in self._states:
                continue
            if "status" in pod:
                self._states[uid].append(pod)
            if kind == "DELETED" or facts.is_leaving(pod) or verdicts.of_pod(pod):
                self._going.setdefault(uid, time.time())
            if kind == "DELETED":
                self._removed.add(uid)

    def note(self, text: str) -> None:
        """Add a line to the timeline."""
        self._notes.append((time.time(), text))

    def have_gone(self, pods: Iterable[Object]) -> bool:
        """Tell whether these pods have stopped, and all others that had begun to."""
        uids = {pod["metadata"]["uid"] for pod in pods} | set(self._going)
        return all(uid in self._removed or facts.is_finished(self._states[uid][-1]) for uid in uids)

    def result(self) -> Terminations:
        """End the watch. A pod without a grace period leaves the API before its containers have stopped."""
        self._is_over, going = True, dict(self._going)
        identifiers = [
            each["containerID"].partition("://")[2]
            for uid in going
            for each in facts.container_statuses(self._states[uid][-1]).values()
            if "running" in each["state"]
        ]

        def have_stopped() -> bool:
            return not set(identifiers) & set(self._lab.shell(self._node, "ctr -n k8s.io tasks list -q").split())

        eventually(have_stopped, what="the containers of the pods that went have stopped")
        stops, events = stops_in(self._journal("containerd")), self._lab.items("events", self._namespace)
        went = [termination(self._states[uid], events, stops, uid in self._removed) for uid in going]
        for each, uid in zip(went, going):
            own = (stop.ended for name, stop in stops.items() if name in json.dumps(self._states[uid][0]["status"]))
            self._notes.append((max(own, default=going[uid]), str(each)))
        names = {pod["metadata"]["name"]: workload_of(pod) for pod in self.pods}
        return Terminations(
            pods=went,
            survivors=sorted(workload_of(states[0]) for uid, states in self._states.items() if uid not in going),
            ranking=[names[name] for name in self._ranking()],
        )

    def story(self) -> str:
        """Return the timeline, and the kubelet's own ranking if it made one."""
        said = [(each.time, f"{each.name}: {each.reason}: {each.message.strip()}") for each in self._events()]
        timeline = [f"{max(0, at - self._began):6.1f} s  {text}" for at, text in sorted(said + self._notes)]
        ranking = [
            f"{place:6}.   {name}  {self.figures.get(name, '')}" for place, name in enumerate(self._ranking(), 1)
        ]
        heading = "The kubelet's ranking, first victim first:" if ranking else "The kubelet has ranked no pods."
        return "\n".join([f"{self._title} on {self._node}:", *timeline, heading, *ranking])

    def _events(self) -> list[Event]:
        found = map(event_of, self._lab.items("events", self._namespace))
        return [each for each in found if each.time >= int(self._began) and each.uid in self._states]

    def _ranking(self) -> list[str]:
        own = {facts.name(pod): pod["metadata"]["name"] for pod in self.pods}
        first = _RANKING.search(self._journal("kubelet"))
        return [own[name] for name in json.loads(first[1]) if name in own] if first else []

    def _journal(self, unit: str) -> str:
        return self._lab.shell(self._node, f"journalctl --quiet -u {unit} -o short-unix --since @{self._began:.6f}")
