"""What a policy drops goes back, over the simulated fleet: taints, koordlet, and a kubelet part as a whole."""

import json
import random

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.koordlet import Installed
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.claims import POLICY
from support.fleet_simulation.cluster import CONFIG_MAP, DAEMON_SET
from support.fleet_simulation.world import SimulatedApi, World

GRACE = {"kubelet": {"max_pod_grace_period": 9}}
KOORDLET = {"koordlet": {"feature_gates": {"BEMemoryEvict": True}, "thresholds": {"cpuSuppressThresholdPercent": 80}}}
BATCH = {"name": "batch", "node_selector": "pool=batch", "settings": {"memoryEvictThresholdPercent": 85}}
CHOICES = {
    "taints": [
        ["pool=a:NoSchedule"],
        ["pool=b:NoSchedule", "spot:PreferNoSchedule"],
        ["gone:NoExecute"],
        ["theirs=2:NoSchedule"],
    ],
    "feature_gates": [{"BEMemoryEvict": True}, {"BEMemoryEvict": False, "CPUEvict": True}],
    "intervals": [{"memory_evict_interval": 1}, {"memory_evict_interval": 5}, {"cpu_evict_cool_time": 9}],
    "thresholds": [{"enable": True}, {"memoryEvictThresholdPercent": 80}, {"memoryEvictThresholdPercent": 90}],
    "node_strategies": [[BATCH], [{**BATCH, "settings": {"enable": False}}], [{**BATCH, "name": "other"}]],
}


@pytest.fixture
def world():
    with World.running() as running:
        for name in "ab":
            running.cluster.add_node(name)
        running.cluster.add_koordlet()
        yield running


def configure(world, policy, hosts=None, **variables):
    run = world.run("configure", hosts, eviction_policy=policy, **variables)
    assert run.ok, (run.outcomes, run.plan["failure"])
    return run


def in_force(cluster):
    taints = {(each["key"], each.get("value"), each["effect"]) for each in cluster.nodes["a"]["spec"].get("taints", ())}
    installed = Installed(None, {path: cluster.objects[path] for path in (DAEMON_SET, CONFIG_MAP)})
    return taints, installed._settings()


@pytest.mark.parametrize("seed", range(40))
def test_any_sequence_of_policies_leaves_the_cluster_as_the_last_alone_would(seed):
    chance = random.Random(seed)
    own, *chosen = (
        {part: chance.choice(values) for part, values in CHOICES.items() if chance.random() < 0.4} for _ in range(5)
    )
    policies = [{"taints": each.pop("taints", []), "koordlet": each} for each in chosen]
    variables = {"taints_list" if part == "taints" else f"koordlet_{part}": value for part, value in own.items()}
    allowed = {"koordlet_allow": "webhook_rule"}

    def after(sequence):
        with World.running() as world:
            world.cluster.add_node("a")
            world.cluster.add_koordlet()
            world.cluster.nodes["a"]["spec"]["taints"] = [{"key": "theirs", "value": "1", "effect": "NoSchedule"}]
            assert world.run("configure", **variables, **allowed).ok
            before = in_force(world.cluster)
            for policy in sequence:
                configure(world, policy, **allowed)
            found = in_force(world.cluster)
            assert configure(world, sequence[-1], **allowed).states == {"a": "unchanged"}
            configure(world, {})
            assert in_force(world.cluster) == before
            return found

    assert after(policies) == after(policies[-1:])


def test_a_host_is_logged_in_to_only_while_its_policy_has_or_has_had_a_kubelet_part(world):
    def logins(policy, hosts):
        world.hosts.calls.clear()
        configure(world, policy, hosts)
        return {call["host"] for call in world.hosts.calls}

    world.hosts.nodes["alias"] = "b"
    assert logins({"taints": "pool:NoSchedule"}, ["a"]) == set()
    assert logins(GRACE, ["alias"]) == {"alias"}
    assert logins(KOORDLET, ["a", "alias", "localhost"]) == {"alias"}
    assert logins(KOORDLET, ["a", "alias", "localhost"]) == set()


