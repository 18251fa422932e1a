"""Finds the OOM killer's strikes in the kernel's log, on cgroup v1 and v2 and under either cgroup driver."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from .log_lines import Line
from .log_records import OomKill

WANTED = re.compile(
    rb'oom-kill|Killed process|memory: usage|oom\.group|killed as a result of|"\[ *\d+\] +\d+ +\d+ |(?:"|\\n)shmem \d'
)
#: Kernels that had this line ported back leave out the constraint.
_SUMMARY = re.compile(r"oom-kill:.*?(?:,oom_memcg=([^,]*)|,global_oom)?,task_memcg=([^,]*),task=")
_SHARED = re.compile(r"^shmem (\d+)$", re.MULTILINE)
#: Before Linux 5.0.
_OLD_SUMMARY = re.compile(r"Task in (\S+) killed as a result of limit of ?(\S*)")
_KILLED = re.compile(
    r"Killed process (\d+) \((.*)\).* total-vm:\d+kB, anon-rss:(\d+)kB, file-rss:(\d+)kB(?:, shmem-rss:(\d+)kB)?"
)
_LIMIT = re.compile(r"memory: usage \d+kB, limit (\d+)kB")
#: The columns are pid, uid, tgid, total_vm and rss, then some that vary by release, and the name.
_TASK = re.compile(r"\[ *(\d+)\] +\d+ +\d+ +\d+ +(\d+) [-\d ]+ (.+)")
#: The systemd driver writes a UID with underscores. That of a static pod has no separators.
_POD = re.compile(r"kubepods.*?[/-]pod([0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){4}[0-9a-f]{8})")
_CONTAINER = re.compile(r"[0-9a-f]{64}")
#: The lines of one strike follow each other at once, even on a node that is thrashing.
_STRIKE_SECONDS = 60


@dataclass
class _Strike:
    time: float
    limit: int | None = None
    #: The cgroup that had run out, which is empty for the whole machine, and that of the process.
    exhausted: str | None = None
    cgroup: str = ""
    largest: tuple[int, int, str] | None = None
    #: By PID: the name, and the resident bytes that are anonymous, of files and shared.
    killed: dict[int, tuple[str, list[int]]] = field(default_factory=dict)
    shared: int | None = None
    takes_group: bool = False
    line: str = ""


def oom_kills(lines: Iterable[Line]) -> tuple[list[OomKill], list[float]]:
    """Return the kills, and the times of the lines about a kill that were not understood."""
    strikes, unread = [_Strike(0)], []
    for when, text in lines:
        strike, killed = strikes[-1], _KILLED.search(text)
        if "memory.oom.group" in text:
            strike.takes_group = True
            strike.cgroup = strike.cgroup or text.split()[2]
            continue
        is_over = strike.killed and not (killed and strike.takes_group and when - strike.time < 2)
        if is_over or "invoked oom-killer" in text or when - strike.time > _STRIKE_SECONDS:
            strikes.append(strike := _Strike(when))
        if killed:
            sizes = [1024 * int(part or 0) for part in killed.groups()[2:]]
            strike.killed.setdefault(int(killed[1]), (killed[2], sizes))  # A group's list repeats the first victim.
            strike.time, strike.line = when, strike.line or text
        elif summary := _SUMMARY.search(text):
            strike.exhausted, strike.cgroup = summary[1] or "", summary[2]
        elif summary := _OLD_SUMMARY.search(text):
            strike.cgroup, strike.exhausted = summary.groups()
        elif limit := _LIMIT.search(text):
            strike.limit = int(limit[1]) * 1024
        elif task := _TASK.match(text):
            row = (int(task[2]), int(task[1]), task[3])
            strike.largest = max(strike.largest or row, row)
        elif shared := _SHARED.search(text):
            strike.shared = int(shared[1])
        elif any(words in text for words in ("oom-kill:", "Killed process", "killed as a result of")):
            unread.append(when)
    return [_record(strike) for strike in strikes if strike.killed], unread


def _usage(strike: _Strike) -> int:
    """Each process counts the pages that it shares with the others, and no group can have held more than its limit."""
    anonymous, files, shared = zip(*(sizes for _name, sizes in strike.killed.values()))
    total: int = sum(anonymous) + max(files) + max(shared)
    return min(total, strike.limit or total)


def _record(strike: _Strike) -> OomKill:
    uid, container = _place(strike.cgroup)
    kill = OomKill(
        time=strike.time,
        scope=None,
        process=next(iter(strike.killed.values()))[0],
        uid=uid,
        container_id=container,
        pod=None,
        outside_pods=bool(strike.cgroup) and uid is None,
        best_effort="besteffort" in strike.cgroup,
        usage=_usage(strike),
        limit=strike.limit,
        cgroup=strike.exhausted or None,
        shared=strike.shared,
        largest=strike.largest[2] if strike.largest else None,
        was_largest=strike.largest is not None and strike.largest[1] in strike.killed,
        line=strike.line,
    )
    if strike.exhausted is None:
        # In a storm the kernel leaves its summary out. Its last line still tells the machine from a cgroup.
        kill["scope"] = "node" if strike.line.startswith("Out of memory") else None
        return kill
    exhausted_pod, exhausted_container = _place(strike.exhausted)
    if exhausted_pod:
        kill["scope"] = "container" if exhausted_container else "pod"
    elif "kubepods" in strike.exhausted:
        kill["scope"] = "pods"
    else:
        # A limit above the pods' cgroup is that of a node which is itself a container.
        kill["scope"] = "node" if uid or strike.exhausted in ("", "/") else "service"
    return kill


def _place(cgroup: str) -> tuple[str | None, str | None]:
    """The pod and the container of a cgroup. Of pods within pods, the innermost is the one that was hit."""
    pods = list(_POD.finditer(cgroup))
    if not pods:
        return None, None
    container = _CONTAINER.search(cgroup, pods[-1].end())
    return pods[-1][1].replace("_", "-"), container[0] if container else None
