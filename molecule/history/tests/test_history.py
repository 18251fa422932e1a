"""Real kubelets, controllers and the kernel end one batch of pods. The history is then read with less and less."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.node import Node
from support.terminations import provoke, release

MIB = 2**20
#: By pod, its cause and the index of its worker.
ENDED = {
    "bystander": ("node_pressure", 0),
    "hog": ("node_pressure", 0),
    "writer": ("node_pressure", 0),
    "scratch": ("storage_limit", 0),
    "intolerant": ("taint", 1),
    "drained": ("api", 1),
    "lowly": ("preemption", 1),
    "too-big": ("admission", 1),
    "limited": ("oom_limit", 1),
}


@pytest.fixture(scope="module")
def seen(lab, play, tmp_path_factory):
    """The history through the API alone, with the journals, and with nothing left but the journals."""
    folder, workers = tmp_path_factory.mktemp("reports"), lab.workers[:2]
    with lab.namespace() as namespace, Node(lab, play, workers[0]).restored() as pressed:
        try:
            provoke(lab, namespace, pressed, workers[1])
            pods = {pod["metadata"]["name"]: pod for pod in lab.items("pods", namespace)}
            api = play.start_module("eviction_history_info", {"namespaces": namespace, "nodes": workers})
            variables = {"eviction_hosts": workers, "explain_namespaces": namespace, "explain_report_dir": str(folder)}
            run = play.playbook("headroom.eviction.explain", variables)
            api.wait()
        finally:
            release(lab, namespace)
        lab.kubectl("-n", namespace, "delete", "deployments,jobs,pods", "--all", "--grace-period=1")
        lab.kubectl("delete", "--raw", f"/api/v1/namespaces/{namespace}/events")
        later = play.start_module("eviction_history_info", {"namespaces": namespace, "read_host": True}, workers).wait()
    assert run.ok, run.output
    assert api.ok, api.output
    assert later.ok, later.output
    return SimpleNamespace(
        namespace=namespace,
        pods=pods,
        api=api.results[-1],
        output=run.output,
        report=json.loads(Path(folder, "explain.json").read_text()),
        page=Path(folder, "explain.html").read_text(),
        journals=[each for result in later.results for each in result["evictions"]],
    )


def causes(lab, evictions):
    return sorted((each["pod"], (each["cause"], lab.workers.index(each["node"]))) for each in evictions)


def by_pod(history):
    return {each["pod"]: each for each in history["evictions"]}


def test_the_api_alone_names_each_ending_once_and_nothing_voluntary(lab, seen):
    assert causes(lab, seen.api["evictions"]) == sorted(ENDED.items())
    assert any(name.startswith("finished-") for name in seen.pods)
    for name in seen.pods.keys() & ENDED.keys():
        assert by_pod(seen.api)[name]["uid"] == seen.pods[name]["metadata"]["uid"]


def test_the_journals_add_evidence_and_no_second_ending(lab, seen):
    assert causes(lab, seen.report["evictions"]) == sorted(ENDED.items())
    for name in ("hog", "scratch", "too-big"):
        assert {each["source"] for each in by_pod(seen.report)[name]["evidence"]} == {"pod", "event", "kubelet"}


def test_the_culprit_is_told_from_its_victim_and_each_gets_its_own_advice(seen):
    hog, bystander, writer, limited = map(by_pod(seen.api).get, ("hog", "bystander", "writer", "limited"))
    assert (hog["role"], hog["signal"], hog["request"]) == ("culprit", "memory.available", 10 * MIB)
    assert 260 * MIB <= hog["usage"] < 270 * MIB
    assert "Set resources.requests.memory to 352Mi" in hog["advice"]
    assert (bystander["role"], bystander["culprit"]) == ("victim", f"{seen.namespace}/hog")
    assert (writer["role"], writer["signal"]) == ("victim", "nodefs.available")
    assert "of nodefs" in writer["advice"]
    assert (limited["container"], limited["limit"]) == ("main", 32 * MIB)
    assert by_pod(seen.api)["lowly"]["culprit"] == f"{seen.namespace}/important"
    assert "The emptyDir scratch outgrew 1Mi" in by_pod(seen.api)["scratch"]["advice"]


def test_the_playbook_prints_the_advice_and_draws_every_ending(seen):
    assert all(each["message"] in seen.output for each in seen.report["advice"])
    assert all(f"{seen.namespace}/{name}" in seen.page for name in ENDED)


def test_the_kubelets_endings_outlive_their_pods_and_events(lab, seen):
    """Whether a container node's journal has the kernel's lines depends on its host."""
    by_kubelet = [each for each in seen.journals if each["pod"] != "limited"]
    expected = ("bystander", "hog", "scratch", "too-big", "writer")
    assert causes(lab, by_kubelet) == [(name, ENDED[name]) for name in expected]
    assert {each["source"] for ending in by_kubelet for each in ending["evidence"]} == {"kubelet"}
    assert {each["pod"]: each["resource"] for each in by_kubelet if each["cause"] == "node_pressure"} == {
        "bystander": "memory",
        "hog": "memory",
        "writer": "ephemeral-storage",
    }
