"""Where the replacements of removed pods go."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.pod_summary import Reducer
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.scheduling import Placement, replacements
from support.objects import node, pod
from support.workloads import tolerate

EVERYTHING = [{"operator": "Exists"}]
HERE = {"at": "n"}
CORDONED = {"unschedulable": True}
TAINTED = {"taints": [{"key": "k", "effect": "NoExecute"}]}
NODE_NAME_IN_TEMPLATE = {"managedFields": [{"fieldsV1": {"f:spec": {"f:nodeName": {}}}}]}


def foresee(pods, nodes, **requested):
    found = replacements(list(map(Reducer(), pods)), nodes, lambda name: {"memory": requested.get(name, 0) * 2**20})
    return [(each.outcome, each.reason) for each in found]


@pytest.mark.parametrize(
    ("own", "fields", "outcome", "words"),
    [
        (CORDONED, {"tolerations": EVERYTHING, "nodeSelector": HERE}, "same_node", "tolerates the cordon"),
        (CORDONED, {"tolerations": EVERYTHING}, "may_return", "tolerates the cordon"),
        (CORDONED, {"nodeSelector": HERE}, "nowhere", "1 node: cordoned; 1 node: nodeSelector wants at=n"),
        (CORDONED, {"metadata": NODE_NAME_IN_TEMPLATE}, "same_node", "nodeName"),
        ({}, {}, "may_return", "stays open"),
        ({}, {"nodeSelector": {"gone": "label"}}, "nowhere", "2 nodes: nodeSelector"),
        (TAINTED, {"nodeSelector": HERE}, "nowhere", "taint k:NoExecute"),
        (TAINTED, {"tolerations": [tolerate("k", 30)]}, "may_return", "for 30 s"),
        (TAINTED, {"tolerations": [tolerate("k", 30)], "owner": "DaemonSet"}, "same_node", "DaemonSet"),
    ],
)
def test_a_replacement_that_does_not_simply_move_is_named_with_its_reason(own, fields, outcome, words):
    ((found, reason),) = foresee([pod("p", **fields)], [node("n", labels=HERE, **own), node("other")])
    assert found == outcome
    assert words in reason


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"owner": None, "nodeSelector": HERE},
        {"owner": "DaemonSet", "nodeSelector": HERE},
        {"status": {"phase": "Succeeded"}, "nodeSelector": HERE},
        {"metadata": {"deletionTimestamp": "then"}, "nodeSelector": HERE},
    ],
)
def test_nothing_is_said_of_a_pod_that_moves_or_gets_no_replacement(fields):
    assert foresee([pod("p", **fields)], [node("n", labels=HERE, **TAINTED), node("other")]) == []


def test_displaced_pods_share_the_free_room():
    pods = [pod(f"p{number}", memory="400Mi") for number in range(3)]
    assert foresee(pods, [node("n", **CORDONED), node("other")], other=200) == [
        ("nowhere", "1 node: cordoned; 1 node: too little memory")
    ]


def test_the_room_that_a_pod_leaves_is_free_for_its_replacement():
    pods = [pod("p", memory="900Mi", tolerations=EVERYTHING)]
    assert [each[0] for each in foresee(pods, [node("n", **CORDONED)], n=900)] == ["same_node"]


@pytest.mark.parametrize(("owner", "home"), [("ReplicaSet", None), (None, "other")])
def test_a_node_name_ties_down_only_a_pod_that_has_a_template(owner, home):
    named = Reducer()(pod("p", owner=owner, metadata=NODE_NAME_IN_TEMPLATE))
    assert Placement([node("n"), node("other")], lambda _name: {}).place(named) == home
