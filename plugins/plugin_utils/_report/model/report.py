"""The report of an audit or of drills, as data: what the JSON file holds and the other forms are drawn from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from .audit import UNREADABLE, Entry, rated

FORMAT = 1
FAIL_ON = ("never", "unreadable", "error", "warning")
#: The summary becomes an AWX artifact and extra variables, so its list of nodes stays short.
MOST_NAMES = 100
_ORDER = {"error": 0, "failed": 0, "warning": 1, "ok": 2, "passed": 2, "skipped": 3}


def build_report(
    name: str,
    generated: str,
    nodes: Sequence[Entry],
    drills: Sequence[Mapping[str, Any]] | None,
    cluster_findings: Sequence[Mapping[str, str]],
    fail_on: str,
) -> Entry:
    """Put the worst first. With ``drills`` the verdict is theirs alone; otherwise it is the nodes', by ``fail_on``."""
    results = sorted((_drill(drill) for drill in drills or ()), key=lambda drill: _ORDER[drill["status"]])
    entries = sorted(nodes, key=lambda node: (_ORDER[node["status"]], node["name"]))
    groups = _grouped(entries, results, cluster_findings)
    if drills is None:
        failing = [node["name"] for node in entries if any(fails(each, fail_on) for each in node["findings"])]
        passed = not failing and not any(fails(group, fail_on) for group in groups)
    else:
        failing = list(dict.fromkeys(drill["node"] for drill in results if drill["status"] == "failed"))
        passed = not failing and any(drill["status"] == "passed" for drill in results)
    summary = {
        "passed": passed,
        "nodes": _count(entries, ("ok", "warning", "error")),
        "drills": _count(results, ("passed", "failed", "skipped")),
        "findings": {group["code"]: len(group["nodes"]) for group in groups},
        "failed_nodes": failing[:MOST_NAMES],
        "failed_node_count": len(failing),
    }
    return {
        "format": FORMAT,
        "name": name,
        "kind": "audit" if drills is None else "drills",
        "generated": generated,
        "fail_on": fail_on,
        "summary": summary,
        "findings": groups,
        "drills": results,
        "nodes": entries,
    }


def fails(finding: Mapping[str, Any], fail_on: str) -> bool:
    """Tell whether a finding is grave enough to fail an audit."""
    level = "unreadable" if finding["code"] in UNREADABLE else finding["severity"]
    return FAIL_ON.index(level) <= FAIL_ON.index(fail_on)


def _drill(result: Mapping[str, Any]) -> Entry:
    status = "passed" if result.get("passed") else "failed"
    if result.get("passed") is None and not result.get("code") and not result.get("failed"):
        status = "skipped"
    return {
        "status": status,
        **{key: str(result.get(key) or "") for key in ("node", "kind", "expect", "verdict", "code", "msg")},
        **{key: result.get(key) for key in ("seconds", "threshold")},
        "staged": bool(result.get("staged")),
        "evidence": result.get("evidence") or {},
        "timeline": result.get("timeline") or [],
        "findings": result.get("findings") or [],
    }


def _count(items: Sequence[Entry], statuses: Sequence[str]) -> dict[str, int]:
    counts = Counter(item["status"] for item in items)
    return {"total": len(items), **{status: counts[status] for status in statuses}}


def _grouped(nodes: Sequence[Entry], drills: Sequence[Entry], cluster: Sequence[Mapping[str, str]]) -> list[Entry]:
    """Gather findings by code and then by message, so that one fault on 500 nodes is one line."""
    found: list[tuple[str, Mapping[str, str]]] = [("", rated(finding)) for finding in cluster]
    for drill in drills:
        if drill["status"] == "failed":
            found.append((drill["node"], {"severity": "error", "code": "drill_failed", "message": drill["msg"]}))
        found += [(drill["node"], rated(finding)) for finding in drill["findings"]]
    found += [(node["name"], finding) for node in nodes for finding in node["findings"]]

    by_code: dict[tuple[str, str], dict[str, set[str]]] = {}
    for node, finding in found:
        names = by_code.setdefault((finding["severity"], finding["code"]), {}).setdefault(finding["message"], set())
        names.update([node] if node else [])
    groups: list[Entry] = [
        {
            "severity": severity,
            "code": code,
            "nodes": sorted(set().union(*messages.values())),
            "messages": [
                {"message": message, "nodes": sorted(names)}
                for message, names in sorted(messages.items(), key=lambda item: -len(item[1]))
            ],
        }
        for (severity, code), messages in by_code.items()
    ]
    return sorted(groups, key=lambda group: (group["code"] != "drill_failed", group["severity"], -len(group["nodes"])))
