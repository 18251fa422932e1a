"""node_taint and pod_evict under exact orders of events, which a stand-in server plays."""

import json

import pytest
from ansible_collections.headroom.eviction.plugins.action import eviction_forecast_info, node_taint, pod_evict
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.task import Task
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.objects import node, pod
from support.scripted_server import HANG_UP, Stream

#: The answers to the question who we are, and to the Event on one pod.
RECORDED = ({}, {})


@pytest.fixture
def run(access):
    def running(module, check=False, **options):
        defaults = {name: spec.get("default") for name, spec in module.ARGUMENT_SPEC.items()}
        try:
            task = Task({**defaults, **access, **options}, check, {}, running.warnings.append)
            return module.ActionModule(*[None] * 6).execute(task, {})
        except EvictionError as error:
            return error.as_result()

    running.warnings = []
    return running


def listing(*items):
    return {"items": list(items), "metadata": {"resourceVersion": "1"}}


def test_a_stale_read_conflicts_and_keeps_the_other_writers_taint(server, run):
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


def test_a_deletion_ahead_of_its_toleration_is_called_early(server, run):
    patient = pod("p", owner=None, tolerations=[{"operator": "Exists", "tolerationSeconds": 60}])
    server.script = [
        node("n"),
        listing(patient),
        listing(),
        {},
        *RECORDED,
        listing(patient),
        Stream([("DELETED", patient)]),
    ]
    (eviction,) = run(node_taint, nodes="n", taints="k:NoExecute", wait=True)["evictions"]
    assert (eviction["expected_seconds"], eviction["timing"]) == (60, "early")


def test_a_wait_that_is_forbidden_still_reports_the_write(server, run):
    server.script = [
        node("n"),
        listing(pod("p")),
        listing(),
        listing(node("n")),
        {},
        *RECORDED,
        listing(pod("p")),
        (403, {}),
    ]
    result = run(node_taint, nodes="n", taints="k:NoExecute", wait=True)
    assert (result["code"], result["changed"], result["changed_nodes"]) == ("forbidden", True, ["n"])
    assert result["msg"].startswith("The taints are in place. Cannot watch pods")


def test_a_system_taint_needs_leave(server, run):
    server.script = [node("n")]
    assert run(node_taint, nodes="n", taints="node.kubernetes.io/disk-pressure:NoSchedule")["code"] == "system_taint"


def test_a_replacement_under_the_same_name_is_neither_evicted_nor_awaited(server, run):
    old, new = pod("db-0"), pod("db-0", uid="new")
    server.script = [
        node("n"),
        listing(old),
        listing(node("n")),
        listing(),
        {},
        (409, {}),
        listing(new),
        listing(new),
        listing(new),
    ]
    result = run(pod_evict, nodes="n", cordon=False)
    assert ("failed" in result, [each["uid"] for each in result["arrived"]]) == (False, ["new"])
    evictions = [request.body["deleteOptions"] for request in server.requests if request.method == "POST"]
    assert [each["preconditions"]["uid"] for each in evictions] == ["db-0", "db-0"]
    assert server.script == []


def test_a_pod_that_lands_just_before_the_cordon_is_evicted_despite_passing_faults(server, run):
    late = pod("late")
    server.script = [
        node("n"),
        listing(),
        {},
        listing(late),
        listing(),
        (500, {}),
        late,
        (429, {}),
        {},
        listing(),
        listing(),
    ]
    assert [each["pod"] for each in run(pod_evict, nodes="n")["evicted"]] == ["ns/late"]


def cluster(*pods, eviction=None, host=None):
    """A script for one node whose pods never go."""

    def script(request):
        if request.method != "GET":
            return (eviction if request.method == "POST" else None) or {}
        if "watch" in request.query:
            return Stream()
        answers = {"n": host or node("n"), "nodes": listing(host or node("n")), "pods": listing(*pods)}
        return answers.get(request.path.rpartition("/")[2], listing())

    return script


@pytest.mark.parametrize("status", [400, 403, 404, 429, 500])
def test_check_mode_reports_a_webhooks_denial_whatever_its_status(server, run, status):
    denial = {"kind": "Status", "message": 'admission webhook "guard.example.com" denied the request: not today'}
    server.script = cluster(pod("p"), eviction=(status, denial))
    result = run(pod_evict, check=True, nodes="n")
    assert [each["cause"] for each in result["blockers"]] == ["admission_denied"]
    assert "guard.example.com denies the eviction: not today" in result["msg"]
    assert ("code" in result) == (status in (400, 403))
    assert [each.query for each in server.requests if each.method != "GET"] == [{"dryRun": "All"}]


