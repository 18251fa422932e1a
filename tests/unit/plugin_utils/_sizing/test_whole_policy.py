"""A recommendation can replace the pool's policy, and its file never replaces a person's edits."""

import json

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.ownership import TAINTS
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.model.document import Policy, parse_policy
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.document import document_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.policy_file import free_path, with_file
from support.sized_node import GI, SizedNode, codes, memory_of, sized

TAINT = "pool=batch:NoSchedule"
PRESENT = {
    "kubelet": {
        "soft": {"nodefs.available": "20%", "pid.available": "0%"},
        "soft_grace_period": {"nodefs.available": "2m0s"},
        "minimum_reclaim": {"nodefs.available": "1Gi"},
        "pressure_transition_period": "5m0s",
        "enforce_node_allocatable": ["pods"],
        "kube_reserved": {"pid": "1000"},
    },
    "taints": [TAINT],
    "koordlet": {"mode": "api"},
}


def with_policies(*documents, **node):
    return [SizedNode(f"n{n}", **node).sample(policy=parse_policy(each)) for n, each in enumerate(documents)]


def holds(whole, part):
    if not isinstance(part, dict):
        return whole == part
    return all(key in whole and holds(whole[key], value) for key, value in part.items())


def rerun(folder, hosts=None, **node):
    """The file that a run writes, and its policy."""
    sample = SizedNode(**node).sample(policy=with_file(parse_policy(hosts or {}), folder / "pool.yml"))
    path = free_path(folder / "pool.yml")
    (file,) = document_of({"pools": {"pool": sized(sample)}, "unread": {}}, {"pool": path.name}).files
    path.write_text(file.text)
    return path, yaml.safe_load(path.read_text())["eviction_policy"]


def add_taint(path):
    path.write_text(path.read_text().replace("eviction_policy:\n", f"eviction_policy:\n  taints: [{TAINT}]\n"))


def test_all_that_is_not_sized_stays_even_before_it_was_applied(tmp_path):
    assert holds(rerun(tmp_path, PRESENT)[1], parse_policy(PRESENT).as_dict())


def test_a_value_of_the_policy_is_not_lowered_on_weak_evidence():
    result = sized(*with_policies({"kubelet": {"system_reserved": {"memory": "2Gi"}}}, pods=(0,)))
    assert memory_of(result)[2] == 2 * GI


def test_a_formula_keeps_the_amounts_that_are_not_sized():
    policy = parse_policy({"kubelet": {"kube_reserved": "eks"}})
    reserved = sized(SizedNode().sample(policy=policy))["policy"]["kubelet"]["kube_reserved"]
    assert reserved.keys() == policy.kubelet_options(SizedNode().capacity)["kube_reserved"].keys()


def test_a_taint_whose_guard_the_operator_lifts_stays():
    taints = ["node.kubernetes.io/unschedulable:NoSchedule"]
    assert sized(*with_policies({"taints": taints}))["policy"]["taints"] == taints


@pytest.mark.parametrize("odd", [{}, {"taints": [TAINT, "gpu:NoExecute"]}, {**PRESENT, "koordlet": {"mode": "kill"}}])
def test_one_hosts_other_policy_is_neither_spread_nor_dropped(odd):
    result = sized(*with_policies(PRESENT, PRESENT, odd))
    assert (result["policy"], codes(result)[0]) == (None, "no_policy_fits")
    assert "policy of n2 differs" in result["findings"][0]["message"]


def test_hosts_may_differ_in_what_is_sized():
    documents = [{"kubelet": {"hard": {"memory.available": size}}, "taints": [TAINT]} for size in ("200Mi", "300Mi")]
    assert sized(*with_policies(*documents))["policy"]["taints"] == [TAINT]


def test_without_a_policy_the_taints_that_we_set_on_every_node_stay():
    samples = with_policies({}, {})
    for sample, keys in zip(samples, (["pool"], ["pool", "repair"])):
        ours = [{"key": key, "effect": "NoSchedule"} for key in keys]
        sample.node["spec"]["taints"] = [*ours, {"key": "theirs", "effect": "NoSchedule"}]
        sample.node["metadata"]["annotations"] = {TAINTS.annotation: json.dumps({"version": 1, "taints": ours})}
    assert sized(*samples)["policy"]["taints"] == ["pool:NoSchedule"]


def test_enforcement_is_corrected_and_then_stays(tmp_path):
    corrected = rerun(tmp_path, config={"enforceNodeAllocatable": ["none"]})[1]
    assert corrected["kubelet"]["enforce_node_allocatable"] == ["pods"]
    assert rerun(tmp_path)[1] == corrected


def test_an_unchanged_file_is_replaced_and_yields_to_the_hosts_policy(tmp_path):
    rerun(tmp_path, PRESENT)
    path, policy = rerun(tmp_path, system=GI)
    assert (path.name, policy["taints"], policy["koordlet"]) == ("pool.yml", [TAINT], {"mode": "api"})
    assert "taints" not in rerun(tmp_path, {"koordlet": {"mode": "api"}})[1]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: f"# Agreed with the batch team.\n{text}",
        lambda text: f"{text}ansible_user: core\n",
        lambda text: text.replace("10%", "12%"),
        lambda text: text.replace("10%", '"{{ disk_share }}"'),
        lambda text: text[: text.rindex("#")],
        lambda _text: "[not yaml",
    ],
)
def test_an_edited_file_stays_byte_for_byte(tmp_path, edit):
    path = rerun(tmp_path)[0]
    path.write_text(edited := edit(path.read_text()))
    assert [rerun(tmp_path)[0].name for _again in range(2)] == ["pool.yml.new"] * 2
    assert path.read_text() == edited


def test_added_taints_reach_the_new_file_and_outlive_its_move_over_the_old(tmp_path):
    hosts = {"koordlet": {"mode": "api"}}
    add_taint(path := rerun(tmp_path, hosts)[0])
    for _again in range(2):
        new, policy = rerun(tmp_path, hosts)
        assert (policy["taints"], policy["koordlet"]) == ([TAINT], {"mode": "api"})
        new.replace(path)
    assert with_file(Policy(), path).as_dict()["taints"] == [TAINT]


def test_edits_of_the_new_file_stay_too(tmp_path):
    (tmp_path / "pool.yml").write_text("ansible_user: core\n")
    add_taint(new := rerun(tmp_path)[0])
    assert rerun(tmp_path)[0].name == "pool.yml.new.new"
    assert TAINT in new.read_text()
