"""The guards about volumes and probes. A scripted server stands in for the API, and a function for the node."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import probes
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.guards import GUARDS
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.running_pods import RunningPods
from support.objects import node
from support.running_pods import STARTED, deleting, failed_mount, mounting, probed, running, with_status

GONE, FORBIDDEN, NOW = (404, {"kind": "Status"}), (403, {"message": "forbidden"}), 1000
SECRET, CLAIM = {"secret": {"secretName": "s"}}, {"persistentVolumeClaim": {"claimName": "c"}}
TOKEN = {"projected": {"sources": [{"serviceAccountToken": {}}, {"configMap": {"name": "ca"}}, {"downwardAPI": {}}]}}
KEYED = {"configMap": {"name": "m", "items": [{"key": "k"}]}}
BOUND = {"spec": {"volumeName": "v"}}
ZONAL = {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}
HTTP, FILE = {"httpGet": {"path": "/healthz", "port": "http"}}, {"exec": {"command": ["cat", "/starting"]}}


@pytest.fixture
def judge(server, api):
    """The guards' messages by code. The API has every object but for the answers that are given, by kind."""

    def judge(*pods, resets_probes=True, step=None, **answers):
        def script(request):
            kinds = [part for part in request.path.split("/") if part in answers]
            answer = answers[kinds[0]] if kinds else []
            if isinstance(answer, list):
                return {"items": answer, "metadata": {"name": "any"}}
            return {"metadata": {"name": "any"}, **answer} if isinstance(answer, dict) else answer

        server.script = script
        found = RunningPods(api).guards(node("n"), pods, resets_probes, step, STARTED + NOW)
        assert {each.code for each in found} <= set(GUARDS)
        return {each.code: each.message for each in found}

    return judge


def stored(**spec):
    return {"persistentvolumeclaims": BOUND, "persistentvolumes": {"spec": spec}}


@pytest.mark.parametrize(
    ("volume", "answers", "words"),
    [
        (SECRET, {"secrets": GONE}, "Secret s is gone"),
        ({"projected": {"sources": [{"secret": {"name": "s"}}]}}, {"secrets": GONE}, "Secret s is gone"),
        (TOKEN, {"serviceaccounts": GONE}, "ServiceAccount default is gone"),
        (TOKEN, {"configmaps": GONE}, "ConfigMap ca is gone"),
        (KEYED, {"configmaps": {"data": {"other": ""}}}, "ConfigMap m has no key k"),
        (CLAIM, {"persistentvolumeclaims": GONE}, "PersistentVolumeClaim c is gone"),
        ({"ephemeral": {}}, {"persistentvolumeclaims": GONE}, "PersistentVolumeClaim p-data is gone"),
        (CLAIM, {**stored(), "persistentvolumes": GONE}, "PersistentVolume v is gone"),
        (CLAIM, stored(nodeAffinity=ZONAL), "the node's labels do not satisfy"),
        (CLAIM, {**stored(csi={"driver": "d"}), "csinodes": {"spec": {}}}, "the CSI driver d is not registered"),
        (KEYED, {"configmaps": {"binaryData": {"k": ""}}}, None),
        ({"secret": {"secretName": "s", "optional": True}}, {"secrets": GONE}, None),
        ({"csi": {"driver": "d"}}, {"csinodes": {"spec": {"drivers": [{"name": "d"}]}}}, None),
        ({"csi": {"driver": "d"}}, {"csinodes": GONE}, None),
        (CLAIM, {"persistentvolumeclaims": FORBIDDEN}, None),
        (TOKEN, {"serviceaccounts": FORBIDDEN, "configmaps": FORBIDDEN, "events": FORBIDDEN}, None),
    ],
)
def test_what_the_api_shows_of_a_volume(judge, volume, answers, words):
    found = judge(mounting(volume), **answers)
    assert f"ns/p ({words}" in found["volume_unavailable"] if words else found == {}


def test_only_volumes_in_use_by_running_pods_count(judge, server):
    pod = mounting(SECRET)
    others = deleting(pod), with_status(pod, phase="Pending"), running(volumes=pod["spec"]["volumes"])
    assert (judge(*others, secrets=GONE), server.requests) == ({}, [])


def test_no_secret_is_fetched_and_a_refusal_is_not_asked_for_again(judge, server):
    judge(*(mounting({"secret": {"secretName": f"s{number}"}}) for number in range(5)), secrets=FORBIDDEN)
    (asked,) = (each for each in server.requests if "secrets" in each.path)
    assert ("as=Table" in asked.headers["Accept"], asked.query) == (True, {"includeObject": "None"})


@pytest.mark.parametrize(
    ("cause", "age", "count", "refused"),
    [
        ('secret "s" not found', 2, 1, True),
        ('secret "s" not found', 125, 12, True),
        ('secret "s" not found', 400, 40, True),
        ("references non-existent secret key: k", 2, 1, True),
        ("the driver says no", 60, 9, True),
        ('secret "s" not found', 60, 2, False),
        ('secret "s" not found', 150, 12, False),
        ('secret "s" not found', 600, 40, False),
        ("failed to sync secret cache: timed out waiting for the condition", 2, 2, False),
    ],
)
def test_without_the_right_to_ask_an_event_counts_while_the_kubelet_repeats_it(judge, cause, age, count, refused):
    found = judge(mounting(SECRET), secrets=FORBIDDEN, events=[failed_mount(cause, NOW - age, count)])
    assert cause in found["volume_unavailable"] if refused else found == {}


