"""Processes, as /proc shows them."""

from __future__ import annotations

import filecmp
import glob
import os
import time


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def command_line(pid: int) -> list[str]:
    return _read(f"/proc/{pid}/cmdline").split("\0")[:-1]


def environment(pid: int) -> dict[str, str]:
    return dict(entry.partition("=")[::2] for entry in _read(f"/proc/{pid}/environ").split("\0") if entry)


def executable(pid: int) -> str:
    """The path from which the process was started, whatever lies there now. Empty once it has ended."""
    try:
        return os.readlink(f"/proc/{pid}/exe").removesuffix(" (deleted)")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def runs(pid: int, program: str) -> bool:
    """Whether the file has the content of the process's binary. A process that has ended differs from nothing."""
    running = f"/proc/{pid}/exe"
    try:
        return os.path.samefile(running, program) or filecmp.cmp(running, program, shallow=False)
    except (FileNotFoundError, ProcessLookupError):
        return not executable(pid)


def seen_by(pid: int, path: str) -> str:
    """Where the host finds what a process, perhaps in a container, knows by this path."""
    root = f"/proc/{pid}/root"
    return root + path if os.path.exists(root) and not os.path.samefile(root, "/") else path


def _status(pid: int) -> list[str]:
    """The fields of /proc/PID/stat after the name, which may itself hold spaces."""
    return _read(f"/proc/{pid}/stat").rpartition(")")[2].split()


def started_at(pid: int) -> float | None:
    """When the process started, on the clock that dates files."""
    status = _status(pid)
    if not status:
        return None
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + int(status[19]) / os.sysconf("SC_CLK_TCK")


def kubelet_below(ancestor: int) -> int | None:
    """The process named kubelet that descends from another."""
    for path in glob.glob("/proc/[0-9]*/comm"):
        if _read(path).strip() == "kubelet":
            pid = parent = int(path.split("/")[2])
            while parent > 1 and (status := _status(parent)):
                parent = int(status[1])
                if parent == ancestor:
                    return pid
    return None


def kubelet_of(main: int) -> int | None:
    """A unit's kubelet: its main process, or one below that. None where the kubelet is built into another program."""
    name = os.path.basename("".join(command_line(main)[:1]))
    return main if name == "kubelet" else kubelet_below(main) or (main if "kubelet" in name else None)


def identity(main: int) -> list[str]:
    """What tells a unit's present processes from all others since the boot: their IDs and start times."""
    return [f"{pid} {_status(pid)[19:20]}" for pid in (main, kubelet_of(main)) if pid]
