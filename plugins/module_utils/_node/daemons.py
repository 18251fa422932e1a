"""The memory of the cgroups outside the pods, now and at its highest since each was made."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from typing import Any

from . import cgroups, usage

PROC = "/proc"
#: The programs that are a kubelet or a container runtime, as /proc/PID/comm cuts their names.
_KUBERNETES = re.compile(r"kubelet|kubelite|containerd.*|crio|conmon|dockerd|cri-dockerd|k3s.*|rke2|k0s")


def measure() -> dict[str, Any]:
    """Return `cgroups`, each as the sizing's `Daemon`, `shared` memory, and `host`, a part of `host.HostFacts`."""
    unified = os.path.exists(f"{cgroups.ROOT}/cgroup.controllers")
    top = cgroups.ROOT if unified else f"{cgroups.ROOT}/memory"
    peak_file = "memory.peak" if unified else "memory.max_usage_in_bytes"
    found = (_daemon(top, path, pids, peak_file) for path, pids in _with_processes(top))
    return {
        "cgroups": list(filter(None, found)),
        "shared": _shared_outside_pods(top),
        "host": {**usage.measure("/")["host"], "cgroup_version": 2 if unified else 1},
    }


def _shared_outside_pods(top: str) -> int:
    """Files in /run or /tmp outlive the cgroup that wrote them. The pods' cgroup is at the top, or one below."""
    pods = [each for parent in ("", "*/") for each in glob.glob(f"{glob.escape(top)}/{parent}*kubepods*/")]
    uppermost = [each for each in pods if not any(each != other and each.startswith(other) for other in pods)]
    in_pods = sum(cgroups.shared_memory(each.removeprefix(top)) for each in uppermost)
    return max(0, cgroups.shared_memory("/") - in_pods) if uppermost else 0


def _with_processes(top: str) -> Iterator[tuple[str, list[str]]]:
    """The uppermost cgroups that have processes, each with those below it too, as its figures include theirs."""
    found: dict[str, list[str]] = {}
    for folder, below, _files in os.walk(top):
        below[:] = sorted(name for name in below if "kubepods" not in name)
        path = folder.removeprefix(top)
        if path and (pids := _read(f"{folder}/cgroup.procs").split()):
            owner = next((each for each in found if path.startswith(f"{each}/")), path)
            found.setdefault(owner, []).extend(pids)
    yield from found.items()


def _daemon(top: str, path: str, pids: list[str], peak_file: str) -> dict[str, Any] | None:
    """A cgroup's peak counts all page cache, such as every image that was pulled. Its processes' own peaks do not."""
    try:
        used, cache = cgroups.memory_use(path), cgroups.memory_cache(path)
    except OSError:  # It was removed meanwhile.
        return None
    statuses = [_read(f"{PROC}/{pid}/status") for pid in pids]
    names = (status.partition("\n")[0].removeprefix("Name:").strip() for status in statuses)
    kubernetes = any(map(_KUBERNETES.fullmatch, names))
    if used is None or (str(os.getpid()) in pids and not kubernetes):
        return None
    # As a single cgroup counts shared pages once, its own peak also bounds the sum over its processes.
    peak = used + sum(_size(status, "VmHWM") - _size(status, "VmRSS") for status in statuses)
    recorded = _read(f"{top}{path}/{peak_file}").strip()  # Cgroup v2 has it from Linux 5.19.
    peak = max(used, min(peak, int(recorded)) if recorded else peak)
    return {"path": path, "kubernetes": kubernetes, "used": used, "cache": min(used, cache), "peak": peak}


def _size(status: str, name: str) -> int:
    match = re.search(rf"^{name}:\s+(\d+) kB", status, re.MULTILINE)
    return int(match[1]) * 1024 if match else 0


def _read(path: str) -> str:
    """Empty for a process that has ended, a cgroup that is gone, and one that holds only threads."""
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""
