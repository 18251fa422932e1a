"""One node's accident does not set its pool, and weak evidence lowers nothing."""

import random
from dataclasses import replace

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.pod_essentials import essentials
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.model.sample import Terminations
from support.objects import pod
from support.sized_node import GI, MI, SizedNode, codes, memory_of, sized

USUAL = SizedNode(memory=64 * GI, kernel=100 * MI, pods=(16 * GI,) * 61)
BURST = (16 * GI,) * 30 + (24 * GI,) * 31
SOFT = {"evictionSoftGracePeriod": {"nodefs.available": "1h"}, "evictionMaxPodGracePeriod": 500}
ACCIDENTS = {
    "leak": {"system": 10 * GI},
    "small leak": {"system": GI},
    "leak in the kubelet": {"kube": 3 * GI},
    "old peak": {"spike": 6 * GI},
    "burst": {"pods": BURST},
    "slab": {"kernel": 5 * GI},
    "huge pages": {"huge_pages": 8 * GI},
    "busy loop": {"millicores": 2000},
    "disk": {"config": {"evictionHard": {"nodefs.available": "40%"}}},
    "disk in bytes": {"config": {"evictionHard": {"imagefs.available": "30Gi"}}},
    "soft": {"config": {"evictionSoft": {"nodefs.available": "30%"}, **SOFT}},
    "image GC": {"config": {"imageGCHighThresholdPercent": 30, "imageGCLowThresholdPercent": 20}},
    "threshold": {"config": {"evictionHard": {"memory.available": "9Gi"}}},
    "reservation": {"config": {"kubeReserved": {"memory": "9Gi", "cpu": "2"}}},
}
GENEROUS = {
    "evictionHard": {"memory.available": "2Gi", "nodefs.available": "50%"},
    "evictionSoft": {"memory.available": "3Gi"},
    "evictionSoftGracePeriod": {"memory.available": "1m"},
    "kubeReserved": {"memory": "2Gi", "cpu": "1500m"},
    "systemReserved": {"memory": "5Gi", "cpu": "500m"},
}


def pool_of(size, node=USUAL, **more):
    """Peers share their readings, so that a large pool is quick to make."""
    sample = node.sample(**more)
    return [replace(sample, name=f"n{number}") for number in range(size)]


def named(result):
    return " ".join(each["message"] for each in result["findings"] if each["code"] == "node_outlier")


@pytest.mark.parametrize(
    ("size", "accident"), [*((size, each) for size in (2, 3, 5, 20) for each in ACCIDENTS), (200, "leak")]
)
def test_one_nodes_accident_is_named_and_left_out(size, accident):
    result = sized(*pool_of(size - 1), replace(USUAL, name="odd", **ACCIDENTS[accident]))
    assert result["policy"] == sized(USUAL)["policy"]
    assert "odd (" in named(result)
    assert result["trusted"] or size == 2


@pytest.mark.parametrize(("size", "odd", "counts"), [(5, 2, False), (5, 3, True), (20, 4, False), (20, 5, True)])
def test_what_many_nodes_have_is_no_accident(size, odd, counts):
    leaking = [replace(USUAL, name=f"odd{number}", system=2 * GI) for number in range(odd)]
    result = sized(*pool_of(size - odd), *leaking)
    assert (memory_of(result)[2] > 2 * GI, bool(named(result))) == (counts, not counts)


@pytest.mark.parametrize("accident", ["old peak", "burst"])
def test_a_single_node_is_compared_with_itself(accident):
    result = sized(replace(USUAL, **ACCIDENTS[accident]))
    assert result["policy"] == sized(USUAL)["policy"]
    assert (result["trusted"], codes(result)) == (False, ["too_few_nodes", "node_outlier"])


def test_a_single_nodes_burst_counts_if_it_recurs():
    result = sized(replace(USUAL, pods=(*((16 * GI,) * 29 + (19 * GI,)) * 2, 16 * GI)))
    assert (result["surge"]["basis"], codes(result)) == ("measured", [])


def test_a_single_node_gets_what_its_daemons_hold_but_no_trust():
    result = sized(replace(USUAL, system=10 * GI))
    assert (memory_of(result)[2], result["trusted"], codes(result)) == (12 * GI, False, ["too_few_nodes"])


