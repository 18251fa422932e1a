"""Reads all events and pods of a scope."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain

from ...module_utils._node.log_records import NodeLogs
from .._k8s import paths
from .._k8s.api import Api, ApiError, Object, Query
from .._k8s.nodes import on_node
from .._k8s.parallel import ahead
from .._k8s.selection import FEW
from .._k8s.task import Task
from .cluster import Cluster
from .model import journals
from .model.entries import History
from .model.events import NOISE, Events
from .model.history import Sources, history_of
from .model.pods import Pods
from .model.records import Scope

TELLING = ",".join(f"reason!={each}" for each in NOISE)


class Reader:
    def __init__(self, task: Task, scope: Scope, logs: Mapping[str, NodeLogs]) -> None:
        self._task, self._api, self._scope, self._logs = task, task.api, scope, logs
        self._events, self._pods, self._has_node_events = Events(), Pods(), True
        self._cluster = Cluster(task, self._events.of_nodes)
        self._namespaces: list[str | None] = [*scope.namespaces] or [None]
        self._asked_for_nodes = False

    def history(self) -> History:
        self._cluster.read_nodes({pod.node for pod in self._pods.by_uid.values() if pod.node})
        nodes, gone = self._cluster.nodes, self._cluster.gone
        sources = Sources(self._pods, self._events, self._logs, nodes, gone, self._has_node_events)
        return history_of(sources, self._scope, self._cluster)

    def read(self) -> None:
        scope, cluster = self._scope, self._cluster
        self._read_all_events(TELLING)
        mentioned = self._events.of_nodes.nodes | {each.node for each in self._events.of_pods if each.node}
        cluster.read_nodes(mentioned, everything=scope.with_gone_nodes and scope.nodes is not None)
        if scope.with_gone_nodes and scope.nodes is not None:
            is_whole = cluster.has_all_nodes and cluster.nodes.keys() <= set(scope.nodes)
            scope = self._scope = replace(scope, nodes=None if is_whole else {*scope.nodes, *cluster.gone})
        self._pods = Pods(self._named())
        is_narrow = scope.nodes is not None and len(scope.nodes) <= FEW and self._namespaces == [None]
        for query in map(on_node, scope.nodes or ()) if is_narrow else [{}]:
            self._read_all_pods(query)

    def _read_all_pods(self, query: Query) -> None:
        for namespace in self._namespaces:
            for pod in _items(self._api, paths.pods(namespace), query):
                self._pods.add(pod)

    def _read_all_events(self, selector: str) -> None:
        lists = [self._events_in(namespace, selector) for namespace in self._namespaces]
        for event in chain(*lists, self._node_events(self._namespaces)):
            self._events.add(event)

    def _events_in(self, namespace: str | None, selector: str) -> Iterator[Object]:
        yield from _items(self._api, events_path(namespace), {"fieldSelector": selector} if selector else {})

    def _node_events(self, beside: Collection[str | None]) -> Iterator[Object]:
        """They are kept in the namespace `default`, which an account for a team's namespaces may not read."""
        if not beside or self._asked_for_nodes:
            return
        self._asked_for_nodes = True
        try:
            if not {None, "default"} & set(beside):
                yield from self._events_in("default", "involvedObject.kind=Node")
        except ApiError as error:
            if error.status != 403:
                raise
            self._task.warn(f"Without the nodes' events, fewer terminations have a cause. {error.message}")
            self._has_node_events = False

    def _named(self) -> set[object]:
        """The names and UIDs of the pods that another source tells of. Any other pod matters only if it has stopped."""
        named: set[object] = {(each.namespace, each.name) for each in self._events.of_pods}
        named.update(name for name, _event in self._events.of_owners.deleted())
        for node, found in self._logs.items():
            named.update((line.namespace, line.name) for line in journals.lines_in(node, found))
            named.update(kill["uid"] for kill in found["kills"])
        return named


def events_path(namespace: str | None) -> str:
    return paths.resource("v1", "events", namespace=namespace)


def _items(api: Api, path: str, query: Query) -> Iterator[Object]:
    return (item for page in ahead(api.pages(path, query)) for item in page["items"])
