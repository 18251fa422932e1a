"""What a node is like now, for causes and advice that hold against its size, its reservations and its other pods."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..._k8s.model import pods as facts
from ..._k8s.model.events import Event
from ..._k8s.model.evictors import KURED_ANNOTATION
from ..._k8s.model.nodes import Node, condition
from ..._kubelet.model import signals
from ..._kubelet.model.allocatable import total_reserved
from ..._kubelet.model.headroom import Headroom, headroom_of
from ..._kubelet.model.machine import machine_of
from ..._values.timestamps import epoch_seconds
from .names import workload_of
from .node_events import CORDONED
from .pods import spec_of
from .records import MEMORY, STORAGE, Termination

_SIGNALS = {
    MEMORY: (signals.MEMORY,),
    "pids": (signals.PID,),
    STORAGE: (signals.NODEFS, signals.IMAGEFS),
    "inodes": (signals.NODEFS_INODES, signals.IMAGEFS_INODES),
}


class Neighbour(NamedTuple):
    """The memory of a container that runs on the node. `usage` is 0 unless the kubelet was read."""

    uid: str
    pod: str
    name: str
    request: int
    limit: int | None
    usage: int
    created: float


@dataclass(frozen=True)
class NodeNow:
    """The defaults stand for what could not be read."""

    #: From the Node.
    capacity: Mapping[str, int] = field(default_factory=dict)
    allocatable: Mapping[str, int] = field(default_factory=dict)
    #: Since when it has not been Ready.
    down_since: str | None = None
    #: From its pods.
    containers: Sequence[Neighbour] | None = None
    #: The requests of the pods that cannot make way, by ``namespace/Kind/name`` or a static pod's name.
    residents: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    #: From its kubelet.
    rows: Mapping[str, Headroom] = field(default_factory=dict)
    reserved: int | None = None
    #: The option that sets the limit of each cgroup in which a reservation is enforced, by the cgroup's last name.
    enforced: Mapping[str, str] = field(default_factory=dict)
    #: The memory that processes outside the pods hold, and the disk space that pods and images take.
    daemons: int | None = None
    pods_on_disk: int = 0
    images: int = 0
    has_image_disk: bool = False
    #: By a pod's UID and a name: the memory of a container, and the bytes in a volume.
    usage: Mapping[tuple[str, str], int] = field(default_factory=dict)
    volumes: Mapping[tuple[str, str], int] = field(default_factory=dict)

    def reservation(self, threshold: int | None) -> int:
        """The memory kept for daemons. The Node shows it only together with the hard threshold and the huge pages."""
        if self.reserved is not None:
            return self.reserved
        pages = sum(amount for name, amount in self.capacity.items() if name.startswith("hugepages-"))
        return max(0, self.capacity.get(MEMORY, 0) - self.allocatable.get(MEMORY, 0) - (threshold or 0) - pages)

    def is_mostly_reserved(self, threshold: int | None) -> bool:
        return MEMORY in self.allocatable and 2 * self.reservation(threshold) > self.capacity.get(MEMORY, 2**63)


def with_object(now: NodeNow, node: Node) -> NodeNow:
    status, ready = node.get("status") or {}, condition(node, "Ready")
    capacity = facts.amounts(status.get("capacity"))
    down_since = (
        (ready.get("lastTransitionTime") or "an unknown time") if ready.get("status", "True") != "True" else None
    )
    return replace(
        now, capacity=capacity, allocatable=facts.amounts(status.get("allocatable")) or capacity, down_since=down_since
    )


def with_pods(now: NodeNow, pods: Iterable[facts.Pod]) -> NodeNow:
    containers, residents = [], {}
    for pod in (each for each in pods if not facts.is_finished(each)):
        spec, uid, created = spec_of(pod), facts.kubelet_uid(pod), epoch_seconds(pod["metadata"]["creationTimestamp"])
        if facts.daemon_set(pod) or facts.is_mirror(pod):
            residents[workload_of(pod["metadata"]["namespace"], pod["metadata"]["name"], facts.workload(pod))] = (
                spec.requests
            )
        for name, container in spec.containers.items():
            request = container.requests.get(MEMORY) or spec.pod_requests.get(MEMORY, 0)
            figures = request, spec.limit(name, MEMORY), now.usage.get((uid, name), 0)
            containers += [Neighbour(uid, facts.name(pod), name, *figures, created)] * (container.kind != "init")
    return replace(now, containers=containers, residents=residents)


def marks_on(node: Node) -> Iterator[Event]:
    """What a Node shows of a drain, in the form of the events that it stands in for."""
    name, annotations = node["metadata"]["name"], node["metadata"].get("annotations") or {}
    marks = [(annotations.get(KURED_ANNOTATION), KURED_ANNOTATION, "kured began to drain the node for a reboot")]
    for taint in (node.get("spec") or {}).get("taints") or ():
        if taint["key"] == "node.kubernetes.io/unschedulable":
            marks.append((taint.get("timeAdded"), CORDONED, "The node is cordoned"))
    for written, reason, message in marks:
        try:
            time = epoch_seconds(written or "")
        except ValueError:
            continue
        yield Event(time, time, 1, "Node", "", name, None, None, name, "", reason, message)


def node_now(settings: Mapping[str, Any], summary: Mapping[str, Any]) -> NodeNow:
    """Read a kubelet's /configz and /stats/summary."""
    seen, pods = signals.observe(summary), summary.get("pods") or ()
    enforcement = settings.get("enforceNodeAllocatable") or ()
    return NodeNow(
        rows=headroom_of(settings, seen),
        reserved=total_reserved(settings, MEMORY),
        enforced={
            cgroup_name(settings.get(f"{kind}ReservedCgroup") or ""): f"{kind}_reserved"
            for kind in ("kube", "system")
            if f"{kind}-reserved" in enforcement
        },
        usage=_by_pod(pods, "containers", lambda each: (each.get("memory") or {}).get("workingSetBytes")),
        volumes=_by_pod(pods, "volume", lambda each: each.get("usedBytes")),
        daemons=_daemons(settings, summary, seen),
        pods_on_disk=sum((pod.get(STORAGE) or {}).get("usedBytes") or 0 for pod in pods),
        images=((summary["node"].get("runtime") or {}).get("imageFs") or {}).get("usedBytes") or 0,
        has_image_disk=not signals.same_filesystem(seen, "nodefs", "imagefs"),
    )


