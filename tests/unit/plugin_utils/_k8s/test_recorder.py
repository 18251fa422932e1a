"""The Events that drains and taints leave. A simulated cluster stands in for the API."""

import pytest
from ansible_collections.headroom.eviction.plugins.action import node_taint, pod_evict
from support.actions import action_of
from support.fleet_simulation.cluster import Cluster

WORK = {
    "drain": (pod_evict, {}, "EvictedByDrain", "ada evicted the pod to drain node a"),
    "taint": (
        node_taint,
        {"taints": ["example.com/repair:NoExecute"]},
        "NodeTainted",
        "ada gave node a the taint example.com/repair:NoExecute, which the pod does not tolerate",
    ),
}


@pytest.fixture
def cluster(server):
    cluster = Cluster()
    for name in "ab":
        cluster.add_node(name)
    cluster.add_workload("web", 3, on="aab")
    review = {"metadata": {}, "status": {"userInfo": {"username": "ada"}}}
    cluster.objects["/apis/authentication.k8s.io/v1/selfsubjectreviews"] = review
    server.script = lambda request: cluster.handle(request.method, request.path, request.query, request.body)
    return cluster


@pytest.fixture(params=WORK.values(), ids=WORK)
def work(request, access):
    module, options, *expected = request.param

    def run(**more):
        return action_of(module.ActionModule, {**access, "nodes": "a", **options}, **more).run(task_vars={})

    return run, tuple(expected)


def test_each_removed_pod_is_told_who_and_why_once(cluster, work):
    run, expected = work
    assert [run()["changed"], run()["changed"]] == [True, False]
    assert sorted(each["involvedObject"]["uid"] for each in cluster.events) == sorted(dict(cluster.removed))
    assert [(each["reason"], each["message"]) for each in cluster.events] == [expected] * 2


def test_check_mode_writes_none(cluster, work):
    assert work[0](check_mode=True)["changed"]
    assert cluster.events == []


def test_an_account_that_may_not_write_events_still_does_the_work(cluster, work):
    cluster.forbidden += ["POST .*/events", "selfsubjectreviews"]
    result = work[0]()
    assert (result.get("failed"), cluster.on("a")) == (None, [])
    assert [each.partition(":")[0] for each in result["warnings"]] == ["events_not_written"]
