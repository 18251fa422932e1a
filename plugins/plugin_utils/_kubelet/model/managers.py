"""What a Node shows of whoever replaces it or rewrites its files, so that a change made on it does not last."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._values.errors import Finding

CODE = "node_managed"

#: A label or an annotation, who sets it, and the target of policy_render. The first that a Node has counts.
SIGNS = (
    ("machineconfiguration.openshift.io/currentConfig", "OpenShift's Machine Config Operator", "openshift"),
    ("cloud.google.com/gke-nodepool", "GKE", "gke"),
    ("kubernetes.azure.com/agentpool", "AKS", "aks"),
    ("karpenter.azure.com/sku-name", "AKS", "aks"),
    ("karpenter.sh/nodepool", "Karpenter", "karpenter"),
    ("karpenter.sh/provisioner-name", "Karpenter", "karpenter"),
    ("eks.amazonaws.com/nodegroup", "an EKS node group", "eks"),
    ("alpha.eksctl.io/nodegroup-name", "an eksctl node group", "eks"),
    ("cluster.x-k8s.io/machine", "Cluster API", "kubeadm"),
    ("kops.k8s.io/instancegroup", "kOps", "kubelet"),
    ("worker.gardener.cloud/pool", "Gardener", "kubelet"),
)
#: Node groups and Cluster API take the settings in the form of what the node runs, which its ``nodeInfo`` shows.
_BY_SYSTEM = {"Bottlerocket": "bottlerocket", "Talos": "talos", "+k3s": "k3s", "+rke2": "k3s"}


def managed(node: Mapping[str, Any]) -> Iterator[Finding]:
    """Warn of a change to this Node, and name the form in which its manager takes the settings."""
    metadata, info = node.get("metadata", {}), node.get("status", {}).get("nodeInfo", {})
    marks = {**(metadata.get("labels") or {}), **(metadata.get("annotations") or {})}
    for sign, manager, target in [each for each in SIGNS if each[0] in marks][:1]:
        runs = f"{info.get('osImage')} {info.get('kubeletVersion')}"
        own = [form for word, form in _BY_SYSTEM.items() if word in runs and target in ("eks", "kubeadm")]
        yield Finding(
            CODE,
            f"the Node has {sign}, so it is managed by {manager}, and a change made on it is lost when it is replaced "
            f"or reconfigured. Give the policy to its pool with policy_render('{[*own, target][0]}').",
        )
