"""From what the sources tell to one list of endings, with its advice and its page."""

import random
import re

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model import words
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.events import Events
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.history import Told, history_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.nodes import node_now
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.period import start_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.pods import Pods
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.records import Scope
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.timeline import timeline_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.output import render_page
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.ended_pods import (
    EMPTY_DIR,
    MIB,
    NOW,
    at,
    deleting,
    event,
    failed,
    kill,
    logged,
    logs,
    low,
    marked,
    pod,
    stopped,
    tainted,
)

GIB = 2**30
DESCHEDULED = {"action": "Descheduled", "message": "pod eviction from a node by sigs.k8s.io/descheduler", "node": None}
SYSTEM_OOM = event("a", "SystemOOM", "System OOM encountered", 96, kind="Node")
NODE = node_now(
    {
        "evictionHard": {"memory.available": "100Mi", "nodefs.available": "10%", "imagefs.available": "15%"},
        "kubeReserved": {"memory": "10Mi"},
    },
    {
        "node": {
            "memory": {"availableBytes": GIB, "workingSetBytes": GIB},
            "systemContainers": [{"name": "pods", "memory": {"availableBytes": GIB, "workingSetBytes": 912 * MIB}}],
            "fs": {"availableBytes": 2 * GIB, "capacityBytes": 10 * GIB},
            "runtime": {"imageFs": {"availableBytes": 20 * GIB, "capacityBytes": 100 * GIB, "usedBytes": 70 * GIB}},
        }
    },
)


def history(*objects, journal=None, **scope):
    events = Events()
    pods = Pods({("shop", each["metadata"]["name"]) for each in objects})
    for each in objects:
        (pods if "spec" in each else events).add(each)
    told = Told(pods, events, {"a": journal} if journal else {})
    return history_of(told, Scope(NOW - 86400, NOW, **scope), lambda _names: {"a": NODE})


def found(*objects, keys=("cause",), **more):
    """The keys of each ending, oldest first."""
    rows = [tuple(each[key] for key in keys) for each in reversed(history(*objects, **more)["evictions"])]
    return [row[0] for row in rows] if len(keys) == 1 else rows


@pytest.mark.parametrize(
    ("told", "cause"),
    [
        (failed("p", low()), "node_pressure"),
        (failed("p", EMPTY_DIR), "storage_limit"),
        (failed("p", "Pod was rejected: The node had condition: [DiskPressure]. "), "admission"),
        (failed("p", "Pod was rejected: by a later release", "NewReason"), "admission"),
        (failed("p", "Pod was terminated in response to imminent node shutdown.", "Terminated"), "shutdown"),
        (failed("p", "Preempted in order to admit critical pod", "Preempting"), "preemption"),
        (failed("p", "words of a later release"), "unknown"),
        (failed("p", low("lots", threshold="much")), "node_pressure"),
        (deleting("p", conditions=marked("EvictionByEvictionAPI")), "api"),
        (deleting("p", conditions=marked("DeletionByTaintManager")), "taint"),
        (deleting("p", conditions=marked("DeletionByPodGC")), "unknown"),
        (deleting("p", conditions=marked("TerminationByKubelet", message=low())), "node_pressure"),
        (event("p", "Evicted", "The node had condition: [MemoryPressure]. "), "admission"),
        (event("p", "OutOfmemory", "Node didn't have enough resource: memory"), "admission"),
        (event("p", "Preempted", "Preempted by pod 1 on node a", node=None), "preemption"),
        (event("p", "evictPodSuccess", "evict Pod:shop/p, reason: evicted"), "koordlet"),
        (event("p", "LowNodeUtilization", type="Normal", **DESCHEDULED), "descheduler"),
    ],
)
def test_each_cause_is_named_with_its_node_and_advice(told, cause):
    (ending,) = history(told)["evictions"]
    assert (ending["cause"], ending["node"], ending["time"]) == (cause, "a", at(100))
    assert ending["advice"].endswith(".")


