"""The report of an audit or of drills as a document: pools and findings first, then each drill and each node."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from .._document.model.document import Case, Document, Findings, Form, Label, Row, Section, Table, Text, status
from .._kubelet.model import signals
from .._kubelet.model.drift import shown
from .._values.listing import count, some
from . import details, words
from .model.audit import NodeEntry
from .model.changes import Changes
from .model.findings import UNREADABLE, fails
from .model.report import DrillEntry, Report

MOST_SETTINGS = 40
MOST_ORDERS = 6
_TERMINAL: Sequence[Form] = ("terminal",)
_PAGE: Sequence[Form] = ("html",)
_BOTH = (*_TERMINAL, *_PAGE)


def document_of(report: Report, is_narrowed: bool = False) -> Document:
    """If the user has chosen the nodes, it `is_narrowed`, and only the page says that the cluster has others."""
    is_audit, nodes, drills = report["kind"] == "audit", report["nodes"], report["drills"]
    pools, coverage = _pools(nodes), words.coverage(report)
    remarks = is_audit and not is_narrowed and bool(coverage)
    accepted = [{**group, "severity": "accepted"} for group in report["accepted"]]
    sections = [
        Section("", [] if remarks else [Text(coverage, dim=True)], _PAGE),
        Section("Pools", [pools], _BOTH if is_audit and pools.rows[1:] else _PAGE),
        Section("Drills", [details.drill_table(drills)], _PAGE),
        Section("Findings", [Findings([*report["findings"], *accepted])], _PAGE),  # type: ignore[list-item]
        # Beside drills, a node's own findings would bury the result.
        Section(
            "", [Findings([it for it in report["findings"] if is_audit or it["code"] == "drill_failed"])], _TERMINAL
        ),
        *(_audit_sections(nodes) if is_audit else [Section("", [_drills(drills)], _TERMINAL)]),
        *_changes(report["changes"]),
        Section("Nodes", details.node_blocks(nodes, drills), _PAGE),
    ]
    return Document(
        report["name"],
        words.headline(report),
        sections,
        notes=[*([coverage] if remarks else []), *words.caveats(report)],
        cluster=words.cluster(report),
        forms=("json", "junit", "html"),
        data=report,
        summary=report["summary"],
        cases=_node_cases(report) if is_audit else [*map(_drill_case, drills)],
        generated=report["generated"],
    )


def _pools(nodes: Sequence[NodeEntry]) -> Table:
    """The nodes come worst first, and so do their pools."""
    members: dict[str, list[NodeEntry]] = {}
    for node in nodes:
        members.setdefault(node["pool"], []).append(node)
    rows = []
    for pool, own in members.items():
        statuses = Counter(node["status"] for node in own)
        thresholds = {words.hard_memory(node) for node in own if node["values"]}
        known = [node for node in own if words.left(node, signals.MEMORY) is not None]
        tightest = min(known, key=lambda node: words.left(node, signals.MEMORY) or 0, default=None)
        cells = [
            ", ".join(f"{number} {word}" for word, number in statuses.items()) if len(statuses) > 1 else str(len(own)),
            some(sorted(thresholds), 3) or "unknown",
            f"{words.headroom(tightest, signals.MEMORY)} on {tightest['name']}" if tightest else "unknown",
        ]
        rows.append(Row([status(own[0]["status"]), pool, *cells], keywords=[node["name"] for node in own]))
    return Table(["status", "pool", "nodes", "hard memory threshold", "least memory left"], rows)


def _audit_sections(nodes: Sequence[NodeEntry]) -> list[Section]:
    values = (item for node in nodes for item in node["values"])
    counts = Counter((item["setting"], shown(item["value"]), item["source"] or "unknown") for item in values)
    rows = [Row([name, value, str(number), source]) for (name, value, source), number in sorted(counts.items())]
    settings = Table(["setting", "value", "nodes", "source"], rows, MOST_SETTINGS)
    return [
        Section("", [settings], _TERMINAL),
        *_orders(nodes),
        Section("", [_machines(nodes)], _TERMINAL),
        Section("", [_nodes(nodes)], _TERMINAL),
    ]


def _orders(nodes: Sequence[NodeEntry]) -> list[Section]:
    sharing: dict[tuple[str, ...], list[str]] = {}
    for node in nodes:
        for title, order in words.filling(node["firing_order"]).items():
            sharing.setdefault((title, *words.steps(order)), []).append(node["name"])
    commonest = sorted(sharing.items(), key=lambda item: -len(item[1]))[:MOST_ORDERS]
    sections = [
        Section(f"{title} on {some(names, 2)}", [Text(f"{n}. {step}") for n, step in enumerate(steps, 1)], _TERMINAL)
        for (title, *steps), names in sorted(commonest, key=lambda item: item[0][0])
    ]
    if (rest := len(sharing) - MOST_ORDERS) > 0:
        sections.append(Section("", [Text(f"The report's files have {count(rest, 'more order')}.")], _TERMINAL))
    return sections


def _machines(nodes: Sequence[NodeEntry]) -> Table:
    alike: dict[str, list[NodeEntry]] = {}
    for node in nodes:
        if node["machine"]:
            alike.setdefault(words.machine(node), []).append(node)
    rows = []
    for kind, members in sorted(alike.items(), key=lambda item: -len(item[1])):
        stalls = [words.stalls(node) for node in members]
        names = dict.fromkeys(name for each in stalls for name in each)
        highest = {name: max(each.get(name, 0) for each in stalls) for name in names}
        rows.append(Row([kind, some([node["name"] for node in members], 1), words.psi(highest)]))
    return Table(["machine", "nodes", "highest PSI"], rows, MOST_ORDERS)


def _nodes(nodes: Sequence[NodeEntry]) -> Table:
    def row(node: NodeEntry) -> Row:
        left = (words.headroom(node, signal) for signal in words.GLANCE)
        start = node["name"], node["status"], node["version"] or "unknown"
        return Row([*start, *left, words.drift(node), words.restart(node), words.state(node)])

    titles = (f"{title} left" for title in words.GLANCE.values())
    return Table(["node", "status", "kubelet", *titles, "drift", "restart", "state"], [*map(row, nodes)])


def _changes(changes: Changes | None) -> list[Section]:
    rows = [
        Row([Label(what), before, now, some(each["nodes"], 2) or "the cluster"], keywords=each["nodes"])
        for each in (changes["differences"] if changes else ())
        for what, before, now in [words.change(each)]
    ]
    return [Section("Changes", [Table(["change", "before", "now", "nodes"], rows, MOST_SETTINGS)])]


def _drills(drills: Sequence[DrillEntry]) -> Table:
    def row(drill: DrillEntry) -> Row:
        start = drill["node"], drill["kind"], drill["status"], drill["verdict"]
        return Row([*start, words.seconds(drill["seconds"]), drill["code"] or words.threshold(drill)])

    return Table(["node", "drill", "result", "probe", "after", "detail"], [*map(row, drills)])


def _drill_case(drill: DrillEntry) -> Case:
    steps = [f"{words.seconds(step['seconds'])}: {step['event']}" for step in drill["timeline"]]
    output = "\n".join(filter(None, [drill["msg"], words.threshold(drill), *steps]))
    case = Case(drill["node"] or "cluster", drill["kind"], "passed", drill["code"], drill["msg"], output)
    outcome: Any = {"failed": "failure"}.get(drill["status"], drill["status"])
    return case._replace(outcome=outcome, seconds=drill["seconds"] or 0)


def _node_cases(report: Report) -> list[Case]:
    """A node fails on any error, and on warnings if they fail the audit."""
    level = "warning" if report["fail_on"] == "warning" else "error"

    def case(name: str, findings: Sequence[Mapping[str, Any]]) -> Case:
        output = "\n".join(f"{each['severity']} {each['code']}: {each['message']}" for each in findings)
        if not (failing := [each for each in findings if fails(each["code"], each["severity"], level)]):
            return Case(name, "eviction settings", output=output)
        is_unread, first = any(each["code"] in UNREADABLE for each in failing), failing[0]
        return Case(
            name, "eviction settings", "error" if is_unread else "failure", first["code"], first["message"], output
        )

    general = [{**group, **item} for group in report["findings"] for item in group["messages"] if not item["nodes"]]
    cases = [case(node["name"], node["findings"]) for node in report["nodes"]]
    return cases + ([case("cluster", general)] if general else [])
