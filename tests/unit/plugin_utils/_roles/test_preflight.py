"""The checks with which a run begins."""

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.names import RUN_VARIABLES, role_variables
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.variables import HostVariables
from ansible_collections.headroom.eviction.plugins.plugin_utils._roles.patterns import check_pattern
from ansible_collections.headroom.eviction.plugins.plugin_utils._roles.preflight import check_run, is_selected, roles_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.public_names import playbooks

GROUPS = {"all": ["w1", "w2", "cp"], "ungrouped": [], "workers": ["w1", "w2"], "control_plane": ["cp"], "gpu": []}
POLICY = {"kubelet_hard": "memory.available<1Gi"}
SLICE = {"awx_job_id": 7, "awx_job_template_name": "Eviction audit", "awx_workflow_job_name": "Eviction audit"}
#: Of kubespray's variables, those most like ours.
KUBESPRAY = dict.fromkeys(
    [
        "drain_nodes",
        "drain_pod_selector",
        "drain_retries",
        "drain_fallback_timeout",
        "drain_fallback_grace_period",
        "eviction_hard",
        "eviction_hard_control_plane",
        "kube_reserved",
        "kube_reserved_cgroups",
        "system_reserved",
        "kubelet_config_extra_args",
        "kubelet_max_pods",
        "kubelet_runtime_cgroups",
        "kubelet_kubelet_cgroups",
        "kube_config_dir",
        "node_taints",
    ],
    "set",
)


def check(playbook="configure", inventory=None, extra=None, groups=None, empty_groups=None):
    """The warnings of a run whose one host has the variables `inventory`."""
    inventory, groups = POLICY if inventory is None else inventory, GROUPS if groups is None else groups
    templar, own, warnings = Templar(loader=DataLoader()), {"groups": groups, **(extra or {})}, []
    host = HostVariables("w1", {**inventory, **own}, templar)
    check_pattern(own.get("eviction_hosts"), own)
    check_run(playbook, HostVariables("", own, templar), [host], empty_groups or {}, warnings.append)
    return warnings


def refusal(code, **given):
    with pytest.raises(EvictionError) as caught:
        check(**given)
    assert caught.value.code == code
    return caught.value.message


@pytest.mark.parametrize("playbook", playbooks())
@pytest.mark.parametrize(
    "pattern",
    [
        "wrokers",
        "Workers",
        "w1,w3",
        "w1 w3",
        ["workers", "gpus"],
        "all:!control_planes",
        "all:&wrk",
        "x*",
        "~^x",
        "wrk[0]",
        "workers:&control_plane",
        "w1:!workers",
    ],
)
def test_a_pattern_fails_if_any_part_names_nothing_or_the_parts_cancel_out(playbook, pattern):
    assert "eviction_hosts" in refusal("no_hosts_matched", playbook=playbook, extra={"eviction_hosts": pattern})


@pytest.mark.parametrize(
    "pattern",
    [
        "",
        "all",
        "gpu",
        "gpu,w1",
        " w1, w2 ",
        "w*:!w2",
        "~w[12]",
        "workers[0]",
        "workers[5:]",
        "gpu[0]",
        "gpu:&workers",
        "!control_plane",
        "localhost",
    ],
)
def test_a_pattern_of_known_names_passes_even_if_a_group_is_empty(pattern):
    assert check(extra={"eviction_hosts": pattern}) == []


def test_groups_that_share_no_host_in_a_slice_pass_and_a_typo_there_does_not():
    assert check(extra={**SLICE, "eviction_hosts": "workers:&control_plane"}) == []
    assert "name groups" in refusal("no_hosts_matched", extra={**SLICE, "eviction_hosts": "wrokers"})


def test_a_missing_inventory_is_no_empty_slice():
    nothing = {"all": [], "ungrouped": []}
    assert "-i" in refusal("no_hosts_matched", groups=nothing)
    assert check(groups=nothing, extra=SLICE) == check(groups={**nothing, "workers": []}) == []


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("kubelet_eviction_hard", "kubelet_hard"),
        ("kubelet_eviction_soft", "kubelet_soft"),
        ("eviction_hard", "kubelet_hard"),
        ("KUBELET_HARD", "kubelet_hard"),
        ("taint_list", "taints_list"),
        ("node_taints", "taints_list"),
        ("system_reserved", "kubelet_system_reserved"),
    ],
)
def test_without_a_policy_the_nearest_name_is_given(given, meant):
    message = refusal("no_policy", inventory={given: "x", "http_proxy": "y"})
    assert message.startswith("No policy was given")
    assert f"{given} is set, which this collection does not read: did you mean {meant}?" in message


