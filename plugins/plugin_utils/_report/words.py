"""Phrases that every form of the report uses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._k8s.access import Cluster
from .._kubelet.model import signals
from .._kubelet.model.drift import shown
from .._kubelet.model.firing_order import Step
from .._kubelet.model.guards import distinct_amounts
from .._values.listing import count
from .._values.quantity import approximate_bytes
from .model.audit import NodeEntry
from .model.changes import Change, Changes
from .model.conditions import PRESSURES
from .model.findings import POLICY_INVALID
from .model.report import Names, Report

#: The signals shown for every node at a glance, with their column titles.
GLANCE = {signals.MEMORY: "memory", signals.NODEFS: "nodefs", signals.IMAGEFS: "imagefs", signals.PID: "pids"}


def headline(report: Report) -> str:
    """Sum a report up in a line. A node that was compared with nothing is not called clean."""
    nodes, drills = report["summary"]["nodes"], report["summary"]["drills"]
    if report["kind"] == "drills":
        skipped = f", {drills['skipped']} not run" if drills["skipped"] else ""
        return f"{count(drills['passed'], 'drill')} passed, {drills['failed']} failed{skipped}"
    uncompared = sum(node["status"] == "ok" and not node["has_policy"] for node in report["nodes"])
    by_status = f"{nodes['error']} with errors, {nodes['warning']} with warnings, {nodes['ok'] - uncompared} clean"
    rest = f", {uncompared} with no finding but no policy" if uncompared else ""
    return f"{count(nodes['total'], 'node')}: {by_status}{rest}"


def cluster(report: Report) -> str:
    """Name the cluster, if one was read."""
    named = report["summary"]["cluster"]
    return str(Cluster(str(named["server"]), named["context"], named["user"])) if named else ""


def coverage(report: Report) -> str:
    """Say how much of the cluster the report covers, unless that is all of it."""
    total, left = report["coverage"]["cluster_nodes"], report["coverage"]["not_chosen"]
    if report["summary"]["cluster"] is None:
        return "No cluster was read."
    if total is None:
        return "The cluster's Nodes could not be listed, so there may be others."
    covered = f"This covers {total - left['count']} of the cluster's {count(total, 'Node')}."
    return f"{covered} It leaves out {_first(left)}." if left["count"] else ""


def caveats(report: Report) -> list[str]:
    """Say what an audit did not see, what it was told to pass over, and why it passes in spite of errors."""
    if report["kind"] != "audit":
        return []
    coverage, summary = report["coverage"], report["summary"]
    lines = [
        f"{start} {count(names['count'], 'node')}{end}: {_first(names)}."
        for names, start, end in (
            (summary["unsafe_to_restart"], "Any restart of the kubelet would cost pods or the node on", ""),
            (coverage["not_read"], "The settings could not be read on", ""),
            (coverage["host_only"], "The API was not read for", ", so conditions, taints and pods are unknown"),
            (coverage["api_only"], "The host was not read for", ", so files and pending restarts are unknown"),
            (coverage["without_policy"], "No policy was given for", ", so drift was not checked"),
        )
        if names["count"]
    ]
    if report["changes"]:
        lines.append(f"{since(report['changes'])}.")
    if summary["accepted"]:
        lines.append(f"Accepted warnings: {tally(summary['accepted'])}.")
    if summary["passed"] and (errors := summary["nodes"]["error"]):
        lines.append(f"The audit passes with errors on {count(errors, 'node')}, as fail_on is {report['fail_on']}.")
    return lines


def since(changes: Changes) -> str:
    """Count the changes, and name the report that they are counted from."""
    number = count(len(changes["differences"]), "change") if changes["differences"] else "No change"
    return f"{number} since the audit of {changes['since']}"


def change(item: Change) -> list[str]:
    """Say what has changed, what it was and what it is."""
    topic, name, sides = item["topic"], item["name"], (item["before"], item["after"])
    subject = name if topic in ("node", "setting", "capacity", "machine") else f"{topic} {name}"
    is_amount = topic == "capacity" or (topic, name) in (("machine", "swap"), ("machine", "huge pages"))
    if is_amount and all(isinstance(side, int) and abs(side) < 2**63 for side in sides):
        return [subject, *distinct_amounts("cpu" if name.startswith("cpu ") else "memory", *sides)]
    return [subject, *("none" if side is None else shown(side) for side in sides)]


def _first(names: Names, most: int = 4) -> str:
    return ", ".join(names["nodes"][:most]) + (f" and {names['count'] - most} more" if names["count"] > most else "")


def tally(nodes_by_code: Mapping[str, int]) -> str:
    """List codes with the number of nodes that have each."""
    return ", ".join(f"{code} ({nodes or 'the cluster'})" for code, nodes in nodes_by_code.items())


def drift(node: NodeEntry) -> str:
    """Count the differences from the policy, or say why there is no count."""
    if not node["values"] or any(finding["code"] == POLICY_INVALID for finding in node["findings"]):
        return "unknown"
    return str(len(node["drift"])) if node["has_policy"] else "no policy"


def restart(node: NodeEntry) -> str:
    """Say what the next restart of the kubelet would bring."""
    parts = ["pending"] * bool(node["pending_restart"]) + ["unsafe"] * (node["survives_restart"] is False)
    return ", ".join(parts) or ("unknown" if node["pending_restart"] is None else "no")


def state(node: NodeEntry) -> str:
    """Say in a few words what the Node says of itself."""
    if node["state"] is None:
        return "unknown"
    true = {each["type"] for each in node["state"]["conditions"] if each["status"] == "True"}
    parts = ["Ready" if "Ready" in true else "NotReady", *(name for name in PRESSURES if name in true)]
    parts += ["cordoned"] * node["state"]["cordoned"]
    return ", ".join(parts + ([count(len(node["state"]["taints"]), "taint")] if node["state"]["taints"] else []))


def machine(node: NodeEntry) -> str:
    """Name the cgroup version, the swap and any huge pages."""
    known = node["machine"]
    if known is None:
        return "unknown"
    parts = [f"cgroup v{known['cgroup_version']}" if known["cgroup_version"] else "cgroup version unknown"]
    if (swap := known["swap"]) and swap["capacity"]:
        access = "open" if swap["for_pods"] else "closed"
        parts.append(f"{approximate_bytes(swap['capacity'])} of swap {access} to pods")
    else:
        parts.append("no swap" if swap else "swap unknown")
    if known["huge_pages"]:
        parts.append(f"{approximate_bytes(known['huge_pages'])} of huge pages")
    return ", ".join(parts)


def stalls(node: NodeEntry) -> dict[str, float]:
    """By resource, the percentage of the last minute in which some task waited for it. Empty without PSI."""
    psi = (node["machine"]["psi"] if node["machine"] else None) or {}
    return {name: lines["some"]["avg60"] for name, lines in psi.items() if "some" in lines}


def psi(shares: Mapping[str, float]) -> str:
    """Write such percentages."""
    return ", ".join(f"{name} {share:.1f}%" for name, share in shares.items()) or "unknown"


def filling(orders: Mapping[str, list[Step]]) -> dict[str, list[Step]]:
    """Give each firing order a heading. Where images share the node's disk, the two orders are one."""
    if "nodefs" in orders and orders["nodefs"] == orders.get("imagefs"):
        titles = {"memory": "memory", "nodefs": "the disk"}
    else:
        titles = {"memory": "memory", "nodefs": "the kubelet's disk", "imagefs": "the image disk"}
    return {f"As {title} fills": orders[resource] for resource, title in titles.items() if resource in orders}


