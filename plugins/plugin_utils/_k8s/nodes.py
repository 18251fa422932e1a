"""Reading one node: its object, its pods and what its kubelet reports."""

from __future__ import annotations

from . import paths
from .api import ATTEMPTS, Api, ApiError, Object


def get_node(api: Api, node: str) -> Object:
    """Return a Node, or fail with ``node_not_found``."""
    found = api.find(paths.nodes(node))
    if found is None:
        raise ApiError("node_not_found", f"The cluster at {api.host} has no node named {node!r}.", 404)
    return found


def pods_on(api: Api, node: str) -> list[Object]:
    """Return every pod bound to a node, finished ones included."""
    return list(api.items(paths.pods(), on_node(node)))


def on_node(node: str) -> dict[str, str]:
    """Return the query that narrows a list of pods to one node."""
    escaped = node.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")
    return {"fieldSelector": f"spec.nodeName={escaped}"}


def configz(api: Api, node: str, attempts: int = ATTEMPTS) -> Object:
    """Return the KubeletConfiguration that the node's kubelet is running with."""
    config: Object = _from_kubelet(api, node, "configz", "kubeletconfig", attempts)["kubeletconfig"]
    return config


def stats_summary(api: Api, node: str, attempts: int = ATTEMPTS) -> Object:
    """Return the kubelet's /stats/summary: the figures on which it bases evictions."""
    return _from_kubelet(api, node, "stats/summary", "node", attempts)


def memory_summary(api: Api, node: str, attempts: int = ATTEMPTS) -> Object:
    """Return the part of that which is about CPU and memory, and which costs the kubelet far less."""
    return _from_kubelet(api, node, "stats/summary", "node", attempts, {"only_cpu_and_memory": "true"})


def _from_kubelet(
    api: Api, node: str, endpoint: str, section: str, attempts: int, query: dict[str, str] | None = None
) -> Object:
    answer = api.request("GET", paths.nodes(node, f"proxy/{endpoint}"), query=query, attempts=attempts)
    if not answer.get(section) or not isinstance(answer[section], dict):
        raise ApiError(
            "api_error",
            f"The answer from /{endpoint} of node {node} has no {section} section, so it is not a running kubelet's. "
            "Check what serves the node's kubelet port, and any gateway in front of the API server.",
        )
    return answer
