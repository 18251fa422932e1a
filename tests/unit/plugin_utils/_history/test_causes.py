"""From what the sources tell to one account, in which each termination has one column and its true cause."""

import random

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model import traces
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.terminations import termination_of
from support.stopped_pods import (
    EMPTY_DIR,
    at,
    deleting,
    event,
    failed,
    found,
    history,
    kill,
    killing,
    logged,
    logs,
    low,
    marked,
    node,
    of_node,
    of_owner,
    pod,
    replica,
    stopped,
    tainted,
)

SHUTDOWN = "Pod was terminated in response to imminent node shutdown."
DESCHEDULED = {"action": "Descheduled", "message": "pod eviction from a node by sigs.k8s.io/descheduler", "by": "d"}
PROBE = "Container main failed liveness probe, will be restarted"
STARTED = event("p", "Started", ago=900)
STOP = killing("p")
FORCED = event("p", "Evicted", "Evicted pod: Forceful Termination", by="karpenter")
NEVER = {"restartPolicy": "Never"}
OLD, NEW = "web-6d4cf56db6", "web-7f8b9c5d44"
WEB = f"{OLD}-bbbbb"


def exited(code, reason="Error", state="lastState", **more):
    return pod("p", containerStatuses=stopped(100, reason, state, code), **more)


def cleanly(message):
    return pod("p", phase="Succeeded", conditions=marked("TerminationByKubelet", message=message))


