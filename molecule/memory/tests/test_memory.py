"""The workers have a hard memory threshold within reach, and the default transition period of five minutes."""

from support import drills
from support.lanes import Lanes

lanes = Lanes()


@lanes.test()
def test_the_hard_threshold_evicts_the_hog_and_spares_a_guaranteed_pod(lab, play, node):
    configured = lab.configz(node)
    with drills.restricted_namespace(lab) as probes, drills.bystanders(lab, node):
        # The node may have shed page cache since its threshold was chosen, and the cap must still reach it.
        run = drills.start_verify(
            play,
            node,
            verify_kinds="memory",
            verify_namespace=probes,
            verify_max_memory="2Gi",
            verify_allow=drills.AT_RISK,
        )
        result = drills.results_of(run)["memory"]
        threshold = configured["evictionHard"]["memory.available"]
        drills.assert_evicted_by_kubelet(lab, result, "low on resource: memory")
    assert run.ok
    assert not result["staged"], (threshold, result["threshold"])
    assert (result["threshold"]["type"], result["threshold"]["value"]) == ("hard", threshold)
    assert result["evidence"]["kubelet_evictions"] == {"memory.available": 1}
    assert result["evidence"]["condition"] == {"type": "MemoryPressure", "seen": True, "tainted": True}
    assert f"({result['seconds']:.1f} s)" in run.output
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
def test_any_real_pod_stops_a_pressure_drill_before_it_begins(lab, play, node):
    with drills.bystanders(lab, node) as namespace:
        results = [drills.check(play, node, kind) for kind in ("memory", "ranking")]
    for result in results:
        assert (result["code"], result["timeline"]) == ("workload_at_risk", [])
        assert f"{namespace}/best-effort, {namespace}/guaranteed" in result["msg"]
