"""A report read from a scripted API server, on which some nodes misbehave."""

import json

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.files import render_files
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s import parallel
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.task import Task
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.build import ReportOptions, make_report
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.document import document_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.model.audit import Subject
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.masking import hide
from support import objects
from support.sample_fleet import POLICY, facts, render_table, scripted_cluster
from support.scripted_server import SILENCE

FORBIDDEN = 403, {"kind": "Status", "code": 403, "reason": "Forbidden", "message": "forbidden"}


def audit(access, names, **subject):
    subjects = [Subject(name, wanted=POLICY, **subject) for name in names]
    return make_report(Task(access, False, {}, pytest.fail), ReportOptions("audit"), subjects)


def codes(report):
    return {node["name"]: [finding["code"] for finding in node["findings"]] for node in report["nodes"]}


@pytest.mark.parametrize(
    "answers",
    [
        {"configz": {}},
        {"configz": {"kubeletconfig": {"evictionHard": 7}}},
        {"configz": (404, "<html>Not found</html>")},
        {"summary": {"node": {"memory": {"availableBytes": "much", "workingSetBytes": 1}}}},
        {"summary": {"status": "ok"}},
    ],
)
def test_one_nodes_fault_stays_that_nodes(server, access, answers):
    server.script = scripted_cluster(["a", "b"], {"b": answers})
    assert codes(audit(access, ["a", "b", "typo"])) == {"a": [], "b": ["node_unreadable"], "typo": ["node_unreadable"]}


@pytest.mark.parametrize("size", [25, pytest.param(500, marks=pytest.mark.soak)])
def test_kubelets_that_hang_do_not_hide_the_others(server, access, monkeypatch, size):
    """The deadline is made to pass once the others have been read, however slow the machine is."""
    names = [f"n{number:03}" for number in range(size)]
    hung, task, read = names[: size // 5], Task(access, False, {}, pytest.fail), []
    server.script = scripted_cluster(names, {name: {"configz": SILENCE} for name in hung})
    record = parallel._record

    def record_and_count(work, key, done, failed):
        record(work, key, done, failed)
        read.append(key)
        if set(read) >= set(names) - set(hung):
            task.state.deadline.seconds = 0

    monkeypatch.setattr(parallel, "_record", record_and_count)

    report = make_report(task, ReportOptions("audit"), [Subject(name, wanted=POLICY) for name in names])

    assert report["coverage"]["not_read"]["nodes"] == hung
    assert report["summary"]["nodes"] == {"total": size, "ok": size - len(hung), "warning": 0, "error": len(hung)}
    assert all(node["state"] for node in report["nodes"])


def test_the_api_alone_shows_a_pod_that_no_restart_would_keep(server, access):
    pinned = objects.pod("db", nodeSelector={"disk": "ssd"})
    server.script = scripted_cluster(["a", "b", "c"], {"b": {"pods": [pinned]}, "c": {"pods": FORBIDDEN}})

    report = audit(access, "abc")

    assert codes(report) == {"a": [], "b": ["node_affinity_mismatch"], "c": ["restart_not_checked"]}
    assert {node["name"]: node["survives_restart"] for node in report["nodes"]} == {"a": True, "b": False, "c": None}
    assert report["summary"]["unsafe_to_restart"]["nodes"] == ["b"]
    assert "ns/db" in report["summary"]["details"][0]["messages"][0]["message"]


def test_a_host_read_without_the_api_is_not_clean(server, access):
    server.script = lambda request: (401, {"kind": "Status", "code": 401, "message": "Unauthorized"})
    report = audit(access, ["a"], info=facts())
    assert codes(report) == {"a": ["cluster_not_read"]}
    assert (report["coverage"]["cluster_nodes"], report["coverage"]["host_only"]["nodes"]) == (None, ["a"])


def test_no_secret_reaches_the_table_the_files_or_the_summary(server, access):
    hide("a-become-password")
    server.script = scripted_cluster(["a"], {"a": {"configz": (400, "<p>You sent Bearer secret-token</p>")}})

    report = audit(access, ["a"], info={"failed": True, "msg": "sudo refused a-become-password"})

    for text in (
        render_table(report),
        json.dumps(report),
        *(it.text for it in render_files(document_of(report)).values()),
    ):
        assert "sudo refused" in text
        assert "secret-token" not in text
        assert "a-become-password" not in text
