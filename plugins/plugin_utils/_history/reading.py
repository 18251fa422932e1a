"""Reads the history's sources in the API. Nothing here writes to the cluster.

The API server has no index of events, so each query costs it a pass over all of them in its namespaces.
"""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ...module_utils._node.log_records import NodeLogs
from .._k8s import paths
from .._k8s.api import Api, ApiError, Object, Query
from .._k8s.nodes import on_node
from .._k8s.parallel import ahead, run_all
from .._k8s.selection import FEW
from .._k8s.task import Task
from .cluster import Cluster, few_pods
from .model import journals
from .model.context import Context
from .model.entries import History
from .model.events import NOISE, Events
from .model.history import Sources, history_of
from .model.names import PodName, stem_of, template_hash
from .model.pods import Pods
from .model.records import Scope
from .model.terminations import terminations

#: Up to this many events are all read for one pod too, since those of its neighbours show the culprit of a shortage.
FEW_EVENTS = 3000
_TELLING = ",".join(f"reason!={each}" for each in NOISE)


def read_history(task: Task, scope: Scope, logs: Mapping[str, NodeLogs]) -> History:
    """Return the history, with that in the `logs` of each node whose host was read."""
    logs = {node: found for node, found in logs.items() if scope.nodes is None or node in scope.nodes}
    # Parsed JSON holds no cycles, so the collector would search a large list in vain.
    gc.disable()
    try:
        reader = _Reader(task, scope, logs)
        if not (scope.pods and reader.read_named_pods()):
            reader = _Reader(task, scope, logs, reader.namespaces)
            reader.read_everything()
        return reader.history()
    finally:
        gc.enable()


