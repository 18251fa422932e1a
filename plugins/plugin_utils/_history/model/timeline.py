"""The terminations along time, in one lane for each node and cause. Its size does not grow with their number."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..._document.model.document import Axis, Bar, Color, Label, Row, Span, Table
from ..._values.listing import count, some
from ..._values.timestamps import epoch_seconds, stamp
from .entries import Eviction
from .formatting import name

COLUMNS, MOST_NODES, _TICKS = 120, 30, 4
#: The axis spans the terminations and not the period, in which one night's storm would be a single column.
_SHORTEST_SECONDS = 120
_COLORS: dict[str, Color] = {
    "node_pressure": "amber",
    "oom_node": "red",
    "storage_limit": "brown",
    "preemption": "teal",
    "admission": "green",
    **dict.fromkeys(("oom_limit", "liveness", "crash"), "pink"),
    **dict.fromkeys(("taint", "shutdown", "node_removed"), "purple"),
    **dict.fromkeys(("api", "autoscaler", "descheduler", "koordlet"), "blue"),
}


def label(cause: str) -> Label:
    return Label(cause, _COLORS.get(cause, "grey"))


def timeline_of(entries: Sequence[Eviction]) -> Table:
    """The node with the most terminations comes first."""
    if not entries:
        return Table((), ())
    times = [epoch_seconds(each["time"]) for each in entries]
    span = max((max(times) - min(times)) * 1.05, _SHORTEST_SECONDS)
    start = (min(times) + max(times) - span) / 2
    ranked = [node for node, _number in Counter(each["node"] for each in entries).most_common()]
    rows = dict.fromkeys(ranked, count(len(ranked) - MOST_NODES, "other node"))
    rows |= {node: node or "node not known" for node in ranked[:MOST_NODES]}
    lanes: dict[str, dict[str, dict[int, list[Eviction]]]] = {row: defaultdict(dict) for row in rows.values()}
    for when, each in zip(times, entries):
        lanes[rows[each["node"]]][each["cause"]].setdefault(int((when - start) / span * COLUMNS), []).append(each)
    most = max(len(cell) for own in lanes.values() for lane in own.values() for cell in lane.values())

    def bar(cause: str, lane: dict[int, list[Eviction]]) -> Bar:
        spans = [
            Span(column / COLUMNS, 0.9 / COLUMNS, label(cause).color, 0.3 + 0.7 * len(cell) / most, _title(cell))
            for column, cell in lane.items()
        ]
        return Bar(spans)

    stamps = [stamp(start + span * tick / _TICKS) for tick in range(_TICKS + 1)]
    ticks = [f"{each[11:19]}\n{each[:10]}" for each in stamps]
    return Table(
        ["node", "cause", "count", Axis(ticks)],
        [
            Row([row, label(cause), str(sum(map(len, lane.values()))), bar(cause, lane)])
            for row, own in lanes.items()
            for cause, lane in sorted(own.items())
        ],
    )


def _title(cell: Sequence[Eviction]) -> str:
    return f"{min(each['time'] for each in cell)}: {some([name(each) for each in cell], 3)}"
