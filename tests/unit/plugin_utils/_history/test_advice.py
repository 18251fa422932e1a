"""Who is to blame, and advice that holds against the node's and the pod's own figures."""

import random
import re
from dataclasses import replace

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.nodes import NodeNow, node_now
from support.stopped_pods import (
    EMPTY_DIR,
    GIB,
    MIB,
    at,
    event,
    failed,
    found,
    history,
    kill,
    logs,
    low,
    node,
    pod,
    replica,
    stopped,
    tainted,
)

SETTINGS = {
    "evictionHard": {"memory.available": "100Mi", "nodefs.available": "10%", "imagefs.available": "15%"},
    "kubeReserved": {"memory": "10Mi"},
}
SUMMARY = {
    "node": {
        "memory": {"availableBytes": GIB, "workingSetBytes": GIB},
        "systemContainers": [{"name": "pods", "memory": {"availableBytes": GIB, "workingSetBytes": 912 * MIB}}],
        "fs": {"availableBytes": 2 * GIB, "capacityBytes": 10 * GIB},
        "runtime": {"imageFs": {"availableBytes": 20 * GIB, "capacityBytes": 100 * GIB, "usedBytes": 70 * GIB}},
    }
}
KUBELET = node_now(SETTINGS, SUMMARY)
IN_MEMORY = {"volumes": [{"name": "cache", "emptyDir": {"medium": "Memory"}}]}


def advice(*objects, **more):
    return " ".join(each["message"] for each in history(*objects, **more)["advice"])


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (EMPTY_DIR, "The emptyDir cache outgrew 1Gi. Try 1536Mi for sizeLimit"),
        ('Container main exceeded its local ephemeral storage limit "10Mi". ', "Container main outgrew 10Mi"),
        ("Pod ephemeral local storage usage exceeds the total limit of containers 20Mi. ", "The pod outgrew 20Mi"),
        (low("800Mi"), "Set resources.requests.memory to 1024Mi, and a limit"),
        (low("7500Mi"), "No request can cover that, because of the 7Gi that the node has"),
        (low(), "112Mi is in use now, and 10Mi is reserved: raise kube_reserved and system_reserved to 144Mi"),
        (low(threshold="5Gi", available="4Gi"), "The threshold keeps more than half of the node's 8Gi free"),
        (low(resource="ephemeral-storage", threshold="15Gi"), "Of the 100Gi of imagefs, 80Gi is taken now"),
        (low(resource="ephemeral-storage", threshold="1Gi"), "clear the host's own files"),
        (low(resource="ephemeral-storage", threshold="3Gi"), "the disk of the kubelet or of the images"),
        (low(resource="pids", threshold="1k", available="900"), "pid.available fell 100 below the threshold of 1000"),
    ],
)
def test_advice_names_the_figure_to_change(message, words):
    assert words in advice(failed("p", message), kubelet=KUBELET)


def test_a_culprit_is_named_only_where_its_excess_explains_the_shortage():
    def roles(*usages, gap=10):
        pods = [failed(f"p{number}", low(usage), ago=1000 - gap * number) for number, usage in enumerate(usages)]
        return found(*pods, keys=("role", "culprit"))

    assert roles("100Mi", None, "900Mi") == [("victim", "shop/p2"), ("victim", "shop/p2"), ("culprit", None)]
    assert roles("12Mi", "900Mi", gap=500) == [("victim", None), ("culprit", None)]
    assert roles("100Mi") == [(None, None)]
    assert roles("800Mi", "900Mi") == [("culprit", None)] * 2


@pytest.mark.parametrize("threshold", [100, 2000, 20000])
@pytest.mark.parametrize("usage", ["602Mi", "150Mi"])
def test_the_pod_that_goes_last_is_the_culprit_whatever_the_thresholds_size(threshold, usage):
    figures = {"threshold": f"{threshold}Mi", "available": f"{threshold - 50}Mi"}
    victims = [failed(f"p{number}", low("20Mi", **figures), ago=200 - number) for number in range(8)]
    result = history(*victims, failed("hog", low(usage, "64Mi", **figures)), node(capacity="24Gi", allocatable="24Gi"))
    assert [each["culprit"] or each["role"] for each in result["evictions"]] == ["culprit", *["shop/hog"] * 8]
    assert [each["name"] for each in result["advice"] if each["code"] == "caused_shortage"] == ["shop/hog"]


