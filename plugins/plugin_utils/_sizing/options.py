"""What the module's options, or the role's variables, ask of a sizing."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from .._history.model.period import start_of
from .._node_inventory.model import POOL_LABELS
from .._prometheus.model.period import read_period
from .._prometheus.model.source import Source
from .._values import lenient
from .._values.quantity import MEBIBYTE
from .model.values import Goal

T = TypeVar("T")

#: The options that the module and the role share.
NAMES = ("period", "interval", "surge_rate", "margin", "min_allocatable", "pool_labels", "since")
PERIOD, INTERVAL = 600.0, 10.0
LONGEST_PERIOD = 24 * 3600


@dataclass(frozen=True)
class Options:
    period: float
    interval: float
    goal: Goal
    pool_labels: Sequence[str]
    #: The start of the history, in seconds since 1970.
    since: float
    #: With this, ``period`` is the time before now that it is asked about.
    prometheus: Source | None = None


def read_options(given: Mapping[str, Any], prefix: str = "", prometheus: Source | None = None) -> Options:
    """``prefix`` makes an error name the role's variable."""

    def read(name: str, parse: Callable[[object, str], T], default: T) -> T:
        return default if lenient.is_blank(given.get(name)) else parse(given[name], prefix + name)

    no_rate: int | None = None
    goal = Goal(
        surge_rate=read("surge_rate", _rate, no_rate),
        margin=read("margin", _percent, Goal.margin),
        min_allocatable=read("min_allocatable", _percent, Goal.min_allocatable),
    )
    labels = lenient.string_list(given.get("pool_labels"), f"{prefix}pool_labels") or POOL_LABELS
    since = start_of(given.get("since"), f"{prefix}since", time.time())
    period = read_period(given.get("period"), f"{prefix}period") if prometheus else read("period", _time, PERIOD)
    return Options(period, read("interval", _time, INTERVAL), goal, labels, since, prometheus)


def _time(value: object, option: str) -> float:
    seconds = lenient.seconds(value, option)
    if not 1 <= seconds <= LONGEST_PERIOD:
        raise lenient.invalid(option, value, "must be from 1 second to 24 hours; a longer period takes a Prometheus")
    return seconds


def _percent(value: object, option: str) -> float:
    share = float(lenient.percent(value, option)[:-1])
    if 0 < share < 1 and "%" not in str(value):
        raise lenient.invalid(option, value, f"could mean {share:g}% or {share * 100:g}%; write it with its sign")
    return share


def _rate(value: object, option: str) -> int:
    rate = lenient.byte_rate(value, option)
    if rate < MEBIBYTE // 10:
        raise lenient.invalid(option, value, "is next to no growth in a second. Is a unit missing, as in 20Mi?")
    return rate
