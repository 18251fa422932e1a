"""The forecast for Karmada's bindings, and the switches of its controller."""

import json

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model import taints
from ansible_collections.headroom.eviction.plugins.plugin_utils._karmada.model import bindings, switches

NOW = 100
OLD = {"key": "old", "effect": "NoExecute", "timeAdded": "1970-01-01T00:01:00Z"}
NEW = {"key": "new", "value": "1", "effect": "NoExecute", "timeAdded": "1970-01-01T00:01:40Z"}
FAILOVER, NO_EXECUTE = "--feature-gates=Failover=true", "--enable-no-execute-taint-eviction=true"


def tolerate(key=None, seconds=None):
    return {"key": key, "operator": "Exists", "tolerationSeconds": seconds}


def binding(placement, clusters=("a",), **metadata):
    annotations = {bindings.PLACEMENT: placement if isinstance(placement, str) else json.dumps(placement)}
    spec = {"clusters": [{"name": name} for name in clusters], "placement": {"clusterTolerations": [tolerate()]}}
    return {"metadata": {"name": "b", "uid": "u", "annotations": annotations, **metadata}, "spec": spec}


def fates(item, before=()):
    plan = taints.plan(
        {"metadata": {}, "spec": {"taints": list(before)}}, taints.parse_taints("new=1:NoExecute"), now=NEW["timeAdded"]
    )
    return list(bindings.fates_of("ResourceBinding", item, {"a": plan}, NOW))


@pytest.mark.parametrize(
    ("tolerations", "present", "seconds"),
    [
        ([], [NEW], 0),
        ([], [{"key": "new", "effect": "NoSchedule"}], None),
        ([tolerate("new")], [NEW, OLD], 0),
        ([tolerate("old", 100)], [OLD], 60),  # from timeAdded, not from now
        ([tolerate("old", 10)], [OLD], 0),
        ([tolerate("new"), tolerate("new", 5)], [NEW], None),  # the first match counts
        ([tolerate("old"), tolerate(None, 100)], [OLD, NEW], 60),  # used for one taint, it limits both
        ([{"key": "new", "operator": "Gt", "value": "0"}], [NEW], 0),
    ],
)
def test_when_a_binding_leaves(tolerations, present, seconds):
    assert bindings.leaves(tolerations, present, NOW)[0] == seconds


@pytest.mark.parametrize(
    ("placement", "when"),
    [({}, "now"), ("", "never"), ("{", "never"), ("[1]", "never"), ({"clusterTolerations": [1]}, "never")],
)
def test_only_the_applied_placement_counts(placement, when):
    assert [each.when for each in fates(binding(placement))] == [when]


def test_only_what_the_change_brings_about_is_blamed_on_it():
    assert [(each.caused, each.last_cluster) for each in fates(binding({}))] == [(True, True)]
    assert [(each.caused, each.last_cluster) for each in fates(binding({}, ("a", "b")), [OLD])] == [(False, False)]
    assert fates(binding({}, ("b",))) == fates(binding({}, deletionTimestamp="x")) == []


@pytest.mark.parametrize(
    ("tag", "flags", "off"),
    [
        ("v1.18.2", "", [FAILOVER, NO_EXECUTE]),
        ("latest", "--feature-gates=AllBeta=true --enable-no-execute-taint-eviction --v=4", []),
        ("v1.14.0", f"--feature-gates AllBeta=true,Failover=false {NO_EXECUTE}", [FAILOVER]),
        ("v1.13.0", FAILOVER, []),
        ("v1.11.3", "", []),
        ("v1.11.4", "", [FAILOVER]),
        ("v1.8.0", "--enable-taint-manager=false", ["--enable-taint-manager=true"]),
        ("v1.8.0", "--controllers=*,-cluster", ["cluster in --controllers"]),
        ("v1.8.0", "--controllers=binding", ["cluster in --controllers"]),
    ],
)
def test_the_switches_that_are_off(tag, flags, off):
    container = {"name": "main", "image": f"k:{tag}", "command": ["/bin/karmada-controller-manager", *flags.split()]}
    state = switches.read({"metadata": {"name": "k"}, "spec": {"template": {"spec": {"containers": [container]}}}})
    assert (state["off"], state["evicts"]) == (off, not off)
