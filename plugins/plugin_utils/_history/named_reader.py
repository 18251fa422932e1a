"""Reads only what bears on the pods and workloads that were named.

The API server has no index of events, so each query costs it a pass over all of them in its namespaces.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, product
from typing import Any

from .._k8s import paths
from .._k8s.api import ApiError, Object, Query
from .._k8s.model.evictors import KARPENTER
from .._k8s.nodes import on_node
from .._k8s.parallel import run_all
from .cluster import few_pods
from .model import journals
from .model.context import Context
from .model.names import PodName, deployment_of, stem_of, template_hash
from .model.pods import Pods
from .model.records import Termination
from .model.terminations import terminations
from .reader import TELLING, Reader, events_path

#: Up to this many events are all read for one pod too, since those of its neighbours show the culprit of a shortage.
FEW_EVENTS = 3000
_RARE = f"{TELLING},reason!=Scheduled,reason!=Started,reason!=Unhealthy"
_TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1"
#: Each costs the API server a look at every pod in its cache, so more are no cheaper than the whole list.
_MOST_QUERIES = 100


class NamedReader(Reader):
    def read(self) -> None:
        asked = self._scope.pods
        has_all_events, typed = self._has_few_events(), {each.namespace for each in asked}
        if not (has_all_events or self._scope.namespaces or None in typed):
            self._namespaces = [*typed]
            has_all_events = self._has_few_events()
        if has_all_events:  # Those that end no pod may tell why one does not start.
            self._read_all_events("")
        self._pods = Pods(self._named(), asked)
        self._read_pods(query for each in asked if each.may_be_pod for query in self._own_queries(each.name))
        if not has_all_events:
            self._read_among_many()
        elif self._workloads():
            self._read_all_pods({})
        # Of a rollout that was too large for its events, only the workload's other pods tell.
        stems = {(namespace, stem_of(name)) for namespace, name in self._in_doubt()}
        if large := [stem for stem in stems if self._events.of_owners.is_incomplete(*stem)]:
            workloads = [PodName(stem, namespace, deployment_of(stem)) for namespace, stem in large]
            self._read_pods_of(workloads, self._pod_names())
        own, of_nodes = self._terminations(), self._events.of_nodes
        nodes = {node for namespace, name, node in self._places() if node and _is_meant(asked, namespace, name)}
        self._cluster.read_nodes(nodes or {node for node in of_nodes.nodes if of_nodes.removal(node, 0)})
        short = {each.node for each in own if each.is_oom or each.cause in ("node_pressure", "preemption")}
        with suppress(ApiError):  # An account for one namespace does without the pod's neighbours.
            self._read_pods((None, on_node(node)) for node in short if node)

    def _read_among_many(self) -> None:
        """Passes that are likely to be needed run side by side."""
        names = {each.name for each in self._scope.pods if each.may_be_pod}
        passes = [
            self._events_in(namespace, f"involvedObject.kind=Pod,involvedObject.name={name}")
            for namespace, name in product(self._namespaces, sorted(names))
        ]
        if self._workloads():
            self._read_workloads(passes, names)
            return
        foreseen = self._likely_in_doubt()
        self._add_events(*passes, *self._beside_pods(foreseen))
        self._add_events(*self._beside_pods({namespace for namespace, _name in self._in_doubt()} - foreseen))

    def _read_workloads(self, passes: Sequence[Iterable[Object]], done: Collection[str]) -> None:
        """No selector takes the start of a name. The pods' names and the rarer events show where to look closer."""
        rare = [self._events_in(namespace, _RARE) for namespace in self._namespaces]
        pod_names, *lists = _side_by_side(self._pod_names(), *rare, *passes, self._node_events(self._namespaces))
        of_pods = [each for each in chain(*lists[: len(rare)]) if _about(each, "kind") == "Pod"]
        others = (each for each in chain(*lists[: len(rare)]) if _about(each, "kind") != "Pod")
        for event in chain(others, *lists[len(rare) :]):
            self._events.add(event)
        if not (asked := self._workloads()):
            return
        places = {_subject(each) for each in of_pods} | self._events.of_owners.controllers.keys()
        replicas = (
            name for namespace, name in places if _is_meant(asked, namespace, name) and _template_selector(name)
        )
        self._read_pods_of(asked, chain(pod_names, replicas))
        examples = {name.rpartition("-")[0] or name: name for name in pod_names}.values()
        self._pods.names.update(("", deployment_of(stem_of(name)) or name) for name in examples)
        places |= {(pod.namespace, pod.name) for pod in self._pods.by_uid.values() if pod.runs or pod.trouble}
        for namespace in sorted({place[0] for place in places if _is_meant(asked, *place)}):
            for event in self._events_in(namespace, f"involvedObject.kind=Pod,{TELLING}"):
                if _is_meant(asked, *_subject(event)) and _about(event, "name") not in done:
                    self._events.add(event)

    def _read_pods_of(self, asked: Sequence[PodName], names: Iterable[str]) -> None:
        """One query finds all pods of a ReplicaSet."""
        own = (name for name in names if _is_meant(asked, None, name))
        selectors = {_template_selector(name) or ("fieldSelector", f"metadata.name={name}") for name in own}
        self._read_pods(product(self._namespaces, (dict([each]) for each in sorted(selectors))))

    def _pod_names(self) -> Iterator[str]:
        """A table without its objects is the only short list of pods, though it leaves their namespaces out."""
        for namespace in self._namespaces:
            query = {"includeObject": "None", "resourceVersion": "0"}
            table = self._api.request("GET", paths.pods(namespace), query=query, accept=_TABLE)
            yield from (row["cells"][0] for row in table.get("rows") or ())

    def _places(self) -> set[tuple[str, str, str | None]]:
        """The namespace, name and node of each pod that a source has told of so far."""
        lines = (line for node, logs in self._logs.items() for line in journals.lines_in(node, logs))
        sources = self._pods.by_uid.values(), self._events.of_pods, lines
        return {(each.namespace, each.name, each.node) for source in sources for each in source}

    def _workloads(self) -> list[PodName]:
        """The names that no pod is known to have, and that a workload may."""
        places = self._places()
        open_names = (each for each in self._scope.pods if each.may_be_workload)
        return [each for each in open_names if not any(each.is_pod(*place[:2]) for place in places)]

    def _own_queries(self, name: str) -> Iterator[tuple[str | None, Query]]:
        """A pod that has gone has the owner and the limits of the others from its template."""
        for namespace in self._namespaces:
            yield namespace, {"fieldSelector": f"metadata.name={name}"}
            if selector := _template_selector(name):
                yield namespace, dict([selector])

    def _likely_in_doubt(self) -> set[str]:
        """The namespaces in which a pod's own events will hardly do: its status is vague, or its ReplicaSet empty."""
        found = {namespace for namespace, _name in self._in_doubt()}
        present = {stem for family in self._pods.siblings.values() for stem in family}
        stems = {stem_of(each.name) for each in self._scope.pods} - present
        with suppress(ApiError):  # This only saves time.
            for stem, namespace in product(filter(template_hash, stems), self._namespaces):
                path = paths.resource("apps/v1", "replicasets", namespace=namespace)
                query = {"fieldSelector": f"metadata.name={stem}", "resourceVersion": "0"}
                found.update(each["metadata"]["namespace"] for each in self._api.items(path, query))
        return found

    def _terminations(self) -> list[Termination]:
        """Those that may have been asked for, by what has been read so far."""
        found = terminations(Context(self._pods, self._events), self._logs)
        return [each for each in found if _is_meant(self._scope.pods, each.namespace, each.pod)]

    def _in_doubt(self) -> set[tuple[str, str]]:
        """The named pods whose termination the events of a controller or a node may yet explain."""
        return {(each.namespace or "", each.pod or "") for each in self._terminations() if _is_vague(each)}

    def _read_pods(self, queries: Iterable[tuple[str | None, Query]]) -> None:
        if len(wanted := list(queries)) > _MOST_QUERIES:
            self._read_all_pods({})
            return
        for pod in chain(*run_all(lambda index: few_pods(self._api, *wanted[index]), range(len(wanted))).values()):
            self._pods.add(pod)

    def _has_few_events(self) -> bool:
        """A first page says how many follow. Those that the account may not read count as many."""
        total = 0
        for namespace in self._namespaces:
            try:
                page = self._api.get(events_path(namespace), {"limit": 1})
            except ApiError as error:
                if error.status != 403:
                    raise
                return False
            metadata = page.get("metadata") or {}
            total += len(page["items"] or ())
            total += metadata.get("remainingItemCount", FEW_EVENTS if metadata.get("continue") else 0)
        return total <= FEW_EVENTS

    def _beside_pods(self, namespaces: Collection[str]) -> list[Iterator[Object]]:
        """The events of the controllers of some namespaces, and of the nodes."""
        lists = [self._events_in(namespace, f"involvedObject.kind!=Pod,{TELLING}") for namespace in sorted(namespaces)]
        return [*lists, self._node_events(namespaces)]

    def _add_events(self, *passes: Iterable[Object]) -> None:
        for event in chain(*_side_by_side(*passes)):
            self._events.add(event)


def _is_meant(asked: Iterable[PodName], namespace: str | None, pod: str | None) -> bool:
    return any(each.may_mean(namespace, pod) for each in asked)


def _is_vague(termination: Termination) -> bool:
    """Karpenter's event does not tell a spot interruption, nor a container's status a reboot."""
    return termination.cause == "unknown" or (termination.column == "explained" and termination.by in (None, KARPENTER))


def _template_selector(pod: str) -> tuple[str, str] | None:
    template = template_hash(stem_of(pod))
    return ("labelSelector", f"pod-template-hash={template}") if template else None


def _about(event: Object, key: str) -> str:
    return (event.get("involvedObject") or {}).get(key) or ""


def _subject(event: Object) -> tuple[str, str]:
    return _about(event, "namespace"), _about(event, "name")


def _side_by_side(*sources: Iterable[Any]) -> list[list[Any]]:
    return list(run_all(lambda index: [*sources[index]], range(len(sources))).values())
