"""One pod, one answer, for names and periods as people type them."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.names import read_names
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.period import start_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.stopped_pods import (
    NOW,
    at,
    deleting,
    event,
    failed,
    history,
    killing,
    low,
    node,
    of_node,
    of_owner,
    pod,
    replica,
    stopped,
)

GONE, ROLLED, RUNNING = "web-7f8b9c5d44-bbbbb", "web-6d4cf56db6-ccccc", "web-7f8b9c5d44-ddddd"
CLUSTER = (
    replica(RUNNING),
    replica("web-hook-7f8b9c5d44-fffff"),
    event(GONE, "Evicted", low("20Mi")),
    failed("hog", low("900Mi"), ago=90),
    killing(ROLLED, 900),
    of_owner("ReplicaSet/web-6d4cf56db6", "SuccessfulDelete", f"Deleted pod: {ROLLED}", 900),
    of_owner("ReplicaSet/web-7f8b9c5d44", "SuccessfulCreate", f"Created pod: {RUNNING}", 910),
)


def waiting(reason):
    return [{"name": "main", "state": {"waiting": {"reason": reason}}}]


def in_namespace(namespace, name="p"):
    found = pod(name)
    found["metadata"] |= {"namespace": namespace, "uid": namespace}
    return found


def answer(asked, *objects):
    (found,) = history(*(objects or CLUSTER), asked=asked)["answers"]
    return found


@pytest.mark.parametrize(
    "typed", [GONE, f"shop/{GONE}", f"pod/{GONE}", f" {GONE.upper()} ", f"{GONE} -n shop", f"shop/pods/{GONE}", [GONE]]
)
def test_a_pod_is_told_what_happened_and_its_own_advice_comes_first(typed):
    result = history(*CLUSTER, asked=typed)
    (found,) = result["answers"]
    assert (found["name"], found["state"], found["cause"]) == (f"shop/{GONE}", "stopped", "node_pressure")
    assert found["message"].endswith("was low on memory. It gave way to shop/hog.")
    assert found["advice"].startswith("Container main used up to 20Mi")
    assert [each["pod"] for each in result["evictions"]] == [GONE]
    assert [each["about"] for each in result["advice"]] == ["workload", "node"]


@pytest.mark.parametrize(
    "typed", ["web", "shop/web", "deploy/web", "deployment.apps/web", "shop/Deployment/web", "deploy web -n shop"]
)
def test_a_workload_is_told_of_its_pods_and_not_of_a_namesakes(typed):
    found = answer(typed)
    assert (found["name"], found["state"], found["cause"]) == ("shop/Deployment/web", "running", "node_pressure")
    assert found["message"].startswith("shop/Deployment/web has 1 pod running.")
    assert found["message"].endswith("2 terminations: 1 rollout, 1 node_pressure.")


@pytest.mark.parametrize(
    ("asked", "objects", "state", "words"),
    [
        (RUNNING, (), "running", f"is still running on a. Nothing shows a termination since {at(3600)}."),
        (ROLLED, (), "stopped", "was replaced in a rollout."),
        ("nothing", (), "no_trace", f"none has left a trace since {at(3600)}."),
        ("wbe-hook", (), "no_trace", "Did you mean shop/web-hook?"),
        ("other/web", (), "no_trace", "Did you mean shop/web"),
        ("sts/web", (), "no_trace", "Did you mean shop/web"),
        (GONE[:-2], (), "stopped", f"shop/{GONE} was evicted"),
        ("web-7f8", (), "running", "shop/web-7f8* has 1 pod running."),
        ("we", (), "no_trace", "Did you mean shop/web, shop/web-hook?"),
        ("db-1", [pod("db-10")], "no_trace", "Did you mean shop/db-10?"),
        ("etcd", [pod("etcd-a")], "running", "shop/etcd-a is still running"),
        ("p", [deleting("p")], "stopped", "It is still Terminating."),
        ("web-h*", (), "running", "has 1 pod running"),
        ("p", [failed("p", low(), ago=89000)], "stopped", "was evicted"),
        ("p", [pod("p"), node(ready="Unknown")], "running", f"its node a has not been Ready since {at(400)}"),
        ("p", [pod("p", containerStatuses=stopped(100, "Error", code=1))], "running", "container main crashed."),
        ("db-0", [pod("db-0", created=50), killing("db-0", uid="old")], "running", "an earlier pod of that name"),
        ("p", [pod("p", node=None, phase="Pending")], "pending", "shop/p is Pending."),
        ("p", [killing("p"), of_node("NodeNotSchedulable")], "stopped", "cordoned, as by kubectl drain"),
        ("p", [pod("p", containerStatuses=waiting("CrashLoopBackOff"))], "running", "is still on a, but container"),
        ("db", [killing("db-0")], "stopped", "shop/db-0 stopped for a cause that is unknown."),
    ],
)
def test_there_is_always_an_answer(asked, objects, state, words):
    found = answer(asked, *objects)
    assert found["state"] == state
    assert words in found["message"]


def test_a_name_that_two_namespaces_have_gets_an_answer_for_each():
    answers = history(in_namespace("lab", "hog"), *CLUSTER, asked="hog,shop/hog")["answers"]
    assert [(each["name"], each["state"]) for each in answers] == [("shop/hog", "stopped"), ("lab/hog", "running")]


def test_namespaces_that_get_no_answer_are_named():
    assert "also in f, g:" in history(*map(in_namespace, "abcdefg"), asked="p")["answers"][-1]["message"]


def test_a_namespace_may_be_named_like_a_kind():
    assert answer("jobs/p", in_namespace("jobs"), pod("p"))["name"] == "jobs/p"


def test_a_pod_that_does_not_start_is_told_the_warning_that_says_why():
    stuck = pod("p", phase="Pending", containerStatuses=waiting("ContainerCreating"))
    warnings = [
        ("FailedMount", 'secret "tls" not found', 90),
        ("Failed", "Error: ErrImagePull", 80),
        ("BackOff", "", 70),
    ]
    found = answer("p", stuck, *(event("p", *each, type="Warning") for each in warnings))
    assert [each["text"] for each in found["evidence"]] == ['FailedMount: secret "tls" not found']


@pytest.mark.parametrize(
    ("asked", "warning"),
    [
        ("p", event("p", "FailedScheduling", "no room", by="default-scheduler", type="Warning")),
        ("deploy/web", of_owner("ReplicaSet/web-6d4cf56db6", "FailedCreate", "no room", type="Warning")),
    ],
)
def test_a_pod_that_never_ran_has_left_a_trace_all_the_same(asked, warning):
    assert answer(asked, warning)["evidence"][0]["text"].endswith("no room")
    assert answer("other", warning)["evidence"] == []


def test_nobody_is_sent_to_a_log_that_is_not_there():
    probed = killing("p", message="Container main failed liveness probe, will be restarted")
    assert "kubectl logs" in answer("p", probed, pod("p"))["advice"]
    assert "kubectl logs" not in answer("p", probed)["advice"]
    statuses = stopped(100, "StartError", code=128)
    statuses[0]["lastState"]["terminated"]["message"] = "stat /nope: no such file"
    found = answer("p", pod("p", containerStatuses=statuses))
    assert "kubectl logs" not in found["advice"]
    assert found["evidence"][0]["text"].endswith("no such file")


@pytest.mark.parametrize("typed", ["a/b/c/d", "web=1", "{{ 7 }}", "*", "-n shop", "*/web"])
def test_what_cannot_be_a_name_is_refused(typed):
    with pytest.raises(EvictionError, match="explain_pod"):
        read_names(typed, "explain_pod")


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