def steps(order: Sequence[Step]) -> list[str]:
    """Say of each step when it comes, who acts, and what they do."""
    sentences, exhausted = [], False
    for step in order:
        signal, _operator, value = step["threshold"].partition("<")
        evictor, action = step["evictor"], step["action"]
        if evictor in ("soft", "hard"):
            sentence = f"With under {value} free, the kubelet {action} ({evictor} threshold on {signal})."
        elif evictor == "allocatable":
            sentence = f"With the pods together within {value} of what reservations leave them, the kubelet {action}."
        elif evictor in ("swap", "kernel"):
            sentence = f"With {step['threshold']}, the kernel {action}."
        else:
            sentence = f"At {step['threshold']}, {'koordlet' if evictor == 'koordlet' else 'the kubelet'} {action}."
        sentences.append(f"{sentence} Pods meet the kernel before this." if exhausted else sentence)
        exhausted |= evictor == "kernel"
    return sentences


def headroom(node: NodeEntry, signal: str) -> str:
    """Say how much of a signal can go before its first threshold."""
    if signal not in node["signals"]:
        return "unknown"
    conditions = node["state"]["conditions"] if node["state"] else ()
    if any((each["type"], each["status"]) == (signals.CONDITIONS[signal], "True") for each in conditions):
        return "under pressure"
    amount = left(node, signal)
    return "no threshold" if amount is None else signals.describe_amount(signal, amount)


def left(node: NodeEntry, signal: str) -> int | None:
    """With reservations, the pods reach their own limit before the node reaches its threshold."""
    names = (signal, signals.ALLOCATABLE_MEMORY) if signal == signals.MEMORY else (signal,)
    amounts = (node["signals"][name]["headroom"] for name in names if name in node["signals"])
    return min((each for each in amounts if each is not None), default=None)


def hard_memory(node: NodeEntry) -> str:
    name = f"evictionHard[{signals.MEMORY}]"
    return next((shown(item["value"]) for item in node["values"] if item["setting"] == name), "none")


def threshold(drill: Mapping[str, Any]) -> str:
    """Name the threshold that a drill tested, if any, and whether it was the node's own."""
    tested = drill["threshold"]
    if not tested:
        return ""
    return f"{'staged ' if drill['staged'] else ''}{tested['type']} {tested['signal']}<{tested['value']}"


def seconds(value: float | None) -> str:
    return "" if value is None else f"{value:.1f} s"
