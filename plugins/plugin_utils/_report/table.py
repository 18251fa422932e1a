"""The report for a terminal: short at any fleet size, with the worst rows kept."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from .._kubelet.model.drift import shown
from . import words

MOST_ROWS = 20
MOST_SETTINGS = 40
MOST_MESSAGES = 3
_WIDTH = 116


def render_table(report: Mapping[str, Any]) -> str:
    """Return the headline, the findings, and a row for each drill, or the settings and a row for each node."""
    is_audit = report["kind"] == "audit"
    lines = [f"{report['name']}: {words.headline(report)}", ""]
    # Beside drills, a node's own findings would bury the result; the files have them.
    groups = [group for group in report["findings"] if is_audit or group["code"] == "drill_failed"]
    for group in groups:
        lines += _finding(group)
    lines += [""] if groups else []
    nodes = report["nodes"]
    tables = (
        [_setting_rows(nodes), _order_rows(nodes), _node_rows(nodes)] if is_audit else [_drill_rows(report["drills"])]
    )
    return words.printable(
        "\n".join(lines) + "\n" + "\n\n".join("\n".join(table) for table in tables if len(table) > 1)
    )


def _finding(group: Mapping[str, Any]) -> list[str]:
    nodes, messages = group["nodes"], group["messages"]
    where = ", ".join(nodes[:3]) + (f" and {len(nodes) - 3} more" if len(nodes) > 3 else "")
    lines = [_one_line(f"{group['severity']} {group['code']}: {where or 'the cluster'}")]
    for item in messages[:MOST_MESSAGES]:
        lines += textwrap.wrap(item["message"], _WIDTH, initial_indent="  - ", subsequent_indent="    ", max_lines=6)
    if len(messages) > MOST_MESSAGES:
        lines.append(f"  - and {len(messages) - MOST_MESSAGES} more")
    return lines


def _setting_rows(nodes: Sequence[Mapping[str, Any]]) -> list[str]:
    counts = Counter(
        (item["setting"], shown(item["value"]), item["source"] or "unknown")
        for node in nodes
        for item in node["values"]
    )
    rows = [[setting, value, str(count), source] for (setting, value, source), count in sorted(counts.items())]
    return _columns(["setting", "value", "nodes", "source"], rows, MOST_SETTINGS)


def _order_rows(nodes: Sequence[Mapping[str, Any]]) -> list[str]:
    counts = Counter(
        (resource, ", ".join(dict.fromkeys(step["evictor"] for step in steps)))
        for node in nodes
        for resource, steps in node["firing_order"].items()
    )
    return _columns(
        ["as it fills", "these act in turn", "nodes"], [[*key, str(n)] for key, n in sorted(counts.items())]
    )


def _node_rows(nodes: Sequence[Mapping[str, Any]]) -> list[str]:
    head = ["node", "status", "kubelet", *(f"{title} left" for title in words.GLANCE.values()), "drift", "restart"]
    rows = [
        [
            node["name"],
            node["status"],
            node["version"] or "unknown",
            *(words.headroom(node, signal) for signal in words.GLANCE),
            str(len(node["drift"])) if node["values"] else "unknown",
            {True: "pending", False: "no", None: "unknown"}[node["pending_restart"]],
        ]
        for node in nodes
    ]
    return _columns(head, rows)


def _drill_rows(drills: Sequence[Mapping[str, Any]]) -> list[str]:
    rows = [
        [
            *(drill[key] for key in ("node", "kind", "status", "verdict")),
            words.seconds(drill["seconds"]),
            drill["code"] or words.threshold(drill),
        ]
        for drill in drills
    ]
    return _columns(["node", "drill", "result", "probe", "after", "detail"], rows)


def _columns(head: list[str], rows: list[list[str]], most: int = MOST_ROWS) -> list[str]:
    cells = [[_one_line(cell) for cell in row] for row in [[title.upper() for title in head], *rows[:most]]]
    widths = [max(map(len, column)) for column in zip(*cells)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return lines + ([f"and {len(rows) - most} more, which the report's files list"] if len(rows) > most else [])


def _one_line(text: str) -> str:
    return " ".join(text.split())
