"""A policy is judged without a cluster as the modules would judge it."""

import base64

import pytest
from ansible.errors import AnsibleFilterError
from ansible_collections.headroom.eviction.plugins.filter.kubelet_review import kubelet_review
from ansible_collections.headroom.eviction.plugins.filter.policy_review import policy_review
from ansible_collections.headroom.eviction.plugins.module_utils._node.kubelet_facts import KubeletFacts
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.options import settings_from_options
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.observation import Observed
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.plan import plan
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.sources import Sources, files_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.document import read_policy
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from hypothesis import given, settings
from hypothesis import strategies as st

SIZE = {"cpu": "8", "memory": "32Gi", "pods": "110"}
MEMORY = {"kubelet": {"hard": {"memory.available": "500Mi"}}}
CHOICES = {
    "hard": ["memory.available<500Mi", "memory.available<90%,nodefs.available<0%", "pid.available<5%"],
    "soft": ["memory.available<1Gi", "nodefs.available<0%"],
    "soft_grace_period": ["memory.available=90s"],
    "kube_reserved": ["gke", "eks", "aks", "memory=6Gi", "cpu=3"],
    "system_reserved": ["openshift", "memory=1Gi"],
    "system_reserved_cgroup": ["/system.slice"],
    "enforce_node_allocatable": ["none", "pods,system-reserved", "pods,system-reserved-compressible"],
    "image_gc_high_threshold": [70, 90],
    "pressure_transition_period": ["90"],
}


def codes(findings):
    return [finding["code"] for finding in findings]


def stock_node(version, capacity):
    text = b"apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
    files = {"/k/config.yaml": {"content": base64.b64encode(text), "modified": 0}}
    known = {"version": version, "layout": "kubeadm", "config_file": "/k/config.yaml", "capacity": capacity}
    facts = KubeletFacts("kubelet.service", "/usr/bin/kubelet", False, "n", "id", None, files=files, **known)
    return Observed(Sources(facts, files_of(facts)), "n", None, None, None)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    st.fixed_dictionaries({}, optional={name: st.sampled_from(values) for name, values in CHOICES.items()}).filter(len),
    st.sampled_from(["1.29.4", "1.31.0", "1.34.3", "1.37.0"]),
    st.sampled_from([SIZE, {"cpu": "2", "memory": "4Gi", "pods": "250"}]),
)
def test_the_verdict_is_that_of_the_module_on_a_stock_node(options, version, capacity):
    verdict = policy_review({"kubelet": options}, version, capacity)
    wanted = settings_from_options(read_policy({"kubelet": options}).kubelet_options(capacity))
    try:
        planned = plan(stock_node(version, capacity), wanted, False, "auto").review.as_dict()
    except EvictionError as error:
        planned = {"starts": False, "errors": error.details["errors"]}
    planned.pop("sources", None)
    assert {key: verdict[key] for key in planned} == planned


def test_the_result_has_the_shape_of_kubelet_review():
    assert policy_review(MEMORY, "1.34", SIZE).keys() - kubelet_review({}).keys() == {"valid", "unjudged"}
    assert kubelet_review({}).keys() <= policy_review(MEMORY).keys()


@pytest.mark.parametrize("version", ["1.34", None])
def test_reserving_more_than_the_node_has_does_not_start(version):
    verdict = policy_review("kubelet: {kube_reserved: {memory: 40Gi}}", version, {"memory": "32Gi"})
    assert (verdict["starts"], verdict["valid"]) == (False, False)
    assert codes(verdict["errors"]) == ["reserved_above_capacity"]


@pytest.mark.parametrize(
    ("options", "version", "capacity", "said"),
    [
        ({"kube_reserved": "memory=40Gi"}, "1.34", None, "no memory"),
        ({"kube_reserved": "cpu=9"}, "1.34", {"memory": "4Gi"}, "no cpu"),
        ({"hard": "nodefs.available<9Ti"}, "1.34", SIZE, "no ephemeral-storage"),
        ({"kube_reserved": "gke"}, "1.34", {"memory": "4Gi"}, "formula gke"),
        ({"max_pod_grace_period": 30}, "", SIZE, "No version"),
        ({}, "1.34", SIZE, "asks for nothing"),
    ],
)
def test_what_cannot_be_judged_is_said_and_does_not_pass(options, version, capacity, said):
    verdict = policy_review({"kubelet": options}, version, capacity)
    assert (verdict["starts"], verdict["valid"], verdict["errors"]) == (None, None, [])
    assert [said in finding["message"] for finding in verdict["unjudged"]] == [True]