CASES = {
    "pressure": ([failed("p", low())], "node_pressure", "kubelet"),
    "pressure, and the pod exits with 0": ([cleanly(low())], "node_pressure", "kubelet"),
    "shutdown, and the pod exits with 0": ([cleanly(SHUTDOWN)], "shutdown", "kubelet"),
    "shutdown": ([failed("p", SHUTDOWN, "Terminated")], "shutdown", "kubelet"),
    "figures that are none": ([failed("p", low("lots", threshold="much"))], "node_pressure", "kubelet"),
    "emptyDir": ([failed("p", EMPTY_DIR)], "storage_limit", "kubelet"),
    "refused": ([failed("p", "Pod was rejected: by a later release", "NewReason")], "admission", "kubelet"),
    "refused and gone": ([event("p", "Evicted", "The node had condition: [MemoryPressure]. ")], "admission", "kubelet"),
    "for a critical pod": ([failed("p", "Preempted to admit critical pod", "Preempting")], "preemption", "kubelet"),
    "words of a later release": ([failed("p", "who knows")], "unknown", "kubelet"),
    "api": ([deleting("p", conditions=marked("EvictionByEvictionAPI"))], "api", None),
    "taint": ([deleting("p", conditions=marked("DeletionByTaintManager"))], "taint", "taint-eviction-controller"),
    "orphan": ([deleting("p", conditions=marked("DeletionByPodGC"))], "node_removed", "pod-garbage-collector"),
    "a condition of a later release": ([deleting("p", conditions=marked("Novel"))], "unknown", None),
    "scheduler": ([event("p", "Preempted", "Preempted by pod 1 on node a", by="volcano")], "preemption", "volcano"),
    "descheduler": ([event("p", "PodLifeTime", type="Normal", **DESCHEDULED)], "descheduler", "descheduler"),
    "karpenter": (
        [event("p", "Evicted", "Evicted pod: Underutilized", by="karpenter"), STOP],
        "autoscaler",
        "karpenter",
    ),
    "karpenter's deadline": ([event("p", "Disrupted", "Deleting", by="karpenter"), STOP], "autoscaler", "karpenter"),
    "EKS Auto Mode": (
        [event("p", "Evicted", "Evicted pod: Drifted", by="eks-auto-mode/compute"), STOP],
        "autoscaler",
        "karpenter",
    ),
    "karpenter drains a spot node": (
        [FORCED, STOP, of_node("SpotInterrupted", ago=105, by="karpenter")],
        "node_removed",
        "karpenter",
    ),
    "kueue": (
        [event("p", "Stopped", "Preempted to accommodate", by="pod-kueue-controller"), STOP],
        "preemption",
        "kueue",
    ),
    "cluster autoscaler": (
        [event("p", "ScaleDown", "deleting pod for node scale down", 160, by="cluster-autoscaler"), STOP],
        "autoscaler",
        "cluster-autoscaler",
    ),
    "an autoscaler that gave up": (
        [
            event("p", "ScaleDown", ago=300, by="cluster-autoscaler"),
            event("p", "ScaleDownFailed", ago=180, by="cluster-autoscaler"),
            STOP,
        ],
        "unknown",
        None,
    ),
    "the evictor behind the API": (
        [
            deleting("p", conditions=marked("EvictionByEvictionAPI")),
            event("p", "ScaleDown", ago=101, by="cluster-autoscaler"),
        ],
        "autoscaler",
        "cluster-autoscaler",
    ),
    "vpa": ([event("p", "EvictedByVPA", by="vpa-updater"), STOP], "autoscaler", "vpa-updater"),
    "spot handler": (
        [event("p", "PodEviction", "Pod evicted due to node drain (node a)", 130, uid=None, by="aws"), STOP],
        "node_removed",
        "aws-node-termination-handler",
    ),
    "device taint": (
        [event("p", "DeviceTaintManagerEviction", "Marking for deletion", by="device-taint-eviction"), STOP],
        "taint",
        "device-taint-eviction-controller",
    ),
    "koordlet": ([event("p", "evictPodSuccess", by="koordlet-qosManager"), STOP], "koordlet", "koordlet"),
    "koordlet, refused until its events were dropped": (
        [event("p", "evictPodFail", ago=130, count=25, lastTimestamp=at(105), by="koordlet-qosManager"), STOP],
        "koordlet",
        "koordlet",
    ),
    "koordlet, refused once": ([event("p", "evictPodFail", ago=130, by="koordlet"), STOP], "unknown", None),
    "our drain": ([event("p", "EvictedByDrain", by="headroom.eviction"), STOP], "api", "headroom.eviction"),
    "our taint": (
        [event("p", "NodeTainted", ago=400, by="headroom.eviction"), tainted("p"), STOP],
        "taint",
        "headroom.eviction",
    ),
    "our taint, taken back": ([event("p", "NodeTainted", ago=200, by="headroom.eviction"), STOP], "unknown", None),
    "another's taint, after ours was taken back": (
        [
            event("p", "NodeTainted", ago=400, by="headroom.eviction"),
            tainted("p", 300, "Cancelling deletion of"),
            tainted("p"),
            STOP,
        ],
        "taint",
        "taint-eviction-controller",
    ),
    "one that gives notice": ([event("p", "EvictionNotice", ago=101, by="acme"), STOP], "unknown", "acme"),
    "an evictor that is new to us": ([event("p", "Reaped", ago=101, by="acme"), STOP], "unknown", "acme"),
    "one with the kubelet's reason": ([event("p", "Evicted", "for cost", 101, by="acme"), STOP], "unknown", "acme"),
    "a bystander's event": ([event("p", "Scanned", ago=101, by="acme"), STOP], "unknown", None),
    "deleted": ([STOP], "unknown", None),
    "being deleted": ([deleting("p"), STOP], "unknown", None),
    "drained by kubectl": ([STOP, of_node("NodeNotSchedulable", ago=95)], "unknown", None),
    "its node was deleted": (
        [STARTED, of_node("RemovingNode", by="node-controller")],
        "node_removed",
        "pod-garbage-collector",
    ),
    "its running node was deleted": (
        [STOP, of_node("RemovingNode", ago=150, by="node-controller")],
        "node_removed",
        "pod-garbage-collector",
    ),
    "its node came back": (
        [STOP, of_node("RemovingNode", ago=150, by="c"), of_node("RegisteredNode", ago=140, by="c")],
        "unknown",
        None,
    ),
    "its node went afterwards": ([STOP, of_node("RemovingNode", ago=50, by="c")], "unknown", None),
    "spot": ([STOP, of_node("SpotInterrupted", ago=110, by="karpenter")], "node_removed", "karpenter"),
    "kured": (
        [
            STOP,
            node()
            | {"metadata": {"name": "a", "annotations": {"weave.works/kured-most-recent-reboot-needed": at(110)}}},
        ],
        "api",
        "kured",
    ),
    "reboot": ([exited(255, "Unknown"), of_node("Rebooted", ago=95)], "shutdown", None),
    "reboot, and the container exits with 0": ([exited(0, "Completed"), of_node("Rebooted", ago=40)], "shutdown", None),
    "reboot, and it exits with 2": ([exited(2), of_node("Rebooted", ago=40)], "shutdown", None),
    "a crash after a reboot": ([exited(2), of_node("Rebooted", ago=149)], "crash", None),
    "killed after a reboot": ([exited(137), of_node("Rebooted", ago=155)], "unknown", None),
    "a Job's crash before a reboot": (
        [exited(1, state="state", phase="Failed", spec=NEVER), of_node("Rebooted", ago=40)],
        "crash",
        None,
    ),
    "vanished": ([exited(255, "Unknown")], "unknown", None),
    "liveness": ([exited(137), killing("p", 130, PROBE)], "liveness", "kubelet"),
    "liveness, within the grace period": ([pod("p"), killing("p", 100, PROBE)], "liveness", "kubelet"),
    "liveness, after its events were dropped": ([exited(143), killing("p", 500, PROBE)], "liveness", "kubelet"),
    "liveness of a pod that may not restart": (
        [
            exited(0, "Completed", "state", phase="Succeeded", spec=NEVER),
            event("p", "Unhealthy", "Liveness probe failed: no"),
            STOP,
        ],
        "liveness",
        "kubelet",
    ),
    "crash": ([exited(1)], "crash", None),
    "a Job's crash": ([exited(1, state="state", phase="Failed", spec=NEVER)], "crash", None),
    "killed from outside": ([exited(137)], "unknown", None),
    "finished": ([exited(0, "Completed", "state", phase="Succeeded", spec=NEVER)], "finished", None),
    "a server does not finish": ([exited(0, "Completed", "state", phase="Succeeded")], "unknown", None),
    "deadline": ([failed("p", "Pod was active too long", "DeadlineExceeded")], "deadline", "kubelet"),
    "given another image": (
        [exited(143), killing("p", 100, "Container main definition changed")],
        "rollout",
        "kubelet",
    ),
}


