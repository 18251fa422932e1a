"""The report of an audit or of drills, as data: what the JSON file holds and the other forms are drawn from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

from ..._document.model.findings import Group, Message, group_findings
from ..._values.collection import VERSION
from .audit import NodeEntry
from .changes import Changes, Snapshot, changes_between, snapshot
from .findings import fails, rated

FORMAT = 1
#: The summary becomes an AWX artifact and extra variables, so its lists stay short.
MOST_NAMES, MOST_MESSAGES, MOST_NAMES_A_MESSAGE = 100, 3, 10
_ORDER = {"error": 0, "failed": 0, "warning": 1, "ok": 2, "passed": 2, "skipped": 3}


@dataclass(frozen=True)
class Scope:
    """The cluster as a whole. ``cluster_nodes`` is None if its Nodes could not be listed."""

    cluster: dict[str, str | None] | None = None
    cluster_nodes: Sequence[str] | None = None
    findings: Sequence[Mapping[str, str]] = ()
    accept: Collection[str] = ()


class Names(TypedDict):
    count: int
    nodes: list[str]


class Coverage(TypedDict):
    """What the report does not vouch for."""

    cluster_nodes: int | None
    #: Nodes of the cluster that no host stands for.
    not_chosen: Names
    #: Those whose settings could be read neither from the host nor through the API.
    not_read: Names
    api_only: Names
    host_only: Names
    without_policy: Names


class Summary(TypedDict):
    passed: bool
    cluster: dict[str, str | None] | None
    nodes: dict[str, int]
    drills: dict[str, int]
    findings: dict[str, int]
    accepted: dict[str, int]
    failed_nodes: list[str]
    failed_node_count: int
    unsafe_to_restart: Names
    coverage: Coverage
    details: list[Group]
    #: How many differences there are from an earlier report. None if none was given.
    changes: int | None


class DrillEntry(TypedDict):
    status: str
    node: str
    kind: str
    expect: str
    verdict: str
    code: str
    msg: str
    seconds: float | None
    threshold: dict[str, Any] | None
    staged: bool
    evidence: dict[str, Any]
    timeline: list[dict[str, Any]]
    findings: list[dict[str, str]]
    lost_pods: list[dict[str, str | None]]


class Report(TypedDict):
    format: int
    collection_version: str
    name: str
    kind: str
    generated: str
    fail_on: str
    summary: Summary
    #: The summary's, with every name.
    coverage: Coverage
    findings: list[Group]
    accepted: list[Group]
    drills: list[DrillEntry]
    nodes: list[NodeEntry]
    changes: Changes | None


def build_report(
    name: str,
    generated: str,
    nodes: Sequence[NodeEntry],
    drills: Sequence[Mapping[str, Any]] | None,
    scope: Scope,
    fail_on: str,
) -> Report:
    """Put the worst first. With ``drills`` the verdict is theirs alone; otherwise it is the nodes', by ``fail_on``."""
    results = sorted((_drill(drill) for drill in drills or ()), key=lambda drill: _ORDER[drill["status"]])
    disproved = {drill["node"] for drill in results if drill["status"] == "failed"}
    judged: list[NodeEntry] = [{**node, "status": "error"} if node["name"] in disproved else node for node in nodes]
    entries = sorted(judged, key=lambda node: (_ORDER[node["status"]], node["name"]))
    general = [("", rated(finding)) for finding in scope.findings]
    for drill in results:
        if drill["status"] == "failed":
            general.append((drill["node"], {"severity": "error", "code": "drill_failed", "message": drill["msg"]}))
        general += [(drill["node"], rated(finding)) for finding in drill["findings"]]
    groups = group_findings(
        [each for each in general if each[1]["code"] not in scope.accept]
        + [(node["name"], finding) for node in entries for finding in node["findings"]]
    )
    groups.sort(key=lambda group: group["code"] != "drill_failed")
    accepted = group_findings(
        [each for each in general if each[1]["code"] in scope.accept]
        + [(node["name"], finding) for node in entries for finding in node["accepted"]]
    )
    if drills is None:
        fatal = [group for group in groups if fails(group["code"], group["severity"], fail_on)]
        hit = {name for group in fatal for name in group["nodes"]}
        failing, passed = [node["name"] for node in entries if node["name"] in hit], not fatal
    else:
        failing = list(dict.fromkeys(drill["node"] for drill in results if drill["status"] == "failed"))
        passed = not failing and any(drill["status"] == "passed" for drill in results)
    return {
        "format": FORMAT,
        "collection_version": VERSION,
        "name": name,
        "kind": "audit" if drills is None else "drills",
        "generated": generated,
        "fail_on": fail_on,
        "summary": {
            "passed": passed,
            "cluster": scope.cluster,
            "nodes": _count((node["status"] for node in entries), ("ok", "warning", "error")),
            "drills": _count((drill["status"] for drill in results), ("passed", "failed", "skipped")),
            "findings": {group["code"]: len(group["nodes"]) for group in groups},
            "accepted": {group["code"]: len(group["nodes"]) for group in accepted},
            "failed_nodes": failing[:MOST_NAMES],
            "failed_node_count": len(failing),
            "unsafe_to_restart": _names(node["name"] for node in entries if node["survives_restart"] is False),
            "coverage": _coverage(entries, scope, MOST_NAMES),
            "details": list(map(_shortened, groups)),
            "changes": None,
        },
        "coverage": _coverage(entries, scope, None),
        "findings": groups,
        "accepted": accepted,
        "drills": results,
        "nodes": entries,
        "changes": None,
    }


