"""Only the cluster's own record of an eviction passes a drill."""

import itertools

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.model.verdicts import (
    Cause,
    Fate,
    fate_of,
    judge,
    off_schedule,
)

KUBELET = Cause("the kubelet", "TerminationByKubelet", "low on resource: memory")
EVICTED = Fate("evicted", "Evicted", "The node was low on resource: memory.", "TerminationByKubelet")
RUNNING = Fate("running")
OTHER_ENDS = ["oom_killed", "crashed", "restarted", "preempted", "deleted", "expired", "not_admitted", "image_missing"]


def pod(phase="Running", deleting=False, disruption=None, container=None, said="", **status):
    conditions = (
        [{"type": "DisruptionTarget", "status": "True", "reason": disruption, "message": said}] if disruption else []
    )
    return {
        "metadata": {"uid": "u", **({"deletionTimestamp": "2026-01-01T00:00:00Z"} if deleting else {})},
        "status": {"phase": phase, "conditions": conditions, "containerStatuses": [container or {}], **status},
    }


def stopped(code, reason="Error"):
    return {"state": {"terminated": {"exitCode": code, "reason": reason}}}


@pytest.mark.parametrize(
    ("seen", "outcome"),
    [
        (pod(), "running"),
        (pod("Pending", container={"state": {"waiting": {"reason": "ContainerCreating"}}}), "starting"),
        (pod("Pending", container={"state": {"waiting": {"reason": "ImagePullBackOff"}}}), "image_missing"),
        (pod("Failed", reason="Evicted", message="The node was low on resource", container=stopped(137)), "evicted"),
        (pod("Failed", reason="Evicted", message="The node had condition: [DiskPressure]."), "not_admitted"),
        (pod("Succeeded", disruption="TerminationByKubelet", said=EVICTED.message), "evicted"),
        (pod("Failed", reason="OutOfmemory"), "not_admitted"),
        (pod("Failed", reason="DeadlineExceeded"), "expired"),
        (pod("Succeeded", container=stopped(0, "Completed")), "expired"),
        (pod("Failed", reason="Preempting", disruption="TerminationByKubelet"), "preempted"),
        (pod("Failed", reason="Terminated", disruption="TerminationByKubelet"), "deleted"),
        (pod("Failed", container=stopped(137, "OOMKilled")), "oom_killed"),
        (pod("Failed", reason="Evicted", container=stopped(137, "OOMKilled")), "oom_killed"),
        (pod(container={"restartCount": 1, "lastState": stopped(137, "OOMKilled")["state"]}), "oom_killed"),
        (pod(container={"restartCount": 1}), "restarted"),
        (pod("Failed", container=stopped(137)), "crashed"),
        (pod(container=stopped(2)), "crashed"),
        (pod(container=stopped(137)), "running"),  # an eviction in progress, whose reason is yet to come
        (pod(deleting=True), "deleted"),
        (pod(deleting=True, disruption="DeletionByPodGC"), "deleted"),
        (pod(deleting=True, disruption="PreemptionByScheduler"), "preempted"),
        (pod(deleting=True, disruption="DeletionByTaintManager"), "evicted"),
        (pod(deleting=True, disruption="EvictionByEvictionAPI"), "evicted"),
        (pod(disruption="EvictionByEvictionAPI"), "running"),
        (None, "deleted"),
    ],
)
def test_outcome(seen, outcome):
    assert fate_of("u", seen).outcome == outcome


def test_an_evicted_container_that_the_kubelet_lost_sight_of_was_not_restarted():
    lost = {"restartCount": 1, **stopped(137, "ContainerStatusUnknown")}
    seen = {**pod("Failed", reason="Evicted", container=lost), "spec": {"restartPolicy": "Never"}}
    assert fate_of("u", seen).outcome == "evicted"


def test_a_new_pod_of_the_same_name_is_not_the_probe():
    assert fate_of("earlier", pod()).outcome == "deleted"


@pytest.mark.parametrize(
    ("expect", "hog", "control", "verdict", "code"),
    [
        ("evicted", EVICTED, RUNNING, "evicted", None),
        ("evicted", RUNNING, RUNNING, "survived", "not_evicted"),
        ("evicted", EVICTED, EVICTED, "evicted", "wrong_victim"),
        ("evicted", RUNNING, EVICTED, "survived", "wrong_victim"),
        ("evicted", EVICTED, Fate("crashed"), "evicted", "probe_crashed"),
        ("evicted", Fate("oom_killed"), RUNNING, "oom_killed", "oom_killed"),
        ("evicted", Fate("evicted", disruption="EvictionByEvictionAPI"), RUNNING, "evicted", "wrong_cause"),
        (
            "evicted",
            Fate("evicted", "", "low on resource: pids", KUBELET.disruption),
            RUNNING,
            "evicted",
            "wrong_cause",
        ),
        ("survives", RUNNING, RUNNING, "survived", None),
        ("survives", EVICTED, RUNNING, "evicted", "unexpected_eviction"),
    ],
)
def test_judgement(expect, hog, control, verdict, code):
    judgement = judge(expect, {"hog": hog, "control": control}, {"hog": KUBELET}, 30)
    assert (judgement.verdict, judgement.failure and judgement.failure.code) == (verdict, code)


def test_of_all_combinations_one_passes_for_each_expectation():
    fates = [EVICTED, RUNNING, Fate("starting"), *map(Fate, OTHER_ENDS)]
    passing = [
        (expect, *three)
        for expect in ("evicted", "survives")
        for three in itertools.product(fates, repeat=3)
        if not judge(expect, dict(zip("abc", three)), {"a": KUBELET, "b": KUBELET}, 1).failure
    ]
    assert passing == [("evicted", EVICTED, EVICTED, RUNNING), ("survives", RUNNING, RUNNING, RUNNING)]


@pytest.mark.parametrize(
    ("seconds", "slack", "code"),
    [(4.9, 15, "evicted_early"), (5, 15, None), (20, 15, None), (20.1, 15, "evicted_late"), (900, None, None)],
)
def test_schedule(seconds, slack, code):
    finding = off_schedule("timed", seconds, 5, slack)
    assert (finding and finding.code) == code
