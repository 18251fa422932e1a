"""Doing network work on a thread that can be left behind when a deadline passes.

Nothing else bounds it: a socket's timeout starts anew with every byte, and does not cover looking up a name.
The standard library's executors would make the process wait for such a thread before it exits.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from .waiting import Deadline

T = TypeVar("T")


class Overdue(Exception):
    """The deadline passed first. The work may still be going on."""


class Background:
    """Keeps its threads for further work, as starting one costs as much as a request."""

    def __init__(self) -> None:
        self._idle: list[_Thread] = []

    def run(self, work: Callable[[], T], deadline: Deadline) -> T:
        """Return what ``work`` returns, or raise what it raises."""
        try:
            thread = self._idle.pop()
        except IndexError:
            thread = _Thread()
        thread.inbox.put(work)
        try:
            outcome: T = thread.outbox.get(timeout=deadline.remaining)
        except Empty:
            raise Overdue from None
        self._idle.append(thread)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


class _Thread:
    """Ends once nothing refers to it and its work is over."""

    def __init__(self) -> None:
        self.inbox: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
        self.outbox: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=_serve, args=(self.inbox, self.outbox), daemon=True).start()
        weakref.finalize(self, self.inbox.put, None)


def _serve(inbox: SimpleQueue[Callable[[], Any] | None], outbox: SimpleQueue[Any]) -> None:
    while work := inbox.get():
        try:
            outbox.put(work())
        except Exception as error:
            outbox.put(error)
        del work  # It refers to its owner, which could otherwise never go.
