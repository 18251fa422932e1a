"""The runner around any kind of drill. The kind and the API server are stand-ins."""

from types import SimpleNamespace

import pytest
from ansible_collections.headroom.eviction.plugins.action.eviction_check import ARGUMENT_SPEC
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills import marks, runner
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.kinds.base import Kind
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.model.verdicts import Judgement
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.task import Task
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError, Finding
from support import objects

EVICTED = {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."}
REJECTED = {"phase": "Failed", "reason": "NodeAffinity"}
TURNED_AWAY = {"phase": "Failed", "reason": "Evicted", "message": "The node had condition: [MemoryPressure]."}


def pod(name, status=None, **metadata):
    return objects.pod(name, status=status, metadata=metadata)


@pytest.fixture
def cluster(server):
    state = SimpleNamespace(node=objects.node("n"), pods=[pod("web")], requests=server.requests)
    state.node["kind"] = "Node"

    def answer(request):
        if request.path == "/api/v1/nodes/n":
            state.node = request.body if request.method == "PUT" else state.node
            return state.node
        if request.query.get("watch"):
            return 403, {"kind": "Status", "code": 403, "reason": "Forbidden", "message": "no watch"}
        if request.path.endswith(("/pods", "/events")):
            return {"kind": "List", "metadata": {}, "items": state.pods if request.path.endswith("/pods") else []}
        return 404, {"kind": "Status", "code": 404, "reason": "NotFound", "message": "not found"}

    server.script = answer
    return state


@pytest.fixture
def drill(cluster, access, monkeypatch):
    """Runs a drill whose provocation is a function, and returns its result, failed or not."""

    def run(provoke=lambda drill: None, guards=(), check_mode=False, **options):
        class Scripted(Kind):
            exclusive = True

            def plan(self):
                return list(guards)

            def run(self):
                return provoke(self.drill) or Judgement("evicted", None, "It went.")

        monkeypatch.setitem(runner.KINDS, "scripted", Scripted)
        defaults = {name: spec.get("default") for name, spec in ARGUMENT_SPEC.items()}
        params = {**defaults, **access, "kind": "scripted", "node": "n", **options}
        try:
            return runner.check(Task(params, check_mode, {}, lambda _given: None))
        except EvictionError as error:
            return error.as_result()

    return run


def writes(cluster):
    return [request.method for request in cluster.requests if request.method != "GET"]


def is_locked(cluster):
    return marks.DRILL in cluster.node["metadata"].get("annotations", {})


def test_the_node_is_locked_for_the_drill_only(drill, cluster):
    during = []
    result = drill(lambda _given: during.append(is_locked(cluster)))
    assert (result["passed"], result["lost_pods"], during, is_locked(cluster)) == (True, [], [True], False)


def test_another_drills_lock_is_respected(drill, cluster):
    inner = []
    drill(lambda _given: inner.append(drill()))
    assert inner[0]["code"] == "drill_in_progress"


def test_everything_is_undone_last_first_even_past_a_failure(drill, cluster):
    undone = []

    def stuck():
        raise EvictionError("timeout", "A pod stays.")

    def provoke(running):
        for undo in (lambda: undone.append("first"), stuck, lambda: undone.append("last")):
            running.defer(undo)

    result = drill(provoke)
    assert (result["code"], undone, is_locked(cluster)) == ("cleanup_failed", ["last", "first"], False)


def test_a_guard_and_check_mode_write_nothing(drill, cluster):
    guard = Finding("workload_at_risk", "It would take ns/web.")
    assert drill(guards=[guard])["code"] == drill(guards=[guard], check_mode=True)["code"] == guard.code
    assert drill(check_mode=True)["passed"] is None
    assert writes(cluster) == []
    assert drill(guards=[guard], allow=["workload_at_risk"])["findings"] == [guard.as_dict()]


def test_a_misspelt_guard_is_refused(drill):
    assert "workload_at_risk" in drill(allow=["workload_risk"])["msg"]


def test_a_control_plane_that_only_its_distribution_marks_is_left_out(drill, cluster):
    cluster.node["metadata"]["labels"]["node.kubernetes.io/microk8s-controlplane"] = "microk8s-controlplane"
    assert drill(skip_control_plane=True)["skipped"]
    assert writes(cluster) == []


@pytest.mark.parametrize(
    ("after", "lost"),
    [
        ([pod("web", EVICTED), pod("old", EVICTED)], ["ns/web"]),
        ([pod("web", REJECTED)], ["ns/web"]),
        ([pod("web"), pod("new", EVICTED)], ["ns/new"]),
        ([pod("web", {"phase": "Succeeded"}), pod("new"), pod("late", TURNED_AWAY)], []),
        ([pod("web"), pod("probe", EVICTED, labels={marks.DRILL: "1"})], []),
        ([], []),
    ],
    ids=["evicted", "rejected", "newcomer", "own reasons", "a probe", "deleted by its owner"],
)
def test_a_real_pod_that_is_lost_fails_the_drill_by_name(drill, cluster, after, lost):
    cluster.pods += [pod("old", EVICTED), pod("probe", labels={marks.DRILL: "1"})]
    result = drill(lambda _given: setattr(cluster, "pods", after))
    assert [each["pod"] for each in result["lost_pods"]] == lost
    assert result.get("code") == ("workload_disturbed" if lost else None)
    assert all(name in result["msg"] for name in lost)


def test_the_pods_are_looked_at_even_if_the_drill_breaks_off(drill, cluster):
    def provoke(_drill):
        cluster.pods = [pod("web", EVICTED)]
        raise EvictionError("signal_unavailable", "No figures.")

    result = drill(provoke)
    assert result["code"] == "workload_disturbed"
    assert "ns/web" in result["msg"]
    assert "No figures." in result["msg"]
