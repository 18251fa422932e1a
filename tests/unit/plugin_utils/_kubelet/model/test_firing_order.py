"""Which evictor fires first."""

from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.firing_order import (
    firing_order,
    order_findings,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.signals import Observation

GI = 2**30
KUBELET = {
    "evictionHard": {"memory.available": "1Gi", "nodefs.available": "10%", "imagefs.available": "20%"},
    "evictionSoft": {"memory.available": "2Gi"},
    "evictionSoftGracePeriod": {"memory.available": "1m"},
    "enforceNodeAllocatable": ["pods"],
    "imageGCHighThresholdPercent": 85,
}
MEMORY = {"memory.available": Observation(8 * GI, 10 * GI)}


def koordlet(percent):
    return {"mode": "kill", "active": ["BEMemoryEvict"], "thresholds": {"memoryEvictThresholdPercent": percent}}


def steps(order, resource):
    return [(step["evictor"], step["used_percent"]) for step in order[resource]]


def test_memory_with_koordlet_ahead():
    order = firing_order(KUBELET, MEMORY, koordlet(70))
    assert steps(order, "memory") == [("koordlet", 70), ("soft", 80), ("hard", 90), ("kernel", 100)]
    assert order["memory"][0]["remaining"] == 5 * GI
    assert order_findings(order, koordlet(70)) == []


def test_a_koordlet_behind_the_kubelet_is_flagged():
    order = firing_order(KUBELET, MEMORY, koordlet(95))
    assert [finding.code for finding in order_findings(order, koordlet(95))] == ["koordlet_preempted"]


def test_an_idle_koordlet_and_a_disabled_threshold_are_left_out():
    order = firing_order({"evictionHard": {"memory.available": "0%"}}, MEMORY, {**koordlet(70), "active": []})
    assert steps(order, "memory") == [("kernel", 100)]


def test_a_large_reservation_brings_the_pods_own_limits_forward():
    order = firing_order(KUBELET, {**MEMORY, "allocatableMemory.available": Observation(5 * GI, 6 * GI)})
    assert steps(order, "memory")[:2] == [("allocatable", 60), ("kernel", 70)]


def test_one_filesystem_meets_the_thresholds_of_both_signals():
    disk = Observation(50 * GI, 100 * GI)
    order = firing_order(KUBELET, {"nodefs.available": disk, "imagefs.available": disk})
    assert steps(order, "nodefs") == [("hard", 80), ("image_gc", 85), ("hard", 90), ("kernel", 100)]


def test_image_gc_frees_only_the_image_filesystem():
    order = firing_order(
        KUBELET, {"nodefs.available": Observation(GI, 2 * GI), "imagefs.available": Observation(GI, 4 * GI)}
    )
    assert steps(order, "nodefs") == [("hard", 90), ("kernel", 100)]
    assert steps(order, "imagefs") == [("hard", 80), ("image_gc", 85), ("kernel", 100)]
