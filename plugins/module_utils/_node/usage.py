"""The node's capacity and eviction signals, measured as the kubelet does, for when the API cannot tell them."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping
from typing import Any

from . import cgroups, files

#: The lines of /proc/meminfo that are free, reclaimable, or counted elsewhere. The rest is the kernel's own.
_ACCOUNTED = ("MemFree", "AnonPages", "Cached", "Buffers", "SwapCached", "SReclaimable")
#: It has a paragraph for each CPU in each zone.
_LARGEST_ZONEINFO = 64 * files.LARGEST


def measure(root_dir: str) -> dict[str, Any]:
    """`capacity` in the form of a Node's status, `signals` as available and capacity, and more facts of the `host`."""
    info = sizes(files.read_text("/proc/meminfo"))
    memory = info["MemTotal"]
    disk = os.statvfs(root_dir if os.path.isdir(root_dir) else "/")
    pids = min(int(files.read_text(f"/proc/sys/kernel/{name}")) for name in ("pid_max", "threads-max"))
    threads = int(files.read_text("/proc/loadavg").split()[3].partition("/")[2])
    capacity = {
        "cpu": str(os.sysconf("SC_NPROCESSORS_ONLN")),
        "memory": str(memory),
        "ephemeral-storage": str(disk.f_blocks * disk.f_frsize),
    }
    huge_pages = 0
    for folder in glob.glob("/sys/kernel/mm/hugepages/hugepages-*kB"):
        size = int(folder.rpartition("-")[2][:-2])
        name = f"{size // 2**20}Gi" if size >= 2**20 else f"{size // 1024}Mi" if size >= 1024 else f"{size}Ki"
        kibibytes = size * int(files.read_text(folder + "/nr_hugepages"))
        capacity[f"hugepages-{name}"], huge_pages = f"{kibibytes}Ki", huge_pages + kibibytes * 1024
    signals = {
        "nodefs.available": (disk.f_bavail * disk.f_frsize, disk.f_blocks * disk.f_frsize),
        "pid.available": (pids - threads, pids),
    }
    if disk.f_files:
        signals["nodefs.inodesFree"] = (disk.f_ffree, disk.f_files)
    if (used := cgroups.memory_use("/")) is not None:
        signals["memory.available"] = (memory - used, memory)
    return {"capacity": capacity, "signals": signals, "host": _machine(info, huge_pages)}


def _machine(info: Mapping[str, int], huge_pages: int) -> dict[str, Any]:
    """The parts of `host.HostFacts` that say where the memory goes, and how long tasks wait."""
    limit = cgroups.memory_limit("/")
    found: dict[str, Any] = {
        "huge_pages": huge_pages,
        "swap": [info.get("SwapTotal", 0), info.get("SwapTotal", 0) - info.get("SwapFree", 0)],
    }
    if limit and limit < info["MemTotal"]:
        found["memory_limit"] = limit
    # In a container, /proc speaks of the whole host, of which the node is only a part.
    if cgroups.is_whole_machine():
        zones = (files.read("/proc/zoneinfo", _LARGEST_ZONEINFO) or b"").decode()
        found["kernel_memory"] = kernel_memory(info, huge_pages, zones, os.sysconf("SC_PAGE_SIZE"))
        if psi := {name: lines for name in ("cpu", "memory", "io") if (lines := _stalls(name))}:
            found["psi"] = psi
    return found


def kernel_memory(info: Mapping[str, int], huge_pages: int, zoneinfo: str, page_size: int) -> dict[str, int]:
    """A process gets no page from a zone that is down to its minimum, plus its protection from higher zones."""
    kept = on_cpu_lists = 0
    for zone in zoneinfo.split(", zone")[1:]:
        pages = {name: int(count) for name, count in re.findall(r"^ +(min|managed) +(\d+)$", zone, re.MULTILINE)}
        protection = re.findall(r"\d+", zone.partition("protection:")[2].partition(")")[0])
        kept += min(pages["managed"], pages["min"] + max(map(int, protection)))
        # These are free too, though MemFree leaves them out.
        on_cpu_lists += sum(map(int, re.findall(r"^ +count: +(\d+)$", zone, re.MULTILINE)))
    accounted = sum(info.get(name, 0) for name in _ACCOUNTED) + huge_pages + on_cpu_lists * page_size
    return {
        "unreclaimable": max(0, info["MemTotal"] - accounted),
        "min_free": kept * page_size,
        "active_cache": info["Active(file)"],
    }


def sizes(meminfo: str) -> dict[str, int]:
    """The bytes of each line of /proc/meminfo that is a size."""
    return {name: int(size) * 1024 for name, size in re.findall(r"^(\S+):\s+(\d+) kB", meminfo, re.MULTILINE)}


def _stalls(resource: str) -> dict[str, dict[str, float]]:
    try:
        with open(f"/proc/pressure/{resource}") as file:
            lines = file.read().splitlines()
    except OSError:  # The kernel was built or booted without PSI.
        return {}
    return {
        line.split()[0]: {window: float(share) for window, share in re.findall(r"(avg\d+)=([\d.]+)", line)}
        for line in lines
    }
