"""Budgets, placement, running timers and the choices of a drain."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._drain import model as drain
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.budgets import violations
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.pod_summary import Reducer
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.scheduling import Placement
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.taints import parse_taints, plan
from ansible_collections.headroom.eviction.plugins.plugin_utils._taints import model as taint_forecast
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.listing import Caps
from support.objects import node, pod
from support.workloads import budget, tolerate

DB = {"labels": {"app": "db"}}
UNREADY = {"conditions": []}
MIRROR = {"annotations": {"kubernetes.io/config.mirror": "x"}}
VOLUNTEER = {"annotations": {drain.EVICT_ANNOTATION: ""}}


def summaries(*pods):
    return list(map(Reducer(), pods))


def candidates(*pods):
    return [drain.Candidate.of(each, Reducer()(each)) for each in pods]


def names(pairs):
    return {each.name: reason for each, reason in pairs}


@pytest.mark.parametrize(
    ("victim", "spec", "status", "broken"),
    [
        ({}, {}, {}, True),
        ({}, {}, {"disruptionsAllowed": 1}, False),
        ({}, {}, {"disruptionsAllowed": 1, "observedGeneration": 1}, True),
        ({}, {"selector": {}}, {}, True),
        ({}, {"selector": None}, {}, False),
        ({"metadata": {**DB, "namespace": "other"}}, {}, {}, False),
        ({"status": {"phase": "Pending"}}, {}, {}, False),
        ({"status": UNREADY}, {}, {"currentHealthy": 2}, False),
        ({"status": UNREADY}, {}, {"currentHealthy": 1}, True),
        ({"status": UNREADY}, {"unhealthyPodEvictionPolicy": "AlwaysAllow"}, {"currentHealthy": 1}, False),
    ],
)
def test_a_budget_breaks_where_the_eviction_api_would_refuse(victim, spec, status, broken):
    rule = budget("ns", "db", **spec) | {"status": {"observedGeneration": 2, "desiredHealthy": 2, **status}}
    rule["metadata"]["generation"] = 2
    assert bool(violations([rule], summaries(pod("p", **{"metadata": DB, **victim})))) is broken


@pytest.mark.parametrize(
    ("other", "suits"),
    [
        ({}, True),
        ({"ready": False}, False),
        ({"unschedulable": True}, False),
        ({"labels": {}}, False),
        ({"memory": "599Mi"}, False),
        ({"taints": [{"key": "x", "effect": "NoSchedule"}]}, False),
        ({"taints": [{"key": "x", "effect": "PreferNoSchedule"}]}, True),
        ({"taints": [{"key": "brief", "effect": "NoExecute"}]}, False),
    ],
)
def test_what_makes_another_node_suit(other, suits):
    (moving,) = summaries(pod("p", memory="500Mi", nodeSelector={"a": "b"}, tolerations=[tolerate("brief", 5)]))
    nodes = [node("n", labels={"a": "b"}), node("other", **{"labels": {"a": "b"}, **other})]
    assert Placement(nodes, lambda _: {"memory": 100 * 2**20}).place(moving) == ("other" if suits else None)


def test_replicas_do_not_count_on_the_same_room():
    placement = Placement([node("n"), node("a"), node("b")], lambda _: {})
    moving = summaries(*(pod("p", memory="600Mi", nodeName=name) for name in "nnna"))
    assert [placement.place(each) for each in moving] == ["a", "b", None, "n"]


def test_a_running_timer_is_kept_unless_a_taint_is_not_tolerated_at_all():
    plans = {"n": plan(node("n", [{"key": "old", "effect": "NoExecute"}]), parse_taints("new:NoExecute"))}
    found = summaries(
        pod("kept", tolerations=[tolerate("old", 300), tolerate("new", 5)]),
        pod("overtaken", tolerations=[tolerate("old", 300)]),
        pod("unaffected", tolerations=[tolerate("old", 400), tolerate("new")]),
    )
    assert [(e.pod.name, e.fate.seconds, e.timer_running, e.caused) for e in taint_forecast.fates(plans, found)] == [
        ("overtaken", 0, False, True),
        ("kept", 300, True, True),
        ("unaffected", 400, True, False),
    ]


def test_the_summary_counts_everything_while_lists_are_cut():
    found = summaries(
        *(pod(f"bare-{number}", owner=None) for number in range(3)),
        pod("done", owner=None, status={"phase": "Succeeded"}),
        pod("static", owner=None, metadata=MIRROR),
        pod("leaving", metadata={"deletionTimestamp": "then"}),
    )
    fates = taint_forecast.fates({"n": plan(node("n"), parse_taints("k:NoExecute"))}, found)
    result = taint_forecast.report(1, fates, [], [], Caps(2))
    assert [result["summary"][key] for key in ("pods", "now", "disrupted", "unmanaged")] == [5, 5, 3, 3]
    assert result["truncated"] == {"unmanaged": 1, "workloads": 3}


@pytest.mark.parametrize("exists", [True, False])
def test_a_drain_leaves_mirrors_and_living_daemon_sets_and_takes_finished_pods_unasked(exists):
    done = pod("done", owner=None, status={"phase": "Failed"}, volumes=[{"emptyDir": {}}])
    found = candidates(pod("agent", owner="DaemonSet"), pod("static", metadata=MIRROR), done)
    choice = drain.choose_all(found, lambda *_: exists)
    assert names(choice.skipped) == {"static": "mirror"} | ({"agent": "daemonset"} if exists else {})
    assert "done" in names(choice.evict)
    assert [guard.code for guard in choice.guards(1)] == ([] if exists else ["unmanaged_pods"])


def test_the_evict_annotation_admits_protected_pods_but_no_well_placed_one():
    lost = {"nodeSelector": {"gpu": "yes"}}
    found = candidates(
        pod("agent", owner="DaemonSet", **lost),
        pod("critical", priority=2_000_000_000, **lost),
        pod("willing-agent", owner="DaemonSet", metadata=VOLUNTEER, **lost),
        pod("willing-bare", owner=None, metadata=VOLUNTEER, **lost),
        pod("willing-but-content", metadata=VOLUNTEER),
    )
    choice = drain.choose_misplaced(found, {"n": node("n")}, None)
    assert names(choice.skipped) == {"agent": "daemonset", "critical": "critical"}
    assert names(choice.evict) == dict.fromkeys(["willing-agent", "willing-bare"], "nodeSelector wants gpu=yes")
    assert choice.guards(None) == []


def test_only_a_daemon_set_of_the_apps_group_stays():
    kruise = {"apiVersion": "apps.kruise.io/v1alpha1", "kind": "DaemonSet", "name": "owner", "controller": True}
    choice = drain.choose_all(candidates(pod("agent", metadata={"ownerReferences": [kruise]})), lambda *_: True)
    assert (names(choice.evict), choice.guards(None)) == ({"agent": "drain"}, [])


@pytest.mark.parametrize(("effect", "ready"), [("NoExecute", True), ("NoSchedule", False)])
def test_marking_a_node_out_of_service_is_guarded_but_unmarking_is_not(effect, ready):
    wanted, target = parse_taints(f"node.kubernetes.io/out-of-service=nodeshutdown:{effect}"), node("n", ready=ready)
    (guard,) = taint_forecast.key_guards({"n": plan(target, wanted)}, {"n": target})
    assert (guard.code, "Still Ready" in guard.message) == ("out_of_service", ready)
    marked = node("n", plan(target, wanted).after)
    for state in ("present", "absent"):
        assert taint_forecast.key_guards({"n": plan(marked, wanted, state=state)}, {"n": marked}) == []
