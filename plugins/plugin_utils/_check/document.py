"""The verdicts of a check as a document: the findings, then a row for each set of hosts that are alike."""

from __future__ import annotations

from collections.abc import Mapping

from .._document.model.document import Case, Document, Findings, Row, Section, Table, status
from .._document.model.findings import group_findings
from .._values.listing import some
from .._values.quantity import approximate_bytes, parse_quantity
from .model.changes import Check
from .model.verdicts import FAIL_ON, Summary, Verdict, headline


def document_of(check: Check, summary: Summary, fail_on: str) -> Document:
    verdicts, hosts, generated = check
    groups = group_findings((host, found) for each in verdicts for found in each["findings"] for host in each["hosts"])
    head = ["hosts", "such as", "status", "kubelet", "size", "allocatable", f"on {summary['upgrade_to']}"]
    shown = len(head) - (not summary["upgrade_to"])
    rows = [Row(_row(each).cells[:shown]) for each in verdicts]
    return Document(
        "check",
        headline(summary),
        [Section("Findings", [Findings(groups, "host")]), Section("Verdicts", [Table(head[:shown], rows)])],
        forms=("json", "junit", "markdown"),
        data={"generated": generated, "summary": summary, "verdicts": verdicts, "hosts": hosts},
        summary=summary,
        cases=[_case(each, summary, fail_on) for each in verdicts],
        generated=generated,
    )


def _case(verdict: Verdict, summary: Summary, fail_on: str) -> Case:
    """One that was not judged is an error or is skipped, and never passes."""
    lines = [f"{found['severity']} {found['code']}: {found['message']}" for found in verdict["findings"]]
    name = f"policy on {_capacity(verdict['capacity'])}, kubelet {verdict['version'] or 'unknown'}"
    case = Case(some(verdict["hosts"], 1), name, output="\n".join([f"Hosts: {', '.join(verdict['hosts'])}", *lines]))
    fails = verdict["status"] in FAIL_ON[fail_on] or verdict["hosts"][0] in summary["failed_hosts"]
    if not (fails or verdict["status"] in ("failed", "not judged")):
        return case
    case = case._replace(code=verdict["findings"][0]["code"], message=verdict["findings"][0]["message"])
    return case._replace(outcome="failure" if verdict["status"] != "not judged" else "error" if fails else "skipped")


def _row(verdict: Verdict) -> Row:
    left = verdict["allocatable"]
    return Row(
        [
            str(len(verdict["hosts"])),
            ", ".join(verdict["hosts"][:2]),
            status(verdict["status"]),
            verdict["version"] or "unknown",
            _capacity(verdict["capacity"]),
            _size(left["cpu"] / 1000 if "cpu" in left else None, left.get("memory")) or "-",
            {True: "holds", False: "fails", None: "unknown"}[verdict["holds_after_upgrade"]],
        ]
    )


def _capacity(capacity: Mapping[str, str]) -> str:
    cores, memory = (float(parse_quantity(capacity.get(name, "0"))) for name in ("cpu", "memory"))
    return _size(cores or None, int(memory) or None) or "unknown"


def _size(cores: float | None, memory: int | None) -> str:
    return ", ".join(
        [*([] if cores is None else [f"{cores:g} CPU"]), *([] if memory is None else [approximate_bytes(memory)])]
    )
