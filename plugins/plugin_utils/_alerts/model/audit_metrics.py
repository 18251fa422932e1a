"""An audit in Prometheus's text format. A node has at most `MOST_A_NODE` series, whatever is found on it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..._kubelet.model import signals
from ..._report.model.audit import NodeEntry
from ..._report.model.report import Report
from ..._values.timestamps import epoch_seconds

_AUDIT, _NODE = "headroom_eviction_audit_", "headroom_eviction_node_"
TIMESTAMP, READ, DRIFT = f"{_AUDIT}timestamp_seconds", f"{_NODE}read", f"{_NODE}drift"
_HELP = {
    TIMESTAMP: "When the audit ran.",
    f"{_AUDIT}passed": "Whether the audit passed.",
    f"{_AUDIT}nodes": "The audited nodes, by their worst finding.",
    READ: "Whether the node's settings could be read.",
    DRIFT: "The settings and taints that differ from the node's policy.",
    f"{_NODE}findings": "The node's findings that are not accepted.",
    f"{_NODE}survives_restart": "Whether the kubelet would start again and keep its pods.",
    f"{_NODE}threshold": "The level of the signal at which the first threshold fires, in the signal's own unit.",
    f"{_NODE}headroom": "How far the signal was from that level.",
}
MOST_A_NODE = 5 + 2 * sum(not signal.startswith("containerfs.") for signal in signals.SIGNALS)

_Sample = tuple[str, Mapping[str, str], float]


def exposition(report: Report) -> str:
    """No sample has a timestamp, which the textfile collector and the Pushgateway both refuse."""
    counts = report["summary"]["nodes"]
    samples: list[_Sample] = [
        (TIMESTAMP, {}, epoch_seconds(report["generated"])),
        (f"{_AUDIT}passed", {}, report["summary"]["passed"]),
        *((f"{_AUDIT}nodes", {"status": status}, counts[status]) for status in ("ok", "warning", "error")),
        *(sample for node in report["nodes"] for sample in _of_node(node)),
    ]
    lines = []
    for metric, meaning in _HELP.items():
        if own := [f"{name}{_labels(labels)} {int(value)}" for name, labels, value in samples if name == metric]:
            lines += [f"# HELP {metric} {meaning}", f"# TYPE {metric} gauge", *own]
    return "\n".join(lines) + "\n"


def _of_node(node: NodeEntry) -> Iterator[_Sample]:
    """What is unknown has no series, as a 0 would pass for a clean result."""
    own = {"node": node["name"]}
    yield READ, own, bool(node["values"])
    if node["drift"] or (node["values"] and node["has_policy"] and node["policy"] is not None):
        yield DRIFT, own, len(node["drift"])
    for severity in ("error", "warning"):
        found = sum(each["severity"] == severity for each in node["findings"])
        yield f"{_NODE}findings", {**own, "severity": severity}, found
    if node["survives_restart"] is not None:
        yield f"{_NODE}survives_restart", own, node["survives_restart"]
    for signal, row in node["signals"].items():
        if row["headroom"] is not None:
            labels = {**own, "signal": signal}
            yield f"{_NODE}threshold", labels, max(each["amount"] for each in row["thresholds"].values())
            yield f"{_NODE}headroom", labels, row["headroom"]


def _labels(labels: Mapping[str, str]) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    return "{" + ",".join(f"{name}={quoted(text)}" for name, text in labels.items()) + "}" if labels else ""
