"""Which pods a restart has cost, and which went for reasons of their own."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.pod_losses import describe, lost
from support.objects import pod
from support.running_pods import STARTED, deleting, ended, event, rejected, running, with_status

SERVER, JOB, LOOPING = running(), running(restartPolicy="Never"), running(restarts=4)
LIMITED = running(container={"resources": {"limits": {"memory": "1Gi"}}})
STOPPING = event("Killing", "Stopping container main")
PROBE = event("Killing", "Container main failed liveness probe, will be restarted")
STORAGE = 'Usage of EmptyDir volume "v" exceeds the limit "1Mi". '

LOSSES = {
    "rejected": (SERVER, rejected(SERVER), [], "NodeAffinity"),
    "rejected for a reason of a later release": (SERVER, rejected(SERVER, "Novel"), [], "Novel"),
    "rejected in a crash loop": (LOOPING, rejected(LOOPING), [], "NodeAffinity"),
    "rejected and being deleted": (SERVER, deleting(rejected(SERVER)), [], "NodeAffinity"),
    "rejected and gone": (SERVER, None, [event("OutOfexample.com/gpu")], "OutOfexample.com/gpu"),
    "evicted": (JOB, rejected(JOB, "Evicted", "The node was low on resource: memory."), [], "Evicted"),
    "being evicted": (SERVER, SERVER, [event("Evicted"), STOPPING], "Evicted"),
    "deleted while the node was not ready": (
        SERVER,
        deleting(SERVER, "DeletionByTaintManager"),
        [],
        "DeletionByTaintManager",
    ),
    "within its grace period": (SERVER, SERVER, [event("Killing", "Container main definition changed")], "Killing"),
    "job stopped by the kubelet": (JOB, ended(JOB, 0, 5, "Completed", again=False), [STOPPING], "Killing"),
    "new sandbox": (LOOPING, ended(LOOPING, 1, 5), [event("SandboxChanged")], "SandboxChanged"),
    "vanished": (JOB, ended(JOB, 255, 5, "Unknown", again=False), [], "Unknown"),
    "killed by a signal": (SERVER, ended(SERVER, 137, 5), [], "Error"),
    "killed at the limit of all pods": (JOB, ended(JOB, 137, 5, "OOMKilled", again=False), [], "OOMKilled"),
    "steady until now": (SERVER, ended(SERVER, 2, 60), [], "Error"),
    "steady since a crash long ago": (LOOPING, ended(LOOPING, 2, 600), [PROBE], "Error"),
}
OWN_REASONS = {
    "untouched": (SERVER, SERVER, []),
    "another pod's event": (SERVER, SERVER, [event("Evicted", uid="other")]),
    "finished": (JOB, with_status(ended(JOB, 0, 999, "Completed", again=False), phase="Succeeded"), []),
    "failed": (JOB, with_status(ended(JOB, 143, 999, again=False), phase="Failed"), []),
    "past its deadline": (JOB, rejected(JOB, "DeadlineExceeded"), [STOPPING]),
    "being stopped at its deadline": (JOB, JOB, [event("DeadlineExceeded"), STOPPING]),
    "over its storage limit": (SERVER, rejected(SERVER, "Evicted", STORAGE), [STOPPING]),
    "over its memory limit": (LIMITED, ended(LIMITED, 137, 5, "OOMKilled"), []),
    "over its memory limit, unexplained": (LIMITED, ended(LIMITED, 137, 5), []),
    "first crash": (SERVER, ended(SERVER, 1, 59), []),
    "crash loop that was up": (LOOPING, ended(LOOPING, 137, 599), []),
    "exits now and then": (SERVER, ended(SERVER, 0, 3600, "Completed"), []),
    "failed its probe": (SERVER, ended(SERVER, 137, 5), [PROBE]),
    "being deleted": (SERVER, deleting(SERVER), [STOPPING]),
    "deleted": (SERVER, None, [STOPPING]),
    "replaced under its name": (SERVER, rejected(pod("p", uid="new")), []),
    "drained": (SERVER, deleting(SERVER, "EvictionByEvictionAPI"), [STOPPING]),
    "given another image": (SERVER, ended(running(container={"image": "app:2"}), 143, 999), [STOPPING]),
    "not yet admitted": (pod("p", status={"phase": "Pending"}), rejected(SERVER), []),
    "already on its way out": (deleting(SERVER), rejected(SERVER), []),
    "already failed": (rejected(SERVER), rejected(SERVER), []),
}


@pytest.mark.parametrize(("before", "after", "events", "reason"), LOSSES.values(), ids=LOSSES)
def test_a_loss_is_named_with_its_reason(before, after, events, reason):
    assert [(each.pod, each.reason) for each in lost([before], [after] if after else [], events)] == [("ns/p", reason)]


@pytest.mark.parametrize(("before", "after", "events"), OWN_REASONS.values(), ids=OWN_REASONS)
def test_a_pod_that_went_its_own_way_is_no_loss(before, after, events):
    assert lost([before], [after] if after else [], events) == []


def test_a_deletion_for_someones_taint_is_no_loss():
    after = [deleting(SERVER, "DeletionByTaintManager")]
    assert not lost([SERVER], after, taints=[{"key": "example.com/repair", "effect": "NoExecute"}])
    assert lost([SERVER], after, taints=[{"key": "node.kubernetes.io/not-ready", "effect": "NoExecute"}])


def test_an_api_eviction_counts_on_request():
    assert lost([SERVER], [deleting(SERVER, "EvictionByEvictionAPI")], api_evictions=True)


def test_a_static_pod_is_followed_from_one_mirror_to_the_next():
    old, new = (running(metadata={"uid": uid, "annotations": {"kubernetes.io/config.mirror": "own"}}) for uid in "ab")
    assert not lost([old], [new])
    assert describe(lost([old], [ended(new, 137, 5)])) == "1 pod: ns/p (container main, Error: exit code 137)"
    assert lost([old], [new], [event("Killing", uid="own")])


def test_a_sidecar_may_be_stopped_only_once_the_work_is_done():
    before = running(restartPolicy="Never", initContainers=[{"name": "proxy", "restartPolicy": "Always"}])
    before = with_status(before, initContainerStatuses=[{"name": "proxy", "state": {"running": {}}}])
    stopping = [event("Killing", "Stopping container proxy", container="proxy")]
    assert [each.container for each in lost([before], [before], stopping)] == ["proxy"]
    assert not lost([before], [ended(before, 0, 5, again=False)], stopping)


def test_a_pending_resize_may_restart_its_container():
    before = running(container={"resources": {"requests": {"memory": "2Gi"}}})
    before["status"]["containerStatuses"][0]["allocatedResources"] = {"memory": "1Gi"}
    assert not lost([before], [before], [event("Killing", "Container main resize requires restart")])


def test_a_container_that_died_while_the_kubelet_was_down_is_not_blamed_on_its_repair():
    after, events = [ended(SERVER, 255, 900, "Unknown")], [event("SandboxChanged")]
    assert [bool(lost([SERVER], after, events, since=STARTED + second)) for second in (900.9, 901)] == [True, False]
