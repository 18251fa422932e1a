"""A Node as a host of an inventory: its name, its groups and its variables."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .._k8s.model.nodes import Node, is_control_plane

#: The group of all hosts that come from a cluster.
NODES = "k8s_nodes"
ADDRESS_TYPES = ("InternalIP", "ExternalIP", "Hostname", "InternalDNS", "ExternalDNS")
#: The inventory plugin's default.
POOL_LABELS = (
    "karpenter.sh/nodepool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "doks.digitalocean.com/node-pool",
    "kops.k8s.io/instancegroup",
    "pool",
)
#: Not `workers`: a file of that name in group_vars would override that of every pool.
NO_POOL = "no_pool"

_ROLE_PREFIX = "node-role.kubernetes.io/"
_ZONE_LABELS = ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone")
#: Ansible would take a host of such a name for a group, or for the controller.
_TAKEN = ("all", "ungrouped", "workers", "localhost", "127.0.0.1")
#: A node reports its own addresses and version, and the API server stores any text. AWX would template it.
_ADDRESS = re.compile(r"[A-Za-z0-9:][A-Za-z0-9.:_-]*")
_VERSION = re.compile(r"[A-Za-z0-9.+_-]+")


@dataclass(frozen=True)
class NodeHost:
    name: str
    groups: tuple[str, ...]
    variables: Mapping[str, object]


def host_of(node: Node, pool_labels: Sequence[str], address_types: Sequence[str]) -> NodeHost:
    """A variable is left out where the Node does not report its value."""
    metadata, status = node["metadata"], node.get("status") or {}
    name, version = metadata["name"], (status.get("nodeInfo") or {}).get("kubeletVersion") or ""
    variables = {
        "ansible_host": next(_addresses(node, address_types), None),
        "eviction_node_name": name,
        "eviction_capacity": status.get("capacity"),
        "eviction_kubelet_version": version if _VERSION.fullmatch(version) else None,
        "k8s_node_uid": metadata.get("uid"),
    }
    return NodeHost(
        # No Node has an underscore in its name, so this cannot be another's.
        name=f"node_{name}" if name in _TAKEN else name,
        groups=tuple(_groups(node, pool_labels)),
        variables={
            **{key: value for key, value in variables.items() if value},
            "k8s_node_labels": metadata.get("labels") or {},
        },
    )


def pool_among(groups: Sequence[str]) -> str | None:
    return next((str(name) for name in groups if name.startswith("pool_")), None)


def pool_of(node: Node, labels: Sequence[str], given: str | None = None) -> str:
    """A pool is named as its group. That is also the name of a file, so it holds only what a group's name may."""
    if given:
        return re.sub(r"\W", "_", given, flags=re.ASCII)
    groups = tuple(_groups(node, labels))
    return pool_among(groups) or ("control_plane" if "control_plane" in groups else NO_POOL)


def _addresses(node: Node, types: Sequence[str]) -> Iterator[str]:
    for wanted in types:
        for each in (node.get("status") or {}).get("addresses") or ():
            if each.get("type") == wanted and _ADDRESS.fullmatch(each.get("address") or ""):
                yield each["address"]


def _groups(node: Node, pool_labels: Sequence[str]) -> Iterator[str]:
    labels = node["metadata"].get("labels") or {}
    yield NODES
    yield "control_plane" if is_control_plane(node) else "workers"
    named = [("role", key.removeprefix(_ROLE_PREFIX)) for key in labels if key.startswith(_ROLE_PREFIX)]
    for kind, keys in (("role", ("kubernetes.io/role",)), ("pool", pool_labels), ("zone", _ZONE_LABELS)):
        named += [(kind, labels[key]) for key in keys if labels.get(key)][:1]
    yield from (re.sub(r"\W", "_", f"{kind}_{value}", flags=re.ASCII) for kind, value in named)
