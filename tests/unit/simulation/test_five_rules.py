"""The five rules, case by case, on the simulated fleet and with no option set unless the case is about one."""

import time

import pytest
from support.fleet_simulation.cluster import is_ready
from support.fleet_simulation.hosts import BAD, UNREACHABLE
from support.fleet_simulation.world import World

GRACE = {"kubelet_max_pod_grace_period": 9}
HARD = {"kubelet_hard": "memory.available<1Gi"}
RESERVE = {"kubelet_kube_reserved": "memory=16Gi", "eviction_drain": "when_needed"}
NO_EXECUTE = {"taints_list": "retired:NoExecute"}
ON_A = {"nodeSelector": {"kubernetes.io/hostname": "a"}}
STATUS = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status"


@pytest.fixture
def world():
    with World.running() as running:
        for name in "ab":
            running.cluster.add_node(name)
        yield running


@pytest.fixture
def cluster(world):
    return world.cluster


def kill(cluster):
    return lambda name: setattr(cluster.machines[name], "died", time.time())


def fewest_ready(world, workload):
    seen = []
    world.look = lambda: seen.append(sum(map(is_ready, world.cluster.of(workload))))
    return lambda: min(seen)


class TestPlanToTheEnd:
    @pytest.mark.parametrize(
        ("playbook", "variables"), [("drain", {}), ("configure", NO_EXECUTE), ("configure", RESERVE)]
    )
    def test_a_run_that_would_strand_a_workload_does_not_start(self, world, cluster, playbook, variables):
        cluster.add_workload("web", 2, memory=10, on="ab")
        run = world.run(playbook, **variables)
        assert (run.codes, run.states["a"]) == ({"b": "no_room"}, "not reached")
        assert (cluster.removed, cluster.cordoned(), cluster.taints(), world.hosts.changes) == ([], [], {}, [])

    def test_a_node_that_needs_its_drain_only_once_pods_have_moved_there_counts(self, world, cluster):
        cluster.add_workload("web", 2, memory=10, on="aa")
        assert (world.run("configure", **RESERVE).codes, cluster.removed) == ({"b": "no_room"}, [])

    def test_the_guard_can_be_lifted_and_its_pods_are_then_not_awaited(self, world, cluster):
        cluster.add_workload("web", 2, on="ab")
        assert world.run("drain", eviction_allow="no_room").ok
        assert len(cluster.homeless()) == 2

    def test_a_pod_that_only_its_node_can_run_waits_for_it_unless_it_would_not_fit_or_stay_closed(self, world, cluster):
        cluster.add_workload("local", 1, memory=10, **ON_A)
        run = world.run("maintenance", "a")
        assert (run.ok, "pod_waits_for_node" in run.warnings[0], is_ready(cluster.of("local")[0])) == (True, True, True)
        assert world.run("drain", "a").codes == world.run("configure", "a", **RESERVE).codes == {"a": "no_room"}

    def test_a_rerun_counts_on_lifting_the_cordon_that_its_blocked_drain_has_left(self, world, cluster):
        cluster.add_workload("local", 1, budget=0, **ON_A)
        assert (world.run("maintenance", "a").codes, cluster.cordoned()) == ({"a": "pdb"}, ["a"])
        cluster.workloads["local"].budget = 1
        assert world.run("maintenance", "a").ok

    def test_a_local_volume_binds_its_pod(self, world, cluster):
        cluster.add_workload(
            "db", 1, on="a", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
        )
        term = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["a"]}]}
        spec = {
            "claimRef": {"namespace": "shop", "name": "data"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
        }
        cluster.objects["/api/v1/persistentvolumes"] = {"items": [{"metadata": {"name": "pv"}, "spec": spec}]}
        assert world.run("drain", "a").codes == {"a": "no_room"}

    @pytest.mark.parametrize(
        ("labels", "status", "grows"),
        [
            ({"karpenter.sh/nodepool": "web"}, "", True),
            (
                {"pool": "web"},
                "nodeGroups:\n- name: eks-web-1\n  health:\n    cloudProviderTarget: 2\n    minSize: 1\n    maxSize: 3",
                True,
            ),
            (
                {"pool": "web"},
                "Name:  aks-web-17-vmss\nHealth: Healthy (cloudProviderTarget=1 (minSize=1, maxSize=3))",
                True,
            ),
            (
                {"pool": "web"},
                "Name:  aks-web-17-vmss\nHealth: Healthy (cloudProviderTarget=3 (minSize=1, maxSize=3))",
                False,
            ),
            (
                {"pool": "db"},
                "Name:  aks-web-17-vmss\nHealth: Healthy (cloudProviderTarget=1 (minSize=1, maxSize=3))",
                False,
            ),
        ],
    )
    def test_a_pool_that_visibly_grows_draws_a_warning(self, world, cluster, labels, status, grows):
        cluster.add_node("b", **labels)
        cluster.add_workload("web", 2, memory=20, on="ab")
        cluster.objects[STATUS] = {"data": {"status": status}}
        run = world.run("drain", "b", check=True)
        assert (run.ok, any("autoscaler_needed" in each for each in run.warnings)) == (grows, grows)

    def test_max_evictions_counts_over_the_whole_run(self, world, cluster):
        cluster.add_node("c")
        cluster.add_workload("web", 4, on="aabb")
        assert set(world.run("drain", "ab", drain_max_evictions=3).codes.values()) == {"max_evictions"}
        assert set(world.run("configure", "ab", taints_max_evictions=3, **NO_EXECUTE).codes.values()) == {
            "max_evictions"
        }
        assert cluster.removed == []

    def test_a_slice_refuses_to_move_pods(self, world, cluster):
        assert world.run("configure", "a", launch="awx-1", **NO_EXECUTE).codes == {"a": "sliced_run"}
        assert (world.run("configure", "b", launch="awx-1", **GRACE).codes, cluster.taints()) == (
            {"b": "rollout_halted"},
            {},
        )


class TestOneNodeFirst:
    @pytest.mark.parametrize(("playbook", "variables"), [("drain", {}), ("maintenance", {}), ("configure", NO_EXECUTE)])
    def test_what_removes_pods_waits_for_them_before_the_next_node(self, world, cluster, playbook, variables):
        cluster.add_node("spare", memory=240)
        cluster.add_workload("web", 4, on="aabb")
        cluster.add_workload("ballast", 2, memory=10, on="ab", tolerations=[{"key": "retired", "operator": "Exists"}])
        fewest = fewest_ready(world, "web")
        assert (world.run(playbook, "ab", **variables).ok, fewest(), cluster.records()) == (True, 2, {})

    def test_a_budget_that_one_node_at_a_time_keeps_does_not_refuse_a_taint(self, world, cluster):
        cluster.add_node("spare")
        cluster.add_workload("web", 2, on="ab", budget=1)
        assert world.run("configure", "ab", **NO_EXECUTE).ok

    def test_a_bad_policy_reaches_one_node_when_slices_start_together(self, world, cluster):
        runs = [world.start("configure", name, launch="awx-1", **BAD) for name in "ab"]
        assert sorted(code for run in runs for code in run.wait().codes.values()) == ["rollout_halted", "soak_failed"]
        assert len({call["host"] for call in world.hosts.changes}) == 1

    def test_restarts_that_make_pods_of_one_workload_unready_are_in_different_batches(self, world, cluster):
        for name, unready in zip("cdef", (["shop/web"], ["shop/web", "shop/db"], ["shop/db"], [])):
            cluster.add_node(name)
            world.hosts.answers[name, "check"] = {"unready_workloads": unready}
        run = world.run("configure", eviction_batch_size="100%", **GRACE)
        assert ["".join(batch["hosts"]) for batch in run.plan["batches"]] == ["a", "bcef", "d"]

    def test_slices_take_one_zone_at_a_time(self, world, cluster):
        for name in "cdef":
            cluster.add_node(name, zone=str(name < "e"))
        zones = []
        world.look = lambda: zones.append(len({name < "e" for name, users in world.in_use.items() if users}))
        runs = [world.start("configure", hosts, launch="awx-1", **GRACE) for hosts in ("cd", "ef")]
        assert (all(run.wait().ok for run in runs), max(zones)) == (True, 1)

    def test_when_the_canary_is_skipped_the_next_host_becomes_it(self, world, cluster):
        cluster.add_node("c")
        world.hosts.answers["a", "real"] = UNREACHABLE
        world.run("configure", eviction_skip="unreachable", eviction_batch_size="100%", **BAD)
        assert len({call["host"] for call in world.hosts.changes} - {"a"}) == 1


class TestFreshEvidence:
    @pytest.mark.parametrize("forbidden", [[], ["leases"], ["proxy"], ["leases", "proxy"]])
    def test_a_node_that_is_only_still_marked_ready_stays_cordoned_and_halts_even_a_rerun(
        self, world, cluster, forbidden
    ):
        cluster.forbidden = forbidden
        assert world.run("maintenance", tasks=kill(cluster)).codes == {"a": "node_not_ready", "b": "rollout_halted"}
        assert world.run("maintenance", "b").codes == {"b": "rollout_halted"}
        assert (cluster.cordoned(), cluster.machines["b"].died) == (["a"], None)

    def test_a_rerun_may_repair_the_casualty_and_then_goes_on(self, world, cluster):
        world.run("maintenance", "b", tasks=kill(cluster))
        assert world.run("maintenance", tasks=lambda name: setattr(cluster.machines[name], "died", None)).ok
        assert (cluster.cordoned(), cluster.records()) == ([], {})

    def test_replacements_that_never_get_ready_halt_a_drain_and_its_reruns(self, world, cluster):
        cluster.add_node("c")
        cluster.add_workload("web", 2, on="ab", becomes_ready=False)
        codes = [world.run("drain", hosts).codes for hosts in ("ab", "ab", "b")]
        assert codes == [{"a": "workload_not_ready"}] * 2 + [{"b": "rollout_halted"}]
        cluster.workloads["web"].becomes_ready = True
        assert (cluster.cordoned(), world.run("drain", "ab").ok, cluster.records()) == (["a"], True, {})

    def test_a_drain_whose_pods_find_no_node_after_all_is_taken_back(self, world, cluster):
        cluster.add_workload("web", 2, on="ab", affinity={"podAntiAffinity": {}})
        assert (world.run("drain", "a").codes, cluster.cordoned(), cluster.homeless()) == (
            {"a": "workload_not_ready"},
            [],
            [],
        )

    def test_a_crash_looping_pod_and_a_job_are_not_awaited(self, world, cluster):
        cluster.add_workload("loop", 1, on="a", becomes_ready=False)
        cluster.add_workload("job", 1, on="a", becomes_ready=False, restartPolicy="Never")
        ago = [time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - each)) for each in (25, 20)]
        end = {"terminated": dict(zip(("startedAt", "finishedAt"), ago))}
        cluster.of("loop")[0]["status"]["containerStatuses"] = [{"name": "main", "lastState": end}]
        assert world.run("drain", "a").ok

    def test_a_workload_that_is_scaled_down_meanwhile_is_no_casualty(self, world, cluster):
        cluster.add_workload("web", 2, on="ab")
        cluster.workloads["web"].replicas = 1
        assert world.run("drain", "a").ok

    def test_a_kubelet_that_dies_at_the_end_of_its_soak_fails_it(self, world, cluster):
        run = world.start("configure", **HARD)
        world.until(lambda: run.shown)
        world.pass_time(20)
        kill(cluster)("a")
        assert (run.wait().codes, len(world.hosts.changes) <= 2) == ({"a": "soak_failed"}, True)
        assert "not taken back" in run.outcomes["a"]["note"]


