"""What a pool is told to set, given what was measured on it."""

import random
import re

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.filter.policy_review import FilterModule
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.pod_essentials import essentials
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.reaction import margin_for
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.document import policy_text
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.model.sample import (
    Terminations,
    count_terminations,
)
from support.objects import pod
from support.sized_node import GI, MI, SizedNode, codes, memory_of, sized

policy_review = FilterModule().filters()["policy_review"]

#: What nodes may run before, mistakes included.
CONFIGS = [
    {},
    {"evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"}, "imageGCHighThresholdPercent": 100},
    {"evictionHard": {"memory.available": "5%", "nodefs.available": "20Gi", "imagefs.available": "60%"}},
    {"evictionHard": {"memory.available": "500m", "pid.available": "1000"}, "systemReserved": {"memory": "100"}},
    {"evictionSoft": {"memory.available": "300Mi"}, "evictionSoftGracePeriod": {"memory.available": "0s"}},
    {"evictionSoft": {"nodefs.available": "5%"}, "evictionSoftGracePeriod": {"nodefs.available": "2m"}},
    {"kubeReserved": {"cpu": "300m", "memory": "300Mi", "pid": "1000"}, "systemReserved": {"cpu": "200m"}},
    {"evictionMinimumReclaim": {"nodefs.available": "1Gi"}, "evictionPressureTransitionPeriod": "30s"},
    {"enforceNodeAllocatable": ["none"], "kernelMemcgNotification": True},
    {"reservedSystemCPUs": "0"},
]


