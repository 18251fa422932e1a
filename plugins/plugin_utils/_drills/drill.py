"""One run of a drill: its identity, its record, and everything it must undo."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from .._k8s import nodes, paths
from .._k8s.api import Api, Object
from .._k8s.model.pod_losses import Loss
from .._k8s.model.pods import amounts
from .._k8s.model.taints import NO_SCHEDULE
from .._k8s.task import Task
from .._k8s.waiting import Deadline, poll
from .._kubelet.model.admission import total_requests
from .._kubelet.model.version import minor_of_node
from .._values.errors import EvictionError, Finding, enforce
from . import marks
from .manifests import Probe, idle_cpu
from .model.results import Tested, TimelineEntry
from .model.verdicts import Cause, Fate, Judgement, judge
from .namespace import ProbeNamespace
from .probes import Probes
from .settings import Settings

_SPARE_SECONDS = 45


class Drill:
    """What a kind works with. Whatever it makes through ``create``, ``start`` or ``defer`` is undone afterwards."""

    def __init__(self, task: Task, settings: Settings) -> None:
        self.task = task
        self.params = task.params
        self.settings = settings
        self.expect = settings.expect
        self.node_name = settings.node or ""
        self.id = secrets.token_hex(4)
        self.timeout: float = 0
        self.staged = False
        #: Whether the threshold is staged although the node's own is just within reach.
        self.staging_optional = False
        self.threshold: Tested | None = None
        #: The result's ``seconds``; by default the time of the last target's end.
        self.seconds: float | None = None
        self.evidence: dict[str, Any] = {}
        self.findings: list[Finding] = []
        self.lost_pods: list[Loss] = []
        self.timeline: list[TimelineEntry] = []
        self._created = self._began = time.monotonic()
        self._undo: list[Callable[[], object]] = []

    @property
    def api(self) -> Api:
        """The cluster."""
        return self.task.api

    @cached_property
    def node(self) -> Object:
        """The Node, as it was when the drill first asked."""
        return nodes.get_node(self.api, self.node_name)

    @property
    def minor(self) -> int:
        """The minor version of the node's kubelet."""
        return minor_of_node(self.node)

    @cached_property
    def namespace(self) -> ProbeNamespace:
        """The namespace and the priority classes of the probes."""
        return ProbeNamespace(self.api, self.id, self.settings.namespace, self.create, self.defer, self.warn)

    @cached_property
    def probes(self) -> Probes:
        """The drill's pods."""
        return Probes(self.api, self.id, self.namespace, self.note, self.clock)

    @property
    def lifetime(self) -> int:
        """Seconds after which probes end by themselves."""
        return int(self.timeout + self.settings.start_timeout) + _SPARE_SECONDS

    def workload(self) -> list[Object]:
        """Return the pods on the node that are not this drill's."""
        pods = nodes.pods_on(self.api, self.node_name)
        return [pod for pod in pods if pod["metadata"].get("labels", {}).get(marks.DRILL) != self.id]

    def unrequested(self, resource: str, pods: Sequence[Object]) -> int:
        """Return what these pods leave of the node's allocatable."""
        allocatable = amounts(self.node["status"]["allocatable"])[resource]
        return allocatable - total_requests(pods).get(resource, 0)

    def taint(self, taint: Object) -> None:
        """Put a taint of the drill's own on the node. It goes with the node's lock at the latest."""

        def add(node: Object) -> None:
            taints = node["spec"].setdefault("taints", [])
            if taint not in taints:
                taints.append(taint)

        self.api.update(paths.nodes(self.node_name), add)

    def keep_pods_away(self) -> None:
        """Stop the scheduler from placing pods on the node, so that none arrives after the last look."""
        self.taint({"key": marks.DRILL, "value": self.id, "effect": NO_SCHEDULE})

    def note(self, event: str) -> None:
        """Add to the timeline."""
        self.timeline.append({"seconds": round(time.monotonic() - self._created, 1), "event": event})

    def warn(self, finding: Finding) -> None:
        """Report something that does not fail the drill."""
        if finding not in self.findings:
            self.findings.append(finding)
            self.task.advise(finding)

    def guard(self, guards: Sequence[Finding]) -> None:
        """Stop unless the user has allowed each of these."""
        for lifted in enforce(guards, self.settings.allow, self.task.prefix):
            self.warn(lifted)

    def begin(self, event: str) -> None:
        """Start the clock that evictions are timed by. Call it just before provoking them."""
        self._began = time.monotonic()
        self.note(event)

    def clock(self) -> float:
        """Return the seconds since ``begin``."""
        return time.monotonic() - self._began

    def defer(self, undo: Callable[[], object]) -> None:
        """Run something when the drill ends, however it ends; the last deferred runs first."""
        self._undo.append(undo)

    def create(self, path: str, body: Object, api: Api | None = None) -> Object:
        """Create a marked object in the collection at ``path``, to be deleted afterwards."""
        cluster = api or self.api
        item = f"{path}/{body['metadata']['name']}"

        def delete() -> None:
            cluster.delete(item)

        try:
            created = cluster.create(path, marks.marked(body, self.id, self.node_name))
        except EvictionError as error:
            if error.code in ("api_unreachable", "api_error"):  # it may have been created all the same
                self.defer(delete)
            raise
        self.defer(delete)
        return created

    def start(self, *probes: Probe) -> None:
        """Create probe pods on the node and wait until they run."""
        self.namespace.prepare({probe.priority for probe in probes if probe.priority is not None})
        self.defer(self.dismiss)
        cpu = idle_cpu(probes, self.unrequested("cpu", nodes.pods_on(self.api, self.node_name)))
        self.probes.start(probes, self.node, self.settings, self.lifetime, cpu)

    def dismiss(self) -> None:
        """Keep the evidence about the probes, and remove them. The end of the drill does this in any case."""
        if "pods" not in self.evidence:
            self.evidence["pods"] = self.probes.evidence()
            try:
                self.evidence["events"] = self.probes.events()
            except EvictionError as error:
                self.warn(Finding("events_unreadable", error.message))
        self.namespace.release()
        self.probes.remove()

    def until(self, done: Callable[[dict[str, Fate]], object], seconds: float | None = None) -> dict[str, Fate]:
        """Watch the probes until ``done`` or the time is up, and return each one's fate by role."""
        poll(lambda: done(self.probes.look()), Deadline(self.timeout if seconds is None else seconds), 0.25)
        return self.probes.fates

    def settled(self, fates: Mapping[str, Fate], targets: Mapping[str, Cause]) -> bool:
        """Tell whether waiting longer cannot change the verdict."""
        ended = {role for role, fate in fates.items() if fate.ended}
        if self.expect == "survives":
            return bool(ended)
        return ended >= set(targets) or any(role not in targets or fates[role].outcome != "evicted" for role in ended)

    def judge(self, targets: Mapping[str, Cause]) -> Judgement:
        """Judge the probes as last seen: the targets as the user expects, and all others spared."""
        ends = [self.probes.ended_at[role] for role in targets if role in self.probes.ended_at]
        self.seconds = round(max(ends, default=self.clock()), 1)
        return judge(self.expect, self.probes.fates, targets, self.clock())

    def clean_up(self) -> Finding | None:
        """Undo everything, going on past failures; return what went wrong."""
        problems = []
        while self._undo:
            try:
                self._undo.pop()()
            except EvictionError as error:
                problems.append(error.message)
        if not problems:
            return None
        said = " ".join(dict.fromkeys(problems))
        return Finding("cleanup_failed", f"Drill {self.id} left something behind. {said} Run the playbook cleanup.")