@pytest.mark.parametrize(("signs", "cause", "by"), CASES.values(), ids=CASES)
def test_each_way_to_stop_is_one_termination_with_its_cause_node_and_time(signs, cause, by):
    assert found(*signs, keys=("cause", "by", "node", "time")) == [(cause, by, "a", at(100))]
    for each in history(*signs)["evictions"]:
        assert each["advice"].endswith(".")
        assert each["column"] == ("unexplained" if cause == "unknown" else "explained")
    (answer,) = history(*signs, asked="p")["answers"]
    assert (answer["cause"], at(100) in answer["message"], bool(answer["evidence"])) == (cause, True, True)


@pytest.mark.parametrize(("signs", "cause", "by"), CASES.values(), ids=CASES)
def test_a_watcher_that_has_the_pod_is_told_the_same(signs, cause, by):
    pods, events = ([each for each in signs if key in each] for key in ("status", "involvedObject"))
    if pods and pods[0].get("kind") != "Node":
        termination = termination_of(pods[0], events)
        assert (termination.cause, termination.by) == (cause, by)
    else:
        assert termination_of(pod("p")) is None
        assert termination_of(pod("p"), deleted=True).column == "unexplained"


@pytest.mark.parametrize(
    "signs",
    [
        [pod("p"), STARTED],
        [pod("p", conditions=marked("EvictionByEvictionAPI"))],
        [pod("p"), tainted("p")],
        [tainted("p", verb="Cancelling deletion of")],
        [pod("p"), event("p", "ScaleDown", by="cluster-autoscaler"), event("p", "evictPodFail", count=25, by="k")],
        [pod("p"), event("p", "EvictionFailed", type="Warning", **DESCHEDULED)],
        [pod("p"), event("p", "Unhealthy", "Readiness probe failed: the disk exceeds the limit")],
        [pod("p", initContainerStatuses=stopped(100, "Completed", "state", 0))],
        [event("p", "TriggeredScaleUp", by="cluster-autoscaler")],
        [failed("p", low(), ago=87000)],
    ],
)
def test_what_stopped_nothing_in_the_period_is_not_counted(signs):
    assert found(*signs) == []


