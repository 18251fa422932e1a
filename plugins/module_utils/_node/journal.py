"""What a node remembers of a change that is not final yet, and the lock that keeps changes apart.

The journal is written once, to disk, before anything else is touched. Whatever follows only renames it or writes
to /run, and so needs no disk space. A reboot empties /run, which makes the change due to be undone at once.
"""

from __future__ import annotations

import fcntl
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypedDict, cast

from . import files
from .errors import EvictionError
from .host import Needs
from .kubelet_facts import Watched

FORMAT = 1
STATE = "/var/lib/headroom-eviction"
RUNTIME = "/run/headroom-eviction"
#: A journal holds each changed file twice, and one of them may be the record, which holds another twice.
_LARGEST = 16 * files.LARGEST


class _FileChange(TypedDict):
    path: str
    before: str | None  # digests; None where there is no file
    after: str | None
    force: bool  # ours, so restored whoever has written it since
    volatile: bool  # the service itself rewrites it


class FileChange(_FileChange, total=False):
    """One file of a change. Release 0.1.0 wrote none of the optional keys, here or in `Entry`."""

    old: str | None  # base64
    new: str | None
    mode: int  # of a file that has to be made anew
    implied: dict[str, dict[str, str]] | None  # for a file edited in place: what a mapping that it lacks stands for


class ServiceFields(TypedDict):
    """The arguments of `health.Service`."""

    unit: str
    healthz: Sequence[str] | None
    settle: float
    supervised: bool
    log_file: str | None


class Conditions(TypedDict):
    """What the controller knows that a start on the previous files depends on."""

    objections: list[str]  # to those files themselves
    watched: Watched
    host: Needs
    cgroups: list[str]
    shrinks: bool  # whether allocatable is smaller on the previous files
    pods_folder: str
    node: str
    kubeconfig: str | None  # the kubelet's
    extended_resources: dict[str, str]


class Baseline(TypedDict):
    """The node as it was before the change."""

    inputs: dict[str, str]
    pods: list[str]
    processes: list[int]


class Suspended(TypedDict):
    """The trial that a change replaces, and that goes on if the change is undone."""

    due: float
    paths: list[str]


class _Entry(TypedDict):
    id: str
    files: list[FileChange]
    created_folders: list[str]
    unit: str | None
    service: ServiceFields | None
    reload: bool
    lift_on_undo: list[str]
    prune: list[str]
    timeout: float
    note: Any  # the controller's own


class Entry(_Entry, total=False):
    conditions: Conditions
    baseline: Baseline
    suspends: Suspended
    left: list[str]  # once set aside: the files that may still hold the change


class Timer(TypedDict):
    seconds_left: float
    trial: bool


class Held(TypedDict):
    """Why an undo left these processes running."""

    reasons: list[str]
    processes: list[int]


class Journal:
    """The journal of one subject, such as the kubelet. Subjects change independently of each other."""

    def __init__(self, subject: str) -> None:
        self.subject = subject
        self.path = f"{STATE}/{subject}.pending.json"
        self.unfinished_path = f"{STATE}/{subject}.unfinished.json"
        self._suspended = files.beside(self.path, "old")
        self._timer = f"{RUNTIME}/{subject}.timer"
        self._held = f"{RUNTIME}/{subject}.held"

    @contextmanager
    def locked(self, seconds: float) -> Iterator[None]:
        """Hold the subject's lock, which the kernel frees if this process dies."""
        os.makedirs(RUNTIME, mode=0o700, exist_ok=True)
        deadline = time.monotonic() + seconds
        with open(f"{RUNTIME}/{self.subject}.lock", "w") as lock:
            while not _acquire(lock.fileno()):
                if time.monotonic() > deadline:
                    raise EvictionError("node_busy", f"Another run is still changing the {self.subject} on this node.")
                time.sleep(0.1)
            yield

    def read(self) -> Entry | None:
        return _load(self.path)

    def write(self, entry: Entry) -> None:
        _store(self.path, {"format": FORMAT, **entry})

    def close(self) -> None:
        staged = (files.beside(each, "new") for each in (self.path, self.unfinished_path))
        for path in (*staged, self.path, self._suspended, self._timer):
            files.remove(path)

    def undo_in(self, seconds: float, *, trial: bool = False) -> None:
        _store(self._timer, {"due": time.monotonic() + seconds, "trial": trial})

    def timer(self) -> Timer | None:
        """Seconds left and whether the change is a confirmed trial; None after a reboot."""
        try:
            timer = json.loads(files.read_text(self._timer))
            return {"seconds_left": max(0.0, timer["due"] - time.monotonic()), "trial": timer["trial"]}
        except (ValueError, LookupError, TypeError):
            return None

    def seconds_left(self) -> float:
        return timer["seconds_left"] if (timer := self.timer()) else 0.0

    def suspend(self) -> None:
        """Keep the present entry while another is written over it."""
        files.remove(self._suspended)
        os.link(self.path, self._suspended)

    def resume(self, suspended: Suspended, *, booting: bool = False) -> None:
        """Bring back the entry that was suspended, with the time that it had."""
        if os.path.exists(self._suspended):
            files.rename(self._suspended, self.path)
            files.remove(self._suspended)  # A rename between two links of one file leaves both.
        if not booting:
            self.undo_in(suspended["due"] - time.monotonic(), trial=True)

    def set_aside(self, entry: Entry, left: list[str], held: Held | None) -> None:
        """Close the journal, and keep its entry as the note of an undo that a controller has to finish."""
        if held:
            _store(self._held, held)
        files.rename(self.path, self.unfinished_path)
        with suppress(OSError):  # Without this key, every file that was edited in place counts as left.
            _store(self.unfinished_path, {**entry, "left": left})
        self.close()

    def unfinished(self) -> Entry | None:
        return _load(self.unfinished_path)

    def held(self) -> Held | None:
        try:
            return cast(Held, json.loads(files.read_text(self._held)))
        except ValueError:
            return None

    def forget_unfinished(self) -> None:
        files.remove(self.unfinished_path)
        files.remove(self._held)


def backup(entry: Entry, path: str) -> str:
    """The hard link to a file's previous version. A suspended trial keeps its own."""
    return files.beside(path, "trial" if "suspends" in entry else "old")


def _store(path: str, value: object) -> None:
    files.write(path, json.dumps(value).encode(), 0o600)


def _load(path: str) -> Entry | None:
    content = files.read(path, _LARGEST)
    if content is None:
        return None
    try:
        entry = json.loads(content)
        if entry["format"] > FORMAT:
            raise EvictionError("newer_format", f"{path} was written by a newer release; upgrade the collection.")
        if entry.keys() >= _Entry.__annotations__.keys() and all(
            each.keys() >= _FileChange.__annotations__.keys() for each in entry["files"]
        ):
            return cast(Entry, entry)
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise EvictionError(
        "damaged_record",
        f"{path} is damaged, so the change that it describes cannot be undone. Delete it, which keeps the files as "
        "they are, and run the task again. The previous version of a changed file is .NAME.headroom-old beside it.",
    )


def _acquire(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
