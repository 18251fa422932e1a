"""The workloads at risk as a document, in words for the teams that run them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..._document.model.document import Bar, Cell, Color, Document, Label, Row, Section, Span, Table, Text
from ..._kubelet.model.signals import describe_amount
from ..._prometheus.model import series
from ..._prometheus.model.period import describe
from ..._values.errors import Finding
from ..._values.listing import count, some
from .standing import EXEMPT, NEAR_THRESHOLD, OVER, PAST, UNMEASURED, WITHIN
from .workloads import LEVELS_AT_RISK, Risk, Workload

_LEVELS: dict[str, tuple[str, Color]] = {
    PAST: ("past threshold", "red"),
    NEAR_THRESHOLD: ("near threshold", "red"),
    UNMEASURED: ("no statistics", "amber"),
    OVER: ("over request", "amber"),
    WITHIN: ("within request", "green"),
    EXEMPT: ("never evicted", "grey"),
}
_PRESSING = (PAST, NEAR_THRESHOLD)
_REQUESTS = {"memory": "memory", "disk": "ephemeral-storage"}
_HEAD = ("namespace", "workload", "risk", "use / request", "place", "room", "replicas at risk", "what to change")
_HOW_TO_READ = (
    "When a node runs short of memory or disk space, its kubelet evicts one pod after another. Pods that use more than "
    "they request go first, the lowest priority first, and then the one that is furthest over its request. A pod "
    "with no statistics has no running container, as between two crashes, and goes before them all. A node with no "
    "threshold evicts nothing, and its kernel kills a container once memory has run out.",
    "Each row shows the replica that would go first. Its place is that in its node's order, and its room is how much "
    "more the node can take before it goes. Type your namespace into the filter to see only your workloads.",
)
_MOST_ROWS, _MOST_NAMESPACES = 10, 50


def document_of(risk: Risk, notes: Sequence[str] = ()) -> Document:
    pressing_disk = [each for each in risk["disk"] if each["level"] in _PRESSING]
    at_risk = [each for each in risk["memory"] if each["level"] in LEVELS_AT_RISK]
    has_history = risk["history"] is not None
    sections = [
        Section("Memory", [_table("memory", at_risk, has_history, "memory")], ("terminal",)),
        Section("Disk", [_table("disk", pressing_disk, False, "disk")], ("terminal",)),
        Section("How to read this", [*map(Text, _HOW_TO_READ)], ("html",)),
        Section("Under memory pressure", [_table("memory", risk["memory"], has_history)], ("html",)),
        Section("Under disk pressure", [_table("disk", risk["disk"], False)], ("html",)),
        Section("Namespaces", [_namespaces(risk["namespaces"])], ("html",)),
    ]
    basis = f"Peaks of memory are from {describe(risk['history'])}." if risk["history"] else None
    left_out = sum(risk["truncated"].values())
    cut = f"The {left_out} rows of least risk are left out. Name namespaces to see them all." if left_out else None
    summary = {**risk["summary"], "namespaces": dict([*risk["namespaces"].items()][:_MOST_NAMESPACES])}
    return Document(
        "risk",
        headline(risk),
        sections,
        [*notes, *filter(None, (basis, cut)), *(each.message for each in findings_of(risk))],
        data={**risk},
        summary=summary,
    )


def headline(risk: Risk) -> str:
    summary = risk["summary"]
    if not summary["pods"]:
        return "no pod runs there"
    memory, disk = (sum(levels.get(level, 0) for level in _PRESSING) for levels in (summary["memory"], summary["disk"]))
    return (
        f"{count(sum(summary['memory'].values()), 'workload')} on {count(summary['nodes'], 'node')}. Near eviction: "
        f"{memory} for memory and {disk} for disk. Others over their memory request: {summary['memory'].get(OVER, 0)}"
    )


def findings_of(risk: Risk) -> Iterator[Finding]:
    """What the report could not see."""
    if unread := risk["unread"]:
        yield Finding("node_unread", f"The pods on {some([*unread])} are left out. {next(iter(unread.values()))}")
    if risk["not_ready"]:
        yield Finding(
            "node_not_ready", f"The pods of nodes that are not Ready are left out: {some(risk['not_ready'])}."
        )
    if nodes := risk["without_history"]:
        remedy = f" {series.KEEP_CGROUPS}" if len(nodes) == risk["summary"]["nodes"] else ""
        yield Finding(
            "series_absent", f"Prometheus has no peak of {some(nodes, 3)}, so the present room counts.{remedy}"
        )


def _table(resource: str, workloads: Sequence[Workload], has_history: bool, title: str = "") -> Table:
    """A terminal has no heading over a table, so its first column carries the title."""
    head = [f"{title}: {_HEAD[0]}" if title else _HEAD[0], *_HEAD[1:]]
    return Table(
        head, [Row(_cells(resource, each, has_history), keywords=[each["pod"]]) for each in workloads], _MOST_ROWS
    )


def _cells(resource: str, each: Workload, has_history: bool) -> list[Cell]:
    return [
        each["namespace"],
        each["workload"],
        Label(*_LEVELS[each["level"]]),
        _use(each, has_history),
        f"{each['place']} of {each['places']} on {each['node']}" if each["place"] else "",
        _room(each),
        _replicas(each),
        _advice(resource, each),
    ]


def _use(each: Workload, has_history: bool) -> Bar:
    used, peak, request = each["usage"], each["peak"] or 0, each["request"]
    text = "unknown" if used is None else describe_amount(each["signal"], used)
    text += f" (peak {describe_amount(each['signal'], peak)})" if peak else " (no history)" * has_history
    text += f" / {describe_amount(each['signal'], request) if request else 'none'}"
    whole = max(used or 0, peak, request, 1)
    color: Color = "amber" if max(used or 0, peak) > request else "green"
    spans = [Span(0, peak / whole, color, 0.4, "peak")] if peak else []
    return Bar(
        [*spans, Span(0, (used or 0) / whole, color, title="use"), Span(request / whole, 0, "grey", title="request")],
        text,
    )


def _room(each: Workload) -> str:
    if each["margin"] is None:
        return "" if each["level"] == EXEMPT else "no threshold"
    unit = " inodes" if each["signal"].endswith("inodesFree") else ""
    return describe_amount(each["signal"], each["margin"]) + unit if each["margin"] > 0 else "none"


def _replicas(each: Workload) -> str:
    if not each["all_replicas"]:
        return f"{each['replicas_at_risk']} of {each['replicas']}"
    if each["replicas"] == 1:
        return "the only one"
    return f"all {each['replicas']}" + (", on one node" if each["nodes_at_risk"] == 1 else "")


def _advice(resource: str, each: Workload) -> str:
    request, priority = each["request_to_set"], each["priority_to_set"]
    if request:
        return f"request {request} of {_REQUESTS[resource]} a pod" + (
            "" if priority is None else f", or priority {priority} to go later"
        )
    if priority is not None:
        return f"priority {priority} to go later"
    if each["usage"] is None and each["level"] in LEVELS_AT_RISK:
        return "keep its containers running"
    return "less load on the node" if each["level"] in _PRESSING else ""


def _namespaces(namespaces: Mapping[str, Mapping[str, Mapping[str, int]]]) -> Table:
    def tally(levels: Mapping[str, int]) -> str:
        return ", ".join(f"{number} {_LEVELS[level][0]}" for level, number in levels.items())

    rows = [Row([name, tally(own["memory"]), tally(own["disk"])]) for name, own in namespaces.items()]
    return Table(("namespace", "workloads by memory", "by disk"), rows)