def test_an_unknown_stop_comes_with_the_events_just_before_it():
    signs = event("p", "Rebalanced", "for cost", 102, by="acme"), STOP, of_node("NodeNotSchedulable", ago=110)
    (entry,) = history(*signs, event("p", "Old", ago=2000, by="acme"))["evictions"]
    assert [(each["component"], each["text"]) for each in entry["evidence"]] == [
        ("kubelet", "Killing: Stopping container main"),
        ("acme", "Rebalanced: for cost"),
        ("kubelet", "Node a: NodeNotSchedulable:"),
    ]
    assert "cordoned" in entry["advice"]


def test_a_pod_goes_with_a_node_whose_removal_left_no_event():
    assert found(STARTED, gone=["a"]) == ["node_removed"]


def test_a_pod_that_was_gone_before_its_node_was_drained_did_not_go_with_it():
    given_up = of_node("ScaleDown", ago=200, by="cluster-autoscaler"), of_node("RemovingNode", by="node-controller")
    assert found(STARTED, *given_up, gone=["a"]) == ["unknown"]


def test_a_cordon_that_came_afterwards_is_no_hint():
    cordoned = node(taints=[{"key": "node.kubernetes.io/unschedulable", "timeAdded": at(95)}])
    assert "cordoned" not in found(STOP, cordoned, of_node("NodeNotSchedulable", ago=92), keys=["advice"])[0]


def test_a_pod_that_is_gone_gets_an_owner_only_from_pods_of_its_own_controller():
    member = pod("db-0")
    owners = [{"kind": "StatefulSet", "name": "db", "controller": True}]
    member["metadata"] |= {"generateName": "db-", "ownerReferences": owners}
    names = {"db-12": "StatefulSet/db", "db": None, "p": None, "web-0": None, "db-bbbbb": None}
    assert dict(found(member, *map(killing, names), keys=("pod", "owner"))) == names


def deleted(name=WEB, owner=f"ReplicaSet/{OLD}", ago=100, **more):
    return of_owner(owner, "SuccessfulDelete", f"Deleted pod: {name}", ago, **more)


def created(replica_set, ago):
    return of_owner(f"ReplicaSet/{replica_set}", "SuccessfulCreate", f"Created pod: {replica_set}-ccccc", ago)


def scaled(sizes, ago=100):
    return of_owner("Deployment/web", "ScalingReplicaSet", f"Scaled down replica set {OLD} {sizes}", ago)


def combined(first, last):
    message = f"(combined from similar events): Deleted pod: {OLD}-zzzzz"
    return of_owner(f"ReplicaSet/{OLD}", "SuccessfulDelete", message, first, count=16, lastTimestamp=at(last))


