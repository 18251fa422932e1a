"""One host's turn: the real kubelet_eviction on a simulated node, with a stand-in for pod_evict."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.turn import Turn
from support.changed_node import ChangedNode

HARMLESS = {"max_pod_grace_period": 45}


@pytest.fixture
def node():
    with ChangedNode.booted() as booted:
        yield booted


@pytest.fixture
def shrink(node):
    """Options under which the pod `big` no longer fits."""
    memory = node.info()["allocatable"]["memory"]
    node.create_pod("big", {"requests": {"memory": str(memory * 3 // 4)}})
    return {"kube_reserved": {"memory": memory // 2}}


def turn(node, options, drain, steps, blocked=False):
    def call(module, arguments, check):
        if module == "kubelet_eviction":
            return node.run(module, arguments, check)
        steps.append(arguments.get("state", "evicted"))
        if steps[-1] == "uncordoned":
            return {"changed": True, "uncordoned": arguments["nodes"]}
        if blocked:
            return {"failed": True, "changed": True, "code": "pdb", "msg": "A budget is closed.", "evicted": []}
        names = list(node.phases())
        for name in names:
            node.delete_pod(name)
        return {"changed": True, "evicted": [{"pod": name} for name in names]}

    return Turn(call, options, drain, {})


def test_a_node_is_drained_when_that_clears_its_guards_and_opened_again(node, shrink):
    steps, before = [], node.state()
    assert turn(node, shrink, "when_needed", steps).rehearse()["drain"] is True
    assert (steps, node.state()) == ([], before)
    result = turn(node, shrink, "when_needed", steps).take(None, left_cordoned=False)
    assert (result["changed"], result["drained"], steps) == (True, ["big"], ["evicted", "uncordoned"])
    assert "memory" in node.kubelet().configz["kubeReserved"]


@pytest.mark.parametrize(("drain", "expected"), [("when_needed", []), ("always", ["evicted", "uncordoned"])])
def test_a_harmless_change_drains_only_if_told_to_and_a_repeat_never(node, drain, expected):
    steps = []
    changed = [turn(node, HARMLESS, drain, steps).take(None, left_cordoned=False)["changed"] for _run in range(2)]
    assert (changed, steps, node.grace()) == ([True, False], expected, 45)


@pytest.mark.parametrize("drain", ["never", "when_needed", "always"])
def test_nothing_is_drained_for_a_change_that_would_still_be_refused(node, shrink, drain):
    steps, options = [], {**shrink, "soft": "nodefs.available<99.9%", "soft_grace_period": 1}
    result = turn(node, options, drain, steps).take(None, left_cordoned=False)
    assert (result["failed"], result["code"], steps, node.phases()) == (
        True,
        "already_breached",
        [],
        {"big": "Running"},
    )
    assert ("a drain would not help" in result["msg"]) == (drain != "never")


def test_a_blocked_drain_leaves_the_kubelet_alone_and_the_node_open(node, shrink):
    steps, before = [], node.state()
    result = turn(node, shrink, "when_needed", steps, blocked=True).take(None, left_cordoned=False)
    assert (result["code"], result["changed"], steps, node.state()) == ("pdb", False, ["evicted", "uncordoned"], before)


def test_only_check_mode_may_assume_a_drain(node, shrink):
    assert "check mode" in node.refuse("invalid_option", assume_drained=True, **shrink)


@pytest.mark.parametrize(
    "earlier",
    [
        {},
        {"hard": "memory.available<200Mi,nodefs.available<5%", "enforce_node_allocatable": "none"},
        {"soft": "memory.available<300Mi", "soft_grace_period": 90, "kernel_memcg_notification": True},
        {"system_reserved": "cpu=100m,memory=100Mi", "image_gc_high_threshold": 90, "pressure_transition_period": 7},
    ],
)
def test_what_was_owned_before_takes_a_change_back(node, earlier):
    node.must_set(**earlier)
    before = node.files(), node.kubelet().configz
    owned = node.must_set(hard="memory.available<123Mi", **HARMLESS)["owned_before"]
    node.must_set(exclusive=True, **owned)
    assert (node.files(), node.kubelet().configz) == before
