"""The sentences that the module's message and the report share."""

from __future__ import annotations

from collections import defaultdict

from ..._values.listing import count, some
from ..._values.quantity import approximate_bytes
from .entries import Eviction, History, Reach, Summary

_SOURCES = {"pod": "Pods", "event": "Events", "kubelet": "The kubelet's log", "kernel": "The kernel's log"}
_GAPS_SHOWN = 8


def headline(summary: Summary) -> str:
    if not summary["stopped"]:
        return f"no termination since {summary['since']}"
    columns = ", ".join(f"{number} {column}" for column, number in summary["columns"].items())
    drills = f"; {summary['drills']} of the listed were probes of drills" if summary["drills"] else ""
    return f"{count(summary['stopped'], 'termination')} since {summary['since']}: {columns}{drills}"


def name(entry: Eviction) -> str:
    if entry["pod"]:
        return f"{entry['namespace']}/{entry['pod']}"
    return f"the pod with UID {entry['uid']}" if entry["uid"] else "an unnamed pod"


def figures(entry: Eviction) -> str:
    """What is known beside the cause: the signal, use against request, and who is to blame."""
    amounts = {"used": entry["usage"], "request": entry["request"], "limit": entry["limit"]}
    known = [f"{word} {approximate_bytes(amount)}" for word, amount in amounts.items() if amount is not None]
    role = f"victim of {entry['culprit']}" if entry["culprit"] else entry["role"]
    container = f"container {entry['container']}" if entry["stopped"] == "container" and entry["container"] else None
    return ", ".join(filter(None, [container, entry["signal"] or entry["resource"], *known, role]))


def reach(history: History) -> list[str]:
    """Say how far back each source reached. Nodes with the same gap share a line, which has the latest start."""
    groups: dict[tuple[str, str | None], list[Reach]] = defaultdict(list)
    for each in history["sources"]:
        groups[each["source"], each["gap"]].append(each)
    lines = []
    for (source, gap), own in list(groups.items())[:_GAPS_SHOWN]:
        nodes, since = [each["node"] for each in own if each["node"]], max(each["since"] or "" for each in own)
        extent = "as they are now" if source == "pod" else f"back to {since}" if since else "nothing"
        lines.append(f"{_SOURCES[source]}{f' of {some(nodes, 3)}' if nodes else ''}: {extent}. {gap or ''}".strip())
    if len(groups) > _GAPS_SHOWN:
        lines.append(f"The list `sources` has {len(groups) - _GAPS_SHOWN} more gaps.")
    return lines


def short_reach(history: History) -> str:
    """The same in one line, with what was left out."""
    summary, sources = history["summary"], history["sources"]
    events = next(each["since"] for each in sources if each["source"] == "event")
    logs = {each["node"]: each["since"] for each in sources if each["source"] == "kubelet" and each["since"]}
    journals = f"the journals of {count(len(logs), 'node')} to {max(logs.values())}" if logs else "no journal was read"
    parts = [f"Events go back to {events}, and {journals}."]
    if summary["unread_lines"]:
        parts.append(f"{count(summary['unread_lines'], 'log line')} about pods could not be understood.")
    if summary["unplaced"]:
        parts.append(f"Left out: {count(summary['unplaced'], 'termination')} of an unknown node or namespace.")
    if summary["gone_nodes"]:
        parts.append(f"Nodes that have gone are covered as far as events tell: {some(summary['gone_nodes'], 3)}.")
    return " ".join(parts)
