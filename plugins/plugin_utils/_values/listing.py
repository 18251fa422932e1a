"""Keeping long lists readable, without hiding that they were cut."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

DEFAULT_LIMIT = 100


def some(names: Sequence[object], shown: int = 8) -> str:
    """Name the first few for a message, and count the rest."""
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(str, names[:shown])) + rest


def count(number: int, noun: str) -> str:
    """Write ``1 pod`` or ``2 pods``."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


class Caps:
    """Cuts lists to ``limit`` entries (0 for all) and counts, by list, the entries left out."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.omitted: dict[str, int] = {}

    def __call__(self, name: str, entries: Sequence[T]) -> list[T]:
        if self._limit and len(entries) > self._limit:
            self.omitted[name] = self.omitted.get(name, 0) + len(entries) - self._limit
            return list(entries[: self._limit])
        return list(entries)

    def notice(self) -> str:
        """Return a sentence to append to a message if anything was cut."""
        return f" Lists are cut at {self._limit} entries; set limit: 0 for all." if self.omitted else ""
