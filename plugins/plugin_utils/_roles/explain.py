"""The work of role explain."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._history.info import read_namespaces, shortened
from .._history.model.document import document_of
from .._history.model.entries import Reach
from .._history.model.records import Scope
from .._history.reading import read_history
from .._history.variables import ExplainOptions
from .._k8s.selection import existing_nodes
from .._k8s.task import Task
from .._policy.host import kubelet_access, node_name
from .._policy.variables import HostVariables
from .._rollout.model.run import UNREACHABLE
from .._values.listing import DEFAULT_LIMIT, some
from .._values.masking import mask
from .reporting import Reporting, ReportingRole

if TYPE_CHECKING:
    from .._rollout.features import Features

_WITHOUT_INVENTORY = "There is no inventory, so this covers the cluster's own Nodes, through the API alone."


def hosts_to_read(out: Reporting) -> list[str]:
    """For a pod that the API tells of, only its own node's journals can add anything, and only to some causes."""
    hosts, options = [host for host in out.hosts if ExplainOptions.of(host).reads_host], ExplainOptions.of(out.host)
    if not (hosts and options.pods):
        return [host.name for host in hosts]
    scope = Scope(options.since, time.time(), None, options.namespaces, options.pods)
    history = read_history(replace(out.task, warn=lambda _said_later: None), scope, {})
    nodes = {each["node"] for each in history["evictions"] if each["cause"] == "unknown" or each["by"] == "kernel"}
    own = {host.name: node_name(host, "explain") or host.name for host in hosts}
    may_be_anywhere = nodes - {*own.values(), *history["summary"]["gone_nodes"]} or any(
        each["state"] == "no_trace" for each in history["answers"]
    )
    return [name for name, node in own.items() if may_be_anywhere or node in nodes]


def read(features: Features, host: HostVariables) -> dict[str, Any]:
    from .._history.host import read_logs, role_on_host  # One pod's answer is spared the compiling of all this.

    with role_on_host(features.task, kubelet_access(host)):
        node, logs = read_logs(features.task, features.step, host.name, ExplainOptions.of(host).since)
    return {"node_name": node, "logs": logs}


def report(out: Reporting) -> dict[str, Any]:
    """Whatever happened on a host, the API still tells of its Node."""
    task, options = out.task, ExplainOptions.of(out.host)
    task.limit(options.seconds)
    found = {each.name: each.reading() if ExplainOptions.of(each).reads_host else {} for each in out.hosts}
    nodes = {
        each.name: found[each.name].get("node_name") or node_name(each, "explain") or each.name for each in out.hosts
    }
    is_whole = options.all_nodes or options.pods or not out.hosts
    namespaces = read_namespaces(task, options.namespaces, "explain_namespaces")
    chosen = None if is_whole else set(nodes.values())
    scope = Scope(options.since, time.time(), chosen, namespaces, options.pods, with_gone_nodes=True)
    history = read_history(task, scope, {each["node_name"]: each["logs"] for each in found.values() if "logs" in each})
    unread = {name: ("host_unreadable", each["msg"]) for name, each in found.items() if "code" in each}
    for name in unread:
        gap = "The host could not be read."
        history["sources"] += [
            Reach(source=log, node=nodes[name], since=None, gap=gap) for log in ("kubelet", "kernel")
        ]
    if not is_whole:
        unread = _without_node(task, nodes) | unread
    history = mask(history)
    notes = [] if out.hosts else [_WITHOUT_INVENTORY]
    published = out.publish(document_of(history, task.api.cluster.as_dict(), notes))
    # A node that could not be looked at must not pass for a quiet one.
    failure = None
    for name, (code, cause) in reversed(unread.items()):
        failure = {"code": code, "msg": f"The history is incomplete for {some(list(unread))}. {cause}"}
        out.outcomes[name] = {"state": "not reached", "note": code}
        if options.fails_if_unreadable:
            out.blame(name, UNREACHABLE if found[name].get("code") == UNREACHABLE else code, cause)
    if failure and not options.fails_if_unreadable:
        task.warn(failure["msg"])
    result = {**shortened(history, DEFAULT_LIMIT), **published}
    return {**result, "failure": failure if options.fails_if_unreadable else None}


def _without_node(task: Task, nodes: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    found = existing_nodes(task.api, sorted(set(nodes.values())))
    remedy = "Set eviction_node_name, or explain_all_nodes for the whole cluster."
    return {
        name: ("node_not_found", f"The cluster has no node named {node}. {remedy}")
        for name, node in nodes.items()
        if node not in found
    }


def _needs_hosts(host: HostVariables) -> bool:
    """Without an inventory, hosts serve only to choose among the Nodes."""
    return bool(host.get("eviction_hosts")) and not ExplainOptions.of(host).pods


ROLE = ReportingRole(report, "eviction_history_info", hosts_to_read=hosts_to_read, read=read, needs_hosts=_needs_hosts)