def test_a_formula_without_a_size_counts_as_a_reservation_but_shows_no_figures():
    enforced = {"enforce_node_allocatable": "pods,kube-reserved", "kube_reserved_cgroup": "/kube.slice"}
    verdict = policy_review({"kubelet": {"kube_reserved": "gke", **enforced}}, "1.34", {"memory": "4Gi"})
    assert (verdict["errors"], verdict["allocatable"], verdict["settings"]["kubeReserved"]) == ([], {}, {})


def test_an_assumed_pod_limit_draws_a_warning():
    verdict = policy_review({"kubelet": {"kube_reserved": "eks"}}, "1.34", {"cpu": 2, "memory": "8Gi"})
    assert (verdict["starts"], codes(verdict["warnings"])) == (True, ["max_pods_assumed"])


def test_the_nodes_own_configuration_counts_if_it_is_given():
    policy = {"kubelet": {"image_gc_high_threshold": 70}}
    assert codes(policy_review(policy, "1.34", SIZE)["errors"]) == ["invalid_image_gc"]
    assert policy_review(policy, "1.34", SIZE, base={"kubeletconfig": {"imageGCLowThresholdPercent": 60}})["valid"]


def test_an_upgrade_names_the_defaults_and_signals_that_change():
    upgrade = policy_review(MEMORY, "1.29", {**SIZE, "hugepages-2Mi": "2Gi"}, upgrade_to="1.37")["upgrade"]
    assert (upgrade["holds"], codes(upgrade["warnings"])) == (True, ["default_changes", "signal_changes"])
    assert "evictionHard[imagefs.inodesFree] is not set, and in kubelet 1.37 it is 5%" in str(upgrade["warnings"])
    assert policy_review(MEMORY, "1.34", SIZE, upgrade_to="1.37")["upgrade"]["warnings"] == []


def test_a_version_that_would_not_start_makes_the_policy_invalid():
    options = {
        "enforce_node_allocatable": "system-reserved-compressible",
        "system_reserved": "cpu=1",
        "system_reserved_cgroup": "/system.slice",
    }
    verdict = policy_review({"kubelet": options}, "1.32", SIZE, upgrade_to="1.31")
    assert (verdict["starts"], verdict["upgrade"]["holds"], verdict["valid"]) == (True, False, False)


def strategy(name, selector):
    return {"name": name, "node_selector": selector, "settings": {"enable": True}}


@pytest.mark.parametrize(
    ("policy", "errors", "warnings"),
    [
        ({"taints": "pool=batch:NoExecute", "koordlet": {"mode": "api"}}, [], []),
        ({"taints": "node.kubernetes.io/not-ready:NoSchedule"}, ["system_taint"], []),
        ({"taints": "node.kubernetes.io/out-of-service:NoExecute"}, ["out_of_service"], []),
        ({"koordlet": {"mode": "kill"}}, [], ["kill_mode_ignores_pdb"]),
        ({"koordlet": {"thresholds": {"memoryEvictLowerPercent": 75}}}, ["koordlet_rule", "webhook_rule"], []),
        ({"koordlet": {"feature_gates": "BECPUEvict=true", "thresholds": "enable=true"}}, [], ["evictor_idle"]),
        ({"koordlet": {"node_strategies": [strategy("a", "x=1"), strategy("b", "x=1")]}}, ["webhook_rule"], []),
        ({"koordlet": {"node_strategies": [strategy("a", None)]}}, [], ["strategy_not_found"]),
    ],
)
def test_the_taints_and_koordlet_are_judged_too(policy, errors, warnings):
    verdict = policy_review(policy)
    assert (codes(verdict["errors"]), codes(verdict["warnings"])) == (errors, warnings)
    assert (verdict["starts"], verdict["valid"]) == (True, not errors)


def test_an_allowed_guard_is_a_warning():
    verdict = policy_review({"taints": "node.kubernetes.io/not-ready:NoSchedule"}, allow="system_taint")
    assert (verdict["valid"], codes(verdict["warnings"])) == (True, ["system_taint"])


def test_a_document_that_cannot_be_read_fails_the_filter():
    with pytest.raises(AnsibleFilterError, match=r"did you mean hard\?.*\[invalid_value\]"):
        policy_review({"kubelet": {"hrad": "memory.available<1Gi"}})
