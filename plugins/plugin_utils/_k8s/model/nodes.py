"""Facts about one Node object."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

Node = Mapping[str, Any]

#: kubeadm's marks, Rancher's for its split roles, and MicroK8s's. Some distributions set only the taint.
_CONTROL_PLANE_KEYS = frozenset(
    (
        "node-role.kubernetes.io/control-plane",
        "node-role.kubernetes.io/master",
        "node-role.kubernetes.io/controlplane",
        "node-role.kubernetes.io/etcd",
        "node.kubernetes.io/microk8s-controlplane",
    )
)
#: k3s and RKE2 publish their command line, which starts with the role.
_ARGUMENT_ANNOTATIONS = ("k3s.io/node-args", "rke2.io/node-args")


def is_control_plane(node: Node) -> bool:
    """Tell whether a node runs any part of the control plane, etcd included, by any distribution's marks."""
    metadata = node.get("metadata") or {}
    taints = (node.get("spec") or {}).get("taints") or ()
    marks = {*(metadata.get("labels") or ()), *(taint.get("key") for taint in taints)}
    arguments = ((metadata.get("annotations") or {}).get(name, "") for name in _ARGUMENT_ANNOTATIONS)
    return bool(marks & _CONTROL_PLANE_KEYS) or any(text.startswith('["server"') for text in arguments)


def condition(node: Node, name: str) -> Mapping[str, Any]:
    """Return one of the node's conditions, which is empty if the node does not report it."""
    return next((each for each in (node.get("status") or {}).get("conditions") or () if each.get("type") == name), {})


def has_condition(node: Node, name: str) -> bool:
    """Tell whether one of the node's conditions is true."""
    return condition(node, name).get("status") == "True"
