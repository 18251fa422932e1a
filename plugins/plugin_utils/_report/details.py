"""The rows that a page has for each drill and each node, and what they open to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._document.model.document import Bar, Block, Color, Label, Legend, Row, Section, Span, Table, Text, status
from .._kubelet.model.drift import shown
from .._kubelet.model.headroom import Headroom
from .._kubelet.model.signals import describe_amount
from .._values.quantity import approximate_bytes
from . import words
from .model.audit import NodeEntry
from .model.changes import flat_policy
from .model.report import DrillEntry

_THRESHOLDS: dict[str, Color] = {"soft": "amber", "hard": "red"}
_PARTS = {
    "allocatable": Label("allocatable", "green"),
    "kube_reserved": Label("kubeReserved", "purple"),
    "system_reserved": Label("systemReserved", "teal"),
    "hugepages": Label("huge pages", "grey"),
    "eviction": Label("hard threshold", "red"),
}


def drill_table(drills: Sequence[DrillEntry]) -> Table:
    rows = []
    for number, drill in enumerate(drills):
        is_failed = drill["status"] == "failed"
        after = "" if drill["seconds"] is None else f" after {words.seconds(drill['seconds'])}"
        outcome = drill["verdict"].replace("_", " ") + after, Label(drill["code"] or words.threshold(drill))
        rows.append(
            Row(
                [status(drill["status"]), drill["node"], drill["kind"], *outcome],
                list(_of_drill(drill)),
                is_open=number < 3 and (is_failed or len(drills) <= 4),
                keywords=["drill_failed"] * is_failed,
            )
        )
    return Table(["result", "node", "drill", "probe", "detail"], rows)


def _of_drill(drill: DrillEntry) -> Iterator[Section]:
    yield Section("", [Text(drill["msg"])])
    times = [0, *(step["seconds"] for step in drill["timeline"])]
    end = max(times) or 1
    steps = [
        Row(
            [
                words.seconds(step["seconds"]),
                Bar([Span(start / end, max(step["seconds"] - start, 0.01) / end)]),
                step["event"],
            ]
        )
        for start, step in zip(times, drill["timeline"])
    ]
    yield Section("Timeline", [Table((), steps)])
    pods = [
        Row([Label(str(pod.get("name"))), str(pod.get("outcome")), " / ".join(filter(None, said))])
        for pod in drill["evidence"].get("pods") or ()
        for said in [map(pod.get, ("reason", "disruption", "message"))]
    ]
    yield Section("Probe pods", [Table((), pods)])


def node_blocks(nodes: Sequence[NodeEntry], drills: Sequence[DrillEntry]) -> list[Block]:
    failed: dict[str, list[Text]] = {}
    for drill in (drill for drill in drills if drill["status"] == "failed"):
        failed.setdefault(drill["node"], []).append(Text(drill["msg"], Label("drill_failed", "red")))
    rows: list[Row] = []
    for node in nodes:
        name, seen = node["name"], node["signals"]
        bars = (Bar(_spans(seen[each]) if each in seen else (), words.headroom(node, each)) for each in words.GLANCE)
        rows.append(
            Row(
                [status(node["status"]), name, node["pool"], node["version"] or "", *bars],
                list(_of_node(node, failed.get(name, []))),
                is_open=not rows and len(nodes) <= 10,
                anchor=name,
                keywords=[*{each["code"]: None for each in node["findings"]}, *["drill_failed"] * (name in failed)],
            )
        )
    meaning = "Each figure is what can still be used before the first threshold, or before the supply ends if sooner."
    key = Legend([Label("in use", "blue"), *(Label(f"{kind} threshold", color) for kind, color in _THRESHOLDS.items())])
    table = Table(["status", "node", "pool", "kubelet", *words.GLANCE.values()], rows)
    return [Text(meaning, dim=True), key, table] if rows else []


def _spans(row: Headroom) -> list[Span]:
    whole = row["capacity"] or 1
    used = Span(0, max(1 - row["available"] / whole, 0.001), "red" if (row["headroom"] or 0) < 0 else "blue")
    return [used, *(Span(1 - each["amount"] / whole, 0, _THRESHOLDS[kind]) for kind, each in row["thresholds"].items())]


def _of_node(node: NodeEntry, failed: Sequence[Text]) -> Iterator[Section]:
    said = []
    if state := node["state"]:
        said.append(Text(": ".join(filter(None, [words.state(node), ", ".join(state["taints"])])), dim=True))
    if node["machine"]:
        said.append(Text(f"Machine: {words.machine(node)}. PSI: {words.psi(words.stalls(node))}.", dim=True))
    said += failed
    said += [Text(each["message"], Label(each["code"], status(each["severity"]).color)) for each in node["findings"]]
    said += [Text(f"Accepted. {each['message']}", Label(each["code"], "grey"), dim=True) for each in node["accepted"]]
    yield Section("", said)
    signals = [Row([Label(name), Bar(_spans(row), _figures(name, row))]) for name, row in node["signals"].items()]
    yield Section("Signals", [Table((), signals)], narrow=True)
    yield Section("Capacity", list(_capacity(node)), narrow=True)
    for title, order in words.filling(node["firing_order"]).items():
        steps = [Row([f"{step['used_percent']}% used", text]) for step, text in zip(order, words.steps(order))]
        yield Section(title, [Table((), steps)], narrow=True)
    for source in dict.fromkeys(item["source"] for item in node["values"]):
        rows = [
            Row([Label(item["setting"]), shown(item["value"])]) for item in node["values"] if item["source"] == source
        ]
        yield Section(f"Settings in force{f': {source}' if source else ''}", [Table((), rows)], narrow=True)
    wanted = [Row([Label(name), shown(value)]) for name, value in flat_policy(node["policy"] or {}).items()]
    yield Section("Wanted policy", [Table((), wanted)], narrow=True)


def _figures(signal: str, row: Headroom) -> str:
    limits = [
        f"{kind} {each['value']}{'' if each['can_fire'] else ' (out of reach)'}"
        for kind, each in row["thresholds"].items()
    ]
    free = f"{describe_amount(signal, row['available'])} of {describe_amount(signal, row['capacity'])} free"
    end = [f"ends after {describe_amount(signal, row['supply'])}"] if row["withheld"] else []
    return ", ".join([free, *(limits or ["no threshold"]), *end])


def _capacity(node: NodeEntry) -> Iterator[Block]:
    for resource, split in node["resources"].items():
        amount = "{}m".format if resource == "cpu" else approximate_bytes
        whole, spans, labels = split["capacity"] or 1, list[Span](), []
        for part, label in (each for each in _PARTS.items() if split.get(each[0])):
            spans.append(Span(sum(each.width for each in spans), split[part] / whole, label.color))
            labels.append(Label(f"{label.text} {amount(split[part])}", label.color))
        yield Table((), [Row([Bar(spans, f"{resource}: {amount(split['capacity'])}")])])
        yield Legend(labels)
