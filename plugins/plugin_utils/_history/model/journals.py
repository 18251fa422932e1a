"""What a node found in its logs, as signs about pods and as kills outside them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ....module_utils._node.log_records import NodeLogs, OomKill
from ..._k8s.model.evictors import Cause
from .records import Evidence

_ACTIONS: dict[str, Cause | None] = {
    "pressure": "node_pressure",
    "storage_limit": "storage_limit",
    "refused": "admission",
    "preempted": "preemption",
    "shutdown": "shutdown",
    "evicted": "unknown",
    "stopped": None,
}


class Line(NamedTuple):
    """A kubelet's line about a pod. Without a `cause`, it says only that a container is being stopped."""

    time: float
    namespace: str
    name: str
    uid: str | None
    node: str
    container: str | None
    cause: Cause | None
    resource: str | None
    reason: str
    text: str

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.time, "kubelet", self.text)


def lines_in(node: str, logs: NodeLogs) -> Iterator[Line]:
    for each in logs["terminations"]:
        namespace, _, name = each["pod"].partition("/")
        about = namespace, name, each["uid"], node, each["container"]
        yield Line(each["time"], *about, _ACTIONS[each["action"]], each["resource"], each["reason"] or "", each["line"])


def killed_in_pods(logs: NodeLogs) -> list[OomKill]:
    """A node that is a container also sees its neighbours' kills, so there a kill must be of a pod that it knows."""
    own = set(logs["own"])
    return [kill for kill in logs["kills"] if kill["uid"] in own or not (kill["outside_pods"] or logs["shares_kernel"])]


def killed_daemons(logs: NodeLogs) -> list[OomKill]:
    """The kills outside every pod."""
    return [kill for kill in logs["kills"] if kill["outside_pods"] and not logs["shares_kernel"]]
