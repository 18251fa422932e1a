"""The wait for a restarted kubelet's verdicts. A scripted server stands in for the API, to set the order of events."""

import json

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet import lost_pods
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.objects import node
from support.running_pods import (
    STARTED,
    deleting,
    ended,
    event,
    failed_mount,
    mounting,
    probed,
    rejected,
    running,
    with_status,
)

POD, OTHER = running(), running("other")
FORBIDDEN = (403, {"message": "forbidden"})


def metrics(active, synced=2):
    return (
        f'kubelet_active_pods{{static=""}} {active}\nkubelet_active_pods{{static="true"}} 0\n'
        f'kubelet_pod_worker_duration_seconds_count{{operation_type="create"}} {synced}\n'
    )


@pytest.fixture
def restart(server, api):
    """Note two pods and look again. Each source gives its answers in turn, and then repeats the last."""

    def restart(timeout=30, before=(POD, OTHER), conditions=(), resets_probes=True, **given):
        answers = {
            "pods": [[POD, OTHER]],
            "metrics": [metrics(2)],
            "watch": [""],
            "events": [[]],
            "configz": [{"kubeletconfig": {"evictionHard": {"memory.available": "100"}}}],
            "summary": [{"node": {"memory": {"availableBytes": 500, "workingSetBytes": 500}}}],
            "n": [{**node("n"), "status": {"conditions": [{"type": each, "status": "True"} for each in conditions]}}],
            **given,
        }
        answers["pods"] = [list(before), *answers["pods"]]

        def script(request):
            waiting = answers["watch" if "watch" in request.query else request.path.rpartition("/")[2]]
            answer = waiting.pop(0) if waiting[1:] else waiting[0]
            return {"items": answer, "metadata": {"resourceVersion": "7"}} if isinstance(answer, list) else answer

        server.script = script
        losses = lost_pods.after_restart(api, lost_pods.note(api, "n"), STARTED + 90.5, timeout, resets_probes)
        return [(each.pod, each.reason) for each in losses]

    return restart


def test_a_node_without_pods_costs_one_request(restart, server):
    assert (restart(before=[]), len(server.requests)) == ([], 1)


def test_a_quiet_restart_waits_for_nothing(restart, pauses):
    assert (restart(), pauses) == ([], [])


def test_a_rejection_that_reaches_the_api_late_is_awaited(restart):
    slow = [[POD, OTHER]] * 5 + [[rejected(POD), OTHER]]
    assert restart(metrics=[(404, {}), "", metrics(1)], pods=slow) == [("ns/p", "NodeAffinity")]


def test_the_first_sync_is_awaited(restart, server):
    assert restart(metrics=[metrics(2, synced) for synced in (0, 1, 2)]) == []
    assert sum(request.path.endswith("metrics") for request in server.requests) == 3


@pytest.mark.parametrize("kind", ["update", "sync"])
def test_a_first_sync_counts_under_any_name(restart, pauses, kind):
    updated = f'kubelet_pod_worker_duration_seconds_count{{operation_type="{kind}"}} 1\n'
    assert (restart(timeout=0.2, metrics=[metrics(2, synced=1) + updated]), pauses) == ([], [])


@pytest.mark.parametrize(("answer", "words"), [("", "not taken up"), (metrics(1), "runs 1 pod"), (FORBIDDEN, "proxy")])
def test_a_kubelet_that_does_not_report_is_no_success(restart, answer, words):
    with pytest.raises(EvictionError, match=words) as raised:
        restart(timeout=0.05, metrics=[answer])
    assert raised.value.code == "pods_unverified"


@pytest.mark.parametrize(
    "evidence",
    [
        {"watch": [json.dumps({"type": "DELETED", "object": rejected(POD)}) + "\n"], "events": [FORBIDDEN]},
        {"watch": [FORBIDDEN], "events": [[event("NodeAffinity")]]},
        {"watch": [json.dumps({"type": "ERROR", "object": {"code": 410}})], "events": [[event("NodeAffinity")]]},
    ],
)
def test_a_rejected_pod_that_its_controller_has_deleted_is_found(restart, server, evidence):
    assert restart(pods=[[OTHER]], metrics=[metrics(1)], **evidence) == [("ns/p", "NodeAffinity")]
    assert [each.query["resourceVersion"] for each in server.requests if "watch" in each.query] == ["7"]


def test_only_events_since_the_restart_count(restart):
    assert restart(events=[[event("Killing", at=89)]]) == []
    assert restart(events=[[event("Killing", at=90)]]) == [("ns/p", "Killing")]


def test_a_pod_deleted_between_the_list_and_the_events_is_no_loss(restart):
    assert restart(pods=[[POD, OTHER], [POD, OTHER], [deleting(POD), OTHER]], events=[[event("Killing")]]) == []


def test_the_first_eviction_is_awaited_only_if_the_pressure_is_new(restart):
    def pressed():
        short = {"node": {"memory": {"availableBytes": 50, "workingSetBytes": 950}}}
        return {"summary": [short], "pods": [[POD, OTHER]] * 4 + [[rejected(POD, "Evicted"), OTHER]]}

    assert restart(**pressed()) == [("ns/p", "Evicted")]
    assert restart(conditions=["MemoryPressure"], **pressed()) == []


