"""Running one request per object on a few threads, and accounting for every object afterwards."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from .._values.errors import EvictionError

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

THREADS = 16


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

    def attempt(key: K) -> None:
        if give_up_after is None or len(failed) < give_up_after:
            try:
                done[key] = work(key)
            except EvictionError as error:
                failed[key] = error

    pool = ThreadPoolExecutor(THREADS)
    try:
        # Runs that overlap would otherwise meet at every object, and conflict there again and again.
        list(pool.map(attempt, random.sample(ordered, len(ordered))))
    finally:
        pool.shutdown(cancel_futures=True)
    return Tally(
        {key: done[key] for key in ordered if key in done},
        {key: failed[key] for key in ordered if key in failed},
        [key for key in ordered if key not in done and key not in failed],
    )


def run_all(work: Callable[[K], V], keys: Iterable[K]) -> dict[K, V]:
    """Return ``work``'s value for each key, or raise its first failure."""
    tally = attempt_all(work, keys, give_up_after=1)
    for error in tally.failed.values():
        raise error
    return tally.done
