"""Real kubelets, controllers and the kernel stop one batch of pods under a watch. The history must have them all."""

import json
import os
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.timestamps import stamp
from support import terminations, ways_to_stop
from support.lab import eventually
from support.node import Node
from support.terminations import BYSTANDERS
from support.ways_to_stop import OTHERS, WAYS

MIB = 2**20
#: Another seed gives other ways, in another order.
SEED, NUMBER = int(os.environ.get("HISTORY_SEED") or 1), 24
UNDER_PRESSURE = {
    **dict.fromkeys((*BYSTANDERS, "hog", "writer"), ("node_pressure", "kubelet")),
    "scratch": ("storage_limit", "kubelet"),
}


def press(lab, play, namespace, node):
    """Return the history while the kubelet still has its disk threshold, and the result of a drill."""
    terminations.by_memory_pressure(lab, namespace, node)
    terminations.by_disk_pressure(lab, namespace, node)
    on_disk = play.module("eviction_history_info", {"pods": f"{namespace}/writer"})
    terminations.restart_with_little_memory(lab, node)
    eventually(lambda: lab.condition(node.name, "DiskPressure") == "False")
    drill = play.module("eviction_check", {"kind": "allocatable", "node": node.name, "namespace": namespace})
    assert drill["passed"], drill
    return on_disk


@pytest.fixture(scope="module")
def seen(lab, play, tmp_path_factory):
    """The history through the API alone, with the journals, for single pods, and with nothing but the journals."""
    folder, workers = tmp_path_factory.mktemp("history"), lab.workers[:2]
    period = {"explain_since": stamp(time.time())}  # The journals also hold what other scenarios did before.
    with (
        lab.restored(workers[1]),
        lab.namespace() as namespace,
        terminations.priority_class(lab, namespace),
        closing(terminations.Watch(lab, namespace, folder / "watch")) as watch,
    ):
        try:
            with Node(lab, play, workers[0]).restored() as pressed, ThreadPoolExecutor() as pool:
                pressure = pool.submit(press, lab, play, namespace, pressed)
                removal = pool.submit(ways_to_stop.with_their_node, lab, namespace)
                ways = ways_to_stop.at_random(lab, play, namespace, workers[1], random.Random(SEED), NUMBER)
                removal.result()
                on_disk = pressure.result()
            eventually(lambda: ways.keys() <= {pod["metadata"]["name"] for pod in watch.stopped().values()})
            stopped, events = watch.stopped(), lab.items("events", namespace)
            # Now and then the kubelet removes a container before it has read the exit code, and the pod fails.
            polite = max(
                BYSTANDERS, key=lambda name: lab.get("pods", name, namespace)["status"]["phase"] == "Succeeded"
            )
            lab.kubectl("-n", namespace, "delete", "events", f"--field-selector=involvedObject.name={polite}")
            drained = next(name for name, way in ways.items() if way == "our-drain")
            variables = {"eviction_hosts": workers, "explain_namespaces": namespace, "explain_report_dir": str(folder)}
            asked = {"explain_pod": f"{namespace}/{drained},{namespace}/rolled,{namespace}/important"}
            api = play.start_module("eviction_history_info", {"namespaces": namespace, "limit": 0})
            one = play.start("headroom.eviction.explain", asked, env={"ANSIBLE_INVENTORY": None})
            run = play.playbook("headroom.eviction.explain", variables | period)
            for each in (api, one, run):
                assert each.ok, each.output
        finally:
            ways_to_stop.release(lab, namespace)
            lab.kubectl("-n", namespace, "delete", "statefulsets,deployments,pods", "--all", "--grace-period=1")
        lab.kubectl("delete", "--raw", f"/api/v1/namespaces/{namespace}/events")
        later = play.module("eviction_history_info", {"namespaces": namespace, "read_host": True}, workers[0])
    return SimpleNamespace(
        namespace=namespace,
        ways=ways,
        polite=polite,
        stopped=stopped,
        events=events,
        api=api.results[-1],
        on_disk=on_disk,
        one=one.output,
        output=run.output,
        report=json.loads((folder / "explain.json").read_text()),
        page=(folder / "explain.html").read_text(),
        journals=later["evictions"],
    )


def entries(history):
    return [*history["evictions"], *history["ordinary"]]


def by_pod(history):
    return {each["pod"]: each for each in entries(history)}


def expected(seen, name):
    if name in seen.ways:
        return WAYS[seen.ways[name]][:2]
    if name.startswith("drill-"):
        return ("node_pressure", "kubelet") if name.endswith("-hog") else ("drill", None)
    return UNDER_PRESSURE.get(name) or OTHERS[name.partition("-")[0]]


