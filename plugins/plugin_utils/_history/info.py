"""The module eviction_history_info."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from ...module_utils._node.log_records import NodeLogs
from .._k8s import paths
from .._k8s.api import Api, ApiError
from .._k8s.selection import SELECTION, select_nodes
from .._k8s.task import Task
from .._values import lenient
from .._values.errors import EvictionError
from .._values.listing import DEFAULT_LIMIT, Caps
from .model.entries import History
from .model.formatting import headline
from .model.names import read_names
from .model.period import start_of
from .model.records import Scope
from .reading import read_history

DEFAULT_SECONDS = 300
_LISTS = ("evictions", "ordinary", "advice", "workloads", "nodes")


def run(task: Task, read_host: Callable[[float], tuple[str, NodeLogs]]) -> dict[str, Any]:
    params, now = task.params, time.time()
    since = start_of(params["since"], "since", now)
    limit = DEFAULT_LIMIT if params["limit"] is None else lenient.integer(params["limit"], "limit", 0)
    task.limit(
        DEFAULT_SECONDS if lenient.is_blank(params["timeout"]) else lenient.seconds(params["timeout"], "timeout")
    )
    pods = read_names(params["pods"], "pods")
    # An empty list is more likely a variable that came out empty than a wish for the whole cluster.
    nodes = None if all(lenient.is_blank(params[name]) for name in SELECTION) else set(select_nodes(task.api, params))
    namespaces = read_namespaces(task, params["namespaces"], "namespaces")
    logs = dict([read_host(since)]) if params["read_host"] else {}
    if nodes is not None and (other := logs.keys() - nodes):
        raise EvictionError(
            "invalid_option", f"read_host is set on {other.pop()}, which is not among the chosen nodes."
        )
    # Nothing tells which labels a node had that has gone.
    with_gone_nodes = not lenient.is_blank(params["label_selectors"])
    scope = Scope(since, now, set(logs) if logs and nodes is None else nodes, namespaces, pods, with_gone_nodes)
    history = read_history(task, scope, logs)
    return shortened(history, limit)


def shortened(history: History, limit: int) -> dict[str, Any]:
    """The history as a task's result, with at most `limit` entries in a list."""
    caps = Caps(limit)
    result: dict[str, Any] = dict(history)
    result |= {name: caps(name, result[name]) for name in _LISTS}
    said = " ".join(each["message"] for each in history["answers"]) or f"Found {headline(history['summary'])}."
    return {**result, "truncated": caps.omitted, "msg": f"{said}{caps.notice()}"}


def read_namespaces(task: Task, given: object, option: str) -> list[str]:
    """A misspelt namespace would pass for a quiet one. It is no error, as a journal outlives a namespace."""
    names = sorted(set(lenient.string_list(given, option)))
    for name in names:
        if _is_missing(task.api, name):
            task.warn(f"{option}: the cluster has no namespace {name}, so only the journals can tell of it.")
    return names


def _is_missing(api: Api, namespace: str) -> bool:
    try:
        return api.find(paths.resource("v1", "namespaces", namespace)) is None
    except ApiError as error:
        if error.status != 403:
            raise
        return False
