"""Turns what a node found in its logs into endings."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._node.log_records import KubeletEnding, NodeLogs, OomKill
from .records import MEMORY, Cause, Ending
from .verdicts import read_refusal

_ACTIONS: dict[str, Cause] = {
    "pressure": "node_pressure",
    "storage_limit": "storage_limit",
    "preempted": "preemption",
    "shutdown": "shutdown",
}
_SCOPES: dict[str | None, Cause] = {
    "container": "oom_limit",
    "pod": "oom_limit",
    "pods": "oom_node",
    "node": "oom_node",
}


def endings_in(node: str, logs: NodeLogs) -> Iterator[Ending]:
    """A node that is a container also sees its neighbours' kills, so there a kill must be of a pod that it knows."""
    yield from (_by_kubelet(node, each) for each in logs["endings"])
    own = set(logs["own"])
    for kill in logs["kills"]:
        if kill["uid"] in own or (kill["uid"] and not logs["shares_kernel"]):
            yield _by_kernel(node, kill)


def killed_daemons(logs: NodeLogs) -> list[str]:
    """The processes outside every pod that were killed because the node was out of memory."""
    kills = () if logs["shares_kernel"] else logs["kills"]
    return [kill["process"] for kill in kills if kill["scope"] == "node" and kill["outside_pods"]]


def _by_kubelet(node: str, found: KubeletEnding) -> Ending:
    namespace, _, name = found["pod"].partition("/")
    cause = _ACTIONS.get(found["action"], "unknown")
    ending = Ending(found["time"], cause, [("kubelet", found["line"])], namespace, name, found["uid"], node)
    ending.resource = found["resource"]
    if found["action"] == "refused":
        read_refusal(ending, found["reason"] or "", found["line"])
    return ending


def _by_kernel(node: str, kill: OomKill) -> Ending:
    ending = Ending(kill["time"], _SCOPES.get(kill["scope"], "unknown"), [("kernel", kill["line"])], is_oom=True)
    ending.uid, ending.container_id, ending.node = kill["uid"], kill["container_id"], node
    ending.resource, ending.usage, ending.detail = MEMORY, kill["usage"], kill["scope"]
    if kill["pod"]:
        ending.namespace, _, ending.pod = kill["pod"].partition("/")
    if kill["best_effort"]:
        ending.request = 0
    if ending.cause == "oom_limit":
        ending.limit = kill["limit"]
    elif ending.cause == "oom_node" and kill["largest"] and not kill["was_largest"]:
        ending.role, ending.culprit = "victim", f"process {kill['largest']}"
    elif ending.cause == "oom_node" and kill["was_largest"]:
        ending.role = "culprit"
    return ending
