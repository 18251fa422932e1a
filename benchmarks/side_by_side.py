"""Times a module and its kubectl peer as whole processes, taking turns on one API server."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROUNDS = 3


@dataclass(frozen=True)
class Cost:
    """Wall-clock time, and the peak resident memory of a process and its descendants together."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:5.1f} s {self.megabytes:5.0f} MB"


def playbook(folder: Path, module: str, arguments: Mapping[str, Any], expected: str) -> list[str]:
    """Return the command that runs one task, which fails unless its ``result`` is as ``expected``."""
    task = {f"headroom.eviction.{module}": arguments, "register": "result", "failed_when": f"not ({expected})"}
    path = folder / f"{module}.yml"
    path.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}]))
    return ["ansible-playbook", str(path)]


def measure(command: Sequence[str], env: Mapping[str, str]) -> Cost:
    """Run a command to its end, discarding what it prints."""
    peak, finished = 0, threading.Event()

    def sample() -> None:
        nonlocal peak
        while not finished.wait(0.2):
            peak = max(peak, _resident_kilobytes(process.pid))

    started = time.monotonic()
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        threading.Thread(target=sample, daemon=True).start()
    seconds = time.monotonic() - started
    finished.set()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(seconds, peak * 1024 / 1e6)


def cpu_seconds(command: Sequence[str], env: Mapping[str, str] | None = None, cwd: Path | None = None) -> float:
    """Run a command to its end, and return the CPU time of it and its descendants."""
    before = os.times()
    subprocess.run(command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def typical(costs: Sequence[Cost]) -> Cost:
    """Return the median time with the highest peak."""
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def _resident_kilobytes(root: int) -> int:
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            children.setdefault(int(stat.read_text().rpartition(")")[2].split()[1]), []).append(int(stat.parent.name))
    total, family = 0, [root]
    for pid in family:
        family += children.get(pid, [])
        with suppress(OSError, IndexError):
            total += int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0])
    return total
