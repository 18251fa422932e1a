"""A document's test cases as JUnit XML, in one suite."""

from __future__ import annotations

from collections import Counter
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from .._values.collection import VERSION
from .model.document import Document, printable

FORMAT = 1


def render_junit(document: Document) -> str:
    cases = document.cases
    outcomes = Counter(case.outcome for case in cases)
    totals = {
        "name": f"headroom.eviction.{document.name}",
        "tests": str(len(cases)),
        "failures": str(outcomes["failure"]),
        "errors": str(outcomes["error"]),
        "time": f"{sum(case.seconds for case in cases):.1f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped=str(outcomes["skipped"]))
    suite.set("timestamp", document.generated.removesuffix("Z"))
    coverage = " ".join([*([f"Cluster {document.cluster}."] if document.cluster else []), *document.notes])
    properties = {"format": str(FORMAT), "result": document.headline, "coverage": coverage}
    listed = SubElement(suite, "properties")
    for name, value in {**properties, "collection_version": VERSION}.items():
        SubElement(listed, "property", name=name, value=value)
    for case in cases:
        element = SubElement(suite, "testcase", classname=case.subject, name=case.name, time=f"{case.seconds:.1f}")
        if case.outcome == "skipped":
            SubElement(element, "skipped", message=case.message)
        elif case.outcome != "passed":
            SubElement(element, case.outcome, type=case.code, message=case.message).text = case.output or case.message
        if case.output:
            SubElement(element, "system-out").text = case.output
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + printable(ElementTree.tostring(root, "unicode")) + "\n"
