"""The work of role explain."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from .._history.host import read_logs, role_on_host
from .._history.info import read_namespaces, shortened
from .._history.model import words
from .._history.model.history import Reach
from .._history.model.records import Scope
from .._history.output import write_files
from .._history.reading import read_history
from .._history.variables import Asked
from .._k8s.selection import existing_nodes
from .._k8s.task import Task
from .._policy.host import kubelet_access, node_name
from .._policy.variables import HostVariables
from .._report.words import printable
from .._rollout.features import Features
from .._rollout.model.run import UNREACHABLE
from .._values.listing import DEFAULT_LIMIT, some
from .._values.masking import mask
from .reporting import Reporting, ReportingRole


def hosts_to_read(hosts: list[HostVariables]) -> list[str]:
    return [host.name for host in hosts if Asked.of(host).reads_host]


def read(features: Features, host: HostVariables) -> dict[str, Any]:
    with role_on_host(features.task, kubelet_access(host)):
        node, logs = read_logs(features.task, features.step, host.name, Asked.of(host).since)
    return {"node_name": node, "logs": logs}


def report(out: Reporting) -> dict[str, Any]:
    """Whatever happened on a host, the API still tells of its Node."""
    task, asked = out.task, Asked.of(out.host)
    task.limit(asked.seconds)
    found = {each.name: each.reading() if Asked.of(each).reads_host else {} for each in out.hosts}
    nodes = {
        each.name: found[each.name].get("node_name") or node_name(each, "explain") or each.name for each in out.hosts
    }
    namespaces = read_namespaces(task, asked.namespaces, "explain_namespaces")
    scope = Scope(asked.since, time.time(), None if asked.all_nodes else set(nodes.values()), namespaces)
    history = read_history(task, scope, {each["node_name"]: each["logs"] for each in found.values() if "logs" in each})
    unread = {name: ("host_unreadable", each["msg"]) for name, each in found.items() if "code" in each}
    for name in unread:
        gap = "The host could not be read."
        history["sources"] += [
            Reach(source=log, node=nodes[name], since=None, gap=gap) for log in ("kubelet", "kernel")
        ]
    if not asked.all_nodes:
        unread = _without_node(task, nodes) | unread
    history = mask(history)

    out.show(printable(f"\n{words.as_text(history)}\n"))
    out.lines.append(f"Result: {words.headline(history['summary'])}.")
    files = out.write(lambda directory: write_files(history, task.api.cluster, directory))
    # A node that could not be looked at must not pass for a quiet one.
    failure = None
    for name, (code, cause) in reversed(unread.items()):
        failure = {"code": code, "msg": f"The history is incomplete for {some(list(unread))}. {cause}"}
        out.outcomes[name] = {"state": "not reached", "note": code}
        if asked.fails_if_unreadable:
            out.blame(name, UNREACHABLE if found[name].get("code") == UNREACHABLE else code, cause)
    if failure and not asked.fails_if_unreadable:
        task.warn(failure["msg"])
    return {
        **shortened(history, DEFAULT_LIMIT),
        "files": files,
        "failure": failure if asked.fails_if_unreadable else None,
    }


def _without_node(task: Task, nodes: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    found = existing_nodes(task.api, sorted(set(nodes.values())))
    remedy = "Set eviction_node_name, or explain_all_nodes for the whole cluster."
    return {
        name: ("node_not_found", f"The cluster has no node named {node}. {remedy}")
        for name, node in nodes.items()
        if node not in found
    }


ROLE = ReportingRole(report, "eviction_history_info", hosts_to_read=lambda out: hosts_to_read([*out.hosts]), read=read)
