"""Shows that a task is alive, whatever it is waiting for."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

#: How long a task may be silent before it first says so, and from then on.
FIRST_SECONDS, LATER_SECONDS = 60.0, 120.0


class Pulse:
    """`host` is empty for a task that serves all hosts."""

    def __init__(self, show: Callable[[str], None], host: str) -> None:
        self._show, self._where, self._began = show, f" on {host}" if host else "", time.monotonic()
        self._over, self._thread = threading.Event(), threading.Thread(target=self._beat, daemon=True)
        self.restart()

    def restart(self) -> None:
        """The task has said something itself."""
        self._due = time.monotonic() + FIRST_SECONDS

    def __enter__(self) -> Pulse:
        self._thread.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._over.set()
        self._thread.join()

    def _beat(self) -> None:
        while not self._over.wait(self._due - time.monotonic()):
            if (now := time.monotonic()) >= self._due:
                self._due = now + LATER_SECONDS
                self._show(f"Still working{self._where}, after {(now - self._began) / 60:.0f} min.")