def compared(report: Report, earlier: Snapshot) -> Report:
    """Add what has changed since an earlier audit. That has no part in the verdict."""
    changes = changes_between(earlier, snapshot(report))
    return {**report, "summary": {**report["summary"], "changes": len(changes["differences"])}, "changes": changes}


def _drill(result: Mapping[str, Any]) -> DrillEntry:
    def text(key: str) -> str:
        return str(result.get(key) or "")

    status = "passed" if result.get("passed") else "failed"
    if result.get("passed") is None and not result.get("code") and not result.get("failed"):
        status = "skipped"
    return {
        "status": status,
        "node": text("node"),
        "kind": text("kind"),
        "expect": text("expect"),
        "verdict": text("verdict"),
        "code": text("code"),
        "msg": text("msg"),
        "seconds": result.get("seconds"),
        "threshold": result.get("threshold"),
        "staged": bool(result.get("staged")),
        "evidence": result.get("evidence") or {},
        "timeline": result.get("timeline") or [],
        "findings": result.get("findings") or [],
        "lost_pods": result.get("lost_pods") or [],
    }


def _count(found: Iterable[str], statuses: Sequence[str]) -> dict[str, int]:
    counts = Counter(found)
    return {"total": counts.total(), **{status: counts[status] for status in statuses}}


def _names(found: Iterable[str], most: int | None = MOST_NAMES) -> Names:
    ordered = sorted(found)
    return {"count": len(ordered), "nodes": ordered[:most]}


def _coverage(nodes: Sequence[NodeEntry], scope: Scope, most: int | None) -> Coverage:
    names = partial(_names, most=most)
    read = [node for node in nodes if node["values"]]
    return {
        "cluster_nodes": None if scope.cluster_nodes is None else len(scope.cluster_nodes),
        "not_chosen": names(set(scope.cluster_nodes or ()) - {node["name"] for node in nodes}),
        "not_read": names(node["name"] for node in nodes if not node["values"]),
        "api_only": names(node["name"] for node in read if "host" not in node["read_from"]),
        "host_only": names(node["name"] for node in read if "api" not in node["read_from"]),
        "without_policy": names(node["name"] for node in read if not node["has_policy"]),
    }


def _shortened(group: Group) -> Group:
    messages: list[Message] = [
        {"message": each["message"], "nodes": each["nodes"][:MOST_NAMES_A_MESSAGE]}
        for each in group["messages"][:MOST_MESSAGES]
    ]
    return {**group, "nodes": group["nodes"][:MOST_NAMES], "messages": messages}
