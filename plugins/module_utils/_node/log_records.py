"""What a node tells of the pods that its kubelet and its kernel have ended. Times are seconds since 1970."""

from __future__ import annotations

from typing import Literal, TypedDict


class KubeletTermination(TypedDict):
    """`resource` is what the node was short of. `reason` is that of a refusal, or why a container was stopped."""

    time: float
    action: Literal["pressure", "storage_limit", "evicted", "refused", "preempted", "shutdown", "stopped"]
    #: ``namespace/name``
    pod: str
    uid: str | None
    container: str | None
    resource: str | None
    reason: str | None
    line: str


class OomKill(TypedDict):
    """One strike of the OOM killer, with every process that memory.oom.group added to it."""

    time: float
    #: What had run out: a container's or a pod's limit, that of all pods together, or the node's memory.
    #: It is ``service`` for the limit of a cgroup that holds no pod, and None if the kernel left its summary out.
    scope: Literal["container", "pod", "pods", "node", "service"] | None
    process: str
    uid: str | None
    container_id: str | None
    #: ``namespace/name``, if the node still knows it.
    pod: str | None
    #: Without a UID and without this, the kernel did not say where the process was.
    outside_pods: bool
    best_effort: bool
    #: The resident bytes of the killed processes, and the limit of the cgroup that had run out.
    usage: int
    limit: int | None
    #: That cgroup, and how much of it was shared memory or files in tmpfs.
    cgroup: str | None
    shared: int | None
    #: The name of the largest process in the kernel's table, and whether it was one of those killed.
    largest: str | None
    was_largest: bool
    line: str


class Reach(TypedDict):
    """`since` is the moment from which a log was read without a gap. `gap` says why that is not the whole period."""

    since: float | None
    gap: str | None


class NodeLogs(TypedDict):
    terminations: list[KubeletTermination]
    kills: list[OomKill]
    #: The UIDs of the killed pods that the kubelet's log or folders show to be this node's.
    own: list[str]
    #: The node is a container, so the kernel's log also tells of its host and its neighbours.
    shares_kernel: bool
    kubelet: Reach
    kernel: Reach
    #: By log, the lines of the period that seem to tell of a termination and were not understood.
    unread: dict[str, int]