def test_a_large_pod_that_was_never_evicted_is_pointed_out():
    kubelet = NodeNow(usage={("uid-hog", "main"): 602 * MIB})
    said = advice(failed("p", low("20Mi")), pod("hog", request="64Mi"), kubelet=kubelet)
    assert "shop/hog is still there, and now uses 602Mi with a request of 64Mi." in said


@pytest.mark.parametrize("kubelet", [None, replace(KUBELET, reserved=7471 * MIB)])
@pytest.mark.parametrize("usage", ["120Mi", "200Mi"])
def test_a_node_that_is_mostly_reserved_blames_its_reservation(kubelet, usage):
    small = node(capacity="7780Mi", allocatable="209Mi")
    evicted = failed("p", low(usage, threshold="100Mi", available="95Mi"))
    assert found(evicted, small, kubelet=kubelet, keys=["role"]) == [None]
    said = advice(evicted, small, kubelet=kubelet)
    assert "7.3Gi is reserved and 209Mi is left for pods" in said
    assert "ran its node short" not in said


def test_a_pod_with_an_empty_dir_is_not_cleared_by_a_figure_that_leaves_that_out():
    message = low("1Mi", "0", "ephemeral-storage")
    assert found(failed("p", message), keys=["role"]) == ["victim"]
    assert found(failed("p", message, spec={"volumes": [{"name": "v", "emptyDir": {}}]}), keys=["role"]) == [None]


@pytest.mark.parametrize(
    ("sources", "words"),
    [
        ({}, "Files in its memory-backed emptyDir cache count against the limit"),
        ({"kubelet": NodeNow(volumes={("uid-p", "cache"): 254 * MIB})}, "emptyDir cache take 254Mi"),
        ({"journal": logs(kills=[kill("p", "container", usage=MIB, limit=256 * MIB)])}, "held only 1Mi. Files in the"),
    ],
)
def test_a_limit_that_a_volume_fills_is_no_leak(sources, words):
    killed = pod("p", limit="256Mi", spec=IN_MEMORY, containerStatuses=stopped())
    killed["spec"]["containers"][0]["volumeMounts"] = [{"name": "cache"}]
    assert words in advice(killed, **sources)
    assert "leak" not in advice(killed, **sources)


def test_files_in_memory_are_named_also_once_the_pod_is_gone():
    journal = logs(kills=[kill("p", "pod", usage=MIB, limit=256 * MIB, shared=254 * MIB)])
    assert "such as a memory-backed emptyDir, took 254Mi" in advice(journal=journal)


@pytest.mark.parametrize("own", [None, "512Mi"])
def test_a_limit_of_the_whole_pod_is_raised_where_it_is_set(own):
    killed = pod("p", limit=own, spec={"resources": {"limits": {"memory": "512Mi"}}}, containerStatuses=stopped())
    assert "Try 768Mi for spec.resources.limits.memory" in advice(killed)


@pytest.mark.parametrize(("kind", "figure"), [("DaemonSet", 6668), ("ReplicaSet", 6968)])
def test_a_request_leaves_room_for_the_pods_overhead_and_for_what_runs_on_every_node(kind, figure):
    agent = pod("agent", request="300Mi")
    agent["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": kind, "name": "a", "controller": True}]
    evicted = failed("p", low("6000Mi"), spec={"overhead": {"memory": "200Mi"}})
    assert f"Set resources.requests.memory to {figure}Mi" in advice(evicted, agent)


@pytest.mark.parametrize(("kind", "figure"), [({}, 1536), ({"restartPolicy": "Always"}, 1168)])
def test_an_init_container_shares_the_node_with_the_others_only_as_a_sidecar(kind, figure):
    first = {"name": "first", "resources": {part: {"memory": "1Gi"} for part in ("requests", "limits")}, **kind}
    statuses = [stopped()[0] | {"name": "first"}]
    killed = pod("p", request="6000Mi", spec={"initContainers": [first]}, initContainerStatuses=statuses)
    assert f"Try {figure}Mi" in advice(killed)


def test_a_limit_that_the_node_cannot_hold_is_not_raised():
    said = advice(pod("p", limit="8Gi", containerStatuses=stopped()))
    assert ("bounds nothing" in said, "Try" in said) == (True, False)


