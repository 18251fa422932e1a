"""Phrases that every form of the report uses."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._kubelet.model import signals

#: The signals shown for every node at a glance, with their column titles.
GLANCE = {signals.MEMORY: "memory", signals.NODEFS: "nodefs", signals.IMAGEFS: "imagefs", signals.PID: "pids"}

# Terminal escapes, direction overrides, and whatever XML 1.0 or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Replace the characters with which a name or message could corrupt a terminal or a file."""
    return _UNPRINTABLE.sub("\ufffd", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(report: Mapping[str, Any]) -> str:
    """Sum a report up in a line."""
    nodes, drills = report["summary"]["nodes"], report["summary"]["drills"]
    if report["kind"] == "drills":
        skipped = f", {drills['skipped']} not run" if drills["skipped"] else ""
        return f"{counted(drills['passed'], 'drill')} passed, {drills['failed']} failed{skipped}"
    by_status = f"{nodes['error']} with errors, {nodes['warning']} with warnings, {nodes['ok']} clean"
    return f"{counted(nodes['total'], 'node')}: {by_status}"


def headroom(node: Mapping[str, Any], signal: str) -> str:
    """Say how much of a signal can go before its first threshold."""
    row = node["signals"].get(signal)
    if row is None:
        return "unknown"
    # With reservations, the pods reach their own limit before the node reaches its threshold.
    pods = node["signals"].get(signals.ALLOCATABLE_MEMORY, row) if signal == signals.MEMORY else row
    left = [each["headroom"] for each in (row, pods) if each["headroom"] is not None]
    return signals.describe_amount(signal, min(left)) if left else "no threshold"


def threshold(drill: Mapping[str, Any]) -> str:
    """Name the threshold that a drill tested, if any, and whether it was the node's own."""
    tested = drill["threshold"]
    if not tested:
        return ""
    return f"{'staged ' if drill['staged'] else ''}{tested['type']} {tested['signal']}<{tested['value']}"


def seconds(value: float | None) -> str:
    return "" if value is None else f"{value:.1f} s"
