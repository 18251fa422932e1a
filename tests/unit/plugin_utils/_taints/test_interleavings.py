"""node_taint and pod_evict under exact orders of events, which a stand-in server plays."""

import pytest
from ansible_collections.headroom.eviction.plugins.action import eviction_forecast_info, node_taint, pod_evict
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.task import Task
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.objects import node, pod
from support.scripted_server import Stream


@pytest.fixture
def run(access):
    def running(module, **options):
        defaults = {name: spec.get("default") for name, spec in module.ARGUMENT_SPEC.items()}
        try:
            task = Task({**defaults, **access, **options}, False, {}, running.warnings.append)
            return module.ActionModule(*[None] * 5).execute(task, {})
        except EvictionError as error:
            return error.as_result()

    running.warnings = []
    return running


def listing(*items):
    return {"items": list(items), "metadata": {"resourceVersion": "1"}}


def test_report_19_a_stale_read_conflicts_and_keeps_the_other_writers_taint(server, run):
    a, c = {"key": "a", "effect": "NoSchedule"}, {"key": "c", "effect": "NoSchedule"}
    b = {"key": "b", "effect": "NoExecute", "timeAdded": "2020-02-02T02:02:02Z"}
    server.script = [node("n", [a], version="1"), (409, {}), node("n", [a, b], version="2"), {}]
    assert run(node_taint, nodes="n", taints="c:NoSchedule")["changed"]
    patches = [request.body for request in server.requests if request.method == "PATCH"]
    assert [(each["metadata"]["resourceVersion"], each["spec"]["taints"]) for each in patches] == [
        ("1", [a, c]),
        ("2", [a, b, c]),
    ]


def test_a_partial_failure_lists_what_was_and_was_not_done(server, run):
    def script(request):
        if request.method == "GET":
            return listing(node("a"), node("b"), node("c"))
        return (403, {"message": "denied by a webhook"}) if request.path.endswith("/b") else {}

    server.script = script
    result = run(node_taint, label_selectors="x", taints="k:NoSchedule")
    assert (result["code"], result["changed"], result["changed_nodes"]) == ("partial_failure", True, ["a", "c"])
    assert [(each["node"], each["code"]) for each in result["failed_nodes"]] == [("b", "forbidden")]


def test_a_general_failure_stops_early_and_accounts_for_every_node(server, run):
    server.script = lambda r: listing(*(node(f"n{n}") for n in range(200))) if r.method == "GET" else (403, {})
    result = run(node_taint, label_selectors="x", taints="k:NoSchedule")
    assert (result["code"], result["changed"]) == ("forbidden", False)
    assert len(result["failed_nodes"]) + len(result["untried_nodes"]) == 200
    assert len(result["untried_nodes"]) > 100


def test_report_18_a_deletion_ahead_of_its_toleration_is_called_early(server, run):
    patient = pod("p", tolerations=[{"operator": "Exists", "tolerationSeconds": 60}])
    server.script = [node("n"), listing(patient), listing(), {}, listing(patient), Stream([("DELETED", patient)])]
    (eviction,) = run(node_taint, nodes="n", taints="k:NoExecute", wait=True)["evictions"]
    assert (eviction["expected_seconds"], eviction["timing"]) == (60, "early")


def test_a_wait_that_is_forbidden_still_reports_the_write(server, run):
    server.script = [node("n"), listing(pod("p")), listing(), {}, listing(pod("p")), (403, {})]
    result = run(node_taint, nodes="n", taints="k:NoExecute", wait=True)
    assert (result["code"], result["changed"], result["changed_nodes"]) == ("forbidden", True, ["n"])
    assert result["msg"].startswith("The taints are in place. Cannot watch pods")


def test_a_system_taint_needs_leave(server, run):
    server.script = [node("n")]
    assert run(node_taint, nodes="n", taints="node.kubernetes.io/disk-pressure:NoSchedule")["code"] == "system_taint"


def test_a_replacement_under_the_same_name_is_neither_evicted_nor_awaited(server, run):
    old, new = pod("db-0"), pod("db-0", uid="new")
    server.script = [node("n"), listing(old), {}, (409, {}), listing(new), listing(new)]
    assert "failed" not in run(pod_evict, nodes="n", cordon=False)
    evictions = [request.body["deleteOptions"] for request in server.requests if request.method == "POST"]
    assert [each["preconditions"]["uid"] for each in evictions] == ["db-0", "db-0"]
    assert server.script == []


def test_a_pod_that_lands_just_before_the_cordon_is_evicted_despite_passing_faults(server, run):
    server.script = [node("n"), listing(), {}, listing(pod("late")), (500, {}), (429, {}), {}, listing()]
    assert [each["pod"] for each in run(pod_evict, nodes="n")["evicted"]] == ["ns/late"]


def test_one_silent_kubelet_does_not_cost_the_forecast_for_the_others(server, run):
    def script(request):
        if "/down/" in request.path:
            return 503, {"message": "no route to host"}
        return {"/api/v1/nodes": listing(node("down"), node("up")), "/api/v1/pods": listing()}.get(
            request.path, {"kubeletconfig": {"maxPods": 110}, "node": {"nodeName": "up"}}
        )

    server.script = script
    result = run(eviction_forecast_info, label_selectors="x", signal="pid.available")
    assert [each["node"] for each in result["victim_order"] + result["unread"]] == ["up", "down"]
    assert "leaves out down" in run.warnings[0]


@pytest.mark.parametrize(
    ("module", "options"),
    [
        (node_taint, {"taints": "k:NoSchedule"}),
        (node_taint, {"taints": "k:NoSchedule", "nodes": [], "label_selectors": ""}),
        (node_taint, {"taints": "k:NoSchedule", "label_selectors": ["a=b", ""]}),
        (node_taint, {"taints": "k:NoSchedule", "nodes": "n", "max_evictions": "-1"}),
        (node_taint, {"nodes": "n"}),
        (node_taint, {"nodes": "n", "state": "absent", "exclusive": True}),
        (node_taint, {"per_node": {}}),
        (pod_evict, {"nodes": "n", "label_selectors": "a=b"}),
        (pod_evict, {"nodes": "n", "degradation_allowed": True}),
        (pod_evict, {"nodes": "n", "grace_period": 0}),
        (pod_evict, {"nodes": "n", "timeout": "soon"}),
        (eviction_forecast_info, {"nodes": "n"}),
        (eviction_forecast_info, {"nodes": "n", "signal": "memory.available", "taints": []}),
        (eviction_forecast_info, {"nodes": "n", "signal": "memory"}),
        (eviction_forecast_info, {"nodes": "n", "kubelet": {"hrad": "memory.available<1Gi"}}),
    ],
)
def test_bad_options_fail_before_any_request(server, run, module, options):
    assert run(module, **options)["code"] in ("invalid_option", "invalid_value")
    assert server.requests == []
