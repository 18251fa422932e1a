"""Waiting with a deadline. A missed deadline is a failure."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from .._values.errors import EvictionError

T = TypeVar("T")

#: What a request gets however late it starts, so that a last look, a read-back or a clean-up is possible.
LAST_LOOK = 5.0
#: How long past a deadline such requests may go on, as long as they are answered.
OVERTIME = 30.0

_innermost: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


class Deadline:
    """A moment ``seconds`` from now, on a clock that is never set back."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._start = time.monotonic()
        self._silent_since: dict[str, float] = {}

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

    def allowance(self, peer: str) -> float:
        """Seconds that a request to ``peer`` may take. A peer that is silent past the deadline gets one more look."""
        end = min(self.seconds + OVERTIME, self._silent_since.get(peer, self.elapsed) + LAST_LOOK)
        return max(self.remaining, end - self.elapsed)

    def note(self, peer: str, *, answered: bool) -> None:
        """Record how a request to ``peer`` ended."""
        if answered:
            self._silent_since.pop(peer, None)
        elif self.expired:
            self._silent_since.setdefault(peer, self.elapsed)


@contextmanager
def within(deadline: Deadline) -> Iterator[Deadline]:
    """Bound the block's requests, those of its thread pools included, by this deadline in place of the task's."""
    token = _innermost.set(deadline)
    try:
        yield deadline
    finally:
        _innermost.reset(token)


def innermost() -> Deadline | None:
    """Return the deadline of the nearest enclosing ``within``."""
    return _innermost.get()


def poll(probe: Callable[[], T | None], deadline: Deadline, interval: float = 0.5) -> T | None:
    """Return the first true value of ``probe``, or None once a last look at the deadline found none."""
    while True:
        last = deadline.expired
        with within(deadline):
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
