"""One answer to which threshold applies and to which disk, whoever asks."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.model import pressure
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import advice, signals
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.firing_order import firing_order
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.headroom import headroom_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.machine import machine_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.review import review_configz
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.signals import (
    ALLOCATABLE_MEMORY,
    CONTAINERFS,
    IMAGEFS,
    MEMORY,
    NODEFS,
    Observation,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.thresholds import thresholds_for

MI, GI = 2**20, 2**30
RAM = {MEMORY: Observation(8 * GI, 16 * GI), ALLOCATABLE_MEMORY: Observation(6 * GI, 14 * GI)}


def disk(name, available, capacity=100 * GI, files=50_000):
    return {
        f"{name}.available": Observation(available, capacity),
        f"{name}.inodesFree": Observation(10**6 - files, 10**6),
    }


@pytest.mark.parametrize(
    ("images", "same"),
    [
        (disk("imagefs", 60 * GI), True),
        (disk("imagefs", 60 * GI - 30 * MI, files=50_100), True),
        (disk("imagefs", 90 * GI), False),
        (disk("imagefs", 60 * GI, files=9000), False),
        (disk("imagefs", 60 * GI, 101 * GI), False),
        ({}, False),
    ],
)
def test_disks_of_one_size_are_told_apart_by_their_use(images, same):
    assert signals.same_filesystem({**disk("nodefs", 60 * GI), **images}, "nodefs", "imagefs") is same


@pytest.mark.parametrize(
    ("images", "layers", "value"), [(60, 60, "10%"), (90, 90, "15%"), (90, 60, "10%")], ids=["one", "image", "split"]
)
def test_containerfs_takes_the_thresholds_of_the_disk_with_the_writable_layers(images, layers, value):
    observed = {**disk("nodefs", 60 * GI), **disk("imagefs", images * GI), **disk("containerfs", layers * GI)}
    settings = {"evictionHard": {NODEFS: "10%", IMAGEFS: "15%", CONTAINERFS: "50%"}}
    assert [each.value for each in thresholds_for(CONTAINERFS, settings, observed)] == [value]


@pytest.mark.parametrize(
    ("enforced", "grace", "values"),
    [(["pods"], "1m", ["1Gi", "100Mi"]), (["pods"], "0s", ["2Gi", "1Gi", "100Mi"]), (["none"], "0s", ["1Gi"])],
)
def test_the_pods_have_their_own_thresholds_and_copies_of_the_immediate_ones(enforced, grace, values):
    settings = {
        "evictionHard": {MEMORY: "100Mi", ALLOCATABLE_MEMORY: "1Gi"},
        "evictionSoft": {MEMORY: "2Gi"},
        "evictionSoftGracePeriod": {MEMORY: grace},
        "enforceNodeAllocatable": enforced,
    }
    assert [each.value for each in thresholds_for(ALLOCATABLE_MEMORY, settings, RAM)] == values


def test_the_audit_and_the_drill_name_the_same_threshold():
    hard = {MEMORY: "100Mi", ALLOCATABLE_MEMORY: "1Gi", NODEFS: "10Gi", IMAGEFS: "55Gi"}
    settings = {"evictionHard": hard, "enforceNodeAllocatable": ["pods"], "imageGCHighThresholdPercent": 100}
    observed = {**RAM, **disk("nodefs", 60 * GI), **disk("imagefs", 90 * GI)}
    rows, order = headroom_of(settings, observed), firing_order(settings, observed)
    for signal, resource, left in ((ALLOCATABLE_MEMORY, "memory", 5), (NODEFS, "nodefs", 50), (IMAGEFS, "imagefs", 35)):
        drilled = pressure.limits(signal, settings, observed)[0].distance
        assert rows[signal]["headroom"] == order[resource][0]["remaining"] == drilled == left * GI


@pytest.mark.parametrize(
    ("hard", "images", "warned"),
    [
        ({IMAGEFS: "100Mi"}, disk("imagefs", 300 * MI, 400 * MI), ["eviction_before_image_gc"]),
        ({IMAGEFS: "25%"}, disk("imagefs", 300 * MI, 400 * MI), ["eviction_before_image_gc"]),
        ({IMAGEFS: "1Gi"}, disk("imagefs", 300 * MI, 400 * MI), ["always_fires"]),
        ({IMAGEFS: "30Gi"}, disk("imagefs", 900 * GI, 1000 * GI), []),
        ({NODEFS: "30%"}, disk("imagefs", 90 * GI), []),
        ({NODEFS: "30%"}, disk("imagefs", 60 * GI), ["eviction_before_image_gc"]),
    ],
)
def test_each_signal_is_judged_against_its_own_disk(hard, images, warned):
    verdict = review_configz("v1.34.3", {"evictionHard": {MEMORY: "500Mi", **hard}}, {"ephemeral-storage": "100Gi"})
    observed = {**RAM, **disk("nodefs", 60 * GI), **images}
    found = advice.with_measurements(verdict.warnings, verdict.settings, observed, 34, machine_of({}, {}, {}))
    assert [each.code for each in found] == ["defaults_lost", *warned]
