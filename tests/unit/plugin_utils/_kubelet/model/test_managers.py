"""A Node that someone else replaces or reconfigures."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.managers import managed


@pytest.mark.parametrize(
    ("metadata", "system", "target"),
    [
        ({"labels": {"karpenter.sh/nodepool": "a"}}, "Bottlerocket OS 1.20", "karpenter"),
        ({"labels": {"eks.amazonaws.com/nodegroup": "a"}}, "Amazon Linux 2023", "eks"),
        ({"labels": {"eks.amazonaws.com/nodegroup": "a"}}, "Bottlerocket OS 1.20", "bottlerocket"),
        ({"labels": {"karpenter.sh/nodepool": "a", "kubernetes.azure.com/agentpool": ""}}, "Ubuntu", "aks"),
        ({"annotations": {"machineconfiguration.openshift.io/currentConfig": "a"}}, "RHCOS", "openshift"),
        ({"annotations": {"cluster.x-k8s.io/machine": "a"}}, "Ubuntu", "kubeadm"),
    ],
)
def test_the_warning_names_the_form_to_render(metadata, system, target):
    (finding,) = managed({"metadata": metadata, "status": {"nodeInfo": {"osImage": system}}})
    assert f"policy_render('{target}')" in finding.message


def test_an_ordinary_node_draws_none():
    assert list(managed({"metadata": {"labels": {"pool": "batch"}, "annotations": None}})) == []