def test_an_event_is_stale_once_its_source_is_back_or_a_container_has_started(judge):
    events = [failed_mount('secret "s" not found', NOW - 2, 5)]
    assert judge(mounting(SECRET), events=events) == {}
    pod = mounting(SECRET)
    pod["status"]["containerStatuses"][0]["state"]["running"]["startedAt"] = events[0]["lastTimestamp"]
    assert judge(pod, secrets=FORBIDDEN, events=events) == {}


@pytest.mark.parametrize(
    ("given", "safe"),
    [
        ({"startup": FILE}, False),
        ({"startup": FILE, "liveness": {"exec": {"command": ["true"]}}}, False),
        ({"startup": HTTP, "liveness": {"httpGet": {"path": "/livez", "port": "http"}}}, False),
        ({"startup": HTTP, "liveness": {"tcpSocket": {"port": 80}}}, False),
        ({"startup": {"tcpSocket": {"port": 81}}, "liveness": HTTP}, False),
        ({"startup": FILE, "liveness": {**FILE, "periodSeconds": 3}}, True),
        ({"startup": HTTP, "readiness": {"httpGet": {"path": "healthz", "port": 80, "scheme": "HTTP"}}}, True),
        ({"startup": {"tcpSocket": {"port": "http"}}, "readiness": HTTP}, True),
        ({"startup": {"tcpSocket": {"port": 80}}, "liveness": {"grpc": {"port": 80}}}, True),
        ({"liveness": FILE, "readiness": HTTP}, True),
    ],
)
def test_a_startup_probe_is_safe_where_a_passing_one_vouches_for_it(judge, given, safe):
    assert list(judge(probed(**given))) == ([] if safe else ["startup_probe_unproven"])
    assert judge(probed(**given), resets_probes=False) == {}


def test_a_failing_readiness_probe_vouches_for_nothing_and_a_starting_container_needs_nothing(judge):
    pod = probed(startup=FILE, readiness=FILE)
    pod["status"]["containerStatuses"][0]["ready"] = False
    assert "ns/p (container main)" in judge(pod)["startup_probe_unproven"]
    pod["status"]["containerStatuses"][0]["started"] = False
    assert judge(pod) == {}


@pytest.mark.parametrize("problem", [None, "port 80: HTTP status 503"])
def test_the_node_tries_a_probe_that_nothing_vouches_for(judge, problem):
    def step(_name, paths, probes):
        assert [(each["host"], each["port"], each["path"]) for each in probes] == [("10.0.0.7", 80, "/healthz")]
        return {"paths": paths, "probes": [problem]}

    found = judge(probed(startup=HTTP), step=step)
    assert problem in found["startup_probe_fails"] if problem else found == {}


@pytest.mark.parametrize("host", ["elsewhere.invalid", "127.0.0.1"])
def test_the_node_asks_nobody_but_the_pod(judge, host):
    pod = probed(startup={"tcpSocket": {"host": host, "port": 80}})
    assert list(judge(pod, step=lambda *given, **more: pytest.fail("the node was asked"))) == ["startup_probe_unproven"]


def test_later_kubelets_keep_the_probes_results_unless_told_not_to():
    old = {"featureGates": {"ChangeContainerStatusOnKubeletRestart": True}}
    assert [probes.are_reset(*each) for each in ((34, {}), (35, {}), (35, old))] == [True, False, True]


def budget(allowed, **status):
    return {
        "metadata": {"name": "web", "namespace": "ns"},
        "spec": {"selector": {}},
        "status": {"disruptionsAllowed": allowed, **status},
    }


@pytest.mark.parametrize(
    ("given", "budgets", "words"),
    [
        ({"readiness": {**HTTP, "successThreshold": 2}}, [budget(1)], "ns/web (allows 1, would lose 2): ns/a, ns/b"),
        ({"startup": HTTP, "liveness": HTTP}, [budget(1)], "ns/web (allows 1, would lose 2)"),
        ({"startup": HTTP, "liveness": HTTP}, FORBIDDEN, "may not list poddisruptionbudgets"),
        ({"startup": HTTP, "liveness": HTTP}, [budget(2)], None),
        ({"startup": HTTP, "liveness": HTTP}, [budget(0, conditions=[{"reason": "SyncFailed"}])], None),
        ({"readiness": HTTP, "liveness": HTTP}, [budget(0)], None),
    ],
)
def test_readiness_that_will_drop_counts_against_the_budget(judge, given, budgets, words):
    found = judge(probed("a", **given), probed("b", **given), poddisruptionbudgets=budgets)
    assert words in found["readiness_over_budget"] if words else found == {}


def test_the_workloads_that_turn_unready_are_named_but_for_daemon_sets():
    def owned(kind, name, **given):
        owner = {"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": True}
        return probed(f"{name}-1", {"ownerReferences": [owner]}, **given)

    pods = [
        owned("ReplicaSet", "web", startup=HTTP),
        owned("ReplicaSet", "quick", readiness=HTTP),
        owned("DaemonSet", "agent", startup=HTTP),
    ]
    assert [name.partition("/")[2] for name in probes.unready_workloads(pods)] == ["web"]
