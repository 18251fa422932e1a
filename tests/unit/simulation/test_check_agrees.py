"""Playbook check, and role kubelet in check mode on a simulated node, judge the same variables alike."""

from ansible_collections.headroom.eviction.plugins.plugin_utils._check.hosts import case_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._check.model.verdicts import judge
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.host import wanted_kubelet
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from hypothesis import given, settings
from hypothesis import strategies as st
from support.hosts import host
from support.simulation.simulated_node import SimulatedNode

#: None of these comes near what the idle node uses, so that no live state is involved.
CHOICES = {
    "hard": ["memory.available<500Mi", "memory.available<5%,nodefs.available<0%", "memroy.available<1Gi"],
    "soft": ["memory.available<1Gi", "nodefs.available<0%"],
    "soft_grace_period": ["memory.available=90s", "90"],
    "minimum_reclaim": ["memory.available=100Mi"],
    "kube_reserved": ["gke", "eks", "aks", "memory=6Gi", "cpu=3", "memory=40Gi"],
    "system_reserved": ["openshift", "memory=1Gi", "cpu=2", "ephemeral-storage=300Gi"],
    "system_reserved_cgroup": ["/system.slice"],
    "enforce_node_allocatable": ["none", "pods", "pods,system-reserved", "pods,system-reserved-compressible"],
    "image_gc_high_threshold": [70, 90],
    "image_gc_low_threshold": [60, 95],
    "max_pod_grace_period": [30],
}
SETTINGS = st.lists(st.sampled_from(sorted(CHOICES)), min_size=1, max_size=4, unique=True).flatmap(
    lambda names: st.fixed_dictionaries({name: st.sampled_from(CHOICES[name]) for name in names})
)


def test_the_verdicts_are_the_same():
    seen = set()

    @settings(max_examples=100, derandomize=True, deadline=None, database=None)
    @given(SETTINGS, st.booleans())
    def compare(options, as_document):
        pieces = {f"kubelet_{option}": value for option, value in options.items()}
        web = host(**size, **({"eviction_policy": {"kubelet": options}} if as_document else pieces))
        (checked,) = judge({"web": case_of(web)}, None)
        try:
            planned = node.set(check=True, **wanted_kubelet(web))
        except EvictionError as error:
            planned = {"failed": True, "code": error.code}
        errors = [each["code"] for each in checked["findings"] if each["severity"] == "error"]
        assert errors[:1] == ([planned["code"]] if planned["failed"] else []), planned.get("msg")
        assert planned["failed"] or checked["allocatable"].items() <= planned["allocatable"].items()
        seen.update(errors[:1] or ["passed"])

    with SimulatedNode.booted("kubeadm") as node:
        capacity = node.machine.cluster.node["status"]["capacity"]
        size = {"eviction_capacity": capacity, "eviction_kubelet_version": node.machine.kubelet.version}
        compare()
    assert {"passed", "invalid_value", "reserved_above_capacity"} < seen
