"""Whole koordlet tasks against a stand-in server: none passes for done when it is not."""

import pytest
from ansible_collections.headroom.eviction.plugins.action import koordlet_evictor, koordlet_info, koordlet_threshold
from support.actions import run_action
from support.objects import node
from support.scripted_server import HANG_UP

SETTINGS = {"settings": {"enable": True}}
DAEMONSET = {
    "metadata": {"name": "koordlet", "namespace": "koordinator-system", "resourceVersion": "1", "generation": 1},
    "spec": {"template": {"spec": {"containers": [{"name": "koordlet", "image": "koordlet:v1.8.0", "args": []}]}}},
    "status": {"desiredNumberScheduled": 0},
}


def cluster(daemonset=None, lose_answers=False):
    objects = {
        "slo-controller-config": {"metadata": {"name": "slo-controller-config", "resourceVersion": "1"}},
        "koordlet": daemonset,
        "nodes": {"items": [node("a")]},
    }

    def script(request):
        name = request.path.rpartition("/")[2]
        if request.method == "PUT":
            objects[name] = {**request.body, "metadata": {**request.body["metadata"], "resourceVersion": "2"}}
            return HANG_UP if lose_answers else objects[name]
        return objects.get(name) or (404, {})

    return script


def codes(result):
    return [finding["code"] for finding in result["findings"]]


@pytest.mark.parametrize(
    ("module", "options"),
    [(koordlet_threshold, SETTINGS), (koordlet_evictor, {"memory_evict_interval": 5, "wait": False})],
)
def test_a_change_whose_answer_is_lost_is_reported_once(server, access, module, options):
    server.script = cluster(DAEMONSET, lose_answers=True)
    results = [run_action(module.ActionModule, access | options) for _run in range(2)]
    assert [(result["changed"], result.get("failed")) for result in results] == [(True, None), (False, None)]


def test_thresholds_that_reach_nothing_are_warned_of_on_every_run(server, access):
    server.script = cluster()
    options = {**access, **SETTINGS, "strategy": "batch", "node_selector": "pool=typo"}
    run_action(koordlet_threshold.ActionModule, options)
    assert codes(run_action(koordlet_threshold.ActionModule, options)) == ["koordlet_not_found", "strategy_unused"]


def test_a_daemonset_without_pods_is_warned_of(server, access):
    server.script = cluster(DAEMONSET)
    result = run_action(koordlet_evictor.ActionModule, access | {"mode": "kill", "wait": False})
    assert codes(result) == ["koordlet_not_running"]


@pytest.mark.parametrize("module", [koordlet_threshold, koordlet_evictor])
def test_restoring_what_is_not_there_says_so(server, access, module):
    server.script = lambda _: (404, {})
    result = run_action(module.ActionModule, access | {"state": "absent", "namespace": "typo"})
    assert (result["changed"], result.get("failed")) == (False, None)
    assert "typo/" in result["warnings"][0]


@pytest.mark.parametrize(
    ("module", "options"),
    [(koordlet_threshold, {"state": "absent"}), (koordlet_evictor, {"state": "absent"}), (koordlet_info, {})],
)
def test_a_gateways_404_does_not_mean_that_koordlet_is_missing(server, access, module, options):
    server.script = lambda _: (404, "<html>Not Found</html>")
    assert run_action(module.ActionModule, access | options)["code"] == "api_error"


@pytest.mark.parametrize("module", [koordlet_threshold, koordlet_evictor])
def test_a_mistyped_guard_is_refused_before_any_request(server, access, module):
    result = run_action(module.ActionModule, access | {"allow": "webhook_rul"})
    assert (result["failed"], server.requests) == (True, [])
    assert "webhook_rule" in result["msg"]
