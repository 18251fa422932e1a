"""The workers have a hard memory threshold within reach, and the default transition period of five minutes."""

from support import drills
from support.lanes import Lanes

lanes = Lanes()


@lanes.test()
def test_the_hard_threshold_evicts_the_hog_and_spares_a_guaranteed_pod(lab, play, node):
    configured = lab.configz(node)
    with drills.restricted_namespace(lab) as probes, drills.bystanders(lab, node):
        # The node may have shed page cache since its threshold was chosen, and the cap must still reach it.
        run = drills.start_verify(play, node, verify_kinds="memory", verify_namespace=probes, verify_max_memory="2Gi")
        result = drills.results_of(run)["memory"]
        threshold = configured["evictionHard"]["memory.available"]
        drills.assert_evicted_by_kubelet(lab, result, "low on resource: memory")
    assert run.ok
    assert not result["staged"], (threshold, result["threshold"])
    assert (result["threshold"]["type"], result["threshold"]["value"]) == ("hard", threshold)
    assert result["evidence"]["kubelet_evictions"] == {"memory.available": 1}
    assert result["evidence"]["condition"] == {"type": "MemoryPressure", "seen": True, "tainted": True}
    assert f"drill-{result['drill']}-hog: evicted after {result['seconds']} s" in run.output
    assert lab.condition(node, "MemoryPressure") == "False"
    assert lab.configz(node) == configured


@lanes.test()
def test_requests_and_priority_count_before_size_and_the_users_own_trial_goes_on(lab, play, node):
    with drills.restricted_namespace(lab) as probes, drills.trial(play, node, pressure_transition_period=61):
        run = drills.start_verify(play, node, verify_kinds="ranking", verify_namespace=probes)
        result = drills.results_of(run)["ranking"]
        drills.assert_evicted_by_kubelet(lab, result, "low on resource: memory")
        assert len(lab.items("events", probes, fields="reason=Evicted")) == 1
        assert lab.configz(node)["evictionPressureTransitionPeriod"] == "1m1s"
    outcomes = {pod["role"]: pod["outcome"] for pod in result["evidence"]["pods"]}
    assert outcomes == {"hog": "evicted", "bulky": "running", "control": "running"}


@lanes.test()
def test_a_threshold_beyond_the_cap_is_declined(lab, play, node):
    result = drills.check(play, node, "memory", max_memory="128Mi")
    assert (result["failed"], result["code"], result["verdict"]) == (True, "threshold_out_of_reach", "not_run")
    assert drills.leftovers(lab, node) == []


@lanes.test()
def test_a_real_pod_that_ranks_ahead_of_the_hog_stops_the_drill(lab, play, node):
    name = f"scenario-lowest-{node}"
    lab.apply(
        {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": -(2**31)}
    )
    try:
        with lab.namespace() as namespace:
            lab.start(lab.pod(namespace, "filler", node, priorityClassName=name))
            result = drills.check(play, node, "memory")
            assert lab.get("pods", "filler", namespace)["status"]["phase"] == "Running"
    finally:
        lab.kubectl("delete", "priorityclass", name)
    assert result["code"] == "workload_at_risk"
    assert f"would evict {namespace}/filler before the hog" in result["msg"]
    assert result["timeline"] == []
