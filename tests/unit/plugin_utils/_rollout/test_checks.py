"""Whether a node needs a drain, and how its change goes back, by the real kubelet_eviction on a simulated node."""

from types import SimpleNamespace

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.model.document import OPTION_OF
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.checks import check_kubelet
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model.rollback import undone
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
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


def needs_drain(node, options, drain):
    features = SimpleNamespace(call=lambda module, arguments, _job, check: node.run(module, arguments, check))
    return bool(check_kubelet(features, {"options": {"drain": drain}}, options).get("drain"))


def test_a_node_needs_a_drain_when_that_clears_its_guards(node, shrink):
    before = node.state()
    assert (needs_drain(node, shrink, "when_needed"), node.state()) == (True, before)


@pytest.mark.parametrize("drain", ["when_needed", "always"])
def test_a_harmless_change_drains_only_if_told_to_and_a_repeat_never(node, drain):
    assert needs_drain(node, HARMLESS, drain) == (drain == "always")
    node.must_set(**HARMLESS)
    assert not needs_drain(node, HARMLESS, drain)


@pytest.mark.parametrize("drain", ["never", "when_needed", "always"])
def test_nothing_is_drained_for_a_change_that_would_still_be_refused(node, shrink, drain):
    with pytest.raises(EvictionError) as caught:
        needs_drain(node, {**shrink, "soft": "nodefs.available<99.9%", "soft_grace_period": 1}, drain)
    assert caught.value.code == "already_breached"
    assert ("a drain would not help" in caught.value.details["cause"]) == (drain != "never")


def test_a_drain_clears_a_volume_that_is_gone_but_does_not_start_a_stopped_kubelet(node):
    node.create_pod_with_config_map("web")
    assert not needs_drain(node, HARMLESS, "when_needed")
    node.machine.cluster.config_maps.clear()
    assert needs_drain(node, HARMLESS, "when_needed")
    node.systemctl("stop", "kubelet")
    with pytest.raises(EvictionError, match="has stopped"):
        needs_drain(node, HARMLESS, "when_needed")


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
    result = node.must_set(hard="memory.available<123Mi", **HARMLESS)
    now = {OPTION_OF[name]: value for name, value in node.info()["owned"].items()}
    assert now == result["owned_after"]
    node.must_set(exclusive=True, **undone(result["owned_before"], result["owned_after"], now))
    assert (node.files(), node.kubelet().configz) == before
