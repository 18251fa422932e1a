"""The pods of one drill: starting them, telling hogs to grow, and recording what becomes of each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from .._k8s import paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.waiting import Deadline, poll, wait_for
from .._values.errors import EvictionError
from . import manifests, marks
from .manifests import Probe
from .model.names import probe_name
from .model.verdicts import RUNNING, STARTING, Fate, fate_of, mishap
from .namespace import ProbeNamespace
from .settings import Settings

REMOVAL_SECONDS = 90
_MOST_EVENTS = 20
_ROUTINE_EVENTS = ("Pulling", "Pulled", "Created", "Started")


class Probes:
    """Pods are known by role and followed by UID. The first end that is seen for one is final."""

    def __init__(
        self, api: Api, drill: str, namespace: ProbeNamespace, note: Callable[[str], None], clock: Callable[[], float]
    ):
        self._api, self._drill, self._namespace, self._note, self._clock = api, drill, namespace, note, clock
        self._selector = {"labelSelector": f"{marks.DRILL}={drill}"}
        self._probes: dict[str, Probe] = {}
        #: Each pod as it was created.
        self.pods: dict[str, Object] = {}
        self.fates: dict[str, Fate] = {}
        self.ended_at: dict[str, float] = {}

    @property
    def hog_fates(self) -> list[Fate]:
        """The fates of the probes that take something."""
        return [self.fates[role] for role, probe in self._probes.items() if probe.hog]

    def name(self, role: str) -> str:
        """Return the name of a probe's pod."""
        return probe_name(self._drill, role)

    def path(self, role: str, subresource: str | None = None) -> str:
        """Return the path of a probe's pod."""
        return paths.pods(self._namespace.name, self.name(role), subresource)

    def start(self, probes: Sequence[Probe], node: Object, settings: Settings, lifetime: int, cpu: int) -> None:
        """Create the pods and wait until each runs; fail with the reason if one does not."""
        for probe in probes:
            manifest = manifests.pod(probe, self.name(probe.role), node, settings.image, lifetime, cpu)
            if probe.priority is not None:
                manifest["spec"]["priorityClassName"] = self._namespace.classes[probe.priority]
            self.pods[probe.role] = self._create(marks.marked(manifest, self._drill, node["metadata"]["name"]))
            self._probes[probe.role], self.fates[probe.role] = probe, Fate(STARTING)
            self.ended_at.pop(probe.role, None)

        def decided() -> bool:
            fates = self.look()
            outcomes = {fates[probe.role].outcome for probe in probes}
            return STARTING not in outcomes or bool(outcomes - {STARTING, RUNNING, "evicted"})

        poll(decided, Deadline(settings.start_timeout), 0.25)
        for probe in sorted(probes, key=lambda probe: not self.fates[probe.role].ended):
            if failure := mishap(probe.role, self.fates[probe.role]):
                raise EvictionError(failure.code, failure.message)
        self._note(f"Probes running: {', '.join(probe.role for probe in probes)}")

    def _create(self, manifest: Object) -> Object:
        deadline = Deadline(20)
        while True:
            try:
                return self._api.create(paths.pods(self._namespace.name), manifest)
            except ApiError as error:
                if error.status not in (400, 403, 422) or " cannot create " in error.said:
                    raise
                # Admission learns of a new namespace's service account, and of a new class, a moment later.
                too_early = any(words in error.said for words in ('serviceaccount "', "no PriorityClass"))
                if not too_early or deadline.expired:
                    raise EvictionError("probe_not_admitted", error.message) from error
            deadline.sleep(0.25)

    def look(self) -> dict[str, Fate]:
        """Read the pods, and return each one's fate."""
        listed = {pod["metadata"]["name"]: pod for pod in self._list()}
        for role, pod in self.pods.items():
            if not self.fates[role].ended:
                fate = self.fates[role] = fate_of(pod["metadata"]["uid"], listed.get(self.name(role)))
                if fate.ended:
                    self.ended_at[role] = self._clock()
                    self._note(f"Pod {role}: {fate.outcome.replace('_', ' ')}{fate.explanation}")
        return self.fates

    def grow(self, role: str, amount: int) -> None:
        """Tell a hog to hold ``amount`` in all, or its cap if that is less. The word travels in an annotation."""
        hog = self._probes[role].hog
        if hog is None:
            raise ValueError(f"probe {role} is no hog")
        self._api.patch(self.path(role), {"metadata": {"annotations": {manifests.TARGET: str(hog.units(amount))}}})

    def holds(self, role: str, amount: int) -> bool:
        """Tell from its log whether a hog has taken what ``grow`` asked for."""
        hog = self._probes[role].hog
        if hog is None:
            raise ValueError(f"probe {role} is no hog")
        held = 0
        for index in range(hog.containers):
            try:
                log = self._api.text(self.path(role, "log"), {"container": f"probe-{index}", "tailLines": 1})
            except ApiError as error:
                if error.status in (400, 404):  # the pod is on its way out, and the next look says why
                    return False
                raise
            count = log.strip().removeprefix("holding ")
            if not count.isdecimal():
                return False
            held += int(count)
        return held >= hog.units(amount)

    def evidence(self) -> list[dict[str, Any]]:
        """Return what was seen of each pod."""
        return [
            {
                "role": role,
                **{key: pod["metadata"][key] for key in ("namespace", "name", "uid")},
                **asdict(self.fates[role]),
                "seconds": round(self.ended_at[role], 1) if role in self.ended_at else None,
            }
            for role, pod in self.pods.items()
        ]

    def events(self) -> list[dict[str, str]]:
        """Return the cluster's events about the pods, without those of an ordinary start."""
        path = paths.resource("v1", "events", namespace=self._namespace.name)
        return [
            {"pod": role, "reason": event.get("reason", ""), "message": event.get("message", "").strip()}
            for role, pod in self.pods.items()
            for event in self._api.items(path, {"fieldSelector": f"involvedObject.uid={pod['metadata']['uid']}"})
            if event.get("reason") not in _ROUTINE_EVENTS
        ][:_MOST_EVENTS]

    def remove(self) -> None:
        """Delete the pods and wait until the kubelet has let go of them, and so of what they held."""
        for pod in self._list():
            self._api.delete(paths.pods(self._namespace.name, pod["metadata"]["name"]), {"gracePeriodSeconds": 1})
        wait_for(lambda: not self._list(), Deadline(REMOVAL_SECONDS), "the probe pods to go", interval=0.25)

    def _list(self) -> list[Object]:
        return list(self._api.items(paths.pods(self._namespace.name), self._selector))
