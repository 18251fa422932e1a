"""eviction_policy among a host's other variables, kubespray's included."""

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy import host as policy
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.kubespray import SHARED_SETTINGS, disagreements
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.names import ROLES
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.hosts import host

HARD = {"memory.available": "500Mi"}
PIECES = {"kubelet_soft": "memory.available<1Gi", "taints_list": "old:NoSchedule", "koordlet_mode": "kill"}


def settings(variables):
    return {option: value for option, value in (policy.wanted_kubelet(variables) or {}).items() if value != ""}


def test_the_document_alone_says_what_is_set_and_the_roles_say_how():
    web = host(eviction_policy={"kubelet": {"hard": HARD}}, kubelet_timeout=30, **PIECES)
    assert settings(web) == {"hard": HARD, "timeout": 30}
    assert (policy.wanted_taints(web).taints, policy.wanted_koordlet(web)) == ([], {})
    assert policy.overruled(web) == list(PIECES)


def test_each_role_takes_its_part():
    web = host(eviction_policy="taints: [a=b:NoSchedule]\nkoordlet: {mode: api}", eviction_node_name="node-1")
    assert not policy.asks_of_kubelet(policy.wanted_kubelet(web))
    assert policy.wanted_taints(web) == policy.HostTaints(["a=b:NoSchedule"], {})
    assert policy.wanted_koordlet(web) == {"mode": "api"}


def test_a_blank_document_leaves_the_released_variables_in_force():
    web = host(eviction_policy=" ", **PIECES)
    assert (settings(web), policy.overruled(web)) == ({"soft": PIECES["kubelet_soft"]}, [])


def test_a_revert_does_not_need_a_document_that_can_be_read():
    broken = {"eviction_policy": {"kublet": {}}}
    with pytest.raises(EvictionError, match="did you mean kubelet"):
        policy.wanted_kubelet(host(**broken))
    assert policy.wanted_kubelet(host(**broken), reverting=True) == {"state": "absent"}


@pytest.mark.parametrize("role", ["kubelet", "taints", "drain", "verify", "audit"])
def test_one_variable_names_the_node_for_every_role(role):
    defaults = dict.fromkeys(["taints_node_name", "drain_node_name", "verify_node_name"], "web")
    assert policy.known_node(host(**defaults, eviction_node_name="node-1"), role) == "node-1"
    assert policy.known_node(host(**{f"{role}_node_name": "own"}, eviction_node_name="node-1"), role) == "own"


def test_no_default_of_ours_has_a_name_that_kubespray_reads():
    defaults = {name for path in ROLES.glob("*/defaults/main.yml") for name in yaml.safe_load(path.read_text())}
    assert "kubelet_hard" in defaults
    assert defaults & {*SHARED_SETTINGS, "kubelet_config_dir", "drain_timeout", "drain_grace_period"} == set()


def test_kubesprays_own_defaults_ask_for_nothing():
    theirs = {
        "kubelet_enforce_node_allocatable": '""',
        "kubelet_config_dir": "/etc/kubernetes/dynamic_kubelet_dir",
        "default_kubelet_config_dir": "/etc/kubernetes/dynamic_kubelet_dir",
    }
    assert not policy.has_policy(host(**theirs))
    assert "config_dir" not in policy.wanted_kubelet(host(**theirs, kubelet_hard=HARD))


@pytest.mark.parametrize(
    ("theirs", "disagrees"),
    [
        ({"eviction_hard": {"memory.available": "100Mi"}}, True),
        ({"eviction_hard": {"nodefs.available": "10%"}}, True),
        ({"eviction_hard": {"memory.available": "512000Ki", "nodefs.available": "10%"}}, False),
        ({"eviction_hard": {}}, False),
        ({"eviction_hard": HARD, "eviction_hard_control_plane": {"memory.available": "1Gi"}}, False),
        ({"eviction_hard_control_plane": {"memory.available": "1Gi"}, "group_names": ["kube_control_plane"]}, True),
    ],
)
def test_kubesprays_thresholds_are_compared_with_the_policy(theirs, disagrees):
    assert len(list(disagreements(host(**theirs), {"evictionHard": HARD}))) == disagrees
