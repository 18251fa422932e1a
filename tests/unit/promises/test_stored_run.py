"""The record of a run in format 1, as a rollout that was killed in its canary's soak has left it on a Node."""

from support.fleet_simulation.world import World

POLICY = {"kubelet_hard": "memory.available<150Mi"}
STORED = (
    '{"format":1,"run":{"change":{"after":{"hard":{"memory.available":"150Mi"}},"before":{},"claims":{},'
    '"known":[],"on_top_of":[],"on_trial":false,"passed":false,"policy":"981e7117c41c","soak":30.0,'
    '"taints_added":[],"taints_removed":'
    '[]},"hold":{"batch":"1798726462.856764/0","control_plane":false,"holder":"30dd15d2b2c9","in_flight":true,"la'
    'unch":"30dd15d2b2c9","playbook":"configure","policy":"981e7117c41c","removes_pods":false,"renewed":179872647'
    '0.143835,"zone":""}}}'
)


def test_a_later_run_of_the_policy_finishes_the_soak_or_takes_the_change_back():
    for is_under_pressure, state, settings in ((False, "changed", ["evictionHard"]), (True, "failed", [])):
        with World.running() as world:
            world.cluster.add_node("a")
            metadata = world.cluster.nodes["a"]["metadata"]
            metadata["annotations"] = {"headroom.eviction/run": STORED}
            metadata["labels"]["headroom.eviction/run"] = "30dd15d2b2c9"
            world.hosts.settings["a"] = {"evictionHard": {"memory.available": "150Mi"}}
            world.cluster.machines["a"].pressure_from = 0 if is_under_pressure else None
            run = world.run("configure", **POLICY)
            assert (run.states, list(world.hosts.settings["a"])) == ({"a": state}, settings)
            assert run.shown == ["Watching 1 changed node for 30s."]