def cgroup_name(path: str) -> str:
    """The kubelet is told of a slice with or without its suffix."""
    return path.rstrip("/").rpartition("/")[2].removesuffix(".slice")


def _by_pod(pods: Iterable[Any], key: str, amount: Callable[[Any], int | None]) -> dict[tuple[str, str], int]:
    parts = (((pod.get("podRef") or {}).get("uid", ""), part) for pod in pods for part in pod.get(key) or ())
    return {(uid, part.get("name", "")): amount(part) or 0 for uid, part in parts}


def _daemons(
    settings: Mapping[str, Any], summary: Mapping[str, Any], seen: Mapping[str, signals.Observation]
) -> int | None:
    """The working sets are a last resort: both hold page cache, and on cgroup v2 only the pods' holds slab."""
    if held := machine_of({}, settings, summary)["daemon_memory"]:
        return max(held["total"], held["kubernetes"])
    if not {signals.MEMORY, signals.ALLOCATABLE_MEMORY} <= seen.keys():
        return None
    whole, pods = (seen[name].capacity - seen[name].available for name in (signals.MEMORY, signals.ALLOCATABLE_MEMORY))
    return max(0, whole - pods)


def signal_of(termination: Termination, node: NodeNow) -> str | None:
    """The kubelet names only the resource. Of two filesystems, it was the one whose threshold has the stated amount."""
    candidates = _SIGNALS.get(termination.resource or "", ())
    if len(candidates) == 1:
        return candidates[0]

    def has_threshold(signal: str) -> bool:
        levels = node.rows[signal]["thresholds"].values() if signal in node.rows else ()
        return any(abs(level["amount"] - (termination.threshold or 0)) <= level["amount"] / 1000 for level in levels)

    found = list(filter(has_threshold, candidates))
    # Two thresholds of one amount on filesystems of one size are those of a single disk.
    return found[0] if len({node.rows[signal]["capacity"] for signal in found}) == 1 else None