@pytest.mark.parametrize("source", ["api", "report"])
def test_each_pod_that_the_watch_saw_stop_is_there_once_with_its_true_cause_and_no_other_is(seen, source):
    history, found = getattr(seen, source), defaultdict(list)
    for each in entries(history):
        found[each["uid"], each["pod"], each["node"]].append((each["cause"], each["by"]))
    assert found == {
        (uid, pod["metadata"]["name"], pod["spec"]["nodeName"]): [expected(seen, pod["metadata"]["name"])]
        for uid, pod in seen.stopped.items()
    }
    assert history["summary"]["stopped"] == sum(history["summary"]["columns"].values()) == len(seen.stopped) >= 36


def test_an_evicted_pod_that_exited_with_0_is_known_by_its_condition_alone(seen):
    polite = by_pod(seen.api)[seen.polite]
    status = seen.stopped[polite["uid"]]["status"]
    assert (status["phase"], status.get("reason")) == ("Succeeded", None), status
    assert (polite["cause"], [each["source"] for each in polite["evidence"]]) == ("node_pressure", ["pod"])


def test_our_drain_and_our_taint_leave_an_event_that_says_who_and_why(lab, seen):
    user = lab.kubectl("auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
    for way, words in (("our-drain", "evicted the pod to drain node"), ("our-taint", "gave node")):
        own = [each for each in seen.events if seen.ways.get(each["involvedObject"]["name"]) == way]
        said = [each["message"] for each in own if each["source"].get("component") == "headroom.eviction"]
        assert len(said) == list(seen.ways.values()).count(way)
        assert all(each.startswith(f"{user} {words} {lab.workers[1]}") for each in said)


def test_an_unknown_stop_comes_with_what_is_known(seen):
    by_way = {seen.ways.get(each["pod"]): each for each in seen.api["evictions"]}
    assert "Reaped: It cost too much" in [each["text"] for each in by_way["stranger"]["evidence"]]
    assert "cordoned" in by_way["kubectl-drain"]["advice"]


def test_a_node_that_has_gone_is_covered_though_it_is_no_host(seen):
    assert {each["pod"] for each in seen.report["evictions"] if each["node"] == seen.namespace} == {"early", "lost"}
    assert seen.namespace in seen.report["summary"]["gone_nodes"]


def test_a_drill_is_marked_and_draws_no_advice(seen):
    drills = [each for each in entries(seen.report) if each["drill"]]
    assert sorted(each["pod"].rpartition("-")[2] for each in drills) == ["control", "hog"]
    assert [each["advice"] for each in drills] == ["", ""]
    assert "drill-" not in json.dumps(seen.report["advice"])


def test_the_culprit_is_told_from_its_victims_under_a_large_threshold(seen):
    pods = by_pod(seen.api)
    assert (pods["hog"]["role"], pods["hog"]["signal"], pods["hog"]["request"]) == (
        "culprit",
        "memory.available",
        10 * MIB,
    )
    assert 360 * MIB <= pods["hog"]["usage"] < 370 * MIB
    assert "Set resources.requests.memory to 480Mi" in pods["hog"]["advice"]
    assert {pods[name]["culprit"] for name in BYSTANDERS} == {f"{seen.namespace}/hog"}
    assert pods["lowly"]["culprit"] == f"{seen.namespace}/important"
    assert "The emptyDir scratch outgrew 1Mi" in pods["scratch"]["advice"]


def test_a_disk_is_named_by_its_threshold(seen):
    (writer,) = seen.on_disk["evictions"]
    assert (writer["role"], writer["signal"]) == ("victim", "nodefs.available")
    assert "of nodefs" in writer["advice"]


def test_single_pods_are_answered_with_only_a_kubeconfig(seen):
    for words in (
        "was evicted through the API (headroom.eviction)",
        "was replaced in a rollout",
        "is still running on",
    ):
        assert words in seen.one
    assert "There is no inventory" in seen.one


def test_the_playbook_prints_the_culprit_and_its_page_has_every_termination(seen):
    assert by_pod(seen.report)["hog"]["advice"].partition(". ")[0] in seen.output
    assert all(f"{seen.namespace}/{pod['metadata']['name']}" in seen.page for pod in seen.stopped.values())


def test_the_kubelets_evictions_outlive_their_pods_and_events(seen):
    """Whether a container node's journal has the kernel's lines depends on its host."""
    real = [each for each in seen.journals if not each["drill"]]
    assert sorted((each["pod"], (each["cause"], each["by"])) for each in real) == sorted(UNDER_PRESSURE.items())
    assert {each["source"] for entry in real for each in entry["evidence"]} == {"kubelet"}
    assert {each["pod"]: each["resource"] for each in real}["writer"] == "ephemeral-storage"
    assert seen.report["summary"]["unread_lines"] == 0
