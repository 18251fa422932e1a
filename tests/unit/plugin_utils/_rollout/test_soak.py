"""What a soak finds. A scripted server stands in for the API."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout import soak
from support.objects import READY, node, pod

OOM = {"containerStatuses": [{"name": "main", "state": {}, "lastState": {"terminated": {"reason": "OOMKilled"}}}]}
#: An evicted pod that exits with 0.
CLEANLY = {"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet", "message": "low on resource"}
LIMITED = {"name": "main", "resources": {"limits": {"memory": "1Gi"}}}


def killed(name, container=None, **spec):
    return pod(name, status=OOM, containers=[container or {"name": "main"}], **spec)


def event(reason, message, host="n", uid="p", second=0):
    about = {"uid": uid, "namespace": "ns", "name": uid}
    said = {"reason": reason, "message": message, "count": 1, "lastTimestamp": f"2026-01-01T00:00:{second:02}Z"}
    return {"metadata": {"name": "e", "uid": "e"}, "involvedObject": about, "source": {"host": host}, **said}


@pytest.fixture
def look(server, api):
    def look(conditions=READY, pods=(), events=()):
        def answer(request):
            if request.path.endswith("/events"):
                return {"items": [each for each in events if f"reason={each['reason']}" in str(request.query)]}
            if request.path.endswith("/pods"):
                return {"items": list(pods)}
            found = {**node("n"), "status": {"conditions": conditions}}
            return (404, {"kind": "Status", "reason": "NotFound"}) if conditions is None else found

        server.script = answer
        return soak.look(api, ["n"])["n"]

    return look


@pytest.mark.parametrize(
    ("state", "kinds"),
    [
        ({"pods": [pod("p")]}, []),
        ({"conditions": [{"type": "Ready", "status": "Unknown"}]}, ["not_ready"]),
        ({"conditions": None}, ["not_ready"]),
        ({"conditions": [*READY, {"type": "DiskPressure", "status": "True"}]}, ["pressure"]),
        ({"pods": [pod("p", status={"reason": "Evicted"})], "events": [event("Evicted", "low")]}, ["eviction"]),
        ({"events": [event("Evicted", "The node was low on resource: memory.")]}, ["eviction"]),
        ({"pods": [pod("p", status={"phase": "Succeeded", "conditions": [CLEANLY]})]}, ["eviction"]),
        ({"pods": [pod("p", status={"phase": "Succeeded"})]}, []),
        ({"events": [event("Evicted", "low", host="another")]}, []),
        ({"events": [event("Evicted", 'Usage of EmptyDir volume "x" exceeds the limit "1Mi".')]}, []),
        ({"pods": [killed("p")]}, ["oom_kill"]),
        ({"pods": [killed("p", LIMITED)]}, []),
        ({"pods": [killed("p", resources=LIMITED["resources"])]}, []),
        ({"events": [event("SystemOOM", "System OOM encountered")]}, ["oom_kill"]),
        ({"events": [event("Starting", "Starting kubelet."), event("SystemOOM", "replayed", second=1)]}, []),
        ({"events": [event("Starting", "Starting kubelet."), event("SystemOOM", "new", second=20)]}, ["oom_kill"]),
        ({"events": [event("Starting", "Starting kubelet.", "another"), event("SystemOOM", "new")]}, ["oom_kill"]),
    ],
)
def test_each_kind_is_found_once(look, state, kinds):
    assert [each.kind for each in look(**state)] == kinds


def test_a_replica_that_is_killed_like_its_siblings_is_not_new_but_a_repeated_system_oom_is(look):
    assert look(pods=[killed("p")])[0].key == look(pods=[killed("q")])[0].key
    once = event("SystemOOM", "System OOM encountered")
    assert look(events=[once])[0].key != look(events=[{**once, "count": 2}])[0].key
