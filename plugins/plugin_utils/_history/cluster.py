"""Reads what the history needs to know of nodes and of the owners of workloads. Any of it may be forbidden."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from .._k8s import paths
from .._k8s.api import METADATA_ONLY, Api, ApiError, Object, Query
from .._k8s.model.pods import controller
from .._k8s.nodes import configz, on_node, stats_summary
from .._k8s.parallel import read_all, run_all
from .._k8s.selection import FEW
from .._k8s.task import Task
from .._k8s.waiting import Deadline
from .._values.listing import some
from .model.node_events import NodeEvents
from .model.nodes import NodeNow, marks_on, node_now, with_object, with_pods

#: These only make causes and advice more exact, so they get little time, and only the worst are asked.
MOST_KUBELETS, MOST_OWNERS, SECONDS = 100, 50, 15
_API_VERSIONS = {
    **dict.fromkeys(("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"), "apps/v1"),
    "Job": "batch/v1",
}


def few_pods(api: Api, namespace: str | None, query: Query) -> list[Object]:
    """Ask the API server's cache, as it may otherwise read every pod from etcd to find these."""
    return list(api.items(paths.pods(namespace), {**query, "resourceVersion": "0"}))


class Cluster:
    """`nodes` and `gone` hold what has been read so far."""

    def __init__(self, task: Task, events: NodeEvents) -> None:
        self.nodes: dict[str, NodeNow] = {}
        self.gone: set[str] = set()
        self.has_all_nodes = False
        self._task, self._events, self._may_read = task, events, True

    def read_nodes(self, names: Collection[str], everything: bool = False) -> None:
        api, wanted = self._task.api, sorted(set(names) - self.nodes.keys() - self.gone)
        if not self._may_read:
            return
        try:
            if not self.has_all_nodes and (everything or len(wanted) > FEW):
                self._keep(api.items(paths.nodes()))
                self.has_all_nodes = True
            elif not self.has_all_nodes:
                # Anyone who may write an event chooses the name in it.
                valid = [name for name in wanted if name.strip(".") and not {"/", "%"} & set(name)]
                self._keep(filter(None, run_all(lambda name: api.find(paths.nodes(name)), valid).values()))
        except ApiError as error:
            if error.status != 403:
                raise
            self._may_read = False
            self._task.warn(
                f"Without the Nodes, fewer OOM kills have a cause and advice has no figures. {error.message}"
            )
            return
        self.gone |= set(wanted) - self.nodes.keys()

    def look_at(self, short: list[str], undecided: set[str]) -> dict[str, NodeNow]:
        api = self._task.api

        def ask_kubelet(name: str) -> NodeNow:
            now, known = (
                node_now(configz(api, name, attempts=1), stats_summary(api, name, attempts=1)),
                self.nodes[name],
            )
            return replace(now, capacity=known.capacity, allocatable=known.allocatable)

        up = [name for name in short if name in self.nodes and not self.nodes[name].down_since]
        kubelets = read_all(ask_kubelet, up[:MOST_KUBELETS], Deadline(SECONDS))
        if kubelets.failed:
            cause = next(iter(kubelets.failed.values())).message
            self._task.warn(
                f"The advice for {some(list(kubelets.failed), 3)} lacks the kubelet's present figures. {cause}"
            )
        found = {**self.nodes, **kubelets.done}
        names = [name for name in short if name in kubelets.done or (name in undecided and name in found)]
        return (
            found
            | read_all(
                lambda name: with_pods(found[name], few_pods(api, None, on_node(name))), names, Deadline(SECONDS)
            ).done
        )

    def find_owners(self, workloads: list[str]) -> dict[str, str]:
        def owner_of(workload: str) -> str | None:
            namespace, kind, name = workload.split("/", 2)
            path = paths.resource(_API_VERSIONS[kind], f"{kind.lower()}s", name, namespace=namespace)
            owner = controller(self._task.api.request("GET", path, accept=METADATA_ONLY, attempts=1))
            return f"{owner['kind']} {namespace}/{owner['name']}" if owner else None

        known = [each for each in workloads if each.split("/")[1] in _API_VERSIONS][:MOST_OWNERS]
        return {name: owner for name, owner in read_all(owner_of, known, Deadline(SECONDS)).done.items() if owner}

    def _keep(self, nodes: Iterable[Object]) -> None:
        for node in nodes:
            if node["metadata"]["name"] not in self.nodes:
                self.nodes[node["metadata"]["name"]] = with_object(NodeNow(), node)
                for mark in marks_on(node):
                    self._events.add(mark)
