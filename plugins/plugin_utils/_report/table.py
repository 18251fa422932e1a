"""The report for a terminal: short at any fleet size, with the worst rows kept."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Sequence

from .._kubelet.model.drift import shown
from .._values.listing import some
from . import words
from .model.audit import NodeEntry
from .model.changes import Changes
from .model.report import DrillEntry, Group, Report

MOST_ROWS = 20
MOST_SETTINGS = 40
MOST_MESSAGES = 3
MOST_ORDERS = 6
_WIDTH = 116


def render_table(report: Report) -> str:
    """Return the headline, the findings, and a row for each drill, or the settings and a row for each node."""
    is_audit, nodes = report["kind"] == "audit", report["nodes"]
    head = [f"{report['name']}: {words.headline(report)}", words.cluster(report), *words.caveats(report)]
    # Beside drills, a node's own findings would bury the result; the files have them.
    groups = [group for group in report["findings"] if is_audit or group["code"] == "drill_failed"]
    parts = [head, [line for group in groups for line in finding_lines(group)]]
    if is_audit:
        parts += [
            _setting_rows(nodes),
            _orders(nodes),
            _machine_rows(nodes),
            _node_rows(nodes),
            _changes(report["changes"]),
        ]
    else:
        parts.append(_drill_rows(report["drills"]))
    return words.printable("\n\n".join("\n".join(part) for part in parts if part))


def finding_lines(group: Group) -> list[str]:
    messages = group["messages"]
    lines = [_one_line(f"{group['severity']} {group['code']}: {some(group['nodes'], 3) or 'the cluster'}")]
    for item in messages[:MOST_MESSAGES]:
        where = f"{some(item['nodes'], 2)}: " if item["nodes"] and item["nodes"] != group["nodes"] else ""
        lines += textwrap.wrap(
            where + item["message"], _WIDTH, initial_indent="  - ", subsequent_indent="    ", max_lines=6
        )
    if len(messages) > MOST_MESSAGES:
        lines.append(f"  - and {len(messages) - MOST_MESSAGES} more")
    return lines


def _setting_rows(nodes: Sequence[NodeEntry]) -> list[str]:
    counts = Counter(
        (item["setting"], shown(item["value"]), item["source"] or "unknown")
        for node in nodes
        for item in node["values"]
    )
    rows = [[setting, value, str(count), source] for (setting, value, source), count in sorted(counts.items())]
    return columns(["setting", "value", "nodes", "source"], rows, MOST_SETTINGS)


def _orders(nodes: Sequence[NodeEntry]) -> list[str]:
    sharing: dict[tuple[str, ...], list[str]] = {}
    for node in nodes:
        for title, order in words.filling(node["firing_order"]).items():
            sharing.setdefault((title, *words.steps(order)), []).append(node["name"])
    commonest = sorted(sharing.items(), key=lambda item: -len(item[1]))[:MOST_ORDERS]
    lines = []
    for (title, *sentences), names in sorted(commonest, key=lambda item: item[0][0]):
        lines.append(_one_line(f"{title} on {some(names, 2)}:"))
        lines += [f"  {number}. {_one_line(text)}" for number, text in enumerate(sentences, 1)]
    return lines + _rest(len(sharing) - MOST_ORDERS)


def _machine_rows(nodes: Sequence[NodeEntry]) -> list[str]:
    alike: dict[str, list[NodeEntry]] = {}
    for node in nodes:
        if node["machine"]:
            alike.setdefault(words.machine(node), []).append(node)
    rows = []
    for kind, members in sorted(alike.items(), key=lambda item: -len(item[1])):
        stalls = [words.stalls(node) for node in members]
        names = dict.fromkeys(name for each in stalls for name in each)
        highest = {name: max(each.get(name, 0) for each in stalls) for name in names}
        rows.append([kind, some([node["name"] for node in members], 1), words.psi(highest)])
    return columns(["machine", "nodes", "highest PSI"], rows, MOST_ORDERS)


def _node_rows(nodes: Sequence[NodeEntry]) -> list[str]:
    left = [f"{title} left" for title in words.GLANCE.values()]
    rows = [
        [
            node["name"],
            node["status"],
            node["version"] or "unknown",
            *(words.headroom(node, signal) for signal in words.GLANCE),
            words.drift(node),
            words.restart(node),
            words.state(node),
        ]
        for node in nodes
    ]
    return columns(["node", "status", "kubelet", *left, "drift", "restart", "state"], rows)


def _changes(changes: Changes | None) -> list[str]:
    if changes is None:
        return []
    rows = [[*words.change(each), some(each["nodes"], 2) or "the cluster"] for each in changes["differences"]]
    return [_one_line(words.since(changes)), *columns(["change", "before", "now", "nodes"], rows, MOST_SETTINGS)]


def _drill_rows(drills: Sequence[DrillEntry]) -> list[str]:
    rows = [
        [
            *(drill["node"], drill["kind"], drill["status"], drill["verdict"]),
            words.seconds(drill["seconds"]),
            drill["code"] or words.threshold(drill),
        ]
        for drill in drills
    ]
    return columns(["node", "drill", "result", "probe", "after", "detail"], rows)


def columns(head: list[str], rows: list[list[str]], most: int = MOST_ROWS) -> list[str]:
    cells = [[_one_line(cell) for cell in row] for row in [[title.upper() for title in head], *rows[:most]]]
    widths = [max(map(len, column)) for column in zip(*cells)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return lines + _rest(len(rows) - most) if rows else []


def _rest(number: int) -> list[str]:
    return [f"and {number} more, which the report's files list"] if number > 0 else []


def _one_line(text: str) -> str:
    return " ".join(text.split())
