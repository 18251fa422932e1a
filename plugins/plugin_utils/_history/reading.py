"""Reads the history's sources in the API. Nothing here writes to the cluster."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping
from functools import partial

from ...module_utils._node.log_records import NodeLogs
from .._k8s import paths
from .._k8s.api import Api, ApiError, Object, Query
from .._k8s.nodes import configz, on_node, stats_summary
from .._k8s.parallel import ahead, read_all
from .._k8s.selection import FEW
from .._k8s.task import Task
from .._k8s.waiting import Deadline
from .._values.listing import some
from .model.events import NOISE, Events
from .model.history import History, Told, history_of
from .model.nodes import NodeNow, node_now
from .model.pods import Pods
from .model.records import Scope

#: Kubelets are asked only to make the advice specific, so they get little time, and only the worst are asked.
MOST_KUBELETS, KUBELET_SECONDS = 100, 15
_POD_EVENTS = {"fieldSelector": ",".join(["involvedObject.kind=Pod", *(f"reason!={each}" for each in NOISE)])}
_NODE_EVENTS = {"fieldSelector": "involvedObject.kind=Node,type=Warning"}


def read_history(task: Task, scope: Scope, logs: Mapping[str, NodeLogs]) -> History:
    """Return the history, with that in the `logs` of each node whose host was read."""
    logs = {node: found for node, found in logs.items() if scope.nodes is None or node in scope.nodes}
    # Parsed JSON holds no cycles, so the collector would search a large list in vain.
    gc.disable()
    try:
        events = Events()
        for namespace in _namespaces(scope):
            for event in _items(task.api, paths.resource("v1", "events", namespace=namespace), _POD_EVENTS):
                events.add(event)
        has_node_events = _add_node_events(task, events)
        told = Told(_pods(task.api, scope, events, logs), events, logs, has_node_events)
    finally:
        gc.enable()
    return history_of(told, scope, partial(_look_at, task))


def _namespaces(scope: Scope) -> list[str | None]:
    return [*scope.namespaces] or [None]


def _items(api: Api, path: str, query: Query) -> Iterator[Object]:
    return (item for page in ahead(api.pages(path, query)) for item in page["items"])


def _add_node_events(task: Task, events: Events) -> bool:
    """They are kept in the namespace `default`, which an account for a team's namespaces may not read."""
    try:
        for event in task.api.items(paths.resource("v1", "events", namespace="default"), _NODE_EVENTS):
            events.add(event)
    except ApiError as error:
        if error.status != 403:
            raise
        task.warn(f"Without the nodes' events, fewer OOM kills have a cause. {error.message}")
        return False
    return True


def _pods(api: Api, scope: Scope, events: Events, logs: Mapping[str, NodeLogs]) -> Pods:
    named: set[object] = {(each.namespace, each.pod) for each in events.endings}
    named.update(each.culprit for each in events.endings)
    for found in logs.values():
        named.update(tuple(each["pod"].split("/", 1)) for each in found["endings"])
        named.update(kill["uid"] for kill in found["kills"])
    pods = Pods(named)
    is_narrow = scope.nodes is not None and len(scope.nodes) <= FEW and not scope.namespaces
    for namespace in _namespaces(scope):
        for query in map(on_node, scope.nodes or ()) if is_narrow else [{}]:
            for pod in _items(api, paths.pods(namespace), query):
                pods.add(pod)
    return pods


def _look_at(task: Task, nodes: list[str]) -> dict[str, NodeNow]:
    def read(node: str) -> NodeNow:
        return node_now(configz(task.api, node, attempts=1), stats_summary(task.api, node, attempts=1))

    tally = read_all(read, nodes[:MOST_KUBELETS], Deadline(KUBELET_SECONDS))
    if tally.failed:
        cause = next(iter(tally.failed.values())).message
        task.warn(f"The advice for {some(list(tally.failed), 3)} lacks the kubelet's present figures. {cause}")
    return tally.done