class _Reader:
    def __init__(
        self, task: Task, scope: Scope, logs: Mapping[str, NodeLogs], namespaces: Sequence[str | None] = ()
    ) -> None:
        self._task, self._api, self._scope, self._logs = task, task.api, scope, logs
        self._events, self._pods, self._has_node_events = Events(), Pods(), True
        self._cluster = Cluster(task, self._events.of_nodes)
        self.namespaces: list[str | None] = [*(namespaces or scope.namespaces)] or [None]

    def history(self) -> History:
        self._cluster.read_nodes({pod.node for pod in self._pods.by_uid.values() if pod.node})
        nodes, gone = self._cluster.nodes, self._cluster.gone
        sources = Sources(self._pods, self._events, self._logs, nodes, gone, self._has_node_events)
        return history_of(sources, self._scope, self._cluster)

    def read_everything(self) -> None:
        scope, cluster = self._scope, self._cluster
        self._read_events(_TELLING, self.namespaces)
        mentioned = self._events.of_nodes.nodes | {each.node for each in self._events.of_pods if each.node}
        cluster.read_nodes(mentioned, everything=scope.with_gone_nodes and scope.nodes is not None)
        if scope.with_gone_nodes and scope.nodes is not None:
            is_whole = cluster.has_all_nodes and cluster.nodes.keys() <= set(scope.nodes)
            scope = self._scope = replace(scope, nodes=None if is_whole else {*scope.nodes, *cluster.gone})
        self._pods = Pods(self._named(), scope.pods)
        is_narrow = scope.nodes is not None and len(scope.nodes) <= FEW and self.namespaces == [None]
        for namespace in self.namespaces:
            for query in map(on_node, scope.nodes or ()) if is_narrow else [{}]:
                for pod in _items(self._api, paths.pods(namespace), query):
                    self._pods.add(pod)

    def read_named_pods(self) -> bool:
        """Read only what bears on the pods that were named. Return False if a name may be a workload's."""
        asked = self._scope.pods
        has_all_events, typed = self._has_few_events(), {each.namespace for each in asked}
        if not (has_all_events or self._scope.namespaces or None in typed):
            self.namespaces = [*typed]
            has_all_events = self._has_few_events()
        if not all(each.may_be_pod for each in asked):
            return False
        pods = self._list(query for each in asked for query in self._own_queries(each))
        if has_all_events:
            self._read_events(_TELLING, self.namespaces)
        for name in () if has_all_events else sorted({each.name for each in asked}):
            self._read_events(f"involvedObject.kind=Pod,involvedObject.name={name}", self.namespaces, of_nodes=False)
        lines = [line for node, logs in self._logs.items() for line in journals.lines_in(node, logs)]
        places = {(pod["metadata"]["namespace"], pod["metadata"]["name"], pod["spec"].get("nodeName")) for pod in pods}
        places |= {(sign.namespace, sign.name, sign.node) for signs in (self._events.of_pods, lines) for sign in signs}
        places = {place for place in places if any(each.is_pod(*place[:2]) for each in asked)}
        if any(each.may_be_workload and not any(each.is_pod(*place[:2]) for place in places) for each in asked):
            return False
        nodes = {node for _namespace, _name, node in places if node}
        with suppress(ApiError):  # An account for one namespace does without the pod's neighbours.
            pods += self._list((None, on_node(node)) for node in nodes)
        self._pods = Pods(self._named(), asked)
        for pod in {pod["metadata"]["uid"]: pod for pod in pods}.values():
            self._pods.add(pod)
        self._cluster.read_nodes(nodes or self._events.of_nodes.nodes)
        vague = self._in_doubt(asked)
        if vague and not has_all_events:
            self._read_events(f"involvedObject.kind!=Pod,{_TELLING}", sorted({namespace for namespace, _name in vague}))
            vague = self._in_doubt(asked)
        # Of a rollout that was too large for its events, only the workload's other pods tell.
        return not any(self._events.of_owners.is_incomplete(namespace, stem_of(name)) for namespace, name in vague)

    def _own_queries(self, asked: PodName) -> Iterator[tuple[str | None, Query]]:
        """A pod that has gone has the owner and the limits of the others from its template."""
        for namespace in self.namespaces:
            yield namespace, {"fieldSelector": f"metadata.name={asked.name}"}
            if template := template_hash(stem_of(asked.name)):
                yield namespace, {"labelSelector": f"pod-template-hash={template}"}

    def _in_doubt(self, asked: Sequence[PodName]) -> set[tuple[str, str]]:
        """The named pods whose termination the events of a controller or a node may yet explain."""
        found = terminations(Context(self._pods, self._events), self._logs)
        vague = (each for each in found if each.cause == "unknown" or (each.cause == "api" and not each.by))
        names = {(each.namespace or "", each.pod or "") for each in vague}
        return {name for name in names if any(each.is_pod(*name) for each in asked)}

    def _list(self, queries: Iterable[tuple[str | None, Query]]) -> list[Object]:
        wanted = list(queries)
        lists = run_all(lambda index: few_pods(self._api, *wanted[index]), range(len(wanted)))
        return [pod for pods in lists.values() for pod in pods]

    def _has_few_events(self) -> bool:
        """A first page says how many follow. Those that the account may not read count as many."""
        total = 0
        for namespace in self.namespaces:
            try:
                page = self._api.get(_events_path(namespace), {"limit": 1})
            except ApiError as error:
                if error.status != 403:
                    raise
                return False
            metadata = page.get("metadata") or {}
            total += len(page["items"] or ())
            total += metadata.get("remainingItemCount", FEW_EVENTS if metadata.get("continue") else 0)
        return total <= FEW_EVENTS

    def _read_events(self, selector: str, namespaces: Sequence[str | None], of_nodes: bool = True) -> None:
        """Those of nodes are kept in the namespace `default`, which an account for a team's namespaces may not read."""
        for namespace in namespaces:
            for event in _items(self._api, _events_path(namespace), {"fieldSelector": selector}):
                self._events.add(event)
        if not of_nodes or {None, "default"} & set(namespaces):
            return
        try:
            for event in self._api.items(_events_path("default"), {"fieldSelector": "involvedObject.kind=Node"}):
                self._events.add(event)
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


def _events_path(namespace: str | None) -> str:
    return paths.resource("v1", "events", namespace=namespace)


def _items(api: Api, path: str, query: Query) -> Iterator[Object]:
    return (item for page in ahead(api.pages(path, query)) for item in page["items"])
