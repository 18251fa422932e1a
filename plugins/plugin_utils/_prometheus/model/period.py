"""A period of history, the days in which it is asked for, and how much of it Prometheus had."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from ..._values import lenient
from ..._values.listing import count

DAY = 24 * 3600
DEFAULT_PERIOD, LONGEST_PERIOD = 14 * DAY, 90 * DAY
#: Prometheus takes a sample to hold for this long, so a finer look finds no further gap.
LOOKBACK = 300


class Span(NamedTuple):
    """The seconds before ``end``, which is in seconds since 1970."""

    end: int
    seconds: int

    @property
    def step(self) -> int:
        return min(LOOKBACK, max(1, self.seconds // 20))


class Coverage(TypedDict):
    """Seconds: those asked for, those with data, and those without it since the first sample."""

    asked: int
    covered: int
    missing: int


def read_period(value: object, option: str) -> int:
    seconds = DEFAULT_PERIOD if lenient.is_blank(value) else lenient.seconds(value, option)
    if not 30 <= seconds <= LONGEST_PERIOD:
        raise lenient.invalid(option, value, "must be from 30 seconds to 90 days, such as 14d")
    return int(seconds)


def days_of(period: Span) -> list[Span]:
    """Equal parts of a day at most, the oldest first."""
    number = math.ceil(period.seconds / DAY)
    length = math.ceil(period.seconds / number)
    return [Span(period.end - length * back, length) for back in reversed(range(number))]


def coverage_of(period: Span, covered: Sequence[float], first: float) -> Coverage:
    """``covered`` has the seconds of each day. What is before the first sample is beyond the retention, and no gap."""
    total = min(period.seconds, round(sum(covered)))
    missing = round(period.end - first - total)
    return Coverage(asked=period.seconds, covered=total, missing=missing if missing > 2 * period.step else 0)


def length(seconds: float) -> str:
    """Write a time for people to read."""
    for unit, size in (("day", DAY), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1):g} {unit}s"
    return count(round(seconds), "second")


def describe(coverage: Coverage) -> str:
    had, asked = length(coverage["covered"]), length(coverage["asked"])
    gaps = f", with gaps of {length(coverage['missing'])}" if coverage["missing"] else ""
    return f"{had} of history{'' if had == asked else f' out of {asked}'}{gaps}"
