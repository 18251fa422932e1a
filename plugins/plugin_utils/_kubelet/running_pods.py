"""Gathers what shows whether a starting kubelet could mount the running pods' volumes and pass their probes again.

The guards of a change, both ``_info`` modules and the audit all ask here.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

from .._k8s import paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model.pod_losses import at_stake
from .._k8s.model.pods import Pod
from .._k8s.parallel import run_all
from .._node_action import Step
from .events import kubelet_events
from .model import probes, volumes
from .model.guards import Guard
from .model.version import minor_of_node
from .model.volumes import Source, Volume

T = TypeVar("T")

#: A table's row shows that an object exists. Unlike its metadata, it has no annotation that could repeat its data.
_ROW = "application/json;as=Table;g=meta.k8s.io;v=v1"


class RunningPods:
    """Judges any number of nodes, also from several threads, and reads what they share only once."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._answers: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}
        #: The kinds of object that the credentials may not get.
        self._forbidden: set[str] = set()

    def guards(
        self,
        node: Mapping[str, Any],
        pods: Iterable[Pod],
        resets_probes: bool,
        step: Step | None = None,
        now: float | None = None,
    ) -> list[Guard]:
        """Return the guards that fire. With `step` the node looks at host paths and tries probes; `now` is its time."""
        running = [pod for pod in at_stake(pods) if pod["status"].get("phase") == "Running"]
        mounted, probed = volumes.mounted(running), running if resets_probes else []
        found = self._sources(mounted)
        problems = [(each.pod, problem) for each in mounted for problem in each.problems(found, node)]
        events = self._failed_mounts(each.pod for each in mounted if not each.is_proven(found))
        problems += volumes.reported(mounted, found, events, time.time() if now is None else now)

        unvouched = probes.unvouched(probed)
        tried = [each for each in unvouched if step and probes.request(each)]
        on_host = [each for each in mounted if each.host_path(found)]
        failing: list[tuple[probes.Probe, str]] = []
        if step and (tried or on_host):
            host_paths = [each.host_path(found) for each in on_host]
            wrong = step("pod_needs", paths=host_paths, probes=list(map(probes.request, tried)))
            problems += [(each.pod, problem) for each, problem in zip(on_host, wrong["paths"]) if problem]
            failing = [(each, problem) for each, problem in zip(tried, wrong["probes"]) if problem]
        return [
            *volumes.guards(problems),
            *probes.startup_guards(failing, [each for each in unvouched if each not in tried]),
            *self._budget_guards(probes.losing_readiness(probed)),
        ]

    def guards_by_api(self, node: Object, running: Object, pods: Iterable[Pod]) -> list[Guard]:
        """Return the guards that fire, from the Node and its /configz alone."""
        return self.guards(node, pods, probes.are_reset(minor_of_node(node), running))

    def _once(self, key: object, read: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._answers:
                self._answers[key] = read()
        return cast("T", self._answers[key])

    def _sources(self, mounted: Sequence[Volume]) -> volumes.Found:
        """Follow a claim to its volume, and that to its driver. One of each kind goes first, to learn the rights."""
        found: dict[Source, Object | None] = {}
        asked: set[Source] = set()
        while wanted := {source for each in mounted for source in each.sources(found)} - asked:
            asked |= wanted
            first = {each.kind: each for each in sorted(wanted)}.values()
            for sources in (first, wanted):
                for answer in run_all(lambda each: self._once(each, lambda: self._source(each)), sources).values():
                    found.update(answer)
        return found

    def _source(self, source: Source) -> dict[Source, Object | None]:
        if source.kind in self._forbidden:
            return {}
        group = "storage.k8s.io/v1" if source.kind == "CSINode" else "v1"
        path = paths.resource(group, f"{source.kind.lower()}s", source.name, namespace=source.namespace)
        try:
            if source.kind in ("Secret", "ServiceAccount") or (source.kind == "ConfigMap" and not source.keys):
                self._api.request("GET", path, query={"includeObject": "None"}, accept=_ROW)
                return {source: {}}
            return {source: self._api.get(path)}
        except ApiError as error:
            if error.status == 404:
                return {source: None}
            if error.status != 403:
                raise
            self._forbidden.add(source.kind)
            return {}

    def _failed_mounts(self, pods: Iterable[Pod]) -> list[Object]:
        def read(namespace: str) -> list[Object]:
            query = namespace, f"reason={volumes.FAILED_MOUNT}"
            return self._once(query, lambda: kubelet_events(self._api, [query]))

        return [each for events in run_all(read, _namespaces(pods)).values() for each in events]

    def _budget_guards(self, losing: Sequence[Pod]) -> Iterator[Guard]:
        def read(namespace: str) -> list[Object]:
            path = paths.budgets(namespace)
            return self._once(path, lambda: list(self._api.items(path)))

        try:
            budgets = [each for listed in run_all(read, _namespaces(losing)).values() for each in listed]
        except ApiError as error:
            if error.status != 403:
                raise
            return probes.budget_guards(losing, None)
        return probes.budget_guards(losing, budgets)


def _namespaces(pods: Iterable[Pod]) -> list[str]:
    return sorted({pod["metadata"]["namespace"] for pod in pods})
