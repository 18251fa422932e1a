"""The cgroups on which reservations are enforced: whether they exist, what they use, and lifting their limits."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from typing import Any

from . import files, systemd

ROOT = "/sys/fs/cgroup"
_V1_CONTROLLERS = ("cpu", "cpuacct", "cpuset", "memory", "systemd", "pids", "hugetlb")
_V2_CONTROLLERS = ("cpu", "cpuset", "memory", "pids", "hugetlb")
_V1_UNLIMITED = (
    ("memory", "memory.memsw.limit_in_bytes", "-1"),
    ("memory", "memory.limit_in_bytes", "-1"),
    ("cpu", "cpu.shares", "1024"),
    ("pids", "pids.max", "max"),
)
_V2_UNLIMITED = (("", "memory.max", "max"), ("", "cpu.weight", "100"), ("", "pids.max", "max"))
#: With the systemd driver the kubelet also sets these unit properties, which systemd would apply again.
_PROPERTIES = ("MemoryLimit", "MemoryMax", "MemoryMin", "CPUShares", "CPUWeight", "TasksMax")


def _unified() -> bool:
    return os.path.exists(f"{ROOT}/cgroup.controllers")


def _file(controller: str, path: str, name: str) -> str:
    return os.path.normpath(f"{ROOT}/{'' if _unified() else controller}/{path}/{name}")


def _number(controller: str, path: str, name: str) -> int | None:
    text = files.read_text(_file(controller, path, name)).strip()
    return int(text) if text.isdigit() else None


def _memory_stats(path: str) -> dict[str, str]:
    return dict(line.split() for line in files.read_text(_file("memory", path, "memory.stat")).splitlines())


def memory_use(path: str) -> int | None:
    """The working set as the kubelet counts it: active page cache is in use, inactive cache is not."""
    stats = _memory_stats(path)
    if not stats:
        return None
    if not _unified():
        return max(0, (_number("memory", path, "memory.usage_in_bytes") or 0) - int(stats["total_inactive_file"]))
    usage = _number("", path, "memory.current") or int(stats["anon"]) + int(stats["file"])
    return max(0, usage - int(stats["inactive_file"]))


def memory_cache(path: str) -> int:
    """The part of the working set that the kernel can take back. Cgroup v1 does not tell which slab that is."""
    stats = _memory_stats(path)
    names = ("active_file", "slab_reclaimable") if _unified() else ("total_active_file",)
    return sum(int(stats.get(name, 0)) for name in names)


def shared_memory(path: str) -> int:
    """Files in tmpfs and shared mappings. They are listed as cache, but the kernel cannot drop them."""
    return int(_memory_stats(path).get("shmem" if _unified() else "total_shmem", 0))


def memory_limit(path: str) -> int | None:
    return _number("memory", path, "memory.max" if _unified() else "memory.limit_in_bytes")


def is_whole_machine() -> bool:
    """Whether the top cgroup is the kernel's root and not a container's, which has other files."""
    if _unified():
        return not os.path.exists(f"{ROOT}/memory.current")
    return os.path.exists(_file("memory", "/", "release_agent"))


def inspect(paths: Sequence[str]) -> dict[str, Any]:
    """For each cgroup, the controllers that the kubelet needs and it lacks, and its memory and process use."""
    return {
        path: {"missing": _missing(path), "memory": memory_use(path), "pid": _number("pids", path, "pids.current")}
        for path in paths
    }


def _missing(path: str) -> list[str]:
    if _unified():
        offered, enabled = (files.read_text(_file("", each, "cgroup.controllers")).split() for each in ("/", path))
        return [name for name in _V2_CONTROLLERS if name in offered and name not in enabled]
    mounted = [name for name in _V1_CONTROLLERS if os.path.exists(_file(name, "/", "tasks"))]
    return [name for name in mounted if not os.path.isdir(_file(name, path, ""))]


def lift(paths: Sequence[str]) -> None:
    """Remove the limits that a kubelet set. It never does so itself when it stops enforcing."""
    for path in paths:
        folder = f"/run/systemd/system.control/{os.path.basename(path)}.d"
        for name in _PROPERTIES:
            files.remove(f"{folder}/50-{name}.conf")
        limits = list(_V2_UNLIMITED if _unified() else _V1_UNLIMITED)
        pages = "hugetlb.*B.max" if _unified() else "hugetlb.*B.limit_in_bytes"
        found = glob.glob(os.path.join(glob.escape(_file("hugetlb", path, "")), pages))
        limits += [("hugetlb", os.path.basename(each), "max" if _unified() else "-1") for each in found]
        for controller, name, value in limits:
            if os.path.exists(target := _file(controller, path, name)):
                with open(target, "w") as file:
                    file.write(value)
    if paths:
        systemd.reload()  # brings back any limit that the unit's own files set
