"""The order in which the kubelet picks victims under pressure. The QoS class plays no part in it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model.pods import Pod
from . import signals
from .version import NEWEST

Stats = Mapping[str, Any]

#: From this release a sidecar's request adds to the pod's, and pod-level resources replace all of the containers'.
SIDECARS_ADD_UP = 34
_ROOT, _LOGS, _VOLUMES = "rootfs", "logs", "volumes"


@dataclass(frozen=True)
class Ranked:
    """A pod's standing. ``usage`` is None without stats; an ``exempt`` pod is passed over."""

    pod: Pod
    usage: int | None
    request: int
    exceeds_request: bool
    priority: int
    exempt: str | None


def rank(signal: str, pods: Iterable[Pod], summary: Stats, minor: int = NEWEST) -> list[Ranked]:
    """Order a node's unfinished pods, first victim first, from its /stats/summary.

    The order depends on the kubelet's release, so for a real node pass ``version.minor_of_node(node)`` as ``minor``.
    """
    stats = {entry["podRef"]["uid"]: entry for entry in summary.get("pods") or ()}
    parts = _counted_parts(signal, summary)
    ranked = [
        _standing(signal, pod, stats.get(facts.kubelet_uid(pod)), parts, minor)
        for pod in pods
        if not facts.is_finished(pod)
    ]

    def order(entry: Ranked) -> tuple[Any, ...]:
        measured, excess = entry.usage is not None, (entry.usage or 0) - entry.request
        if signal == signals.PID:
            return entry.priority, measured, -excess, facts.name(entry.pod)
        return measured, not entry.exceeds_request, entry.priority, -excess, facts.name(entry.pod)

    return sorted(ranked, key=order)


def victims(signal: str, pods: Iterable[Pod], summary: Stats, minor: int = NEWEST) -> list[Ranked]:
    """Return :func:`rank` without the exempt pods."""
    return [entry for entry in rank(signal, pods, summary, minor) if not entry.exempt]


def _standing(signal: str, pod: Pod, stats: Stats | None, parts: frozenset[str], minor: int) -> Ranked:
    inodes = signal.endswith(".inodesFree")
    if signal == signals.PID:
        request, usage = 0, ((stats or {}).get("process_stats") or {}).get("process_count")
    elif signals.CONDITIONS[signal] == "MemoryPressure":
        request, usage = _request(pod, "memory", minor), ((stats or {}).get("memory") or {}).get("workingSetBytes")
    else:
        request = _request(pod, "ephemeral-storage", minor)
        usage = _disk_usage(pod, stats or {}, parts, "inodesUsed" if inodes else "usedBytes")
    usage = None if stats is None else int(usage or 0)
    # Inodes cannot be requested, yet the kubelet's last step subtracts the request in bytes from them.
    exceeds = usage is not None and usage > (0 if inodes else request)
    return Ranked(pod, usage, request, exceeds, facts.priority(pod), facts.exempt(pod))


def _request(pod: Pod, resource: str, minor: int) -> int:
    """Ranking goes by the requests as allocated, but counts them otherwise than admission does."""
    spec = facts.as_allocated(pod)["spec"]
    if minor < SIDECARS_ADD_UP:
        running = sum(facts.container_requests(each).get(resource, 0) for each in spec["containers"])
        total = max([running, *(facts.container_requests(each).get(resource, 0) for each in spec["initContainers"])])
    elif any((spec.get("resources") or {}).values()):
        total = facts.container_requests(spec).get(resource, 0)
    else:
        total = facts.requests({"spec": {**spec, "overhead": None}}).get(resource, 0)
    return total + facts.amounts(spec.get("overhead")).get(resource, 0) if total else 0


def _counted_parts(signal: str, summary: Stats) -> frozenset[str]:
    """Return the parts of a pod that count against the signal's filesystem."""
    observed = signals.observe(summary)
    everything = frozenset((_ROOT, _LOGS, _VOLUMES))
    if signals.IMAGEFS not in observed or signals.same_filesystem(observed, "nodefs", "imagefs"):
        return everything
    if signals.CONTAINERFS in observed and not signals.same_filesystem(observed, "containerfs", "imagefs"):
        return frozenset() if signal.startswith("imagefs.") else everything
    return frozenset((_LOGS, _VOLUMES) if signal.startswith("nodefs.") else (_ROOT,))


def _disk_usage(pod: Pod, stats: Stats, parts: frozenset[str], field: str) -> int:
    used = [container.get(part) for container in stats.get("containers") or () for part in parts & {_ROOT, _LOGS}]
    if _VOLUMES in parts:
        local = {volume["name"] for volume in pod["spec"].get("volumes") or () if is_local(volume)}
        used += [volume for volume in stats.get("volume") or () if volume["name"] in local]
    return sum((entry or {}).get(field) or 0 for entry in used)


def is_local(volume: Mapping[str, Any]) -> bool:
    """Tell whether what a volume holds counts as the pod's use of the node's disk."""
    if "emptyDir" in volume:
        return not (volume["emptyDir"] or {}).get("medium")
    return any(kind in volume for kind in ("hostPath", "configMap", "gitRepo"))
