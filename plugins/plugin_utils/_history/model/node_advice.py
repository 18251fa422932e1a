"""Advice to a node. Where the figures do not decide, it says what is known and stops."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ....module_utils._node.log_records import OomKill
from ..._k8s.model.events import OURS
from ..._k8s.model.evictors import DEVICE_TAINT_CONTROLLER, KARPENTER, SPOT_HANDLER
from ..._kubelet.model import signals
from ..._values.listing import some
from ..._values.quantity import MEBIBYTE
from ..._values.quantity import approximate_bytes as size
from .blame import LARGE
from .names import workload_of
from .nodes import NodeNow, cgroup_name
from .records import MEMORY, NOT_READY, STORAGE, Termination
from .size_advice import ABOVE_USE, rounded_up
from .workload_advice import commonest

Group = Sequence[Termination]
_RECOMMEND = "playbook recommend works out the value"


def oom_node(group: Group, node: NodeNow) -> str:
    what = "The pods together" if all(each.detail == "pods" for each in group) else "The node"
    seen = f"{what} ran out of memory, and the kernel killed before the kubelet could evict.{_blamed(group)}"
    room = node.allocatable.get(MEMORY)
    if room and (unbounded := [each for each in group if (each.limit or 0) > room]):
        whose = commonest(workload_of(each.namespace, each.pod, each.owner) for each in unbounded)
        seen += f" The limit of {whose} bounds nothing, as the node has only {size(room)} for all pods."
    return f"{seen} {_memory_remedy(node)}"


def daemon_killed(kills: Sequence[OomKill], node: NodeNow) -> str:
    last, names = kills[-1], some(sorted({kill["process"] for kill in kills}))
    if last["scope"] != "service":
        return f"Out of memory, the kernel killed {names}, outside every pod. {_memory_remedy(node)}"
    cgroup, limit = last["cgroup"] or "", f" of {size(last['limit'])}" if last["limit"] else ""
    seen = f"The kernel killed {names} at the memory limit{limit} of cgroup {cgroup}."
    if option := node.enforced.get(cgroup_name(cgroup)):
        return (
            f"{seen} That is the reservation {option}, which the kubelet enforces there. Raise it, or take "
            f"{option.replace('_', '-')} out of enforce_node_allocatable."
        )
    if node.reserved is None:
        return f"{seen} That limit is an enforced kube_reserved or system_reserved, or else the unit's MemoryMax."
    return f"{seen} The kubelet enforces no reservation there, so see the unit's MemoryMax."


def node_pressure(group: Group, node: NodeNow) -> str:
    last = next((each for each in reversed(group) if each.threshold), group[-1])
    amount: Callable[[int], object] = size if last.resource in (MEMORY, STORAGE) else int
    seen = f"The node was low on {last.resource or 'a resource'}"
    if last.threshold and last.available is not None:
        what = last.signal or f"Free {last.resource}"
        seen = f"{what} fell {amount(last.threshold - last.available)} below the threshold of {amount(last.threshold)}"
    seen = f"{seen}.{_blamed(group)}"
    if last.resource == MEMORY:
        return seen + _memory_pressure_remedy(group, last.threshold, node)
    if last.resource == "pids":
        return f"{seen} Find the pod that forks, and bound each pod with the kubelet's podPidsLimit."
    if last.resource == "inodes":
        return f"{seen} Find what holds many small files with du --inodes, or give the disk more inodes."
    return f"{seen} {_disk_remedy(node, last.signal)}" if last.resource == STORAGE else seen


def taint(group: Group, node: NodeNow) -> str:
    last = group[-1]
    if last.by == OURS:
        return "A NoExecute taint that this collection set removed pods. Those that are to stay need a toleration."
    if last.by == DEVICE_TAINT_CONTROLLER:
        return "A device that the pods used was tainted. See its driver's ResourceSlice, and any DeviceTaintRule."
    if node.down_since or last.detail == NOT_READY:
        state = f"has not been Ready since {node.down_since}" if node.down_since else "was not Ready"
        return (
            f"The node {state}, so its NoExecute taint removed pods. Look at the machine, its network and its kubelet."
        )
    return "A NoExecute taint removed pods. If nobody set one, the node was not ready or unreachable: find out why."


def api(group: Group, _node: NodeNow) -> str:
    by = group[-1].by
    if by == OURS:
        return "This collection evicted pods within their budgets, as it was asked to. Nothing needs to change."
    who = f"{by} evicted pods through the API" if by else "Pods were evicted through the API, as by a drain"
    return f"{who}. A PodDisruptionBudget limits how many go at once."


def shutdown(group: Group, _node: NodeNow) -> str:
    if group[-1].detail == "Rebooted":
        return "The node rebooted with pods on it. If that was not planned, see journalctl --boot=-1 there."
    return "The node shut down with pods on it. Drain it first where the shutdown is planned."


def node_removed(group: Group, _node: NodeNow) -> str:
    if group[-1].by in (KARPENTER, SPOT_HANDLER):
        return "The cloud took the machine back. Spread replicas, and keep what cannot bear that off any spot capacity."
    return "The Node was deleted with pods on it. Drain a node first, unless its machine is lost."


def koordlet(_group: Group, _node: NodeNow) -> str:
    return "koordlet evicted best-effort pods. If that came too early, raise its threshold with koordlet_threshold."


def _blamed(group: Group) -> str:
    culprits = commonest(workload_of(each.namespace, each.pod, each.owner) for each in group if each.role == "culprit")
    if culprits := culprits or commonest(each.culprit for each in group if not each.is_oom):
        return f" The cause was {culprits}; correct that first."
    largest = commonest(each.culprit for each in group)
    return f" The largest was {largest}." if largest else ""


def _memory_pressure_remedy(group: Group, threshold: int | None, node: NodeNow) -> str:
    if node.is_mostly_reserved(threshold):
        return f" {_large_reservation(node, threshold)}"
    if threshold and 2 * threshold > node.capacity.get(MEMORY, 2**63):
        return f" The threshold keeps more than half of the node's {size(node.capacity[MEMORY])} free: lower it."
    if any(each.role == "culprit" or each.culprit for each in group):
        return ""
    # Its priority may have kept the pod that caused it all from being evicted.
    present = (each for each in node.containers or () if each.created <= group[-1].time)
    top = max(present, key=lambda each: each.usage - each.request, default=None)
    if top and top.usage - top.request >= LARGE[MEMORY]:
        figures = f"uses {size(top.usage)} with {f'a request of {size(top.request)}' if top.request else 'no request'}"
        return f" {top.pod} is still there, and now {figures}.{_short_reservation(node)}"
    return _short_reservation(node) or " The figures show no single pod as the cause."


def _large_reservation(node: NodeNow, threshold: int | None) -> str:
    used = "" if node.daemons is None else f", although only {size(node.daemons)} is in use outside the pods"
    seen = f"Of the node's {size(node.capacity[MEMORY])}, {size(node.reservation(threshold))} is reserved"
    seen += f" and {size(node.allocatable[MEMORY])} is left for pods"
    if node.daemons is not None and node.daemons * ABOVE_USE >= node.reservation(threshold):
        return f"{seen}. The daemons do use {size(node.daemons)}, so the node is too small."
    return f"{seen}{used}. Lower kube_reserved and system_reserved; {_RECOMMEND}."


def _short_reservation(node: NodeNow) -> str:
    if node.daemons is None or node.reserved is None or node.daemons <= node.reserved:
        return ""
    seen = f" Outside the pods {size(node.daemons)} is in use now, and {size(node.reserved)} is reserved"
    wanted = rounded_up(node.daemons * ABOVE_USE)
    if 2 * wanted > node.capacity.get(MEMORY, 0):
        return f"{seen}: see what uses it."
    return f"{seen}: raise kube_reserved and system_reserved to {wanted // MEBIBYTE}Mi of memory together."


def _memory_remedy(node: NodeNow) -> str:
    if node.is_mostly_reserved(None):
        return _large_reservation(node, None)
    levels = node.rows[signals.MEMORY]["thresholds"] if signals.MEMORY in node.rows else None
    if levels is not None and "hard" not in levels:
        return f"It has no hard threshold for memory.available. Set one; {_RECOMMEND}.{_short_reservation(node)}"
    present = f" from {levels['hard']['value']}" if levels else ""
    return f"Raise the hard threshold for memory.available{present}; {_RECOMMEND}.{_short_reservation(node)}"


def _disk_remedy(node: NodeNow, signal: str | None) -> str:
    row = node.rows.get(signal or "")
    if signal is None or row is None:
        return "Free or enlarge the disk of the kubelet or of the images, and give pods an ephemeral-storage limit."
    disk, used = signal.partition(".")[0], row["capacity"] - row["available"]
    now = f"Of the {size(row['capacity'])} of {disk}, {size(used)} is taken now; pods hold {size(node.pods_on_disk)}"
    images = 0 if signal == signals.NODEFS and node.has_image_disk else node.images
    now += f" and images {size(images)}."
    if max(level["amount"] for level in row["thresholds"].values()) > row["capacity"] / 2:
        return f"{now} The threshold keeps more than half of the disk free: lower it."
    if 2 * node.pods_on_disk > used:
        return f"{now} Give the pods an ephemeral-storage limit, or enlarge the disk."
    if 2 * images > used:
        return f"{now} Lower imageGCHighThresholdPercent, or enlarge the disk."
    return (
        f"{now} Most of it is neither, and eviction cannot free that: clear the host's own files, or enlarge the disk."
    )
