"""The endings along time, in one lane for each node and cause. Its size does not grow with their number."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..._values.listing import count, some
from ..._values.timestamps import epoch_seconds
from .history import Eviction, stamp
from .words import name

COLUMNS, MOST_NODES, _TICKS = 120, 30, 4
#: The axis spans the endings and not the period, in which one night's storm would be a single column.
_SHORTEST_SECONDS = 120


class Mark(NamedTuple):
    """`left` and `height` are shares of the lane."""

    left: float
    height: float
    title: str


class Lane(NamedTuple):
    cause: str
    total: int
    marks: list[Mark]


class Timeline(NamedTuple):
    #: Evenly spread, from the left edge to the right one.
    ticks: list[str]
    #: By node, the one with the most endings first.
    lanes: dict[str, list[Lane]]


def timeline_of(evictions: Sequence[Eviction]) -> Timeline:
    """There must be an ending."""
    times = [epoch_seconds(each["time"]) for each in evictions]
    span = max((max(times) - min(times)) * 1.05, _SHORTEST_SECONDS)
    start = (min(times) + max(times) - span) / 2
    ranked = [node for node, _number in Counter(each["node"] for each in evictions).most_common()]
    rows = dict.fromkeys(ranked, count(len(ranked) - MOST_NODES, "other node"))
    rows |= {node: node or "node not known" for node in ranked[:MOST_NODES]}
    cells: dict[tuple[str, str], dict[int, list[Eviction]]] = defaultdict(lambda: defaultdict(list))
    for when, each in zip(times, evictions):
        cells[rows[each["node"]], each["cause"]][int((when - start) / span * COLUMNS)].append(each)
    most = max(len(cell) for lane in cells.values() for cell in lane.values())
    lanes: dict[str, list[Lane]] = {row: [] for row in rows.values()}
    for (row, cause), lane in sorted(cells.items()):
        marks = [Mark(column / COLUMNS, 0.3 + 0.7 * len(cell) / most, _title(cell)) for column, cell in lane.items()]
        lanes[row].append(Lane(cause, sum(map(len, lane.values())), marks))
    return Timeline([stamp(start + span * tick / _TICKS) for tick in range(_TICKS + 1)], lanes)


def _title(cell: Sequence[Eviction]) -> str:
    return f"{min(each['time'] for each in cell)}: {some([name(each) for each in cell], 3)}"
