"""Which pool a node is sized with. A pool is named as its group of the inventory plugin."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..._k8s.model.nodes import Node
from ..._node_inventory.model import host_of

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


def pool_among(groups: Sequence[str]) -> str | None:
    return next((name for name in groups if name.startswith("pool_")), None)


def pool_of(node: Node, labels: Sequence[str], given: str | None = None) -> str:
    """The name is also that of a file, so it holds only what a group's name may."""
    if given:
        return re.sub(r"\W", "_", given, flags=re.ASCII)
    groups = host_of(node, labels, ()).groups
    return pool_among(groups) or ("control_plane" if "control_plane" in groups else NO_POOL)