def test_a_webhook_that_takes_no_dry_runs_does_not_stop_a_real_drain(server, run):
    refusal = (400, {"message": 'admission webhook "old.example.com" does not support dry run'})
    server.script = [node("n"), listing(pod("p", owner=None)), refusal, {}, *RECORDED, listing(), listing()]
    result = run(pod_evict, nodes="n", cordon=False, allow="unmanaged_pods")
    assert ("failed" in result, len(result["evicted"])) == (False, 1)


def test_a_drain_of_a_dead_node_says_so_beforehand_and_at_the_deadline(server, run):
    dead = node("n")
    dead["status"]["conditions"] = [{"type": "Ready", "status": "Unknown"}]
    server.script = cluster(pod("p"), host=dead)
    result = run(pod_evict, nodes="n", timeout=0)
    assert (result["code"], result["blockers"][0]["cause"]) == ("timeout", "node_down")
    assert "finalizer" not in result["msg"]
    assert any(each.startswith("node_down: Node n is down") for each in run.warnings)


@pytest.mark.parametrize(
    ("options", "words"), [({"namespaces": "ns, tpyo"}, "tpyo"), ({"pod_selectors": "a=b"}, "a=b")]
)
def test_a_filter_that_matches_no_pod_is_reported(server, run, options, words):
    server.script = cluster(*([pod("p")] if "namespaces" in options else ()))
    assert words in run(pod_evict, check=True, nodes="n", **options)["msg"]
    assert any(each.startswith("no_pods_matched") for each in run.warnings)


@pytest.mark.parametrize("module", [node_taint, eviction_forecast_info])
def test_a_taint_and_its_forecast_name_stranded_replacements_and_unjudged_devices(server, run, module):
    server.script = cluster(pod("p", resourceClaims=[{"name": "gpu"}]))
    result = run(module, check=True, nodes="n", taints="k:NoExecute")
    (entry,) = result.get("forecast", result)["replacements"]
    assert (entry["outcome"], entry["reason"]) == ("nowhere", "1 node: taint k:NoExecute")
    assert "1 will fit on no node" in result["msg"]
    assert {"replacement_pending", "device_taints_not_judged"} <= {each.partition(":")[0] for each in run.warnings}
    assert {each.method for each in server.requests} == {"GET"}


def test_an_account_that_cannot_list_nodes_still_drains(server, run):
    allowed = cluster(pod("p"))
    server.script = lambda request: (403, {}) if request.path == "/api/v1/nodes" else allowed(request)
    assert len(run(pod_evict, check=True, nodes="n")["evicted"]) == 1
    assert any(each.startswith("replacements_unknown") for each in run.warnings)


OURS = {"key": "k", "effect": "NoSchedule"}


def tainted_by_us(*others, version="2"):
    found = node("n", [OURS, *others], version=version)
    found["metadata"]["annotations"] = {"headroom.eviction/taints": json.dumps({"version": 1, "taints": [OURS]})}
    return found


@pytest.mark.parametrize("taints", [None, "", []])
def test_absent_removes_all_ours_only_when_taints_is_left_out(server, run, taints):
    server.script = cluster(host=tainted_by_us())
    assert run(node_taint, nodes="n", state="absent", taints=taints)["changed"] == (taints is None)
    assert any(each.startswith("no_taints_listed") for each in run.warnings) == (taints is not None)


def test_a_taint_whose_answer_is_lost_is_read_back_even_if_another_has_joined_it(server, run):
    server.script = [node("n"), HANG_UP, tainted_by_us({"key": "theirs", "effect": "NoSchedule"})]
    assert run(node_taint, nodes="n", taints="k:NoSchedule")["changed_nodes"] == ["n"]


def test_a_cordon_and_an_eviction_whose_answers_are_lost_are_read_back(server, run):
    bare, going = pod("p", owner=None), pod("p", metadata={"deletionTimestamp": "then"})
    cordoning = [node("n"), listing(bare), {}, HANG_UP, node("n", unschedulable=True)]
    server.script = [*cordoning, listing(bare), HANG_UP, going, listing(), listing()]
    result = run(pod_evict, nodes="n", allow="unmanaged_pods")
    assert (result["cordoned"], [each["pod"] for each in result["evicted"]], server.script) == (["n"], ["ns/p"], [])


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
        (pod_evict, {"nodes": "n", "allow": "emptydir"}),
        (node_taint, {"nodes": "n", "taints": "k:NoSchedule", "allow": "out_of_servise"}),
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
