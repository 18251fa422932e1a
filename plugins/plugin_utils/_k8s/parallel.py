"""Running one request per object on a few threads, and accounting for every object afterwards."""

from __future__ import annotations

import random
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from .._values.errors import EvictionError, unexpected
from .waiting import Deadline, within

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

THREADS = 16
#: ``read_all`` adds a thread for each one that is stuck, up to this many in all.
MOST_THREADS = 256
_STUCK_SECONDS = 0.5


@dataclass
class Tally(Generic[K, V]):
    """How it went for each key, in the order given."""

    done: dict[K, V] = field(default_factory=dict)
    failed: dict[K, EvictionError] = field(default_factory=dict)
    untried: list[K] = field(default_factory=list)


def attempt_all(work: Callable[[K], V], keys: Iterable[K], give_up_after: int | None = THREADS) -> Tally[K, V]:
    """Run ``work`` for each key. After that many failures the cause is taken to be general, and the rest left."""
    ordered = list(keys)
    done: dict[K, V] = {}
    failed: dict[K, EvictionError] = {}
    context = copy_context()  # It carries the caller's deadline.

    def attempt(key: K) -> None:
        if give_up_after is None or len(failed) < give_up_after:
            context.copy().run(_record, work, key, done, failed)

    pool = ThreadPoolExecutor(THREADS)
    try:
        # Runs that overlap would otherwise meet at every object, and conflict there again and again.
        list(pool.map(attempt, random.sample(ordered, len(ordered))))
    finally:
        pool.shutdown(cancel_futures=True)
    return _tally(ordered, done, failed)


def ahead(source: Iterator[V]) -> Iterator[V]:
    """Yield what ``source`` yields, which must not be None, and fetch the next while the caller works on the last."""
    context = copy_context()

    def fetch() -> V | None:
        return context.run(lambda: next(source, None))

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(fetch)
        while (found := coming.result()) is not None:
            coming = pool.submit(fetch)
            yield found


def run_all(work: Callable[[K], V], keys: Iterable[K]) -> dict[K, V]:
    """Return ``work``'s value for each key, or raise its first failure."""
    tally = attempt_all(work, keys, give_up_after=1)
    for error in tally.failed.values():
        raise error
    return tally.done


def read_all(work: Callable[[K], V], keys: Iterable[K], deadline: Deadline) -> Tally[K, V]:
    """Run ``work``, which must only read, for each key, and return by the deadline with each key done or failed.

    Keys that hang do not hold up the others.
    """
    ordered = list(dict.fromkeys(keys))
    waiting = deque(ordered)
    done: dict[K, V] = {}
    failed: dict[K, EvictionError] = {}
    began: dict[K, float] = {}
    progress = threading.Condition()
    patience = min(_STUCK_SECONDS, deadline.seconds / 40)

    def has_room() -> bool:
        moving = sum(start > time.monotonic() - patience for start in began.values())
        return moving < THREADS and len(began) < MOST_THREADS

    def attempt(key: K) -> None:
        with within(deadline):
            _record(work, key, done, failed)
        with progress:
            del began[key]
            progress.notify()

    with progress:
        while (waiting or began) and not deadline.expired:
            if waiting and has_room():
                key = waiting.popleft()
                began[key] = time.monotonic()
                threading.Thread(target=attempt, args=(key,), daemon=True).start()
            else:
                progress.wait(min(patience / 2, deadline.remaining))
        tally = _tally(ordered, dict(done), dict(failed))
    for key in tally.untried:
        how = "was not read" if key in waiting else "gave no complete answer"
        tally.failed[key] = EvictionError("timeout", f"{key} {how} within the timeout of {deadline.seconds:g} s.")
    return _tally(ordered, tally.done, tally.failed)


def _record(work: Callable[[K], V], key: K, done: dict[K, V], failed: dict[K, EvictionError]) -> None:
    try:
        done[key] = work(key)
    except EvictionError as error:
        failed[key] = error
    except Exception as error:  # One object's odd answer must not lose the account of all the others.
        failed[key] = unexpected(error)
        failed[key].__cause__ = error


def _tally(ordered: list[K], done: dict[K, V], failed: dict[K, EvictionError]) -> Tally[K, V]:
    return Tally(
        {key: done[key] for key in ordered if key in done},
        {key: failed[key] for key in ordered if key in failed},
        [key for key in ordered if key not in done and key not in failed],
    )
