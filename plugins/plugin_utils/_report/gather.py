"""Reads from the API what a report lacks: each Node, the kubelets whose host was not read, and koordlet's view."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._k8s.api import Api, ApiError, Object
from .._k8s.nodes import configz, get_node, pods_on, stats_summary
from .._k8s.parallel import read_all
from .._k8s.selection import list_nodes
from .._k8s.task import Task
from .._k8s.waiting import Deadline, within
from .._koordlet import info as koordlet_info
from .._kubelet.model import restart
from .._kubelet.model.machine import machine_of
from .._kubelet.model.signals import observe
from .._kubelet.running_pods import RunningPods
from .._values.errors import EvictionError, Finding
from .model.audit import Subject

#: Shaped like the result of kubelet_eviction_info, of which it may have only ``findings``.
Facts = dict[str, Any]


@dataclass
class Gathered:
    facts: dict[str, Facts]
    nodes: dict[str, Object] = field(default_factory=dict)
    #: Whether ``nodes`` has every Node of the cluster.
    listed: bool = False
    koordlet: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: Those that concern no one node.
    findings: list[dict[str, str]] = field(default_factory=list)


def gather(task: Task, subjects: Sequence[Subject], koordlet_namespace: str | None, deadline: Deadline) -> Gathered:
    """Return by the deadline. What cannot be read becomes a finding, so that one node cannot hide the rest."""
    found = Gathered({subject.name: _from_host(subject.info) for subject in subjects})
    try:
        _list(task.api, found)
    except EvictionError as error:
        failed = dict.fromkeys(found.facts, error)
    else:
        if koordlet_namespace:
            # Most of the time is kept for the nodes.
            with within(Deadline(deadline.remaining / 4)):
                _koordlet(task.api, koordlet_namespace, found)
        judge = RunningPods(task.api)
        tally = read_all(lambda name: _from_api(task.api, name, found, judge), found.facts, deadline)
        failed = tally.failed
        for name, read in tally.done.items():
            known = found.facts[name]
            known.update(read, findings=[*known["findings"], *read.get("findings", ())])
    for name, failure in failed.items():
        finding = Finding("node_unreadable", failure.message)
        if "settings" in found.facts[name]:
            unknown = "the Node's conditions, taints and pods are unknown, and the values are those of the host's files"
            finding = Finding("cluster_not_read", f"Without the API, {unknown}. {failure.message}")
        found.facts[name]["findings"].append(finding.as_dict())
    return found


def _list(api: Api, found: Gathered) -> None:
    """An account that may only get Nodes still gets its report, but not the names of the others."""
    try:
        found.nodes, found.listed = list_nodes(api), True
    except ApiError as error:
        if error.status != 403:
            raise


def _from_host(info: Mapping[str, Any]) -> Facts:
    if info.get("failed") or info.get("unreachable"):
        message = f"Sources and pending restarts are unknown: {str(info.get('msg')).strip()}"
        return {"findings": [Finding("host_unreadable", message).as_dict()]}
    return {**info, "findings": list(info.get("findings", ()))}


def _from_api(api: Api, name: str, found: Gathered, judge: RunningPods) -> Facts:
    # The Node is kept at once: its conditions matter most when its kubelet does not answer.
    node = found.nodes[name] = found.nodes.get(name) or get_node(api, name)
    if "settings" in found.facts[name]:
        return {}
    status, settings = node.get("status", {}), configz(api, name, attempts=2)
    summary = stats_summary(api, name, attempts=2)
    return {
        "version": status.get("nodeInfo", {}).get("kubeletVersion", ""),
        "capacity": status.get("capacity"),
        "settings": settings,
        "headroom": {signal: vars(observation) for signal, observation in observe(summary).items()},
        "machine": machine_of(node, settings, summary),
        **_next_restart(api, node, settings, judge),
    }


def _next_restart(api: Api, node: Object, settings: Object, judge: RunningPods) -> Facts:
    try:
        pods = pods_on(api, node["metadata"]["name"])
        more = judge.guards_by_api(node, settings, pods)
    except ApiError:
        return {"next_restart": {"pods_checked": False}}
    findings = [finding.as_dict() for finding in (*restart.findings(node, settings, pods), *more)]
    return {"next_restart": {"pods_checked": True}, "findings": findings}


def _koordlet(api: Api, namespace: str, found: Gathered) -> None:
    where = {"namespace": namespace, "name": "koordlet", "config_map": "slo-controller-config"}
    try:
        views = koordlet_info.observe(api, where, lambda: found.nodes if found.listed else list_nodes(api))
    except EvictionError as error:
        message = f"Whether koordlet evicts first is unknown: {error.message}"
        found.findings.append(Finding("koordlet_unknown", message).as_dict())
    else:
        found.koordlet = views["nodes"]
        found.findings += views["findings"]
