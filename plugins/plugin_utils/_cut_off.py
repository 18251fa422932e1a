"""A deadline for whatever a task does on one host."""

from __future__ import annotations

import contextlib
import signal
import time
from collections.abc import Iterator

from ._values.errors import EvictionError


@contextlib.contextmanager
def cut_off_after(seconds: float) -> Iterator[None]:
    """A connection has no deadline for a command. The task keyword `timeout` would lose the result."""

    def interrupt(*_arguments: object) -> None:
        raise EvictionError("timeout", f"The host gave no answer within {seconds:.0f} s.")

    began, handler = time.monotonic(), signal.signal(signal.SIGALRM, interrupt)
    # It repeats, as Ansible goes back to the same host to tidy up.
    pending, _interval = signal.setitimer(signal.ITIMER_REAL, seconds, 2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, max(0.1, pending - (time.monotonic() - began)) if pending else 0)
        signal.signal(signal.SIGALRM, handler)
