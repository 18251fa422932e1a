"""Karmada's member clusters and bindings, and its controller manager on the host cluster."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .._k8s import paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.task import Task
from .._values.errors import EvictionError
from .model import switches

CLUSTER_VERSION = "cluster.karmada.io/v1alpha1"
WORK_VERSION = "work.karmada.io/v1alpha2"
_BINDINGS = {"ResourceBinding": "resourcebindings", "ClusterResourceBinding": "clusterresourcebindings"}

#: The option `host_cluster`: where karmada-controller-manager runs.
HOST_CLUSTER: dict[str, Any] = {
    "type": "dict",
    "options": {
        "kubeconfig": {"type": "raw"},
        "context": {"type": "str"},
        "host": {"type": "str"},
        "api_key": {"type": "str", "no_log": True},
        "ca_cert": {"type": "path"},
        "namespace": {"type": "str", "default": "karmada-system"},
        "name": {"type": "str", "default": switches.PROGRAM},
        "version": {"type": "str"},
    },
}


def cluster_path(name: str | None = None) -> str:
    return paths.resource(CLUSTER_VERSION, "clusters", name)


def list_clusters(api: Api, selector: str | None = None) -> dict[str, Object]:
    try:
        return {each["metadata"]["name"]: each for each in api.items(cluster_path(), {"labelSelector": selector})}
    except ApiError as error:
        if error.status != 404:
            raise
        raise EvictionError(
            "not_karmada",
            f"{api.host} does not serve {CLUSTER_VERSION}. Point the task at Karmada's own API server.",
        ) from error


def all_bindings(api: Api) -> Iterator[tuple[str, Object]]:
    """Each binding with its kind, a page at a time."""
    for kind, plural in _BINDINGS.items():
        for binding in api.items(paths.resource(WORK_VERSION, plural)):
            yield kind, binding


def controller_state(task: Task, host: Mapping[str, Any] | None) -> switches.Switches | None:
    """The controller manager's switches, or None without access to the host cluster."""
    if host is None:
        return None
    api = task.connect(host)
    deployment = api.find(paths.resource("apps/v1", "deployments", host["name"], namespace=host["namespace"]))
    if deployment is None:
        raise EvictionError(
            "controller_not_found",
            f"{api.host} has no Deployment {host['namespace']}/{host['name']}. Correct them in host_cluster.",
        )
    return switches.read(deployment, host["version"])


def describe_off(state: Mapping[str, Any] | None) -> str:
    """Why nothing is evicted, or what to suspect when the switches cannot be read."""
    if state is None:
        return (
            "By default Karmada evicts nothing on NoExecute: it needs the Failover gate and "
            "--enable-no-execute-taint-eviction. Set host_cluster to have them checked."
        )
    if state["evicts"]:
        return f"The switches of {switches.PROGRAM} are on; see its log, and its --resource-eviction-rate."
    return f"Karmada evicts nothing on NoExecute until {switches.PROGRAM} has {' and '.join(state['off'])}."
