"""Facts about one Node object."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

Node = Mapping[str, Any]

_CONTROL_PLANE_LABELS = (
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
    "node.kubernetes.io/microk8s-controlplane",
)


def is_control_plane(node: Node) -> bool:
    """Tell whether any distribution's label marks the node as a control plane."""
    labels = node.get("metadata", {}).get("labels") or {}
    return any(label in labels for label in _CONTROL_PLANE_LABELS)
