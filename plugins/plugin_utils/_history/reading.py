"""Reads the history's sources in the API. Nothing here writes to the cluster.

The API server has no index of events, so each query costs it a pass over all of them in its namespaces.
"""

from __future__ import annotations

import gc
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product

from ...module_utils._node.log_records import NodeLogs
from .._k8s import paths
from .._k8s.api import Api, ApiError, Object, Query
from .._k8s.nodes import on_node
from .._k8s.parallel import ahead, run_all
from .._k8s.selection import FEW
from .._k8s.task import Task
from .._values.errors import EvictionError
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
        return _read(task, scope, logs)
    except ApiError as error:
        if error.status != 403 or scope.namespaces or all(each.namespace for each in scope.pods):
            raise
        if not (own := task.api.namespace):
            raise EvictionError(error.code, f"{error.message} Or name the namespace too, as in shop/web.") from error
        task.warn(f"This account may not read all namespaces, so names are looked up in {own}, as kubectl would.")
        pods = [each._replace(namespace=each.namespace or own) for each in scope.pods]
        return _read(task, replace(scope, pods=pods), logs)
    finally:
        gc.enable()


def _read(task: Task, scope: Scope, logs: Mapping[str, NodeLogs]) -> History:
    reader = _Reader(task, scope, logs)
    if not (scope.pods and reader.read_named_pods()):
        reader = _Reader(task, scope, logs, reader.namespaces, reader.selector)
        reader.read_everything()
    return reader.history()


class _Reader:
    def __init__(
        self,
        task: Task,
        scope: Scope,
        logs: Mapping[str, NodeLogs],
        namespaces: Sequence[str | None] = (),
        selector: str = _TELLING,
    ) -> None:
        self._task, self._api, self._scope, self._logs = task, task.api, scope, logs
        self._events, self._pods, self._has_node_events = Events(), Pods(), True
        self._cluster = Cluster(task, self._events.of_nodes)
        self.namespaces: list[str | None] = [*(namespaces or scope.namespaces)] or [None]
        self.selector, self._asked_for_nodes = selector, False

    def history(self) -> History:
        self._cluster.read_nodes({pod.node for pod in self._pods.by_uid.values() if pod.node})
        nodes, gone = self._cluster.nodes, self._cluster.gone
        sources = Sources(self._pods, self._events, self._logs, nodes, gone, self._has_node_events)
        return history_of(sources, self._scope, self._cluster)

    def read_everything(self) -> None:
        scope, cluster = self._scope, self._cluster
        self._read_all_events()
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
        if has_all_events:  # Those that end no pod may tell why one does not start.
            self.selector = ""
        if not all(each.may_be_pod for each in asked):
            return False
        pods = self._list(query for each in asked for query in self._own_queries(each))
        foreseen = set() if has_all_events else self._likely_in_doubt(pods)
        if has_all_events:
            self._read_all_events()
        else:
            self._read_some_events({each.name for each in asked}, foreseen)
        lines = [line for node, logs in self._logs.items() for line in journals.lines_in(node, logs)]
        places = {(pod["metadata"]["namespace"], pod["metadata"]["name"], pod["spec"].get("nodeName")) for pod in pods}
        places |= {(sign.namespace, sign.name, sign.node) for signs in (self._events.of_pods, lines) for sign in signs}
        places = {place for place in places if any(each.is_pod(*place[:2]) for each in asked)}
        if any(each.may_be_workload and not any(each.is_pod(*place[:2]) for place in places) for each in asked):
            return False
        nodes = {node for _namespace, _name, node in places if node}
        with suppress(ApiError):  # An account for one namespace does without the pod's neighbours.
            pods += self._list((None, on_node(node)) for node in nodes)
        self._keep(pods)
        self._cluster.read_nodes(nodes or self._events.of_nodes.nodes)
        vague = self._in_doubt()
        if not has_all_events and (others := {namespace for namespace, _name in vague} - foreseen):
            self._read_some_events((), others)
            vague = self._in_doubt()
        # Of a rollout that was too large for its events, only the workload's other pods tell.
        return not any(self._events.of_owners.is_incomplete(namespace, stem_of(name)) for namespace, name in vague)

    def _own_queries(self, asked: PodName) -> Iterator[tuple[str | None, Query]]:
        """A pod that has gone has the owner and the limits of the others from its template."""
        for namespace in self.namespaces:
            yield namespace, {"fieldSelector": f"metadata.name={asked.name}"}
            if template := template_hash(stem_of(asked.name)):
                yield namespace, {"labelSelector": f"pod-template-hash={template}"}

    def _keep(self, pods: Iterable[Object]) -> None:
        self._pods = Pods(self._named(), self._scope.pods)
        for pod in {pod["metadata"]["uid"]: pod for pod in pods}.values():
            self._pods.add(pod)

    def _likely_in_doubt(self, pods: Sequence[Object]) -> set[str]:
        """The namespaces in which a pod's own events will hardly do: its status is vague, or its ReplicaSet empty."""
        self._keep(pods)
        found = {namespace for namespace, _name in self._in_doubt()}
        stems = {stem_of(each.name) for each in self._scope.pods} - {stem_of(pod["metadata"]["name"]) for pod in pods}
        with suppress(ApiError):  # This only saves time.
            for stem, namespace in product(filter(template_hash, stems), self.namespaces):
                path = paths.resource("apps/v1", "replicasets", namespace=namespace)
                query = {"fieldSelector": f"metadata.name={stem}", "resourceVersion": "0"}
                found.update(each["metadata"]["namespace"] for each in self._api.items(path, query))
        return found

    def _in_doubt(self) -> set[tuple[str, str]]:
        """The named pods whose termination the events of a controller or a node may yet explain."""
        found = terminations(Context(self._pods, self._events), self._logs)
        vague = (each for each in found if each.cause == "unknown" or (each.cause == "api" and not each.by))
        names = {(each.namespace or "", each.pod or "") for each in vague}
        return {name for name in names if any(each.is_pod(*name) for each in self._scope.pods)}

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

    def _read_all_events(self) -> None:
        lists: list[Iterable[Object]] = [self._events_in(namespace, self.selector) for namespace in self.namespaces]
        for event in chain(*lists, self._node_events(self.namespaces)):
            self._events.add(event)

    def _read_some_events(self, pods: Collection[str], namespaces: Collection[str]) -> None:
        """Read those about some pods, and about the controllers of some namespaces and the nodes, all at once."""
        queries = [
            *product(self.namespaces, (f"involvedObject.kind=Pod,involvedObject.name={name}" for name in sorted(pods))),
            *product(sorted(namespaces), [f"involvedObject.kind!=Pod,{_TELLING}"]),
        ]
        lists = [*(self._events_in(*query) for query in queries), self._node_events(namespaces)]
        for event in chain(*run_all(lambda index: [*lists[index]], range(len(lists))).values()):
            self._events.add(event)

    def _events_in(self, namespace: str | None, selector: str) -> Iterator[Object]:
        yield from _items(self._api, _events_path(namespace), {"fieldSelector": selector} if selector else {})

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


def _events_path(namespace: str | None) -> str:
    return paths.resource("v1", "events", namespace=namespace)


def _items(api: Api, path: str, query: Query) -> Iterator[Object]:
    return (item for page in ahead(api.pages(path, query)) for item in page["items"])
