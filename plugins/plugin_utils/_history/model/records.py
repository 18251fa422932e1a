"""The records of the history. Times are seconds since 1970, and amounts are bytes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

Cause = Literal[
    "node_pressure",
    "storage_limit",
    "taint",
    "api",
    "preemption",
    "admission",
    "shutdown",
    "oom_limit",
    "oom_node",
    "koordlet",
    "descheduler",
    "unknown",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)
Source = Literal["pod", "event", "kubelet", "kernel"]
MEMORY, STORAGE = "memory", "ephemeral-storage"


@dataclass(slots=True)
class Ending:
    """The end of a pod or, with `is_oom`, of one run of a container. Each source tells a part; `merge` joins them."""

    time: float
    cause: Cause
    #: What each source said. Before the merge there is one entry.
    evidence: list[tuple[Source, str]]
    namespace: str | None = None
    pod: str | None = None
    uid: str | None = None
    node: str | None = None
    owner: str | None = None
    is_oom: bool = False
    container: str | None = None
    container_id: str | None = None
    resource: str | None = None
    signal: str | None = None
    usage: int | None = None
    request: int | None = None
    limit: int | None = None
    #: How far the pod's containers together were above their requests, and the node's figures at that moment.
    excess: int | None = None
    threshold: int | None = None
    available: int | None = None
    role: Literal["culprit", "victim"] | None = None
    culprit: str | None = None
    #: A word on the cause: the reason of a refusal, an emptyDir's name, a descheduler plugin, the scope of an OOM kill.
    detail: str | None = None

    @property
    def source(self) -> Source:
        return self.evidence[0][0]


class Container(NamedTuple):
    name: str
    request: int
    limit: int | None


@dataclass(slots=True)
class KnownPod:
    """What the history keeps of a pod that the API still has. A container's figures are those of its memory."""

    namespace: str
    name: str
    uid: str
    node: str | None
    owner: str | None
    created: float
    is_running: bool
    is_guaranteed: bool
    has_empty_dir: bool
    #: By the ID of its present run, and of the one before.
    containers: dict[str, Container] = field(default_factory=dict)


class Trace(NamedTuple):
    """An event that ties a pod's name to a UID and a node."""

    time: float
    uid: str
    node: str
    is_stop: bool


@dataclass(frozen=True)
class Scope:
    """What the history is asked about. None stands for all nodes, and an empty list for all namespaces."""

    since: float
    until: float
    nodes: Collection[str] | None = None
    namespaces: Collection[str] = ()
