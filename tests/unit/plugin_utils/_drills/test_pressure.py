"""Hogs stay within their cap and cross one limit only; staging leaves room on both sides."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.model import pressure
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.signals import Observation
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.quantity import whole_units
from hypothesis import assume, given, settings
from hypothesis import strategies as st

MI, GI = 2**20, 2**30
MEMORY, PODS, NODEFS, IMAGEFS = (
    "memory.available",
    "allocatableMemory.available",
    "nodefs.available",
    "imagefs.available",
)
seeded = settings(derandomize=True, database=None, deadline=None)


def memory(node, pods=8 * GI):
    return {MEMORY: Observation(node, 16 * GI), PODS: Observation(pods, 14 * GI)}


def config(hard=None, soft=None, **more):
    graces = dict.fromkeys(soft or {}, "1m30s")
    return {"evictionHard": hard, "evictionSoft": soft, "evictionSoftGracePeriod": graces, **more}


def size_hog(signal, settings, observed, cap=GI):
    limits = pressure.limits(signal, settings, observed)
    return pressure.size_hog(pressure.first_threshold(signal, limits), limits, cap)


def refusal(call, *arguments):
    with pytest.raises(EvictionError) as caught:
        call(*arguments)
    return caught.value


@pytest.mark.parametrize("value", ["0%", "100%", None])
def test_a_disabled_threshold_is_no_limit(value):
    assert pressure.first_threshold(MEMORY, pressure.limits(MEMORY, config({MEMORY: value}), memory(GI))) is None


@pytest.mark.parametrize(
    ("enforced", "system", "is_old"),
    [("pods", "1Gi", False), ("pods", f"{GI + 4095}", False), ("pods", "1318Mi", True), ("none", "1Gi", True)],
    ids=["as set", "rounded to pages", "more is reserved", "no longer enforced"],
)
def test_a_pods_limit_from_before_a_restart_is_told_by_the_reservations(enforced, system, is_old):
    running = config(
        enforceNodeAllocatable=[enforced], kubeReserved={"memory": "1Gi"}, systemReserved={"memory": system}
    )
    assert pressure.has_old_pods_limit(running, 16 * GI, memory(GI)) is is_old
    assert not pressure.has_old_pods_limit(running, 16 * GI, {MEMORY: Observation(GI, 16 * GI)})


def test_a_soft_threshold_comes_first_and_the_hog_stops_short_of_the_hard_one():
    found = size_hog(MEMORY, config({MEMORY: "400Mi"}, {MEMORY: "500Mi"}), memory(GI))
    assert (found.limit.type, found.limit.grace, found.total) == ("soft", 90, (524 + 50) * MI)


def test_the_hog_leaves_half_of_a_small_threshold_to_keep_the_kernel_out_of_it():
    assert size_hog(MEMORY, config({MEMORY: "100Mi"}), memory(600 * MI)).overshoot == 50 * MI


def test_the_hosts_memory_behind_a_small_container_node_is_out_of_reach():
    error = refusal(size_hog, MEMORY, config({MEMORY: "200Mi"}), {MEMORY: Observation(63 * GI, 64 * GI)})
    assert error.code == "threshold_out_of_reach"
    assert "62.8Gi away, and a hog may take only 1Gi" in error.message


def test_allocatable_hides_the_node_threshold_only_when_enforced():
    observed = memory(800 * MI, pods=400 * MI)
    enforced = config({MEMORY: "100Mi"}, enforceNodeAllocatable=["pods"])
    assert "limit of allocatable memory" in refusal(size_hog, MEMORY, enforced, observed).message
    assert size_hog(PODS, enforced, observed).total == 350 * MI
    unenforced = config({MEMORY: "100Mi"}, enforceNodeAllocatable=["none"])
    assert pressure.first_threshold(PODS, pressure.limits(PODS, unenforced, observed)) is None


def test_imagefs_hides_nodefs_only_on_a_shared_filesystem():
    defaults, disk = config({NODEFS: "10%", IMAGEFS: "15%"}), Observation(4 * GI, 20 * GI)
    assert IMAGEFS in refusal(size_hog, NODEFS, defaults, {NODEFS: disk, IMAGEFS: disk}, 4 * GI).message
    apart = {NODEFS: disk, IMAGEFS: Observation(16 * GI, 100 * GI)}
    assert size_hog(NODEFS, defaults, apart, 4 * GI).limit.value == "10%"


@seeded
@given(st.integers(1, 1000), st.integers(0, 2000), st.integers(0, 2000), st.integers(1024, 4096))
def test_a_hog_crosses_its_limit_and_no_other(distance, hard, soft, cap):
    assume(max(hard, soft))
    available = max(hard, soft) + distance
    chosen = config(*({MEMORY: f"{amount}Mi"} if amount else {} for amount in (hard, soft)))
    try:
        size = size_hog(MEMORY, chosen, memory(available * MI), cap * MI).total
    except EvictionError:
        assume(False)
    assert size <= cap * MI
    assert min(hard, soft) * MI < available * MI - size < max(hard, soft) * MI


@seeded
@given(st.integers(400, 16000), st.integers(1, 250), st.integers(200, 4096))
def test_a_staged_threshold_is_within_reach_and_the_node_recovers_from_it(available, hard, cap):
    own = config({MEMORY: f"{hard}Mi"}, evictionMinimumReclaim={MEMORY: "10%"})
    observed = memory(available * MI, pods=20 * GI)
    options = pressure.stage_soft(MEMORY, pressure.limits(MEMORY, own, observed), cap * MI)
    staged = config(
        own["evictionHard"],
        options["soft"],
        evictionMinimumReclaim=options["minimum_reclaim"],
        evictionPressureTransitionPeriod=options["pressure_transition_period"],
    )
    limit = size_hog(MEMORY, staged, observed, cap * MI).limit
    assert "hard" not in options
    assert limit.type == "soft"
    assert pressure.recovers(limit)
    assert pressure.is_staged(staged)
    assert not pressure.is_marked(own)


def test_nothing_is_staged_on_a_node_that_is_nearly_full():
    limits = pressure.limits(MEMORY, config({MEMORY: "100Mi"}), memory(150 * MI))
    assert refusal(pressure.stage_soft, MEMORY, limits, GI).code == "too_little_headroom"


def test_staging_allocatable_never_takes_what_pods_request():
    own = config({MEMORY: "100Mi"}, enforceNodeAllocatable=["pods"], systemReserved={"memory": "1Gi"})
    limits = pressure.limits(PODS, own, memory(12 * GI, pods=8 * GI + 100 * MI))
    limit = pressure.first_threshold(PODS, limits)
    options = pressure.stage_allocatable(limit, limits, own, GI, 7 * GI + 512 * MI)
    assert whole_units(options["system_reserved"]["memory"]) == 8 * GI + 512 * MI
    assert refusal(pressure.stage_allocatable, limit, limits, own, GI, 4 * GI).code == "threshold_out_of_reach"


@pytest.mark.parametrize(
    ("grace", "transition", "frequency", "shows"),
    [(0, "5m0s", "10s", True), (0, "5s", "10s", False), (5, "1s", "10s", True), (5, "1s", "1m0s", False)],
)
def test_a_condition_is_required_only_if_it_outlasts_the_status_updates(grace, transition, frequency, shows):
    chosen = {"evictionPressureTransitionPeriod": transition, "nodeStatusUpdateFrequency": frequency}
    assert pressure.condition_must_show(pressure.Limit(MEMORY, "soft", "1Gi", GI, 2 * GI, grace), chosen) is shows


def test_a_hog_stops_short_of_where_the_memory_really_ends():
    observed = {MEMORY: Observation(GI, 2 * GI, {"huge_pages": 400 * MI})}
    assert size_hog(MEMORY, config({MEMORY: "500Mi"}), observed).overshoot == 50 * MI
    limits = pressure.limits(MEMORY, config({MEMORY: "250Mi"}), observed)
    assert not pressure.first_threshold(MEMORY, limits).can_fire
    assert refusal(size_hog, MEMORY, config({MEMORY: "250Mi"}), observed).code == "threshold_out_of_reach"


@pytest.mark.parametrize(("lead", "stays"), [(40, False), (200, True)])
def test_a_threshold_that_barely_comes_first_is_not_counted_on(lead, stays):
    found = config({MEMORY: "300Mi"}, enforceNodeAllocatable=["pods"])
    limits = pressure.limits(PODS, found, memory((1700 + lead) * MI, 1700 * MI))
    limit = pressure.first_threshold(PODS, limits)
    assert pressure.size_hog(limit, limits, 2 * GI)
    assert pressure.stays_within_reach(limit, limits, 2 * GI) is stays