def test_a_node_out_of_memory_is_told_its_threshold_and_the_daemon_that_was_the_largest():
    kills = [kill("p", "node", largest="backup", was_largest=False), kill(None, "node")]
    result = history(journal=logs(kills=kills), kubelet=KUBELET)
    assert [(each["role"], each["culprit"]) for each in result["evictions"]] == [("victim", "process backup")]
    assert {each["code"] for each in result["advice"]} == {"oom_node", "daemon_killed"}
    assert all("memory.available from 100Mi" in each["message"] for each in result["advice"])


@pytest.mark.parametrize(
    ("enforced", "words"),
    [(["pods", "kube-reserved"], "That is the reservation kube_reserved"), (["pods"], "the unit's MemoryMax")],
)
def test_a_daemon_that_is_killed_at_its_reservation_is_named_with_it(enforced, words):
    settings = {**SETTINGS, "enforceNodeAllocatable": enforced, "kubeReservedCgroup": "/runtime"}
    journal = logs(kills=[kill(None, "service", process="containerd", cgroup="/runtime.slice")])
    said = advice(journal=journal, kubelet=node_now(settings, SUMMARY))
    assert "killed containerd at the memory limit of 512Mi of cgroup /runtime.slice" in said
    assert words in said


def test_a_deleted_pod_has_the_owner_and_the_limits_of_its_siblings_and_the_owners_owner_is_named():
    objects = replica("web-6d4cf56db6-zzzzz", limit="900Mi"), event("web-6d4cf56db6-bbbbb", "Evicted", low("800Mi"))
    assert found(*objects, keys=["owner"]) == ["Deployment/web"]
    said = advice(*objects, owners={"shop/Deployment/web": "Kafka shop/queue"})
    assert "Set resources.requests.memory to 900Mi. Make any change in Kafka shop/queue" in said


def test_a_taint_on_a_dead_node_is_traced_to_that():
    assert "has not been Ready since" in advice(tainted("p"), event("p", "Started", ago=900), node(ready="Unknown"))


@pytest.mark.parametrize("seed", range(10))
def test_no_advice_names_a_limit_or_a_request_that_the_node_or_the_pods_own_limits_could_not_hold(seed):
    chance, named = random.Random(seed), 0
    for _case in range(60):
        room, request, beside = chance.randint(300, 9000), chance.randint(1, 200), chance.randint(0, 90)
        limit, of_pod = (chance.choice([None, chance.randint(300, 12000)]) for _each in range(2))
        limit = limit and min(limit, of_pod or limit)
        disk = chance.choice([None, chance.randint(10, 60_000)])
        usage, volume = chance.randint(request + 1, limit or of_pod or 12000), chance.randint(1, disk or 60_000)
        stop = chance.choice(
            [
                {"phase": "Failed", "reason": "Evicted", "message": low(f"{usage}Mi", f"{request}Mi")},
                {"phase": "Failed", "reason": "Evicted", "message": EMPTY_DIR.replace("1Gi", f"{volume}Mi")},
                {"containerStatuses": stopped()},
            ]
        )
        spec = {"resources": {"limits": {"memory": f"{of_pod}Mi"}}} if of_pod else {}
        subject = pod("p", limit=limit and f"{limit}Mi", request=f"{request}Mi", spec=spec, startTime=at(100), **stop)
        limits = {"ephemeral-storage": f"{disk}Mi"} if disk else {}
        other = {"name": "other", "resources": {"requests": {"memory": f"{beside}Mi"}, "limits": limits}}
        subject["spec"]["containers"].append(other)
        scope = chance.choice(["container", "node"])
        kills = [kill("p", scope, usage=usage * MIB, limit=(limit or of_pod or 0) * MIB)] * chance.randint(0, 1)
        is_known = chance.random() < 0.9
        subject["spec"]["nodeName"] = "a" if is_known else "unread"
        most = {
            "resources.requests.memory": min(room - beside, limit or room, (of_pod or 2**40) - beside),
            "resources.limits.memory": min(room - beside, of_pod or room),
            "spec.resources.limits.memory": room,
            "sizeLimit": min(50 * 1024, disk or 2**40),
        }
        result = history(subject, node(capacity=f"{room + 200}Mi", allocatable=f"{room}Mi"), journal=logs(kills=kills))
        for each in result["advice"]:
            figures = [int(figure) for figure in re.findall(r"(?:Try|\.memory to) (\d+)Mi", each["message"])]
            assert figures == ([each["value"] // MIB] if each["value"] else []), each
            assert all(is_known and figure <= most[each["setting"]] for figure in figures), (each, subject, room)
            named += len(figures)
    assert named > 10
