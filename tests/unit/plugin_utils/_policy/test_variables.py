"""What a host's variables ask for, and which names are taken for mistakes."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.fields import OPTIONS
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy import host as policy
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.model.koordlet import calls
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.hosts import host


@pytest.mark.parametrize("option", OPTIONS)
def test_any_one_setting_of_the_kubelet_is_a_policy(option):
    assert policy.wanted_kubelet(host(**{f"kubelet_{option}": 0})) == {option: 0}


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"kubelet_hard": " \r\n", "kubelet_soft": None, "kubelet_kube_reserved": {}},
        {"kubelet_exclusive": "False", "kubelet_allow": "already_breached", "kubelet_revert_after": "1h"},
        {"taints_list": " [] ", "taints_exclusive": "no", "taints_state": "present"},
        {"koordlet_mode": "", "koordlet_thresholds": {}, "koordlet_node_strategies": [], "koordlet_name": "other"},
    ],
)
def test_blanks_and_mere_options_are_no_policy(variables):
    assert not policy.has_policy(host(**variables))


@pytest.mark.parametrize(
    "variables",
    [
        {"kubelet_exclusive": "Yes"},
        {"kubelet_state": "no_trial"},
        {"kubelet_enforce_node_allocatable": []},
        {"taints_exclusive": True},
        {"taints_state": "absent"},
        {"koordlet_state": "absent"},
    ],
)
def test_taking_something_away_is_a_policy(variables):
    assert policy.has_policy(host(**variables))


def test_a_switch_that_is_no_boolean_is_not_taken_for_false():
    with pytest.raises(EvictionError, match="kubelet_exclusive: 'ture'"):
        policy.has_policy(host(kubelet_exclusive="ture"))


def test_a_revert_sets_the_whole_policy_aside():
    reverting = host(
        kubelet_state="present",
        kubelet_exclusive=True,
        kubelet_hard="nonsense",
        kubelet_revert_after="1h",
        kubelet_service="k3s",
        taints_state="absent",
        taints_exclusive=True,
        taints_max_evictions=1,
        koordlet_mode="kill",
    )
    assert policy.wanted_kubelet(reverting, reverting=True) == {"state": "absent", "service": "k3s"}
    assert policy.wanted_taints(reverting, reverting=True) == policy.HostTaints(None, {"state": "absent"})
    assert policy.wanted_koordlet(reverting, reverting=True) is None


def test_a_revert_that_is_told_to_keep_the_taints_applies_none():
    assert policy.wanted_taints(host(taints_state="present", taints_list="a:NoSchedule"), reverting=True) is None


@pytest.mark.parametrize(
    ("variables", "node"),
    [
        ({}, "web"),
        ({"drain_node_name": " given "}, "given"),
        ({"drain_node_name": "web", "kubelet_result": {"node_name": "found"}}, "found"),
        ({"drain_node_name": "given", "kubelet_result": {"node_name": "found"}}, "given"),
    ],
)
def test_a_hosts_node_is_the_one_given_or_found_or_its_own_name(variables, node):
    assert (policy.known_node(host(**variables), "drain") or "web") == node


def test_koordlets_flags_go_in_first_and_come_out_last():
    wanted = {"mode": "api", "thresholds": {"enable": True}, "node_strategies": [{"name": "batch"}], "name": "agent"}
    assert calls(wanted) == [
        ("koordlet_evictor", {"state": "present", "mode": "api", "name": "agent"}),
        ("koordlet_threshold", {"state": "present", "daemonset": "agent", "settings": {"enable": True}}),
        ("koordlet_threshold", {"state": "present", "daemonset": "agent", "strategy": "batch"}),
    ]
    assert [module for module, _options in calls({**wanted, "state": "absent"})] == [
        "koordlet_threshold",
        "koordlet_evictor",
    ]


@pytest.mark.parametrize(
    "wanted",
    [
        {"intervals": {"memory_interval": "1s"}},
        {"node_strategies": [{"settings": {}}]},
        {"node_strategies": [{"name": "batch", "selector": "a=b"}]},
    ],
)
def test_no_key_of_koordlets_variables_is_dropped(wanted):
    with pytest.raises(EvictionError, match="koordlet_"):
        calls(wanted)
