"""A surge passes only if the hog really grew at the rate, and the kubelet alone stopped it."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.model import pressure, surge, workload
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.model.verdicts import Fate, Judgement
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.signals import MEMORY, Observation
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError, Finding
from support import objects

MI, GI = 2**20, 2**30
EVICTED = Judgement("evicted", None, "It went.")
CRASHED = Judgement("crashed", Finding("probe_crashed", "It crashed."))
STAYED = Judgement("survived", Finding("not_evicted", "It stayed."))


def planned(hard="500Mi", cap=2 * GI, swap=0, available=1700 * MI):
    observed = {MEMORY: Observation(available, 2 * available, {"kernel": 100 * MI}, swap=swap)}
    limits = pressure.limits(MEMORY, {"evictionHard": {MEMORY: hard}}, observed)
    return surge.plan(limits, observed, 20 * MI, cap)


def grown(rate, start=1000):
    """The reports of ten seconds, read from a log as the hog writes it."""
    return surge.progress("".join(f"holding {(start + rate * at) * 1024} at {9000 + at * 100}\n" for at in range(11)))


def test_the_timed_growth_begins_a_round_before_the_threshold_however_large_the_node():
    small, large = planned(), planned(cap=300 * GI, available=256 * GI)
    assert (small.lead, small.margin) == (1000 * MI, 400 * MI)
    assert large.limit.distance - large.lead == 200 * MI


def test_a_threshold_that_cannot_fire_is_still_tried():
    found = planned("50Mi")
    assert (found.margin, found.withstood, found.lead) == (-50 * MI, 0, 1400 * MI)
    assert "Raise it by 350Mi" in surge.remedy(found)


@pytest.mark.parametrize(
    ("options", "code"),
    [({"hard": "0%"}, "threshold_disabled"), ({"cap": 1400 * MI}, "threshold_out_of_reach"),
     ({"swap": GI}, "threshold_out_of_reach")],
)  # fmt: skip
def test_a_surge_that_could_end_only_one_way_is_refused(options, code):
    with pytest.raises(EvictionError) as caught:
        planned(**options)
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("seen", "reports", "kills", "code"),
    [
        (EVICTED, grown(20), [], None),
        (EVICTED, grown(20), ["victim process: sshd"], "oom_killed"),
        (CRASHED, grown(20), ["victim process: busybox"], "oom_killed"),
        (Judgement("oom_killed", Finding("oom_killed", "Killed.")), [], [], "oom_killed"),
        (CRASHED, grown(20), [], "probe_crashed"),
        (EVICTED, grown(10), [], "rate_not_reached"),
        (EVICTED, [], [], "rate_not_reached"),
        (EVICTED, grown(20, start=1848), [], "threshold_not_reached"),
        (STAYED, grown(20), [], "not_evicted"),
    ],
)
def test_verdicts(seen, reports, kills, code):
    failure = surge.judge(planned(), Fate(seen.verdict, "exit code 1"), seen, reports, kills).failure
    assert (failure and failure.code) == code


def test_a_kill_that_the_runtime_reports_only_by_its_signal_is_the_kernels():
    assert surge.judge(planned(), Fate("crashed", "exit code 137"), CRASHED, grown(20), []).verdict == "oom_killed"


def test_only_pods_that_a_drain_leaves_may_be_on_the_node():
    owner = {"ownerReferences": [{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "logs", "controller": True}]}
    staying = [
        objects.pod("agent", metadata=owner),
        objects.pod("static", metadata={"annotations": {"kubernetes.io/config.mirror": "x"}}),
        objects.pod("done", status={"phase": "Succeeded"}),
    ]
    assert workload.not_drained(staying) == []
    (guard,) = workload.not_drained([*staying, objects.pod("web")])
    assert (guard.code, "/web" in guard.message, "agent" in guard.message) == ("workload_at_risk", True, False)