def random_pool(draw):
    size, config = draw.choice([1, 2, 4, 16, 64, 512]) * GI, draw.choice(CONFIGS)
    return [
        SizedNode(
            name=f"n{number}",
            memory=size * draw.choice([1, 1, 2]) - draw.randrange(100) * MI,
            cpu=draw.choice([1, 2, 64]),
            version=f"v1.{draw.randint(29, 35)}.1",
            kube=draw.randint(40, 200) * MI,
            system=draw.randint(20, 400) * MI,
            millicores=draw.randint(0, 900),
            huge_pages=draw.choice([0, 0, 0, size // 8]),
            pods=tuple(draw.randrange(size // 20) for _reading in range(3)),
            config=config if draw.random() < 0.8 else draw.choice(CONFIGS),
            kernel=draw.choice([None, draw.randint(30, 200) * MI]),
            cache=draw.choice([0, 50 * MI, 400 * MI]),
            spike=draw.choice([0, 100 * MI]),
        )
        for number in range(draw.randint(1, 3))
    ]


def test_every_policy_passes_the_review_withstands_its_rate_and_leaves_pods_half():
    with_policy = 0
    for seed in range(120):
        draw = random.Random(seed)
        nodes = random_pool(draw)
        result = sized(*nodes, surge_rate=draw.choice([None, 5 * MI, 20 * MI, 200 * MI]))
        if not result["policy"]:
            assert codes(result)[0] == "no_policy_fits", seed
            assert "No policy withstands" in result["findings"][0]["message"], seed
            continue
        with_policy += 1
        assert yaml.safe_load(policy_text(result))["eviction_policy"] == result["policy"], seed
        hard, kube, system = memory_of(result)
        left_out = " ".join(each["message"] for each in result["findings"] if each["code"] == "node_outlier")
        for node in (each for each in nodes if each.name not in left_out):
            judged = policy_review(result["policy"], version=node.version, capacity=node.capacity)
            assert (judged["valid"], judged["errors"], judged["warnings"]) == (True, [], []), seed
            has_half = judged["allocatable"]["memory"] * 2 >= node.memory - node.huge_pages
            assert has_half or "allocatable_below_minimum" in codes(result), seed
            assert hard - margin_for(result["surge"]["rate"]) >= (node.kernel or 0) + node.huge_pages, seed
            assert kube + system >= node.kube + node.system, seed
        if not left_out:
            assert result["comparison"][0]["under_reserved"] == 0, seed
            assert result["comparison"][0]["surge_rate"] >= result["surge"]["rate"], seed
    assert 60 < with_policy < 120


def test_each_reservation_is_its_daemons_peak_and_the_margin():
    result = sized(SizedNode(kernel=100 * MI, spike=50 * MI), surge_rate=20 * MI)
    assert memory_of(result)[1:] == (180 * MI, 360 * MI)
    assert result["policy"]["kubelet"]["kube_reserved"]["cpu"] == "240m"
    assert (result["trusted"], codes(result)) == (True, [])


def test_the_rate_comes_from_the_sample_unless_it_is_given():
    growing = SizedNode(pods=(GI, GI, GI + 400 * MI, GI + 800 * MI, GI))
    assert sized(growing)["surge"] == {"rate": 40 * MI, "basis": "measured", "measured": 40 * MI}
    slower = sized(growing, surge_rate=20 * MI)
    assert (slower["surge"]["rate"], slower["trusted"]) == (20 * MI, False)
    assert {"faster_than_asked", "sample_too_short", "hosts_not_read"} <= set(codes(slower))
    assert sized(SizedNode())["surge"]["basis"] == "floor"


def test_a_rate_that_does_not_fit_names_the_fastest_that_does():
    small = SizedNode(memory=2 * GI, pods=(0,), kernel=100 * MI)
    refused = sized(small, surge_rate=200 * MI)
    assert refused["policy"] is None
    fastest = int(re.search(r"that fits is (\d+)Mi", refused["findings"][0]["message"])[1]) * MI
    assert "margin_reduced" in codes(sized(small, surge_rate=fastest))
    assert sized(small, surge_rate=fastest + MI)["policy"] is None


@pytest.mark.parametrize(("memory", "reserved"), [(8 * GI, 608 * MI), (2 * GI, 300 * MI)])
def test_page_cache_is_reserved_for_only_where_there_is_room(memory, reserved):
    result = sized(SizedNode(memory=memory, kernel=90 * MI, cache=400 * MI, pods=(0,)), surge_rate=20 * MI)
    assert memory_of(result)[2] == reserved
    assert ("cache_not_reserved" in codes(result)) == (memory == 2 * GI)


def test_the_comparison_tells_what_each_choice_costs_and_withstands():
    pods = [essentials(pod(name, memory="3700Mi")) for name in "ab"]
    result = sized(SizedNode(kernel=150 * MI).sample(pods=pods), surge_rate=20 * MI)
    costs = {each["name"]: each for each in result["comparison"]}
    assert list(costs)[:2] == ["recommended", "present"]
    assert len(costs) == 6
    assert costs["recommended"]["change"]["memory"] == 100 * MI - sum(memory_of(result))
    assert [(costs[name]["rejected"], costs[name]["under_reserved"]) for name in list(costs)[:2]] == [(1, 0), (0, 1)]
    assert costs["present"]["surge_rate"] == 0
    assert "allocatable_below_requests" in codes(result)


def test_a_reservation_below_the_daemons_counts_against_the_present_policy():
    nodes = [SizedNode(size, config={"systemReserved": {"memory": size}}) for size in ("10Mi", "1Gi")]
    assert sized(*nodes)["comparison"][1]["under_reserved"] == 1


@pytest.mark.parametrize(("trouble", "reserved"), [(Terminations(), 300 * MI), (Terminations(memory_evictions=1), GI)])
def test_a_reservation_is_not_lowered_where_memory_ran_short(trouble, reserved):
    node = SizedNode(config={"systemReserved": {"memory": "1Gi"}})
    assert memory_of(sized(node.sample(terminations=trouble)))[2] == reserved


def test_a_threshold_that_the_kernel_has_beaten_is_raised():
    node = SizedNode(config={"evictionHard": {"memory.available": "700Mi"}}, kernel=100 * MI)
    result = sized(node.sample(terminations=Terminations(oom_kills=1, beaten=True)))
    assert result["surge"]["basis"] == "history"
    assert memory_of(result)[0] > 1300 * MI
    assert "oom_in_history" in codes(result)


@pytest.mark.parametrize(
    ("cause", "day", "basis"), [("oom_node", 3, "history"), ("oom_node", 1, "floor"), ("oom_limit", 3, "floor")]
)
def test_only_the_nodes_own_kill_under_the_present_policy_raises_the_rate(cause, day, basis):
    """Otherwise each run after a change would double the threshold again. The kubelet started on day 2."""
    sample = SizedNode(config={"evictionHard": {"memory.available": "700Mi"}}).sample()
    sample.terminations = count_terminations([{"cause": cause, "time": f"2026-01-0{day}T00:00:00Z"}], sample.started)
    assert sized(sample)["surge"]["basis"] == basis


@pytest.mark.parametrize(("drill", "counted"), [(False, 1), (True, 0)])
def test_an_eviction_at_a_drills_staged_threshold_does_not_show_that_memory_ran_short(drill, counted):
    evicted = {"cause": "node_pressure", "resource": "memory", "drill": drill}
    assert count_terminations([evicted], 0).memory_evictions == counted
