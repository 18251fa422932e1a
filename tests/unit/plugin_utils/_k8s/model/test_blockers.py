"""Naming why a pod has not gone."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model import blockers
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.pod_summary import Reducer
from support.objects import node, pod
from support.workloads import budget

DB = {"labels": {"app": "db"}}
UNREADY = {"conditions": []}
UNSCHEDULABLE = {"conditions": [{"type": "PodScheduled", "status": "False", "message": "0/3 nodes are available."}]}
SYNC_FAILED = {"conditions": [{"reason": "SyncFailed", "message": "jobs.batch does not implement the scale"}]}


def evidence(pods, budgets=(), ready="True"):
    host = node("n") | {"status": {"conditions": [{"type": "Ready", "status": ready, "message": "PLEG"}]}}
    return blockers.Evidence({"n": host}, {"ns": {each["metadata"]["uid"]: each for each in pods}}, {"ns": budgets})


@pytest.mark.parametrize(
    ("own", "sibling", "status", "ready", "code", "words"),
    [
        (UNREADY, UNREADY, {"currentHealthy": 0}, "True", "unhealthy_pods", "unhealthyPodEvictionPolicy"),
        (UNREADY, UNREADY, {"currentHealthy": 0}, "Unknown", "unhealthy_pods", "Node n is down"),
        ({}, {}, {"desiredHealthy": 2}, "True", "budget_too_strict", "needs 2 of 2 pods"),
        ({}, UNSCHEDULABLE, {}, "True", "replacement_pending", "ns/sibling fits on no node: 0/3 nodes"),
        ({}, UNREADY, {}, "True", "replacement_not_ready", "waits for ns/sibling"),
        ({}, {}, {"observedGeneration": 0}, "True", "budget_stale", "controller manager"),
        ({}, {}, SYNC_FAILED, "True", "budget_failed", "does not implement the scale"),
        ({}, {}, {"expectedPods": 0}, "True", "budget_failed", "no controller"),
        ({}, {}, {}, "True", "budget_closed", "has 1 of 2"),
    ],
)
def test_a_closed_budget_is_traced_to_its_cause(own, sibling, status, ready, code, words):
    counted = {"observedGeneration": 1, "expectedPods": 2, "desiredHealthy": 1, "currentHealthy": 1}
    rule = budget("ns", "db") | {"status": counted | status}
    rule["metadata"]["generation"] = 1
    pods = [pod("p", metadata=DB, status=own), pod("sibling", metadata=DB, status=sibling)]
    cause = blockers.why_refused(Reducer()(pods[0]), blockers.Refusal("", "", "db"), evidence(pods, [rule], ready))
    assert cause.code == code
    assert cause.message.startswith("PodDisruptionBudget ns/db")
    assert words in cause.message


@pytest.mark.parametrize(
    ("said", "code", "words"),
    [
        (
            'admission webhook "w.io" denied the request: migrating',
            "admission_denied",
            "w.io denies the eviction: migr",
        ),
        ('admission webhook "w.io" denied the request without explanation', "admission_denied", "no reason given"),
        ("ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no", "admission_denied", "Policy p denies"),
        ('Internal error occurred: failed calling webhook "w.io": refused', "webhook_unreachable", "w.io does not"),
        ("This pod has more than one PodDisruptionBudget, which", "overlapping_pdbs", "(db, twin)"),
        ("etcd is slow", "api_refused", "our words"),
    ],
)
def test_other_refusals_name_who_refused(said, code, words):
    rules = [budget("ns", "db"), budget("ns", "db", name="twin"), budget("ns", "web")]
    refusal = blockers.Refusal(said, "our words", None)
    cause = blockers.why_refused(Reducer()(pod("p", metadata=DB)), refusal, evidence([], rules))
    assert cause.code == code
    assert words in cause.message


@pytest.mark.parametrize(
    ("grace", "finalizers", "ready", "code"),
    [
        (30, [], "Unknown", "node_down"),
        (30, ["a/b"], "Unknown", "node_down"),
        (0, ["a/b"], "Unknown", "finalizers"),
        (30, [], "False", "node_not_ready"),
        (0, ["a/b"], "True", "finalizers"),
        (30, [], "True", "still_stopping"),
    ],
)
def test_a_pod_that_stays_terminating_is_traced_to_its_cause(grace, finalizers, ready, code):
    stuck = pod("p", metadata={"deletionGracePeriodSeconds": grace, "finalizers": finalizers})
    assert blockers.why_terminating(Reducer()(stuck), evidence([stuck], ready=ready)).code == code


def strict_budget(owner="ReplicaSet", metadata=None, others=(), **spec):
    rule = budget("ns", "db", **spec) | {"status": {"expectedPods": 1, "desiredHealthy": 1, "currentHealthy": 1}}
    rule["metadata"] |= metadata or {}
    held = pod("p", owner=owner, metadata=DB)
    return blockers.why_refused(Reducer()(held), blockers.Refusal("", "", "db"), evidence([held, *others], [rule]))


@pytest.mark.parametrize("controller", [{"controller": True}, {}])
def test_an_operators_budget_is_traced_to_its_resource(controller):
    owner = {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster", "name": "orders", **controller}
    cause = strict_budget("Cluster", {"ownerReferences": [owner]}, minAvailable=1)
    assert cause.code == "budget_of_operator"
    assert "Cluster.postgresql.cnpg.io ns/orders" in cause.message
    assert "replica" not in cause.message


@pytest.mark.parametrize(
    ("owner", "spec", "remedy"),
    [
        ("ReplicaSet", {"minAvailable": 1}, "Add 1 replica, or lower its minAvailable."),
        ("ReplicaSet", {"minAvailable": "100%"}, "Lower its minAvailable."),
        ("ReplicaSet", {"maxUnavailable": 0}, "more replicas would not help."),
        (None, {"minAvailable": 1}, "Lower its minAvailable."),
    ],
)
def test_replicas_are_advised_only_where_they_would_open_the_budget(owner, spec, remedy):
    assert strict_budget(owner, **spec).message.endswith(remedy)


@pytest.mark.parametrize(("owner", "remedy"), [("StatefulSet", "switchover."), ("Job", "lower its minAvailable.")])
def test_a_budget_on_a_primary_is_known_without_an_owner(owner, remedy):
    cause = strict_budget("StatefulSet", others=[pod("standby", owner=owner)], minAvailable=1)
    assert cause.message.endswith(remedy)
