"""The report as JUnit XML: a test case for each drill, or for each audited node."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from . import words
from .model.findings import UNREADABLE, fails
from .model.report import FORMAT, DrillEntry, Report


def render_junit(report: Report) -> str:
    """Return one suite. An audited node fails on any error, and on warnings if they fail the audit."""
    if report["kind"] == "drills":
        cases = [_drill_case(drill) for drill in report["drills"]]
    else:
        level = "warning" if report["fail_on"] == "warning" else "error"
        cases = [_node_case(node["name"], node["findings"], level) for node in report["nodes"]]
        general = [
            {**group, "message": item["message"]}
            for group in report["findings"]
            for item in group["messages"]
            if not item["nodes"]
        ]
        cases += [_node_case("cluster", general, level)] if general else []
    properties = {"format": str(FORMAT), "coverage": " ".join([words.cluster(report), *words.caveats(report)])}
    properties["collection_version"] = report["collection_version"]
    return render_suite(report["name"], report["generated"], properties, cases)


def render_suite(name: str, generated: str, properties: Mapping[str, str], cases: Sequence[Element]) -> str:
    """Return a document of one suite with these test cases."""
    totals = {
        "name": f"headroom.eviction.{name}",
        "tests": str(len(cases)),
        "failures": _having(cases, "failure"),
        "errors": _having(cases, "error"),
        "time": f"{sum(float(case.get('time', 0)) for case in cases):.1f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped=_having(cases, "skipped"))
    suite.set("timestamp", generated.removesuffix("Z"))
    listed = SubElement(suite, "properties")
    for key, value in properties.items():
        SubElement(listed, "property", name=key, value=value)
    suite.extend(cases)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + words.printable(ElementTree.tostring(root, "unicode")) + "\n"


def _having(cases: Sequence[Element], tag: str) -> str:
    return str(sum(case.find(tag) is not None for case in cases))


def _drill_case(drill: DrillEntry) -> Element:
    case = Element(
        "testcase", classname=drill["node"] or "cluster", name=drill["kind"], time=f"{drill['seconds'] or 0:.1f}"
    )
    if drill["status"] == "failed":
        SubElement(case, "failure", type=drill["code"], message=drill["msg"]).text = drill["msg"]
    elif drill["status"] == "skipped":
        SubElement(case, "skipped", message=drill["msg"])
    steps = [f"{words.seconds(step['seconds'])}: {step['event']}" for step in drill["timeline"]]
    SubElement(case, "system-out").text = "\n".join(filter(None, [drill["msg"], words.threshold(drill), *steps]))
    return case


def _node_case(name: str, findings: Sequence[Mapping[str, Any]], level: str) -> Element:
    case = Element("testcase", classname=name, name="eviction settings")
    text = "\n".join(f"{finding['severity']} {finding['code']}: {finding['message']}" for finding in findings)
    failing = [finding for finding in findings if fails(finding["code"], finding["severity"], level)]
    if failing:
        tag = "error" if any(finding["code"] in UNREADABLE for finding in failing) else "failure"
        SubElement(case, tag, type=failing[0]["code"], message=failing[0]["message"]).text = text
    elif text:
        SubElement(case, "system-out").text = text
    return case
