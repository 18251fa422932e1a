"""The verdicts of a check as a table for a terminal, and as JUnit XML."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement

from .._report import words
from .._report.junit import render_suite
from .._report.model.report import group_findings
from .._report.table import columns, finding_lines
from .._values.listing import some
from .._values.quantity import approximate_bytes, parse_quantity
from .model.verdicts import FAIL_ON, Summary, Verdict, headline


def render_table(verdicts: Sequence[Verdict], summary: Summary) -> str:
    """Return the findings, then a row for each set of hosts that are alike."""
    groups = group_findings(
        [(host, found) for each in verdicts for found in each["findings"] for host in each["hosts"]]
    )
    head = ["hosts", "such as", "status", "kubelet", "size", "allocatable", f"on {summary['upgrade_to']}"]
    shown = len(head) - (not summary["upgrade_to"])
    rows = [_row(each)[:shown] for each in verdicts]
    parts = [[line for group in groups for line in finding_lines(group)], columns(head[:shown], rows)]
    return words.printable("\n\n".join("\n".join(part) for part in parts if part))


def render_junit(verdicts: Sequence[Verdict], summary: Summary, fail_on: str, generated: str) -> str:
    """Return a test case for each row. One that was not judged is an error or is skipped, and never passes."""
    cases = []
    for each in verdicts:
        name = f"policy on {_capacity(each['capacity'])}, kubelet {each['version'] or 'unknown'}"
        case = Element("testcase", classname=some(each["hosts"], 1), name=name)
        lines = [f"{found['severity']} {found['code']}: {found['message']}" for found in each["findings"]]
        fails = each["status"] in FAIL_ON[fail_on] or each["hosts"][0] in summary["failed_hosts"]
        if each["status"] == "not judged" and not fails:
            SubElement(case, "skipped", message=each["findings"][0]["message"])
        elif fails or each["status"] == "failed":
            tag, first = "error" if each["status"] == "not judged" else "failure", each["findings"][0]
            SubElement(case, tag, type=first["code"], message=first["message"]).text = "\n".join(lines)
        SubElement(case, "system-out").text = "\n".join([f"Hosts: {', '.join(each['hosts'])}", *lines])
        cases.append(case)
    return render_suite("check", generated, {"result": headline(summary)}, cases)


def _row(verdict: Verdict) -> list[str]:
    left = verdict["allocatable"]
    return [
        str(len(verdict["hosts"])),
        ", ".join(verdict["hosts"][:2]),
        verdict["status"],
        verdict["version"] or "unknown",
        _capacity(verdict["capacity"]),
        _size(left["cpu"] / 1000 if "cpu" in left else None, left.get("memory")) or "-",
        {True: "holds", False: "fails", None: "unknown"}[verdict["holds_after_upgrade"]],
    ]


def _capacity(capacity: Mapping[str, str]) -> str:
    cores, memory = (float(parse_quantity(capacity.get(name, "0"))) for name in ("cpu", "memory"))
    return _size(cores or None, int(memory) or None) or "unknown"


def _size(cores: float | None, memory: int | None) -> str:
    return ", ".join(
        [*([] if cores is None else [f"{cores:g} CPU"]), *([] if memory is None else [approximate_bytes(memory)])]
    )
