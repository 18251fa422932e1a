"""One pod, one answer, for names and periods as people type them."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.names import read_names
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.period import start_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.stopped_pods import NOW, at, event, failed, history, killing, low, node, of_owner, pod, replica, stopped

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
        ("web-h*", (), "running", "has 1 pod running"),
        ("p", [failed("p", low(), ago=89000)], "stopped", "was evicted"),
        ("p", [pod("p"), node(ready="Unknown")], "running", f"its node a has not been Ready since {at(400)}"),
        ("p", [pod("p", containerStatuses=stopped(100, "Error", code=1))], "running", "container main crashed."),
        ("db-0", [pod("db-0", created=50), killing("db-0", uid="old")], "running", "an earlier pod of that name"),
        ("p", [pod("p", node=None, phase="Pending")], "pending", "shop/p is Pending."),
        ("db", [killing("db-0")], "stopped", "shop/db-0 stopped for a cause that is unknown."),
    ],
)
def test_there_is_always_an_answer(asked, objects, state, words):
    found = answer(asked, *objects)
    assert found["state"] == state
    assert words in found["message"]


def test_a_name_that_two_namespaces_have_gets_an_answer_for_each():
    other = pod("hog")
    other["metadata"] |= {"namespace": "lab", "uid": "other"}
    answers = history(other, *CLUSTER, asked="hog")["answers"]
    assert [(each["name"], each["state"]) for each in answers] == [("shop/hog", "stopped"), ("lab/hog", "running")]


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
