"""Reads what koordlet is doing on each node, in a fixed number of list calls."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .._k8s import paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model.ownership import helm_findings
from .._k8s.model.pods import is_terminating
from .._k8s.workloads import pods_of
from .._values import releases
from .._values.errors import EvictionError, Finding
from .._values.quantity import whole_units
from .evictor import daemonset_path, koordlet_of
from .model.strategies import Strategies
from .model.threshold import strategies_of
from .model.view import node_view

_SLO = "slo.koordinator.sh/v1alpha1"


def observe(api: Api, where: Mapping[str, Any], choose: Callable[[], Mapping[str, Object]]) -> dict[str, Any]:
    """The result of koordlet_info. `where` has its options namespace, name, config_map and version.

    `choose` gives the nodes, and is not called on a cluster without koordlet.
    """
    daemonset = api.find(daemonset_path(where["namespace"], where["name"]))
    if daemonset is None:
        message = f"The cluster at {api.host} has no DaemonSet {where['namespace']}/{where['name']}."
        return {"installed": False, "nodes": {}, "findings": [], "msg": message}
    template = koordlet_of(daemonset, where.get("version"))
    nodes = choose().values()
    findings = helm_findings(daemonset, "DaemonSet", "Apply koordlet_evictor again after each upgrade.")
    findings = findings if template.mode == "api" else []
    config_map = api.find(paths.resource("v1", "configmaps", where["config_map"], namespace=where["namespace"]))
    try:
        strategies = strategies_of(config_map or {})
    except EvictionError as error:
        strategies = Strategies(None)
        findings.append(Finding(error.code, error.message))
    findings += strategies.problems({node["metadata"]["name"]: node["metadata"].get("labels") or {} for node in nodes})

    # While a pod is being replaced its node may have two; the one that stays comes last, and wins.
    pods = {pod["spec"].get("nodeName"): pod for pod in sorted(pods_of(api, daemonset), key=is_terminating)[::-1]}
    slos = _by_name(api, "nodeslos")
    views = {}
    for node in nodes:
        name = node["metadata"]["name"]
        views[name] = node_view(node, pods.get(name), template, strategies, slos.get(name), where.get("version"))
    return {
        "installed": True,
        **template.settings(),
        "version": releases.describe(template.release),
        "nodes": views,
        "findings": [finding.as_dict() for finding in findings],
    }


def reported_memory(api: Api) -> dict[str, int]:
    """Each node's memory use in bytes as koordlet last reported it, which leaves page cache out."""
    found = {}
    for name, metric in _by_name(api, "nodemetrics").items():
        usage = metric.get("status", {}).get("nodeMetric", {}).get("nodeUsage", {}).get("resources") or {}
        if "memory" in usage:
            found[name] = whole_units(usage["memory"])
    return found


def _by_name(api: Api, plural: str) -> dict[str, Object]:
    """Koordinator's per-node objects; none if their definition is not installed."""
    try:
        return {item["metadata"]["name"]: item for item in api.items(paths.resource(_SLO, plural))}
    except ApiError as error:
        if error.status != 404:
            raise
        return {}