@pytest.mark.parametrize(
    "told",
    [
        [pod("p", phase="Succeeded")],
        [pod("p", phase="Failed", containerStatuses=stopped(reason="Error"))],
        [failed("p", "Pod was active on the node longer than the specified deadline", "DeadlineExceeded")],
        [deleting("p"), event("p", "Killing", "Stopping container main")],
        [pod("p", conditions=marked("EvictionByEvictionAPI"))],
        [
            deleting(
                "p",
                phase="Succeeded",
                conditions=marked("EvictionByEvictionAPI"),
                containerStatuses=stopped(900, "Completed", "state"),
            )
        ],
        [tainted("p", verb="Cancelling deletion of")],
        [tainted("p"), pod("p")],
        [event("p", "EvictionFailed", type="Warning", **DESCHEDULED)],
        [failed("p", low(), ago=87000)],
    ],
)
def test_what_ended_nothing_or_was_wanted_is_not_listed(told):
    assert found(*told) == []


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        (EMPTY_DIR, "The emptyDir cache outgrew 1Gi. Try 1536Mi for its sizeLimit"),
        ('Container main exceeded its local ephemeral storage limit "10Mi". ', "Container main outgrew 10Mi"),
        ("Pod ephemeral local storage usage exceeds the total limit of containers 20Mi. ", "The pod outgrew 20Mi"),
        (low("800Mi"), "Set resources.requests.memory to 1024Mi, and a limit"),
        (low(), "112Mi is in use now, and 10Mi is reserved: raise kube_reserved and system_reserved to 144Mi"),
        (low(resource="ephemeral-storage", threshold="15Gi"), "Of the 100Gi of imagefs, 80Gi is taken now"),
        (low(resource="ephemeral-storage", threshold="1Gi"), "clear the host's own files"),
        (low(resource="ephemeral-storage", threshold="3Gi"), "the disk of the kubelet or of the images"),
        (
            low(resource="pids", threshold="1k", available="900"),
            "pid.available fell 100 below the threshold of 1000",
        ),
    ],
)
def test_advice_names_the_figure_to_change(message, advice):
    assert advice in found(failed("p", message), keys=["advice"])[0]


@pytest.mark.parametrize("seed", range(20))
def test_an_ending_counts_once_whichever_sources_still_tell_of_it(seed):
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


def test_the_evictor_is_named_rather_than_the_api_that_it_called():
    told = (
        deleting("p", conditions=marked("EvictionByEvictionAPI", 101)),
        event("p", "PodLifeTime", type="Normal", **DESCHEDULED),
    )
    assert found(*told) == ["descheduler"]


def test_an_evicted_pod_that_a_taint_removes_later_has_ended_once():
    assert found(failed("p", low(), ago=3000), tainted("p")) == ["node_pressure"]


def test_a_refusal_at_a_restart_is_dated_by_its_event_and_not_by_the_pods_start():
    told = failed("p", "Pod was rejected: no", "OutOfcpu", ago=89000), event("p", "OutOfcpu", "no")
    assert found(*told, keys=["time"]) == [at(100)]


def test_a_taint_gets_its_node_from_other_events_and_not_from_the_pods_successor():
    told = tainted("db-0"), event("db-0", "Killing", node="b", uid="old"), pod("db-0", created=100)
    assert found(*told, keys=("uid", "node")) == [("old", "b")]
    assert history(*told, nodes={"a"})["summary"]["unplaced"] == 0
    assert found(tainted("p"), keys=["node"]) == [None]
    assert history(tainted("p"), nodes={"a"})["summary"]["unplaced"] == 1


@pytest.mark.parametrize(
    ("limit", "ago", "qos", "others", "cause"),
    [
        (None, 100, "Burstable", [], "oom_node"),
        ("1Gi", 100, "Burstable", [], "oom_limit"),
        ("1Gi", 100, "Burstable", [SYSTEM_OOM], "unknown"),
        ("1Gi", 900, "Burstable", [SYSTEM_OOM], "oom_limit"),
        ("1Gi", 100, "Burstable", [pod("q", containerStatuses=stopped(101))], "unknown"),
        ("1Gi", 9000, "Burstable", [], "unknown"),
        ("1Gi", 9000, "Guaranteed", [], "oom_limit"),
    ],
)
def test_the_api_alone_tells_a_limit_from_the_node_or_says_unknown(limit, ago, qos, others, cause):
    killed = pod("p", limit=limit, qosClass=qos, containerStatuses=stopped(ago))
    assert dict(found(killed, *others, keys=("pod", "cause")))["p"] == cause


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize(
    ("scope", "cause"), [("container", "oom_limit"), ("pod", "oom_limit"), ("pods", "oom_node"), ("node", "oom_node")]
)
def test_the_kernel_decides_and_counts_once(scope, cause, is_deleted):
    left = [] if is_deleted else [pod("p", limit="512Mi", containerStatuses=stopped(95)), SYSTEM_OOM]
    assert found(*left, journal=logs(kills=[kill("p", scope)]), keys=("pod", "cause", "usage")) == [
        ("p", cause, 500 * MIB)
    ]


def test_a_killed_pod_that_the_node_has_forgotten_is_named_by_its_events_or_listed_by_its_uid():
    journal = logs(kills=[kill("p", "node", pod=None)])
    assert found(event("p", "Killing", ago=50), journal=journal, keys=["pod"]) == ["p"]
    assert found(journal=journal, keys=("pod", "uid", "cause")) == [(None, "uid-p", "oom_node")]
    assert history(journal=journal, namespaces=["shop"])["summary"]["unplaced"] == 1


def test_each_run_of_a_container_is_an_ending_of_its_own():
    kills = [kill("p", "pod", 300, container_id="run-0"), kill("p", "pod", 101), kill("p", "pod", 100)]
    assert len(found(pod("p", containerStatuses=stopped()), journal=logs(kills=kills))) == 2


