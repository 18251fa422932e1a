"""What a check says of each host's variables."""

from xml.etree import ElementTree

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._check.document import document_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._check.hosts import case_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._check.model.changes import Check
from ansible_collections.headroom.eviction.plugins.plugin_utils._check.model.verdicts import judge, summarise
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.junit import render_junit
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.terminal import render_terminal
from support.hosts import host

POLICY = {"kubelet": {"hard": {"memory.available": "500Mi"}, "kube_reserved": "gke"}, "taints": ["a=b:NoSchedule"]}
KNOWN = {
    "eviction_policy": POLICY,
    "eviction_capacity": {"cpu": 8, "memory": "32Gi"},
    "eviction_kubelet_version": "v1.34.3",
}
TOO_MUCH = {"kubelet": {"system_reserved": {"memory": "40Gi"}}}


def verdicts(upgrade_to=None, **hosts):
    return judge({name: case_of(host(name, **{**KNOWN, **own})) for name, own in hosts.items()}, upgrade_to)


def outcome(upgrade_to=None, **variables):
    (verdict,) = verdicts(upgrade_to, web=variables)
    return verdict["status"], [each["code"] for each in verdict["findings"]]


def test_hosts_that_differ_only_in_how_things_are_written_share_a_verdict():
    typed = "\ufeffKubelet:\r\n  HARD: memory.available < 500 MiB \r\n  kube_reserved: GKE\r\ntaints: a=b:noschedule"
    pieces = {"kubelet_hard": "memory.available<500Mi", "kubelet_kube_reserved": "gke", "taints_list": "a=b:NoSchedule"}
    node = {"cpu": "8000m", "memory": "33554432Ki", "hugepages-2Mi": "0", "example.com/gpu": "1"}
    found = verdicts(
        clean={},
        typed={"eviction_policy": typed, "eviction_capacity": "CPU=8, memory=32 GiB"},
        pieces={"eviction_policy": "", **pieces},
        reported={"eviction_capacity": node, "eviction_kubelet_version": "v1.34.1-eks-113cf36"},
        smaller={"eviction_capacity": {"cpu": 2, "memory": "8Gi"}},
    )
    assert [(each["hosts"], each["status"]) for each in found] == [
        (["clean", "typed", "pieces", "reported"], "ok"),
        (["smaller"], "ok"),
    ]


@pytest.mark.parametrize(
    ("variables", "status", "codes"),
    [
        ({"eviction_policy": TOO_MUCH}, "failed", ["reserved_above_capacity"]),
        ({"eviction_policy": {"kubelet": {"hrad": "memory.available<1Gi"}}}, "failed", ["invalid_value"]),
        ({"eviction_policy": {"taints": ["node.kubernetes.io/not-ready:NoExecute"]}}, "failed", ["system_taint"]),
        ({"eviction_capacity": {"cpu": 8, "memroy": "32Gi"}}, "failed", ["invalid_value"]),
        ({"eviction_capacity": {"cpu": 0, "memory": "32Gi"}}, "failed", ["invalid_value"]),
        ({"kubelet_allow": "everything"}, "failed", ["invalid_value"]),
        ({"eviction_policy": None}, "not judged", ["no_policy"]),
        ({"eviction_capacity": None}, "not judged", ["capacity_unknown"]),
        ({"eviction_kubelet_version": ""}, "not judged", ["version_unknown"]),
        ({"kubelet_soft": "memory.available<1Gi"}, "warning", ["variable_overruled"]),
        ({"eviction_hard": {"memory.available": "100Mi"}}, "warning", ["kubespray_disagrees"]),
        ({"eviction_hard": {"memory.available": "100Mi"}, "eviction_accept": "kubespray_disagrees"}, "ok", []),
    ],
)
def test_what_is_wrong_or_unknown_is_named(variables, status, codes):
    assert outcome(**variables) == (status, codes)


def test_a_version_that_yaml_has_made_a_number_is_not_misread():
    assert outcome(eviction_kubelet_version=1.30)[0] == "failed"


def test_koordlet_must_be_the_same_on_all_hosts():
    found = verdicts(**{mode: {"eviction_policy": {"koordlet": {"mode": mode}}} for mode in ("api", "kill")})
    assert [each["findings"][0]["code"] for each in found] == ["hosts_disagree"] * 2


def test_a_policy_that_another_version_refuses_does_not_hold():
    reserved = {"system_reserved": "cpu=1", "system_reserved_cgroup": "/system.slice"}
    policy = {"kubelet": {**reserved, "enforce_node_allocatable": "pods,system-reserved-compressible"}}
    assert verdicts("1.35", web={"eviction_policy": policy})[0]["holds_after_upgrade"] is True
    (older,) = verdicts("1.31", web={"eviction_policy": policy})
    assert (older["status"], older["holds_after_upgrade"]) == ("failed", False)


@pytest.mark.parametrize(
    ("fail_on", "failing", "marks"),
    [
        ("never", [], ["failure", "skipped", None, None]),
        ("error", ["bad"], ["failure", "skipped", None, None]),
        ("unjudged", ["bad", "unknown"], ["failure", "error", None, None]),
        ("warning", ["bad", "unknown", "odd"], ["failure", "error", "failure", None]),
    ],
)
def test_the_summary_the_table_and_junit_tell_the_same(fail_on, failing, marks):
    found = verdicts(
        good={},
        odd={"kubelet_soft": "memory.available<1Gi"},
        unknown={"eviction_capacity": None},
        bad={"eviction_policy": TOO_MUCH},
    )
    summary = summarise(found, fail_on, None)
    assert (summary["passed"], summary["failed_hosts"]) == (not failing, failing)
    document = document_of(Check(found, {}), summary, fail_on)
    cases = ElementTree.fromstring(render_junit(document)).iter("testcase")
    assert [next((part.tag for part in case if part.tag != "system-out"), None) for case in cases] == marks
    rows = render_terminal(document).splitlines()[-5:-1]
    assert [row.split()[1] for row in rows] == ["bad", "unknown", "odd", "good"]


def test_a_check_that_could_judge_nothing_does_not_pass():
    assert not summarise(verdicts(web={"eviction_policy": None}), "error", None)["passed"]
