"""The module eviction_history_info and playbook explain. A scripted server stands in for the API."""

import json

import pytest
from ansible_collections.headroom.eviction.plugins.action.eviction_history_info import ActionModule
from support.actions import action_of
from support.ended_pods import failed, low, pod, stopped
from support.offline_play import run_playbook

PODS = [failed("hog", low("900Mi")), failed("{{ 7 * 7 }}", low()), pod("java", "b", "1Gi", containerStatuses=stopped())]


@pytest.fixture
def refused(server):
    """The ends of the paths that the account may not read."""
    ends = ["configz"]

    def answer(request):
        name = request.path.rpartition("/")[2]
        if request.path.endswith(tuple(ends)):
            return 403, {"kind": "Status", "reason": "Forbidden", "message": "forbidden"}
        if name in ("pods", "events", "nodes"):
            return {"items": PODS if name == "pods" else []}
        return (
            {"metadata": {"name": name}} if name in ("a", "shop") else (404, {"kind": "Status", "reason": "NotFound"})
        )

    server.script = answer
    return ends


@pytest.fixture
def run(access, refused):
    return lambda **options: action_of(ActionModule, {**access, **options}).run(task_vars={"inventory_hostname": "a"})


def test_it_only_reads_and_counts_what_the_limit_leaves_out(run, server):
    result = run(limit=1)
    assert (result["summary"]["total"], len(result["evictions"]), result["truncated"]["evictions"]) == (3, 1, 2)
    assert "set limit: 0" in result["msg"]
    assert {request.method for request in server.requests} == {"GET"}
    assert {each["node"] for each in run(nodes="a")["evictions"]} == {"a"}


def test_an_account_for_one_namespace_gets_its_history_and_hears_what_is_missing(run, refused):
    refused += ["/v1/pods", "/v1/events", "/default/events", "/nodes", "/namespaces/shop"]
    result = run(namespaces="shop")
    assert result["summary"]["total"] == 3
    assert [each.split()[:3] for each in result["warnings"]] == [["Without", "the", "nodes'"], ["The", "advice", "for"]]


def test_a_misspelt_namespace_does_not_pass_for_a_quiet_one(run):
    assert "has no namespace shpo" in run(namespaces="shpo")["warnings"][0]


@pytest.mark.parametrize(
    ("options", "code"),
    [({"nodes": "z"}, "node_not_found"), ({"nodes": []}, "invalid_option"), ({"namespaces": "a/b"}, "invalid_name")],
)
def test_a_choice_that_cannot_be_meant_fails(run, options, code):
    assert run(**options)["code"] == code


def test_events_that_may_not_be_read_fail_the_task(run, refused):
    refused.append("events")
    assert run()["failed"]


def test_the_playbook_reports_and_then_fails_for_a_host_without_a_node(tmp_path, access, refused):
    variables = {"explain_read_hosts": False, "explain_report_dir": "out", "eviction_cluster": access}
    inventory = {"all": {"hosts": {"a": None, "typo": None}, "vars": variables}}
    done = run_playbook(tmp_path, "headroom.eviction.explain", inventory)
    assert not done.ok
    assert "The cluster has no node named typo" in done.output
    report = json.loads((tmp_path / "out/explain.json").read_text())
    assert (report["format"], {each["pod"] for each in report["evictions"]}) == (1, {"hog", "{{ 7 * 7 }}"})
    assert "shop/{{ 7 * 7 }}" in done.output
