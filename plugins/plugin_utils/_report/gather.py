"""Reads from the API what a report lacks: nodes whose host was not read, and koordlet's view of each node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._k8s.nodes import configz, get_node, stats_summary
from .._k8s.parallel import attempt_all
from .._k8s.selection import list_nodes
from .._k8s.task import Task
from .._koordlet import info as koordlet_info
from .._kubelet.model.signals import observe
from .._kubelet.model.version import minor_of
from .._values.errors import EvictionError, Finding

Facts = dict[str, Any]


def complete_facts(task: Task, infos: Mapping[str, Mapping[str, Any]]) -> dict[str, Facts]:
    """Return facts for every node. What cannot be read becomes a finding, so that one node cannot hide the rest."""
    facts = {name: _from_host(info) for name, info in infos.items()}
    unread = [name for name, known in facts.items() if not known.get("settings")]
    if not unread:
        return facts
    try:
        task.api.get("/version")
    except EvictionError as error:
        failed = dict.fromkeys(unread, error)
    else:
        tally = attempt_all(lambda name: _from_api(task, name), unread, give_up_after=None)
        failed = tally.failed
        for name, read in tally.done.items():
            facts[name].update(read)
    for name, failure in failed.items():
        facts[name]["findings"].append(Finding("node_unreadable", failure.message).as_dict())
    return facts


def _from_host(info: Mapping[str, Any]) -> Facts:
    if info.get("failed") or info.get("unreachable"):
        message = f"Sources and pending restarts are unknown: {str(info.get('msg')).strip()}"
        return {"findings": [Finding("host_unreadable", message).as_dict()]}
    return {**info, "findings": list(info.get("findings", ()))}


def _from_api(task: Task, name: str) -> Facts:
    status = get_node(task.api, name).get("status", {})
    settings = configz(task.api, name, attempts=2)
    version = status.get("nodeInfo", {}).get("kubeletVersion", "")
    minor_of(version)  # A kubelet older than the model is one unreadable node, not a failed report.
    seen = observe(stats_summary(task.api, name, attempts=2))
    return {
        "version": version,
        "capacity": status.get("capacity"),
        "settings": settings,
        "headroom": {signal: vars(observation) for signal, observation in seen.items()},
    }


def koordlet_views(task: Task, namespace: str) -> Facts:
    """Return koordlet_info's ``nodes`` and ``findings``; if it cannot be read, a finding says so."""
    where = {"namespace": namespace, "name": "koordlet", "config_map": "slo-controller-config"}
    try:
        return koordlet_info.observe(task.api, where, lambda: list_nodes(task.api))
    except EvictionError as error:
        message = f"Whether koordlet evicts first is unknown: {error.message}"
        return {"nodes": {}, "findings": [Finding("koordlet_unknown", message).as_dict()]}
