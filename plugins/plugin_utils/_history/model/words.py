"""The history in a few lines, whatever the number of endings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ..._values.listing import count, some
from ..._values.quantity import approximate_bytes
from .advice import Advice
from .history import Eviction, History, Reach, Summary

_SOURCES = {"pod": "Pods", "event": "Events", "kubelet": "The kubelet's log", "kernel": "The kernel's log"}
_NEWEST, _ADVICE_A_CODE, _GAPS_SHOWN = 10, 3, 8


def extent(summary: Summary) -> str:
    where = f"{count(summary['workloads'], 'workload')} on {count(summary['nodes'], 'node')}"
    return f"{count(summary['total'], 'ending')} of {where}" if summary["total"] else "No ending was found"


def headline(summary: Summary) -> str:
    causes = ", ".join(f"{number} {cause}" for cause, number in summary["causes"].items())
    return f"{extent(summary)} since {summary['since']}{f': {causes}' if causes else ''}"


def also(code: str, rest: Sequence[Advice]) -> str:
    names = list(dict.fromkeys(each["name"] for each in rest))
    return f"Also {code}, in {count(sum(each['count'] for each in rest), 'ending')}: {some(names, 3)}."


def name(eviction: Eviction) -> str:
    return f"{eviction['namespace']}/{eviction['pod']}" if eviction["pod"] else f"the pod with UID {eviction['uid']}"


def figures(eviction: Eviction) -> str:
    """What is known beside the cause: the signal, use against request, and who is to blame."""
    amounts = {"used": eviction["usage"], "request": eviction["request"], "limit": eviction["limit"]}
    known = [f"{word} {approximate_bytes(amount)}" for word, amount in amounts.items() if amount is not None]
    role = f"victim of {eviction['culprit']}" if eviction["culprit"] else eviction["role"]
    return ", ".join(filter(None, [eviction["signal"] or eviction["resource"], *known, role]))


def by_code(advice: Sequence[Advice], about: str) -> dict[str, list[Advice]]:
    groups = defaultdict(list)
    for each in advice:
        if each["about"] == about:
            groups[each["code"]].append(each)
    return groups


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
    if not any(each["node"] and each["since"] for each in history["sources"]):
        lines.append("No journal was read, so an ending is missing once its pod and its event are gone.")
    lines.append("An eviction through the API, as by a drain, leaves no trace once its pod is gone.")
    if unplaced := history["summary"]["unplaced"]:
        lines.append(f"Left out: {count(unplaced, 'ending')} of which nothing tells the node or the namespace.")
    return lines


def as_text(history: History) -> str:
    lines = [f"{headline(history['summary'])}."]
    if evictions := history["evictions"]:
        rows = [
            (each["time"], each["cause"], name(each), each["node"] or "-", figures(each))
            for each in evictions[:_NEWEST]
        ]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines += ["", f"The newest {_NEWEST}:" if len(evictions) > _NEWEST else "Endings:"]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    for about in ("workload", "node"):
        if groups := by_code(history["advice"], about):
            lines += ["", f"Advice by {about}:"]
        for code, own in groups.items():
            lines += [f"  {each['name']} ({each['count']}): {each['message']}" for each in own[:_ADVICE_A_CODE]]
            if rest := own[_ADVICE_A_CODE:]:
                lines.append(f"  {also(code, rest)}")
    lines += ["", "Sources:", *(f"  {line}" for line in reach(history))]
    return "\n".join(line.replace("\n", " ") for line in lines)
