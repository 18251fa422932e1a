"""What a node remembers of a change that is not final yet, and the lock that keeps changes apart.

The journal is written once, to disk, before anything else is touched. The time at which to undo it lives
in /run, so that moving it needs no disk space and a reboot, which empties /run, makes it due at once.
"""

from __future__ import annotations

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import files
from .errors import EvictionError

FORMAT = 1
STATE = "/var/lib/headroom-eviction"
RUNTIME = "/run/headroom-eviction"

Entry = dict[str, Any]


class Journal:
    """The journal of one subject, such as the kubelet. Subjects change independently of each other."""

    def __init__(self, subject: str) -> None:
        self.subject = subject
        self.path = f"{STATE}/{subject}.pending.json"
        self._timer = f"{RUNTIME}/{subject}.timer"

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
        content = files.read(self.path)
        if content is None:
            return None
        entry: Entry = json.loads(content)
        if entry["format"] > FORMAT:
            raise EvictionError("newer_format", f"{self.path} was written by a newer release; upgrade the collection.")
        return entry

    def write(self, entry: Entry) -> None:
        files.write(self.path, json.dumps({"format": FORMAT, **entry}).encode(), 0o600)

    def close(self) -> None:
        files.remove(self.path)
        files.remove(self._timer)

    def undo_in(self, seconds: float, *, trial: bool = False) -> None:
        files.write(self._timer, json.dumps({"due": time.monotonic() + seconds, "trial": trial}).encode(), 0o600)

    def timer(self) -> dict[str, Any] | None:
        """Seconds left and whether the change is a confirmed trial; None after a reboot."""
        content = files.read(self._timer)
        if content is None:
            return None
        timer = json.loads(content)
        return {"seconds_left": max(0.0, timer["due"] - time.monotonic()), "trial": timer["trial"]}

    def status(self) -> dict[str, Any] | None:
        """The pending change as the controller sees it."""
        entry = self.read()
        if entry is None:
            return None
        return {"id": entry["id"], "note": entry["note"], **(self.timer() or {"seconds_left": 0.0, "trial": False})}


def _acquire(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