def test_a_node_that_is_a_container_does_not_take_its_neighbours_kills():
    shared = logs(kills=[kill("p", "pod"), kill("q", "pod"), kill(None, "node")], shares_kernel=True, own=["uid-p"])
    assert [each["name"] for each in history(journal=shared)["advice"]] == ["shop/p"]


def test_a_node_out_of_memory_is_told_its_threshold_and_the_daemon_that_was_the_largest():
    result = history(journal=logs(kills=[kill("p", "node", largest="backup", was_largest=False), kill(None, "node")]))
    assert [(each["role"], each["culprit"]) for each in result["evictions"]] == [("victim", "process backup")]
    assert {each["code"] for each in result["advice"]} == {"oom_node", "daemon_killed"}
    assert all("memory.available from 100Mi" in each["message"] for each in result["advice"])


def test_a_culprit_is_named_only_where_its_excess_explains_the_shortage():
    def roles(*usages, gap=10):
        pods = [failed(f"p{number}", low(usage), ago=1000 - gap * number) for number, usage in enumerate(usages)]
        return found(*pods, keys=("role", "culprit"))

    assert roles("100Mi", None, "900Mi") == [("victim", "shop/p2"), ("victim", "shop/p2"), ("culprit", None)]
    assert roles("12Mi", "900Mi", gap=500) == [("victim", None), ("culprit", None)]
    assert roles("100Mi") == [(None, None)]
    assert roles("800Mi", "900Mi") == [("culprit", None)] * 2


def test_the_culprit_is_not_lost_among_its_victims():
    victims = [failed(f"app{number % 9}", low("20Mi")) for number in range(9)]
    assert "shop/hog (1): Container main used" in words.as_text(history(*victims, failed("hog", low("900Mi"))))


def test_a_pod_with_an_empty_dir_is_not_cleared_by_a_figure_that_leaves_that_out():
    writer = failed("p", low("1Mi", "0", "ephemeral-storage"))
    assert found(writer, keys=["role"]) == ["victim"]
    writer["spec"]["volumes"] = [{"name": "cache", "emptyDir": {}}]
    assert found(writer, keys=["role"]) == [None]


def test_a_deleted_pod_has_the_owner_of_its_siblings():
    sibling = pod("web-6d4cf56db6-zzzzz")
    owner = {"kind": "ReplicaSet", "name": "web-6d4cf56db6", "controller": True}
    sibling["metadata"] |= {"generateName": "web-6d4cf56db6-", "ownerReferences": [owner]}
    sibling["metadata"]["labels"] = {"pod-template-hash": "6d4cf56db6"}
    assert found(sibling, event("web-6d4cf56db6-bbbbb", "Evicted", low()), keys=["owner"]) == ["Deployment/web"]


def storm():
    chance = random.Random(1)
    for number in range(5000):
        name = f"app{number % 40}-6d4cf56db6-{''.join(chance.choices('bcdfghjk2456789', k=5))}"
        yield event(name, "Evicted", low("900Mi"), 100 + number // 2, node=f"node-{number % 200}", uid=str(number))


def test_a_storm_reads_as_a_few_lines_and_a_small_page():
    result = history(*storm())
    assert [result["summary"][key] for key in ("total", "workloads", "nodes")] == [5000, 40, 200]
    assert result["workloads"][0]["name"] == "shop/app0-*"
    assert len(words.as_text(result).splitlines()) <= 32
    assert len(render_page(result, "lab")) < 500_000
    lanes = timeline_of(result["evictions"]).lanes
    assert (len(lanes), list(lanes)[-1]) == (31, "170 other nodes")
    assert sum(lane.total for own in lanes.values() for lane in own) == 5000
    assert all(0 <= mark.left < 1 for own in lanes.values() for lane in own for mark in lane.marks)


def test_hostile_words_stay_text():
    hostile = '"><img src=x onerror=alert(1)>{{ 7*7 }}\x1b[2J'
    page = render_page(history(event(hostile, "Evicted", hostile, node=hostile)), hostile)
    assert not re.search("<img|\x1b|<script", page)
    assert "&#34;&gt;&lt;img src=x onerror=alert(1)&gt;{{ 7*7 }}" in page


def test_a_quiet_history_says_what_it_could_not_see():
    for text in (words.as_text(history()), render_page(history(), "lab")):
        assert f"Events: back to {at(3600)}" in text
        assert "No journal was read" in text


@pytest.mark.parametrize(
    ("given", "ago"),
    [
        ("", 86400),
        ("90 min", 5400),
        ("7d", 604800),
        (at(60), 60),
        ("2030-03-17 17:46", 40),
        ("2030-03-17T18:46+01:00", 40),
    ],
)
def test_the_period_is_read_as_people_type_it(given, ago):
    assert start_of(given, "since", NOW) == NOW - ago


@pytest.mark.parametrize("given", ["yesterday", "2030-13-01", "2031-01-01", "-1h", 0, ["1h"]])
def test_a_period_that_is_unclear_or_to_come_is_refused(given):
    with pytest.raises(EvictionError, match="since"):
        start_of(given, "since", NOW)
