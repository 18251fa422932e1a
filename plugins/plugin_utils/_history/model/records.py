"""The records of the history. Times are seconds since 1970, and amounts are bytes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..._k8s.model.events import Event
from ..._k8s.model.evictors import ORDINARY, Cause
from ..._k8s.model.verdicts import Verdict
from ..._values.timestamps import stamp
from .names import PodName

Column = Literal["explained", "ordinary", "unexplained"]
COLUMNS: tuple[Column, ...] = ("explained", "unexplained", "ordinary")
Source = Literal["pod", "event", "node", "kubelet", "kernel"]
MEMORY, STORAGE = "memory", "ephemeral-storage"
#: The values of `detail` for a taint, a crash, an autoscaler or an unknown cause.
FORCED = "forced"
NOT_READY, NOT_STARTED, ON_CORDONED_NODE, WITH_ITS_JOB = "NodeNotReady", "StartError", "cordoned", "job"
#: How far the clocks of a node and of the control plane may differ, with the API's rounding to seconds.
SKEW_SECONDS = 3


class Evidence(NamedTuple):
    """`component` is the writer of an event."""

    time: float
    source: Source
    text: str
    component: str | None = None

    @classmethod
    def of(cls, event: Event) -> Evidence:
        about = "" if event.kind == "Pod" else f"{event.kind} {event.name}: "
        again = f" ({event.repeats} times since {stamp(event.first)})" if event.repeats > 1 else ""
        text = f"{about}{event.reason}: {event.message.strip()}{again}"
        return cls(event.time, "event", text, event.component or None)


class Container(NamedTuple):
    requests: Mapping[str, int]
    limits: Mapping[str, int]
    #: A sidecar is an init container that keeps running.
    kind: Literal["main", "init", "sidecar"]
    has_probe: bool
    #: The memory-backed emptyDirs that it mounts.
    memory_volumes: Sequence[str]


class Spec(NamedTuple):
    """What advice is checked against. `requests` is the pod's total, and `pod_*` are those of spec.resources."""

    containers: Mapping[str, Container]
    requests: Mapping[str, int]
    pod_requests: Mapping[str, int]
    pod_limits: Mapping[str, int]
    #: What its RuntimeClass adds.
    overhead: Mapping[str, int]
    #: The medium of each emptyDir.
    empty_dirs: Mapping[str, str]
    restart_policy: str
    is_guaranteed: bool
    #: What writes the pod's resources, where its owner's template does not.
    written_by: str | None

    def limit(self, container: str | None, resource: str) -> int | None:
        """The lower of the container's limit and the pod's."""
        own = self.containers[container].limits.get(resource) if container and container in self.containers else None
        return min(filter(None, (own, self.pod_limits.get(resource))), default=None)


class Run(NamedTuple):
    """A run of a container that has ended. A pod's status keeps the last, and the one before."""

    container: str
    id: str
    started: float
    finished: float
    code: int | None
    reason: str
    #: Whether no other run has followed it.
    is_last: bool
    restarts: int
    #: The runtime's words, if it could not start the container. Any other message is the program's own output.
    start_error: str


@dataclass(slots=True)
class KnownPod:
    """What the history keeps of a pod that the API still has."""

    namespace: str
    name: str
    uid: str
    node: str | None
    owner: str | None
    spec: Spec
    created: float
    phase: str
    #: Why it does not serve, in the status's words.
    trouble: str | None
    #: None unless it is Terminating.
    finalizers: Sequence[str] | None
    verdict: Verdict | None
    runs: Sequence[Run]
    #: The name of each container, by the ID of its present run.
    running: Mapping[str, str]
    #: When the verdict or the deletion came, or else when its containers had all ended. None while it runs.
    ended: float | None
    #: Whether its containers ended before anything was done to it.
    ended_by_itself: bool


@dataclass(slots=True)
class Termination:
    """The end of a pod or, with `of_container`, of one run of a container. The first evidence decides the cause."""

    time: float
    cause: Cause
    evidence: list[Evidence]
    by: str | None = None
    namespace: str | None = None
    pod: str | None = None
    uid: str | None = None
    node: str | None = None
    owner: str | None = None
    #: The pod's own, or that of a pod made from the same template.
    spec: Spec | None = None
    is_drill: bool = False
    #: Whether the pod has left the API, and its logs with it.
    is_gone: bool = False
    of_container: bool = False
    is_oom: bool = False
    container: str | None = None
    exit_code: int | None = None
    resource: str | None = None
    signal: str | None = None
    usage: int | None = None
    request: int | None = None
    limit: int | None = None
    #: The part of a memory limit that shared memory and files in tmpfs had taken.
    shared: int | None = None
    #: How far the pod's containers together were above their requests, and the node's figures at that moment.
    excess: int | None = None
    threshold: int | None = None
    available: int | None = None
    role: Literal["culprit", "victim"] | None = None
    culprit: str | None = None
    #: Whether it was lost to the pressure of a drill, whose threshold may have been staged.
    during_drill: bool = False
    #: A word on the cause: the reason of a refusal, an emptyDir's name, a descheduler plugin, the scope of an OOM kill.
    detail: str | None = None

    @property
    def column(self) -> Column:
        return "unexplained" if self.cause == "unknown" else "ordinary" if self.cause in ORDINARY else "explained"

    @property
    def message(self) -> str:
        """The cluster's own words."""
        return self.evidence[0].text


@dataclass(frozen=True)
class Scope:
    """What the history is asked about. None stands for all nodes, and an empty list for all namespaces or pods."""

    since: float
    until: float
    nodes: Collection[str] | None = None
    namespaces: Collection[str] = ()
    pods: Sequence[PodName] = ()
    #: Also the nodes that have gone, of which nothing tells whether they would have been among `nodes`.
    with_gone_nodes: bool = False
