"""The policies on real kubelets. Each test reads the node or the cluster, and not what Ansible reported."""

from __future__ import annotations


def test_each_pool_runs_with_its_own_thresholds(general, batch):
    assert general.kubelet()["evictionHard"]["memory.available"] == "500Mi"
    assert general.kubelet()["evictionSoft"]["memory.available"] == "1Gi"
    assert batch.kubelet()["evictionHard"]["memory.available"] == "1Gi"


def test_only_the_batch_pool_is_tainted(general, batch):
    taint = {"key": "pool", "value": "batch", "effect": "NoSchedule"}
    assert taint in batch.node()["spec"]["taints"]
    assert taint not in general.node()["spec"].get("taints", [])


def test_memory_pressure_evicts_the_hog_and_no_other_pod(batch):
    ((pod, reason),) = batch.drill("memory").items()
    assert pod.endswith("-hog")
    assert "low on resource: memory" in reason
    assert batch.host.service("kubelet").is_running
