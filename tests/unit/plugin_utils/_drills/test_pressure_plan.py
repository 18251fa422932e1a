"""A pressure drill plans by the limits that are in force. The API server and its kubelet are stand-ins."""

import pytest
from ansible_collections.headroom.eviction.plugins.action.eviction_check import ARGUMENT_SPEC
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills import runner
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.kinds import pressure_plan
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.task import Task
from support import objects

MI = 2**20
#: They leave the pods' cgroup 400Mi of the node's 4Gi.
SETTINGS = {
    "enforceNodeAllocatable": ["pods"],
    "systemReserved": {"memory": "3696Mi"},
    "evictionHard": {"memory.available": "200Mi"},
}


def memory(mebibytes):
    return {"availableBytes": mebibytes * MI, "workingSetBytes": 0}


@pytest.fixture
def planned_limit(server, access):
    """Returns the pods' limit that a drill goes by if the kubelet reports these in turn, and then keeps to the last."""

    def plan(*reported):
        node, limits = objects.node("n"), list(reported)
        node["status"]["capacity"] = {"memory": "4Gi"}

        def answer(request):
            if request.path.endswith("/stats/summary"):
                pods = {"name": "pods", "memory": memory(limits.pop(0) if limits[1:] else limits[0])}
                return {"node": {"memory": memory(4096), "systemContainers": [pods]}}
            if request.path.endswith("/pods"):
                return {"kind": "List", "metadata": {}, "items": []}
            known = {"/api/v1/nodes/n": node, "/api/v1/nodes/n/proxy/configz": {"kubeletconfig": SETTINGS}}
            return known.get(request.path) or (404, {"kind": "Status", "code": 404, "reason": "NotFound"})

        server.script = answer
        defaults = {name: spec.get("default") for name, spec in ARGUMENT_SPEC.items()}
        params = {**defaults, **access, "kind": "allocatable", "node": "n"}
        return runner.check(Task(params, True, {}, lambda _given: None))["threshold"]["available"] // MI

    return plan


def test_the_limit_from_before_a_restart_is_waited_out(planned_limit):
    assert planned_limit(600, 400) == 400


def test_a_limit_that_stays_is_believed_whatever_the_settings_say(planned_limit, monkeypatch):
    monkeypatch.setattr(pressure_plan, "_OLD_LIMIT_SECONDS", 0.5)
    assert planned_limit(600) == 600