def test_the_failure_names_each_pod():
    error = lost_pods.failure([lost_pods.Loss("ns/p", "uid", None, "NodeAffinity", "Pod was rejected.")])
    assert (error.code, error.details["lost_pods"][0]["uid"]) == ("pods_lost", "uid")
    assert "cost 1 pod: ns/p (NodeAffinity: Pod was rejected)." in error.message


def passes(**counts):
    labels = 'container="main",namespace="ns",pod="p",pod_uid="p",probe_type="{}",result="successful"'
    return "".join(f"prober_probe_total{{{labels.format(kind.title())}}} {count}\n" for kind, count in counts.items())


def unready(pod):
    return with_status(pod, conditions=[{"type": "Ready", "status": "False"}])


def mounts(pending):
    states = {"desired_state_of_world": 5, "actual_state_of_world": 5 - pending}
    lines = (f'volume_manager_total_volumes{{plugin_name="a",state="{x}"}} {y}\n' for x, y in states.items())
    return metrics(2) + "".join(lines)


def asked(server, name):
    return sum(request.path.endswith(name) for request in server.requests)


SLOW = probed(startup={"exec": {}}, readiness={"exec": {}, "successThreshold": 3})
MOUNTING = mounting({"configMap": {"name": "settings"}})


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(lost_pods, "patience", lambda noted, timeout: 0.05)


def test_a_pod_that_still_looks_ready_is_awaited_until_its_probes_have_passed(restart, server):
    results = ["", passes(startup=1), passes(startup=1, readiness=2), passes(startup=1, readiness=3)]
    assert restart(before=[SLOW], pods=[[SLOW]], probes=results) == []
    assert asked(server, "probes") == 4


def test_a_kubelet_that_keeps_the_probes_results_is_not_asked_for_them(restart, server):
    assert (restart(before=[SLOW], pods=[[SLOW]], resets_probes=False), asked(server, "probes")) == ([], 0)


def test_readiness_is_awaited(restart, server):
    assert restart(pods=[[unready(POD), OTHER]] * 4 + [[POD, OTHER]]) == []
    assert asked(server, "metrics") == 5


def test_the_wait_allows_for_the_probes_periods():
    assert lost_pods.patience(lost_pods.Noted("n", [SLOW, POD], "", 0), 90) == 90 + 2 * 10 + 4 * 10


@pytest.mark.parametrize(
    ("before", "given", "reason"),
    [
        (POD, {"pods": [[unready(POD)]]}, "NotReady"),
        (SLOW, {"pods": [[SLOW]], "probes": [""]}, "Unhealthy"),
        (MOUNTING, {"pods": [[MOUNTING]], "metrics": [mounts(1)], "events": [[failed_mount("no")]]}, "FailedMount"),
    ],
)
def test_a_pod_that_does_not_come_back_is_lost(restart, impatient, before, given, reason):
    assert restart(before=[before], **given) == [("ns/p", reason)]


@pytest.mark.parametrize(("answer", "words"), [(mounts(1), "yet to mount 1 volume"), (metrics(2, 0), "synced only 0")])
def test_giving_up_without_knowing_the_pod_is_a_failure_too(restart, answer, words):
    with pytest.raises(EvictionError, match=words) as raised:
        restart(timeout=0.05, metrics=[answer])
    assert raised.value.code == "pods_unverified"


def test_a_mount_that_succeeds_at_a_later_attempt_is_no_loss(restart):
    given = {"metrics": [mounts(1), mounts(1), mounts(0)], "events": [[failed_mount("failed to sync cache")]]}
    assert restart(before=[MOUNTING], pods=[[MOUNTING]], **given) == []


def test_a_pod_that_never_had_its_volumes_holds_nothing_up(restart):
    waiting = with_status(mounting({"configMap": {"name": "typo"}}, "other"), phase="Pending", containerStatuses=[])
    assert restart(before=[MOUNTING, waiting], pods=[[MOUNTING, waiting]], metrics=[mounts(1)]) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (unready(POD), unready(POD)),
        (SLOW, unready(ended(SLOW, 1, after=5))),
        (SLOW, unready(deleting(SLOW))),
        (deleting(SLOW), unready(deleting(SLOW))),
        (SLOW, with_status(unready(ended(SLOW, 0, after=95, again=False)), phase="Succeeded")),
    ],
    ids=["unready before", "crash loop", "deleted meanwhile", "being deleted", "finished"],
)
def test_a_pod_that_goes_its_own_way_is_not_awaited(restart, before, after):
    assert restart(before=[before, OTHER], pods=[[after, OTHER]]) == []


@pytest.mark.parametrize(("killed_at", "losses"), [(95, [("ns/p", "Killing")]), (99, [])])
def test_a_startup_probe_costs_only_the_container_that_had_passed_it(restart, killed_at, losses):
    killing = event("Killing", "Container main failed startup probe, will be restarted", at=killed_at)
    assert restart(before=[SLOW], pods=[[ended(SLOW, 0, after=95)]], events=[[killing]]) == losses
