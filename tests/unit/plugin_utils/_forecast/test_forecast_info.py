"""The questions about kubelets that eviction_forecast_info answers. A scripted server stands in for the API."""

import pytest
from ansible_collections.headroom.eviction.plugins.action.eviction_forecast_info import ActionModule
from support.actions import run_action
from support.objects import node, pod
from support.running_pods import mounting

SIZE = {"cpu": "4", "memory": "16Gi"}
STATUS = {"nodeInfo": {"kubeletVersion": "v1.34.3"}, "capacity": SIZE, "allocatable": SIZE}


@pytest.fixture
def forecast(server, access):
    """Two nodes with the same pod, of which only one has the label that it wants."""
    nodes = [{**node(name, labels=labels), "status": STATUS} for name, labels in (("a", {"disk": "ssd"}), ("b", {}))]
    answers = {
        "nodes": {"items": nodes},
        "pods": {"items": [pod("db", memory="8Gi", nodeSelector={"disk": "ssd"})]},
        "configz": {"kubeletconfig": {"evictionHard": {"memory.available": "100Mi"}}},
        "summary": {"node": {"memory": {"availableBytes": 2**30, "workingSetBytes": 15 * 2**30}}},
    }
    server.script = lambda request: answers[request.path.rpartition("/")[2]]
    return lambda **options: run_action(ActionModule, {**access, "label_selectors": "pool", **options})


def reasons(result):
    return [(each["node"], [pod["reason"] for pod in each["rejected"]]) for each in result["verdicts"]]


def test_a_bare_restart_lists_the_worst_hit_node_first(forecast, server):
    result = forecast(restart="yes")
    assert reasons(result) == [("b", ["NodeAffinity"]), ("a", [])]
    assert result["summary"] == {"nodes": 2, "would_not_start": 0, "rejected": 1, "guarded": 1, "unread": 0}
    assert result["msg"].endswith("Guards would refuse the restart of 1 node: node_affinity_mismatch.")
    assert {request.method for request in server.requests} == {"GET"}


def test_new_settings_meet_the_guards_of_a_change(forecast):
    result = forecast(kubelet={"hard": {"memory.available": "9Gi"}})
    assert reasons(result) == [("a", ["OutOfmemory"]), ("b", ["OutOfmemory"])]
    assert [each["code"] for each in result["verdicts"][0]["guards"]] == [
        "already_breached",
        "allocatable_below_requests",
    ]


def test_a_kubelet_that_would_not_start_rejects_nobody(forecast):
    result = forecast(kubelet={"system_reserved": {"memory": "20Gi"}})
    assert (result["summary"]["would_not_start"], result["summary"]["rejected"]) == (2, 0)


def test_a_volume_that_is_gone_is_shown_and_asked_for_once(forecast, server):
    others, pods = server.script, {"items": [mounting({"configMap": {"name": "settings"}})]}
    answers = {"pods": pods, "settings": (404, {"kind": "Status"})}
    server.script = lambda request: answers.get(request.path.rpartition("/")[2]) or others(request)
    assert forecast(restart=True)["msg"].endswith("restart of 2 nodes: volume_unavailable.")
    assert sum(request.path.endswith("settings") for request in server.requests) == 1


def test_a_signal_has_its_first_victim(forecast):
    assert forecast(signal="memory.available")["summary"]["first_victim"] == "ns/db"


@pytest.mark.parametrize("options", [{"restart": False}, {"restart": True, "signal": "memory.available"}])
def test_exactly_one_question_is_asked(forecast, options):
    assert forecast(**options)["code"] == "invalid_option"
