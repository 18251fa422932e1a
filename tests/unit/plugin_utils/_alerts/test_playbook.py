"""Playbook alerts, with no cluster."""

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._alerts.options import hosts_of, read_options
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.variables import HostVariables
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.offline_play import run_playbook
from support.prometheus import promtool

INVENTORY = {
    "pool_web": {
        "hosts": {"web-1": {"eviction_node_name": "ip-1"}},
        "vars": {"kubelet_hard": "memory.available<777Mi"},
    },
    "pool_db": {
        "hosts": {"db-1": {"eviction_node_name": "ip-{{ 1 + 1 }}"}, "db-2": {"eviction_node_name": "{{ gone }}"}}
    },
}


def test_it_writes_valid_rules_and_replaces_only_its_own(tmp_path):
    def run():
        options = "eviction_hosts=pool_web alerts_labels=release=obs alerts_runbook_url=https://wiki.example.com/alerts"
        return run_playbook(tmp_path, "headroom.eviction.alerts", INVENTORY, "-e", options)

    done, rules = run(), tmp_path / "eviction-alerts/rules.yml"
    assert (done.ok, "leave out db-2, ip-2" in done.output) == (True, True), done.output
    promtool("check", "rules", "--lint-fatal", rules)
    assert all(
        part in rules.read_text() for part in (f"- {777 * 2**20}", '"ip-1"', "example.com/alerts#kubeletevicting")
    )
    assert yaml.safe_load(rules.with_name("prometheusrule.yml").read_text())["metadata"]["labels"] == {"release": "obs"}
    rules.write_text("groups: []\n")
    refused = run()
    assert (refused.ok, "report_not_written" in refused.output, rules.read_text()) == (False, True, "groups: []\n")


@pytest.mark.parametrize(
    ("variables", "code"),
    [
        ({}, "no_policy"),
        ({"eviction_policy": {"taints": ["a:NoSchedule"]}}, "no_policy"),
        ({"eviction_policy": {"kubelet": {"hard": "memory.available<lots"}}}, "invalid_value"),
        ({"eviction_policy": {"kubelet": {"soft": "memory.available<1Gi"}}}, "soft_without_grace_period"),
    ],
)
def test_no_rules_come_of_a_policy_that_no_kubelet_would_have(variables, code):
    with pytest.raises(EvictionError) as failure:
        hosts_of([HostVariables("web-1", variables, None)], {})
    assert failure.value.code == code


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("runbook_url", "https://wiki/{{ query }}"),
        ("namespace", "Monitoring Team"),
        ("labels", {"release": "a b"}),
        ("pool_labels", ["{{ pool }}"]),
        ("audit_max_age", 13),
    ],
)
def test_a_doubtful_value_is_refused_by_name(option, value):
    with pytest.raises(EvictionError, match=f"^alerts_{option}: "):
        read_options({option: value})


def test_without_an_audit_no_rule_needs_one():
    rules = read_options({"audit_max_age": 0}).alerts.rules([], [])
    assert rules
    assert [rule["alert"] for rule in rules if "headroom_eviction" in rule["expr"]] == []


def test_a_policy_alone_needs_no_cluster_and_a_blank_directory_is_the_default(tmp_path):
    options = "kubelet_hard=memory.available<7% alerts_report_dir="
    done = run_playbook(tmp_path, "headroom.eviction.alerts", None, "-e", options, env={"KUBECONFIG": "gone"})
    assert (done.ok, "hold every node to this policy" in done.output) == (True, True), done.output
    rules = yaml.safe_load((tmp_path / "eviction-alerts/rules.yml").read_text())["groups"][0]["rules"]
    (limit,) = (rule for rule in rules if rule.get("labels") == {"policy": "unknown", "signal": "memory.available"})
    assert "(1 - 0.07)" in limit["expr"]