@pytest.mark.parametrize(
    ("signs", "cause"),
    [
        ([deleted()], "scale_down"),
        ([deleted(), created(NEW, 110)], "rollout"),
        ([deleted(), created(NEW, 300), created(OLD, 200)], "scale_down"),
        ([deleted(), scaled("from 1 to 0"), created(NEW, 70)], "rollout"),
        ([deleted(), scaled("to 2 from 3"), created(NEW, 70)], "scale_down"),
        ([combined(120, 80)], "scale_down"),
        ([combined(300, 200), replica(f"{NEW}-ccccc", created=350)], "rollout"),
        ([combined(300, 200), replica(f"{OLD}-ccccc")], "unknown"),
        ([created(OLD, 400) | {"count": 25}, replica(f"{NEW}-ccccc", created=120)], "rollout"),
        ([created(OLD, 400), replica(f"{NEW}-ccccc", created=120)], "unknown"),
        ([scaled("from 50 to 10")], "scale_down"),
        ([scaled("from 2 to 1"), deleted(f"{OLD}-ddddd")], "unknown"),
        ([combined(120, 80), event(WEB, "Reaped", by="acme")], "unknown"),
        ([deleted(ago=20)], "unknown"),
        ([deleted(), event(WEB, "ScaleDown", ago=150, by="cluster-autoscaler")], "scale_down"),
        ([deleted(), event(WEB, "Evicted", low(), 101)], "node_pressure"),
    ],
)
def test_a_pod_is_ordinary_only_where_its_controller_shows_it(signs, cause):
    assert dict(found(killing(WEB), *signs, keys=("pod", "cause")))[WEB] == cause


def test_a_stateful_set_that_clears_a_dead_pod_away_has_not_ended_it():
    deletion = of_owner("StatefulSet/db", "SuccessfulDelete", "delete Pod db-0 in StatefulSet db successful", 99)
    creation = of_owner("StatefulSet/db", "SuccessfulCreate", "create Pod db-0 in StatefulSet db successful", 98)
    clearing = of_owner(
        "StatefulSet/db", "RecreatingFailedPod", "StatefulSet shop/db is recreating failed Pod db-0", 99
    )
    assert found(killing("db-0"), deletion, creation, keys=("cause", "owner")) == [("rollout", "StatefulSet/db")]
    other = of_owner("StatefulSet/db", "SuccessfulCreate", "create Pod db-1 in StatefulSet db successful", 98)
    assert found(killing("db-0"), deletion, other) == ["scale_down"]
    assert found(killing("db-0"), deletion, creation, clearing) == ["unknown"]


@pytest.mark.parametrize("last", [event("dump-bbbbb", "Started", ago=200), killing("dump-bbbbb", 103)])
def test_the_pod_of_a_completed_job_has_finished_though_it_is_gone(last):
    assert found(last, of_owner("Job/dump", "Completed", "Job completed")) == ["finished"]
    assert found(last) == ["unknown"]


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [("DeadlineExceeded", "deadline"), ("BackoffLimitExceeded", "unknown"), ("Suspended", "scale_down")],
)
def test_a_job_that_fails_does_not_scale_its_pods_down(outcome, cause):
    signs = killing("dump-bbbbb"), deleted("dump-bbbbb", "Job/dump"), of_owner("Job/dump", outcome, "", 70)
    assert found(*signs, keys=("cause", "by", "time")) == [(cause, "job-controller", at(100))]


@pytest.mark.parametrize(
    ("why", "ago", "cause"),
    [
        ("Preempted to accommodate", 101, "preemption"),
        ("Not admitted", 101, "unknown"),
        ("Preempted", 900, "scale_down"),
    ],
)
def test_a_job_that_kueue_suspends_is_not_scaled_down(why, ago, cause):
    stop = event("dump", "Stopped", why, ago, kind="Job", by="batch/job-kueue-controller")
    assert found(killing("dump-bbbbb"), deleted("dump-bbbbb", "Job/dump"), stop) == [cause]