class TestHaltAndRemember:
    def test_a_bad_policy_is_taken_back_and_not_tried_again_until_someone_says_so(self, world):
        assert world.run("configure", **BAD).codes == {"a": "soak_failed"}
        respelt = {**BAD, "kubelet_soft": {"memory.available": "23 GiB"}, "taints_list": "pool:NoSchedule"}
        for policy in (BAD, respelt):
            assert set(world.run("configure", **policy).codes.values()) == {"rollout_halted"}
        assert (world.hosts.with_bad_policy(), len(world.hosts.changes)) == ([], 2)
        assert world.run("configure", **HARD).ok
        assert world.run("configure", eviction_allow="rollout_halted", **BAD).codes == {"a": "soak_failed"}

    def test_a_halt_outlives_its_casualtys_node(self, world, cluster):
        world.run("configure", **BAD)
        del cluster.nodes["a"], cluster.machines["a"]
        assert world.run("configure", **BAD).codes == {"b": "rollout_halted"}

    def test_without_a_rollback_no_rerun_is_green_and_a_default_one_takes_it_back(self, world):
        runs = [world.run("configure", eviction_rollback=False, **BAD) for _run in range(3)]
        assert ([run.ok for run in runs], world.hosts.with_bad_policy()) == ([False] * 3, ["a"])
        assert (world.run("configure", **BAD).ok, world.hosts.with_bad_policy()) == (False, [])

    @pytest.mark.parametrize("seconds", range(0, 40, 3))
    def test_a_rerun_finishes_what_a_cancelled_run_left_at_any_moment(self, world, seconds):
        run = world.start("configure", **BAD)
        world.pass_time(seconds)
        run.cancel()
        assert (world.run("configure", **BAD).ok, world.hosts.with_bad_policy()) == (False, [])
        assert {call["host"] for call in world.hosts.changes} == {"a"}

    def test_a_rerun_finishes_a_cancelled_soak_without_another_restart(self, world, cluster):
        run = world.start("configure", **HARD)
        world.until(lambda: run.shown)
        run.cancel()
        assert world.run("configure", "b", **HARD).codes == {"b": "rollout_halted"}
        rerun = world.run("configure", **HARD)
        assert (rerun.ok, rerun.shown, cluster.records()) == (True, ["Watching 1 changed node for 30s."], {})
        assert [call["host"] for call in world.hosts.changes] == ["a", "b"]

    def test_a_run_of_taints_alone_does_not_take_over_a_kubelets_unfinished_change(self, world, cluster):
        run = world.start("configure", **BAD)
        world.until(lambda: run.shown)
        run.cancel()
        assert (world.run("configure", "a", **NO_EXECUTE).codes, cluster.taints()) == ({"a": "rollout_halted"}, {})
        assert (world.run("configure", **BAD).ok, world.hosts.with_bad_policy()) == (False, [])

    def test_a_rerun_that_has_a_casualty_takes_the_cancelled_rollout_back_too(self, world, cluster):
        cluster.add_node("c")
        run = world.start("configure", **GRACE)
        world.until(lambda: len(world.hosts.changes) == 2)
        run.cancel()
        world.hosts.answers["c", "real"] = {"failed": True, "rolled_back": True, "code": "kubelet_failed", "msg": "No."}
        assert world.run("configure", **GRACE).states == {"a": "taken back", "b": "taken back", "c": "failed"}
        assert not any(world.hosts.settings.values())

    @pytest.mark.parametrize(("rollback", "state"), [("", "changed"), (True, "taken back")])
    def test_a_host_that_goes_missing_halts_the_run_and_condemns_no_policy(self, world, rollback, state):
        world.hosts.answers["b", "real"] = UNREACHABLE
        assert world.run("configure", eviction_rollback=rollback, **GRACE).states == {"a": state, "b": "unreachable"}
        world.hosts.answers.clear()
        assert world.run("configure", **GRACE).ok

    def test_a_taint_whose_pods_do_not_come_back_is_removed(self, world, cluster):
        cluster.add_workload("web", 2, on="ab", affinity={"podAntiAffinity": {}})
        assert (world.run("configure", "a", **NO_EXECUTE).codes, cluster.taints()) == ({"a": "workload_not_ready"}, {})

    def test_a_blocked_drain_leaves_the_kubelet_alone_and_the_node_open(self, world, cluster):
        cluster.add_workload("web", 1, on="a", budget=0)
        assert world.run("configure", "a", eviction_drain="always", **GRACE).codes == {"a": "pdb"}
        assert (world.hosts.changes, cluster.cordoned(), cluster.records()) == ([], [], {})

    def test_a_label_whose_record_someone_has_removed_proves_no_policy(self, world, cluster):
        world.hosts.answers["b", "real"] = UNREACHABLE
        world.run("configure", **HARD)
        world.hosts.answers.clear()
        cluster.nodes["a"]["metadata"]["annotations"].clear()
        assert world.run("configure", **HARD).ok

    def test_a_record_that_cannot_be_read_is_named_and_left_alone(self, world, cluster):
        cluster.nodes["b"]["metadata"] |= {
            "labels": {"headroom.eviction/run": "x"},
            "annotations": {"headroom.eviction/run": '{"format": 2}'},
        }
        assert "upgrade the collection" in world.run("configure", **GRACE).plan["failure"]["msg"]


