"""What kind of machine a node is, as far as the API tells it, and better where the host was read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

from ..._values.quantity import whole_units

Fields = Mapping[str, Any]

_STALLED = ("cpu", "memory", "io")
_WINDOWS = ("avg10", "avg60", "avg300")


class Swap(TypedDict):
    capacity: int
    used: int
    #: memorySwap.swapBehavior.
    behavior: str
    for_pods: bool


class KernelMemory(TypedDict):
    """Bytes, from /proc/meminfo and /proc/zoneinfo."""

    #: What the kernel holds for itself and cannot give back.
    unreclaimable: int
    #: What it keeps free: vm.min_free_kbytes, and the protection of the lower zones.
    min_free: int
    active_cache: int


class DaemonMemory(TypedDict):
    """Bytes of anonymous memory outside the pods. Page cache is left out, as the kernel can take that back."""

    total: int
    #: The kubelet's part, and the container runtime's if the kubelet knows its cgroup.
    kubernetes: int


class Machine(TypedDict):
    """None stands for what could not be told."""

    cgroup_version: int | None
    memory: int | None
    huge_pages: int
    #: That of the container, if the node runs in one that has a limit.
    memory_limit: int | None
    kernel_memory: KernelMemory | None
    daemon_memory: DaemonMemory | None
    swap: Swap | None
    #: By resource, then ``some`` or ``full``, then window: the percentage of the time in which tasks were stalled.
    psi: dict[str, dict[str, dict[str, float]]] | None
    #: Processes and threads in pods. The API counts only the processes.
    pod_tasks: int


def machine_of(node: Fields, configz: Fields, summary: Fields, host: Fields | None = None) -> Machine:
    """Describe a node from its Node, /configz and /stats/summary, any of which may be empty."""
    host, stats, status = host or {}, summary.get("node") or {}, node.get("status") or {}
    capacity = status.get("capacity") or {}
    psi = _psi(stats)
    version = host.get("cgroup_version") or _cgroup_version(configz, psi is not None)
    pages = sum(whole_units(amount) for name, amount in capacity.items() if name.startswith("hugepages-"))
    processes = sum((pod.get("process_stats") or {}).get("process_count") or 0 for pod in summary.get("pods") or ())
    return {
        "cgroup_version": version,
        "memory": whole_units(capacity["memory"]) if "memory" in capacity else None,
        # The Node has the count of the kubelet's start.
        "huge_pages": host.get("huge_pages", pages),
        "memory_limit": host.get("memory_limit"),
        "kernel_memory": host.get("kernel_memory"),
        "daemon_memory": _daemon_memory(stats),
        "swap": _swap(host, stats, configz, version),
        "psi": psi or host.get("psi"),
        "pod_tasks": host.get("pod_tasks", processes),
    }


def _daemon_memory(stats: Fields) -> DaemonMemory | None:
    def held(cgroup: Fields) -> int | None:
        size: int | None = (cgroup.get("memory") or {}).get("rssBytes")
        return size

    cgroups = {each.get("name"): each for each in stats.get("systemContainers") or ()}
    whole, pods = held(stats), held(cgroups.get("pods", {}))
    if whole is None or pods is None:
        return None
    # Where the two share a cgroup, as under k3s, it is listed twice with one start time.
    own = {each.get("startTime"): held(each) or 0 for name, each in cgroups.items() if name in ("kubelet", "runtime")}
    return {"total": max(0, whole - pods), "kubernetes": sum(own.values())}


def _behavior(configz: Fields) -> str:
    return str((configz.get("memorySwap") or {}).get("swapBehavior") or "NoSwap")


def _cgroup_version(configz: Fields, has_psi: bool) -> int | None:
    """Only cgroup v2 counts stalls, and a kubelet with one of these settings would not be running on v1."""
    needs_v2 = configz.get("failCgroupV1") or _behavior(configz) == "LimitedSwap"
    return 2 if has_psi or needs_v2 else None


def _psi(stats: Fields) -> dict[str, dict[str, dict[str, float]]] | None:
    """Where the kernel has no such figures, the kubelet reports zeros, even for the totals since boot."""
    found = {name: psi for name in _STALLED if (psi := (stats.get(name) or {}).get("psi"))}
    if not any(line.get("total") for psi in found.values() for line in psi.values()):
        return None
    return {
        name: {kind: {window: float(line.get(window) or 0) for window in _WINDOWS} for kind, line in psi.items()}
        for name, psi in found.items()
    }


def _swap(host: Fields, stats: Fields, configz: Fields, cgroup_version: int | None) -> Swap | None:
    reported = stats.get("swap") or {}
    if "swap" in host:
        capacity, used = host["swap"]
    elif reported.get("swapAvailableBytes") is not None:
        used = reported.get("swapUsageBytes") or 0
        capacity = reported["swapAvailableBytes"] + used
    else:
        return None
    # On cgroup v1, only a memory limit keeps a container out of swap.
    allowed = _behavior(configz) != "NoSwap" or cgroup_version == 1
    return {"capacity": capacity, "used": used, "behavior": _behavior(configz), "for_pods": bool(capacity) and allowed}