def test_an_outliers_oom_kill_does_not_double_the_pools_rate():
    odd = replace(USUAL, name="odd", **ACCIDENTS["threshold"]).sample(
        terminations=Terminations(oom_kills=1, beaten=True)
    )
    assert sized(*pool_of(4), odd)["surge"]["basis"] == "floor"


@pytest.mark.parametrize(
    "odd",
    [
        {"huge_pages": 8 * GI, "config": {"evictionHard": {"memory.available": "9Gi"}}},
        {
            "config": {
                "systemReserved": {"memory": "9Gi"},
                "systemReservedCgroup": "/system.slice",
                "enforceNodeAllocatable": ["pods", "system-reserved"],
            }
        },
    ],
)
def test_no_policy_is_given_that_would_harm_the_node_that_is_left_out(odd):
    result = sized(*pool_of(4), replace(USUAL, name="odd", **odd))
    assert (result["policy"], codes(result)[0]) == (None, "no_policy_fits")
    assert "odd" in result["findings"][0]["message"]


def test_healthy_nodes_that_differ_in_load_and_size_are_no_outliers():
    pods = [essentials(pod(f"p{number}", memory="10Mi")) for number in range(110)]
    for seed in range(40):
        draw, samples = random.Random(seed), []
        for number in range(draw.choice([2, 3, 5, 12])):
            count, memory = draw.choice([3, 10, 40, 110]), draw.choice([16, 16, 32]) * GI
            node = SizedNode(
                f"n{number}",
                memory=memory,
                kube=(draw.randint(80, 130) + 12 * count) * MI,
                system=draw.randint(150, 350) * MI,
                kernel=(draw.randint(80, 160) + 4 * count) * MI,
                cache=draw.choice([0, 100 * MI, 5 * GI]),
                millicores=draw.randint(30, 100) + 5 * count,
                pods=(GI, GI + draw.randint(0, 1000) * MI),
                config={"kubeReserved": {"memory": str(memory // 16)}},
            )
            samples.append(node.sample(pods=pods[:count]))
        assert named(sized(*samples)) == "", seed


@pytest.mark.parametrize("size", [1, 5])
@pytest.mark.parametrize(
    ("code", "node", "more"),
    [
        ("pool_idle", {"pods": (GI,) * 61}, {}),
        ("pool_idle", {"pods": (GI,) * 61, "slab": 20 * GI}, {}),
        ("sample_too_short", {"pods": (16 * GI,) * 3}, {}),
        ("sample_incomplete", {}, {"terminations": Terminations(unknown=True)}),
    ],
)
def test_weak_evidence_lowers_nothing_and_is_not_trusted(size, code, node, more):
    result = sized(*pool_of(size, replace(USUAL, config=GENEROUS, **node), **more), surge_rate=10 * MI)
    kubelet = result["policy"]["kubelet"]
    assert (result["trusted"], codes(result)[0]) == (False, code)
    assert memory_of(result) == (2 * GI, 2 * GI, 5 * GI)
    assert (kubelet["kube_reserved"]["cpu"], kubelet["system_reserved"]["cpu"]) == ("1500m", "500m")
    assert (kubelet["soft"]["memory.available"], kubelet["hard"]["nodefs.available"]) == ("3Gi", "50%")


def test_one_busy_node_does_not_speak_for_an_idle_pool():
    idle = replace(USUAL, pods=(GI,) * 61)
    assert "pool_idle" in codes(sized(*pool_of(4, idle), USUAL))
    assert sized(*pool_of(3, idle), *(replace(USUAL, name=name) for name in "ab"))["trusted"]


def test_good_evidence_lowers_the_reservations_and_a_given_rate_the_threshold():
    pool = pool_of(3, replace(USUAL, config=GENEROUS))
    assert memory_of(sized(*pool)) == (2 * GI, 180 * MI, 300 * MI)
    assert memory_of(sized(*pool, surge_rate=10 * MI))[0] < GI


def test_an_idle_pool_keeps_a_reservation_of_over_half_its_memory():
    result = sized(SizedNode(pods=(0,) * 61, config={"systemReserved": {"memory": "5Gi"}}))
    assert (memory_of(result)[2], result["trusted"]) == (5 * GI, False)
    assert "allocatable_below_minimum" in codes(result)
