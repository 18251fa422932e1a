"""Judging a rollout by its pods, in states that a small lab does not reach."""

from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model import rollout

LONG_AGO, NOW = "1970-01-01T00:00:00Z", 3600


def pod(node, ready=True, current=True, since=LONG_AGO, **container):
    return {
        "metadata": {"name": node, "uid": node, "creationTimestamp": since},
        "spec": {"nodeName": node, "current": current},
        "status": {"conditions": [{"type": "Ready", "status": str(ready)}], "containerStatuses": [container]},
    }


def progress(pods, desired, excused=(), observed=2):
    workload = {
        "metadata": {"generation": 2},
        "spec": {},
        "status": {"observedGeneration": observed, "desiredNumberScheduled": desired},
    }
    return rollout.progress(workload, pods, lambda each: each["spec"]["current"], excused)


def test_a_node_that_was_down_before_holds_nothing_up():
    pods = [pod("a"), pod("b", ready=False, current=False)]
    assert progress(pods, 2).waiting == ["b is not yet replaced"]
    assert progress(pods, 2, rollout.already_down(pods, NOW)).waiting == []


def test_no_excuse_for_a_pod_that_is_starting_or_when_all_are_down():
    assert rollout.already_down([pod("a"), pod("b", ready=False, since="1970-01-01T00:59:50Z")], NOW) == set()
    assert rollout.already_down([pod("a", ready=False), pod("b", ready=False)], NOW) == set()


def test_missing_pods_and_a_stale_status_are_awaited():
    assert progress([pod("a")], 2).waiting == ["1 of 2 pods exist"]
    assert progress([pod("a")], 1, observed=1).waiting


def test_a_restart_between_two_looks_shows():
    assert progress([pod("a", restartCount=0)], 1).ready != progress([pod("a", restartCount=1)], 1).ready


def test_only_a_new_pod_can_break_the_rollout():
    crashing = {
        "ready": False,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"exitCode": 2}},
    }
    found = progress([pod("old", current=False, **crashing), pod("new", **crashing)], 2)
    assert [rollout.failure(each) for each in found.broken] == ["new keeps exiting with status 2"]