def test_a_slice_that_holds_only_hosts_without_a_policy_passes_with_a_warning():
    slice_ = {"inventory": {}, "empty_groups": {"gpu": POLICY}}
    assert "gpu" in check(**slice_)[0]
    refusal("no_policy", **slice_, extra={"eviction_hosts": "workers"})


@pytest.mark.parametrize("playbook", playbooks())
def test_a_dropped_or_swapped_letter_in_any_variable_stops_the_run(playbook):
    ours = [*RUN_VARIABLES, *(name for role in roles_of(playbook) for name in role_variables(role))]
    typos = {typo: name for name in ours for typo in (name[:-1], name[1] + name[0] + name[2:])}
    message = refusal("unknown_variable", playbook=playbook, extra={**POLICY, **dict.fromkeys(typos, "x")})
    assert [
        typo
        for typo, name in typos.items()
        if f"{typo} is no variable of this collection: did you mean {name}?" not in message
    ] == []


@pytest.mark.parametrize("playbook", playbooks())
def test_kubesprays_inventory_trips_nothing(playbook):
    assert check(playbook, {**POLICY, **KUBESPRAY}, {"eviction_hosts": "workers"}) == []


@pytest.mark.parametrize(
    ("playbook", "name"), [("configure", "kubelet_eviction_soft"), ("drain", "drain_hosts"), ("audit", "audit_compare")]
)
def test_a_word_too_many_stops_the_run_it_was_given_for_and_only_warns_from_the_inventory(playbook, name):
    named = {"eviction_hosts": "workers"}
    assert name in refusal("unknown_variable", playbook=playbook, extra={**named, name: "x"})
    assert name in check(playbook, {**POLICY, name: "x"}, named)[0]


def test_a_name_of_the_users_own_passes_if_it_is_listed_or_feeds_ours():
    own = {"kubelet_soft2": "x"}
    refusal("unknown_variable", inventory={**POLICY, **own})
    assert check(inventory={**POLICY, **own, "eviction_foreign": "kubelet_soft2"}) == []
    assert check(inventory={**POLICY, **own, "kubelet_soft": "{{ kubelet_soft2 }}"}) == []


def test_hosts_chosen_in_the_inventory_do_not_pass_for_chosen():
    assert "-e" in refusal("invalid_option", inventory={**POLICY, "eviction_hosts": "w1"})


@pytest.mark.parametrize("state", ["evicted", "uncordoned"])
def test_a_whole_inventory_is_drained_or_opened_only_when_named(state):
    refusal("hosts_not_named", playbook="drain", extra={"drain_state": state})
    for given in ({"eviction_hosts": "all"}, {"ansible_limit": "w1"}):
        assert check("drain", extra={**given, "drain_state": state}) == []


def test_misplaced_pods_need_no_named_hosts():
    assert check("drain", extra={"drain_only": "misplaced"}) == []
    refusal("hosts_not_named", playbook="drain", extra={"drain_only": "misplaced", "drain_state": "uncordoned"})


def test_the_result_of_one_of_our_roles_is_not_taken_for_a_misspelt_policy():
    assert "kubelet_result" not in refusal("no_policy", inventory={"kubelet_result": {"skipped": True}})


@pytest.mark.parametrize(
    ("own", "wanted", "skipped", "runs"),
    [
        ("", "all", "", True),
        ("", "all", "slow", True),
        ("", "untagged", "", True),
        ("nodes", "nodes", "", True),
        ("nodes", "other", "", False),
        ("never nodes", "all", "", False),
        ("", "kubelet", "", None),
        ("", "always", "", None),
        ("", "all", "taints", None),
    ],
)
def test_tags_choose_the_whole_playbook_or_fail_it(own, wanted, skipped, runs):
    host = HostVariables("w1", {"ansible_run_tags": [wanted], "ansible_skip_tags": skipped.split()}, None)
    if runs is None:
        with pytest.raises(EvictionError, match="runs whole"):
            is_selected({"always", *own.split()}, host)
    else:
        assert is_selected({"always", *own.split()}, host) is runs