def test_a_node_of_another_name_is_found_again_when_its_policy_is_emptied(world):
    configure(world, {"taints": "pool:NoSchedule"}, {"alias": {"eviction_node_name": "b"}})
    configure(world, {}, ["alias"])
    assert (world.cluster.taints(), world.cluster.nodes["b"]["metadata"]["annotations"]) == ({}, {})


def test_a_host_without_a_policy_is_left_alone(world):
    configure(world, {"taints": "pool:NoSchedule", **KOORDLET})
    before = in_force(world.cluster)
    assert (configure(world, "").states, in_force(world.cluster)) == (dict.fromkeys("ab", "unchanged"), before)


def test_koordlets_settings_stay_until_the_last_pool_that_asks_for_them_drops_them(world):
    original = json.dumps(world.cluster.objects[DAEMON_SET], sort_keys=True)
    configure(world, KOORDLET, ["a"])
    configured = in_force(world.cluster)
    for policy, host in (({}, "b"), (KOORDLET, "b"), ({}, "a")):
        configure(world, policy, [host])
        assert in_force(world.cluster) == configured
    assert configure(world, {}, ["b"]).states == {"b": "changed"}
    assert json.dumps(world.cluster.objects[DAEMON_SET], sort_keys=True) == original


def test_a_host_that_has_gone_holds_no_koordlet_setting(world):
    original = in_force(world.cluster)
    configure(world, KOORDLET)
    del world.cluster.nodes["b"], world.cluster.machines["b"]
    configure(world, {})
    assert in_force(world.cluster) == original


def test_an_edit_by_hand_and_a_dropped_koordlet_setting_are_drift(world):
    def drift(wanted):
        return [tuple(each.values()) for each in Installed.read(SimulatedApi(world), wanted).drift(wanted, POLICY)]

    configure(world, KOORDLET)
    assert drift(KOORDLET["koordlet"]) == []
    assert drift({"feature_gates": {"BEMemoryEvict": True}}) == [("koordlet[cpuSuppressThresholdPercent]", None, 80)]
    world.cluster.objects[DAEMON_SET]["spec"]["template"]["spec"]["containers"][0]["args"] = []
    assert drift(KOORDLET["koordlet"]) == [("koordlet[BEMemoryEvict]", True, False)]


def test_a_taint_of_an_earlier_release_is_adopted_or_else_reported_and_left(world):
    taints = [{"key": key, "effect": "NoSchedule"} for key in ("listed", "unlisted")]
    world.cluster.nodes["a"]["spec"]["taints"] = taints
    record = json.dumps({"version": 1, "taints": taints})
    world.cluster.nodes["a"]["metadata"]["annotations"] = {"headroom.eviction/taints": record}
    (warning,) = configure(world, {"taints": "listed:NoSchedule"}).warnings
    assert warning.startswith("a: The policy lacks unlisted:NoSchedule")
    assert "taints_exclusive=true" in warning
    configure(world, {})
    assert world.cluster.taints() == {"a": ["unlisted"]}
    assert (configure(world, {}, taints_exclusive=True).warnings, world.cluster.taints()) == ([], {})


def test_a_dropped_taint_that_a_halt_brings_back_is_still_the_policys(world):
    world.cluster.add_workload("web", 1, on="a", becomes_ready=False)
    configure(world, {"taints": "old:NoSchedule"}, ["a"])
    run = world.run("configure", ["a"], eviction_policy={"taints": "new:NoExecute"}, drain_timeout=30)
    assert (run.codes, world.cluster.taints()) == ({"a": "workload_not_ready"}, {"a": ["old"]})
    configure(world, {}, ["a"])
    assert world.cluster.taints() == {}


@pytest.mark.parametrize(("listed", "left"), [([], {"a": ["pool"]}), ("[]", {"a": ["pool"]}), (None, {}), ("", {})])
def test_an_empty_list_removes_no_taint_and_one_that_is_left_out_removes_all_of_ours(world, listed, left):
    assert world.run("taints", ["a"], taints_list="pool:NoSchedule").ok
    assert world.run("taints", ["a"], taints_list=listed, taints_state="absent").ok
    assert world.cluster.taints() == left
