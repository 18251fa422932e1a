"""What `molecule converge` has applied. The pools get the lab's workers in the order of vars/lab.yml."""


def test_each_pool_runs_with_its_own_thresholds(lab):
    general, batch = map(lab.configz, lab.workers[:2])
    assert general["evictionHard"]["memory.available"] == "500Mi"
    assert general["evictionSoft"]["memory.available"] == "1Gi"
    assert batch["evictionHard"]["memory.available"] == "1Gi"


def test_only_the_batch_pool_is_tainted(lab):
    general, batch = (lab.get("nodes", name)["spec"].get("taints", []) for name in lab.workers[:2])
    taint = {"key": "pool", "value": "batch", "effect": "NoSchedule"}
    assert taint in batch
    assert taint not in general