class TestOneHolder:
    @pytest.mark.parametrize(
        ("playbook", "variables"), [("revert", {}), ("maintenance", {}), ("drain", {"drain_state": "uncordoned"})]
    )
    def test_no_run_opens_a_node_that_a_live_rollout_has_drained(self, world, cluster, playbook, variables):
        cluster.add_workload("web", 1, on="a", budget=0)
        first = world.start("configure", "a", eviction_drain="always", **GRACE)
        world.until(cluster.cordoned)
        second = world.start(playbook, "a", **variables)
        world.pass_time(200)
        assert (cluster.cordoned(), first.is_over) == (["a"], False)
        cluster.workloads["web"].budget = 1
        assert (first.wait().ok, second.wait().ok, cluster.cordoned(), cluster.records()) == (True, True, [], {})

    def test_a_dead_rollouts_cordon_is_lifted_but_not_once_a_maintenance_has_failed_under_it(self, world, cluster):
        def cancelled():
            run = world.start(
                "configure", "a", eviction_drain="always", kubelet_max_pod_grace_period=len(world.runs) + 1
            )
            world.until(cluster.cordoned)
            run.cancel()

        cancelled()
        assert (world.run("revert", "a").ok, cluster.cordoned()) == (True, [])
        cancelled()
        world.run("maintenance", "a", tasks=lambda _name: False)
        assert (world.run("revert", "a").ok, cluster.cordoned()) == (True, ["a"])

    def test_a_run_waits_for_anothers_soak_and_its_value_outlasts_the_rollback(self, world):
        first = world.start("configure", "a", **BAD)
        world.until(lambda: first.shown)
        assert (world.run("configure", "a", kubelet_kube_reserved="memory=1Gi").ok, first.ok) == (True, False)
        assert world.hosts.settings["a"] == {"kubeReserved": {"memory": "1Gi"}}

    def test_a_value_that_a_task_sets_during_the_soak_stays(self, world):
        run = world.start("configure", "a", **BAD)
        world.until(lambda: run.shown)
        world.hosts.settings["a"]["kubeReserved"] = {"memory": "1Gi"}
        assert (run.wait().ok, world.hosts.settings["a"]) == (False, {"kubeReserved": {"memory": "1Gi"}})

    def test_drains_and_maintenance_share_the_limit_on_nodes_in_flight(self, world, cluster):
        world.start("maintenance", "a", tasks=lambda _name: time.sleep(900))
        world.until(cluster.cordoned)
        run = world.run("drain", "b", kubelet_max_concurrent_restarts=1)
        assert run.codes == {"b": "node_busy"}
        assert "Waiting for b: a in flight, and kubelet_max_concurrent_restarts is 1." in run.shown
        assert world.run("drain", "b", kubelet_max_concurrent_restarts=2).ok

    def test_two_drains_at_once_do_not_count_on_each_others_node(self, world, cluster):
        cluster.add_workload("web", 2, on="ab")
        runs = [world.start("drain", name) for name in "ab"]
        assert (all(run.wait().ok for run in runs), cluster.homeless()) == (False, [])