@pytest.mark.parametrize(
    ("signs", "said", "unsaid"),
    [
        ([FORCED], "expireAfter", "do-not-disrupt"),
        ([event("p", "Disrupted", by="karpenter")], "terminationGracePeriod", "do-not-disrupt"),
        ([event("p", "Evicted", "Evicted pod: Underutilized", by="karpenter")], "do-not-disrupt", "expireAfter"),
        ([event("p", "Descheduled", "pod evicted", by="descheduler")], "evicted it.", "for Descheduled"),
        ([failed("p", "Pod was rejected as the node is shutting down.", "NodeShutdown")], "Drain", "labels"),
        ([exited(137), killing("p", message="FailedPostStartHook")], "postStart", "kubectl logs"),
    ],
)
def test_advice_follows_the_evictors_own_reason(signs, said, unsaid):
    (advice,) = found(*signs, keys=["advice"])
    assert (said in advice, unsaid in advice) == (True, False)


def test_a_pod_that_its_job_tried_again_or_gave_up_has_not_finished():
    first, second = event("dump-bbbbb", "Started", ago=300), event("dump-ccccc", "Started", ago=200)
    retry = of_owner("Job/dump", "SuccessfulCreate", "Created pod: dump-ccccc", 201)
    assert found(first, second, retry, of_owner("Job/dump", "Completed", "")) == ["unknown", "finished"]
    (entry,) = history(first, of_owner("Job/dump", "BackoffLimitExceeded", ""))["evictions"]
    assert "BackoffLimitExceeded" in entry["evidence"][1]["text"]
    assert "ttlSecondsAfterFinished" in entry["advice"]


def test_what_happened_to_a_node_before_the_pod_came_is_no_evidence():
    signs = of_node("EvictionThresholdMet", ago=400), event("p", "Scheduled", ago=200), STOP
    assert "EvictionThresholdMet" not in str(found(*signs, keys=["evidence"]))


def test_a_drain_ends_nothing_that_had_finished():
    done = stopped(900, "Completed", "state", 0)
    evicted = deleting(
        "p", phase="Succeeded", conditions=marked("EvictionByEvictionAPI"), containerStatuses=done, spec=NEVER
    )
    assert found(evicted, keys=("cause", "time")) == [("finished", at(900))]


def test_a_container_that_stops_with_its_pod_is_not_counted_beside_it():
    assert found(failed("p", low(), containerStatuses=stopped(99, "Error", "state")), STOP) == ["node_pressure"]
    assert found(failed("p", low(), containerStatuses=stopped(500, "Error", code=1))) == ["crash", "node_pressure"]


@pytest.mark.parametrize("seed", range(20))
def test_a_termination_counts_once_whichever_sources_still_tell_of_it(seed):
    """The pods of a StatefulSet have one name, and end a minute apart."""
    chance, objects, lines = random.Random(seed), [], []
    for run in range(8):
        ago, sources = 1000 - 60 * run, chance.choice(["e", "el", "el", "l"] if run < 7 else ["pel", "pl", "pe", "p"])
        objects += [event("db-0", "Evicted", low(), ago, uid=f"uid-{run}")] * ("e" in sources)
        lines += [logged("db-0", ago - chance.random())] * ("l" in sources)
        if "p" in sources:
            objects.append(failed("db-0", low(), ago=ago, created=ago + 30))
            objects[-1]["metadata"]["uid"] = f"uid-{run}"
    chance.shuffle(objects)
    assert found(*objects, journal=logs(lines), keys=["time"]) == [at(1000 - 60 * run) for run in range(8)]


@pytest.mark.parametrize("evicted", [failed("p", low(), ago=3000), event("p", "Evicted", low(), 3000)])
def test_an_evicted_pod_that_a_taint_removes_later_has_ended_once(evicted):
    assert found(evicted, tainted("p")) == ["node_pressure"]


def test_a_refusal_at_a_restart_is_dated_by_its_event_and_not_by_the_pods_start():
    signs = failed("p", "Pod was rejected: no", "OutOfcpu", ago=89000), event("p", "OutOfcpu", "no")
    assert found(*signs, keys=["time"]) == [at(100)]


