"""Whole karmada_cluster_taint tasks against a stand-in server."""

from ansible_collections.headroom.eviction.plugins.action.karmada_cluster_taint import ActionModule
from support.actions import run_action
from support.scripted_server import HANG_UP

MEMBER = {"metadata": {"name": "a", "resourceVersion": "1"}, "spec": {}}
OPTIONS = {"clusters": "a", "taints": "k:NoSchedule"}


def test_a_taint_whose_answer_is_lost_is_a_change(server, access):
    def script(request):
        if request.method == "PATCH":
            return HANG_UP
        if request.path.endswith("/a"):
            written = next(each.body for each in server.requests if each.method == "PATCH")
            return {**written, "metadata": {**written["metadata"], "name": "a", "resourceVersion": "2"}}
        return {"items": [MEMBER]}

    server.script = script
    result = run_action(ActionModule, access | OPTIONS)
    assert (result["changed"], result["changed_clusters"], result.get("failed")) == (True, ["a"], None)


def test_only_the_api_servers_own_404_means_that_it_is_not_karmada(server, access):
    server.script = [(404, "404 page not found", {"Audit-Id": "1"}), (404, "404 page not found")]
    assert [run_action(ActionModule, access | OPTIONS)["code"] for _run in range(2)] == ["not_karmada", "api_error"]
