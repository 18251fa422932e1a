"""Which nodes playbook verify drills, and what it does to their pods first."""

import time

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout import checks
from support.fleet_simulation.cluster import GRACE_SECONDS
from support.fleet_simulation.world import World

DRAIN = {"verify_kinds": "memory", "verify_staging": "never", "eviction_drain": "when_needed"}


@pytest.fixture
def world():
    with World.running() as running:
        for name in "abcd":
            running.cluster.add_node(name)
        running.cluster.add_workload("web", 9, on="aaabbcddd")
        yield running


def drilled(world):
    return [call["host"] for call in world.hosts.calls if call["module"] == "eviction_check"]


def test_the_emptiest_node_of_each_policy_is_drilled_however_the_policy_is_written(world):
    policies = ("hard: {memory.available: 1Gi}", "evictionHard: memory.available<1Gi", *["hard: pid.available<5%"] * 2)
    hosts = {name: {"eviction_policy": f"kubelet:\n  {policy}"} for name, policy in zip("abcd", policies)}
    assert (world.run("verify", hosts, verify_kinds="api").ok, sorted(drilled(world))) == (True, ["b", "c"])


def test_hosts_that_have_to_be_asked_for_their_node_are_chosen_among_too(world, monkeypatch):
    world.cluster.add_node("cp", **{"node-role.kubernetes.io/control-plane": ""})
    monkeypatch.setattr(checks, "identify", lambda _task, _step, host, _seconds: host.removeprefix("ssh-"))
    assert world.run("verify", ["ssh-cp", "ssh-a", "b", "ssh-c", "d"], verify_kinds="api").ok
    assert drilled(world) == ["cp", "c"]  # The module leaves the control plane out.


def test_all_is_every_node(world):
    assert (world.run("verify", verify_kinds="api", verify_scope="all").ok, drilled(world)) == (True, list("abcd"))


def test_a_dead_node_and_one_whose_drain_would_destroy_data_come_last(world):
    world.cluster.machines["c"].died = time.time()
    world.cluster.add_workload("cache", 1, on="b", volumes=[{"name": "data", "emptyDir": {}}])
    world.pass_time(GRACE_SECONDS + 1)
    assert (world.run("verify", verify_kinds="api").ok, drilled(world)) == (True, ["a"])


def test_only_when_asked_is_the_node_drained_for_a_pressure_drill_and_then_opened_again(world):
    for variables in ({**DRAIN, "eviction_drain": ""}, {**DRAIN, "verify_kinds": "api"}):
        assert (world.run("verify", **variables).ok, world.cluster.removed) == (True, [])
    assert (world.run("verify", check=True, **DRAIN).ok, world.cluster.removed) == (True, [])
    seen = []
    world.look = lambda: seen.extend(
        (world.cluster.on(node), world.cluster.cordoned()) for node, users in world.in_use.items() if users
    )
    assert world.run("verify", **DRAIN).ok
    assert seen
    assert all(each == ([], ["c"]) for each in seen)
    assert (world.cluster.cordoned(), world.cluster.homeless(), world.cluster.records()) == ([], [], {})


def test_a_pool_without_room_is_not_drained(world):
    world.cluster.add_workload("large", 4, memory=20, on="abcd")
    assert (world.run("verify", **DRAIN).codes, world.cluster.removed) == ({"c": "no_room"}, [])


def test_a_rerun_opens_the_node_of_a_cancelled_drill(world):
    run = world.start("verify", **DRAIN)
    world.until(lambda: world.in_use.get("c"))
    run.cancel()
    assert world.cluster.cordoned() == ["c"]
    assert (world.run("verify", **DRAIN).ok, world.cluster.cordoned()) == (True, [])
