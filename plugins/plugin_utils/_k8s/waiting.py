"""Waiting with a deadline. A missed deadline is a failure."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

from .._values.errors import EvictionError

T = TypeVar("T")


class Deadline:
    """A moment ``seconds`` from now, on a clock that is never set back."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._start = time.monotonic()

    @property
    def elapsed(self) -> float:
        """Seconds since the deadline was set."""
        return time.monotonic() - self._start

    @property
    def remaining(self) -> float:
        """Seconds left, never below zero."""
        return max(0.0, self.seconds - self.elapsed)

    @property
    def expired(self) -> bool:
        """Whether no time is left."""
        return self.remaining == 0

    def sleep(self, seconds: float) -> None:
        """Sleep, but not past the deadline."""
        time.sleep(min(seconds, self.remaining))


def poll(probe: Callable[[], T | None], deadline: Deadline, interval: float = 0.5) -> T | None:
    """Return the first true value of ``probe``, or None once a last look at the deadline found none."""
    while True:
        last = deadline.expired
        value = probe()
        if value:
            return value
        if last:
            return None
        deadline.sleep(interval)


def wait_for(
    probe: Callable[[], T | None], deadline: Deadline, what: str, *, interval: float = 0.5, code: str = "timeout"
) -> T:
    """Return the first true value of ``probe``, or fail with "waiting for ``what``"."""
    value = poll(probe, deadline, interval)
    if value is None:
        raise EvictionError(code, f"Gave up after {deadline.seconds:g} s of waiting for {what}.")
    return value
