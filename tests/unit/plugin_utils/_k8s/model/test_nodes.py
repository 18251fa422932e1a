"""What a Node object says about itself."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.nodes import is_control_plane


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ({"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}}, True),
        ({"metadata": {"labels": {"node-role.kubernetes.io/etcd": "true"}}}, True),
        ({"metadata": {"labels": {"node.kubernetes.io/microk8s-controlplane": "microk8s-controlplane"}}}, True),
        ({"metadata": {"annotations": {"k3s.io/node-args": '["server","--cluster-init"]'}}}, True),
        ({"spec": {"taints": [{"key": "node-role.kubernetes.io/master", "effect": "NoSchedule"}]}}, True),
        ({"metadata": {"annotations": {"rke2.io/node-args": '["agent","--server","https://a:9345"]'}}}, False),
        ({"metadata": {"labels": {"node.kubernetes.io/microk8s-worker": "microk8s-worker"}}}, False),
        ({}, False),
    ],
)
def test_a_control_plane_is_known_by_any_distributions_mark(node, expected):
    assert is_control_plane(node) is expected