def test_a_taint_gets_its_node_from_other_events_and_not_from_the_pods_successor():
    signs = tainted("db-0"), killing("db-0", node="b", uid="old"), pod("db-0", created=100)
    assert found(*signs, keys=("cause", "uid", "node")) == [("taint", "old", "b")]
    assert history(*signs, nodes={"a"})["summary"]["unplaced"] == 0
    assert found(tainted("p"), keys=["node"]) == [None]
    assert history(tainted("p"), nodes={"a"})["summary"]["unplaced"] == 1


def test_the_journal_tells_of_stops_whose_events_have_expired_and_of_none_twice():
    def stop(name, ago, reason=None):
        return logged(name, ago, "stopped", uid=f"uid-{name}", container="main", reason=reason)

    journal = logs([stop("p", 100), stop("q", 9000), stop("r", 8000, PROBE), stop(WEB, 7000)])
    assert found(STOP, pod("r"), replica(f"{NEW}-ccccc", created=7010), journal=journal, keys=("pod", "cause")) == [
        ("q", "unknown"),
        ("r", "liveness"),
        (WEB, "rollout"),
        ("p", "unknown"),
    ]


def test_a_kill_whose_place_the_kernel_left_out_is_listed_unless_a_pod_tells_of_it():
    journal = logs(kills=[kill(None, "node", outside_pods=False)])
    assert found(journal=journal, keys=("pod", "cause")) == [(None, "oom_node")]
    assert found(pod("p", containerStatuses=stopped()), journal=journal, keys=["pod"]) == ["p"]


def test_lines_that_were_not_understood_are_a_gap():
    result = history(journal=logs(unread={"kubelet": 3, "kernel": 0}))
    assert result["summary"]["unread_lines"] == 3
    assert [each["gap"] for each in result["sources"][2:]] == ["3 lines about pods could not be understood.", None]


def test_a_drill_is_marked_and_draws_no_advice_even_through_its_victims():
    hog, control = "drill-0a1b2c3d-hog", "drill-0a1b2c3d-control"
    signs = event(hog, "Evicted", low("900Mi")), killing(control, 95), failed("p", low("20Mi"), ago=90)
    assert found(*signs, keys=("pod", "cause", "drill", "culprit")) == [
        (hog, "node_pressure", True, None),
        (control, "drill", True, None),
        ("p", "node_pressure", False, f"shop/{hog}"),
    ]
    assert (history(*signs)["advice"], history(*signs)["summary"]["drills"]) == ([], 1)


@pytest.mark.parametrize("with_stops", [False, True])
def test_the_work_grows_with_the_number_of_events_of_one_name_and_no_faster(monkeypatch, with_stops):
    comparisons, suits = [], traces._suits
    monkeypatch.setattr(traces, "_suits", lambda *pair: comparisons.append(1) or suits(*pair))
    signs = [tainted("db-0", 100 + number // 4) for number in range(2000)]
    signs += [killing("db-0", 100 + number // 4, uid=str(number)) for number in range(2000 * with_stops)]
    assert history(*signs)["summary"]["causes"]["taint"] >= 2000 - 500 * with_stops
    assert len(comparisons) < 20 * 2000


@pytest.mark.parametrize("key", ["firstTimestamp", "lastTimestamp"])
@pytest.mark.parametrize("time", ["0000-01-01T00:00:01Z", "1970-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_an_event_with_an_impossible_time_is_dated_by_its_creation(key, time):
    assert found(event("p", "Evicted", low(), **{key: time}), keys=["time"]) == [at(100)]


def test_a_message_of_any_length_is_read_only_at_its_start():
    (entry,) = history(event("p", "Evicted", "exceeds the limit " + 'EmptyDir volume "' * 5000))["evictions"]
    assert (entry["cause"], len(entry["evidence"][0]["text"])) == ("storage_limit", 600)
    assert found(event("p", "Evicted", "x" * 80_000 + low())) == ["unknown"]
