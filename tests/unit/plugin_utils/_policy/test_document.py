"""Reading the policy document."""

import json

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.options import settings_from_options
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.document import read_policy
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError

TEXT = """\
kubelet:
  hard:
    memory.available: 500Mi
  soft:
    memory.available: 1Gi
  soft_grace_period: 90s
  kube_reserved: gke
  system_reserved:
    cpu: 100m
taints:
  - pool=batch:NoSchedule
koordlet:
  mode: api
  feature_gates:
    BEMemoryEvict: true
  intervals:
    memory_evict_interval: 2s
  thresholds:
    enable: true
  node_strategies:
    - name: batch
      node_selector: pool=batch
      settings:
        memoryEvictThresholdPercent: 80
"""
CANONICAL = {
    "kubelet": {
        "hard": {"memory.available": "500Mi"},
        "soft": {"memory.available": "1Gi"},
        "soft_grace_period": {"memory.available": "90s"},
        "kube_reserved": "gke",
        "system_reserved": {"cpu": "100m"},
    },
    "taints": ["pool=batch:NoSchedule"],
    "koordlet": {
        "mode": "api",
        "feature_gates": {"BEMemoryEvict": True},
        "intervals": {"memory_evict_interval": 2},
        "thresholds": {"enable": True},
        "node_strategies": [
            {
                "name": "batch",
                "node_selector": {"matchLabels": {"pool": "batch"}},
                "settings": {"memoryEvictThresholdPercent": 80},
            }
        ],
    },
}
FORMS = {
    "clean": TEXT,
    "mapping": yaml.safe_load(TEXT),
    "canonical": CANONICAL,
    "json": json.dumps(yaml.safe_load(TEXT), indent="\t"),
    "flow": yaml.safe_dump(yaml.safe_load(TEXT), default_flow_style=True),
    "windows": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "json with a bom": "\ufeff" + json.dumps(CANONICAL),
    "markers": f"# Pool batch\n---\n{TEXT}---\n# The end\n",
    "indented": "\n" + "".join(f"   {line}  \n" for line in TEXT.splitlines()),
    "spaces around colons": TEXT.replace(":", " : "),
    "group_vars file": yaml.safe_dump({"eviction_policy": CANONICAL}),
    "letter case": TEXT.replace("kubelet", "Kubelet").replace("hard", "HARD").replace("gke", "GKE").replace("Mi", "mi"),
    "the kubelet's names": TEXT.replace("hard:", "evictionHard:")
    .replace("soft_grace_period", "evictionSoftGracePeriod")
    .replace("kube_reserved", "kubeReserved")
    .replace("feature_gates", "featureGates"),
    "taint as a mapping": TEXT.replace("pool=batch:NoSchedule", "{Key: pool, value: batch, effect: noschedule}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_to_write_a_policy_gives_the_same_one(form):
    policy = read_policy(FORMS[form])
    assert policy.as_dict() == CANONICAL
    assert policy.key == read_policy(TEXT).key


@pytest.mark.parametrize(
    "nothing", [None, "", " \r\n", "# later\n", {}, {"kubelet": None, "taints": [], "koordlet": ""}]
)
def test_nothing_is_the_empty_policy(nothing):
    assert read_policy(nothing).parts == ()


@pytest.mark.parametrize(
    ("right", "wrong", "path"),
    [
        ("kubelet", "kublet", ""),
        ("hard", "evictionHrad", ".kubelet"),
        ("memory.available", "memory.availible", ".kubelet.hard"),
        ("cpu", "cpus", ".kubelet.system_reserved"),
        ("gke", "gce", ".kubelet.kube_reserved"),
        ("mode", "mod", ".koordlet"),
        ("BEMemoryEvict", "BEMemEvict", ".koordlet.feature_gates"),
        ("memory_evict_interval", "memory_interval", ".koordlet.intervals"),
        ("enable", "enabled", ".koordlet.thresholds"),
        ("node_selector", "selector", ".koordlet.node_strategies[0]"),
        ("memoryEvictThresholdPercent", "memoryEvictThreshold", ".koordlet.node_strategies[0].settings"),
    ],
)
def test_an_unknown_key_at_any_depth_is_refused_with_the_nearest(right, wrong, path):
    with pytest.raises(EvictionError) as raised:
        read_policy(TEXT.replace(right, wrong, 1))
    assert raised.value.message.startswith(f"eviction_policy{path}: '{wrong}' is unknown; did you mean {right}?")


@pytest.mark.parametrize(
    ("document", "said"),
    [
        (TEXT + "taints: []\n", "has the key 'taints' twice"),
        ("kubelet: {}\n---\ntaints: [a:NoSchedule]\n", "several YAML documents"),
        ({"kubelet": {"hard": "pid.available<5%", "evictionHard": "pid.available<9%"}}, "'hard' is given twice"),
        ({"taints": [{"key": "a", "efect": "NoSchedule"}]}, "did you mean effect?"),
        ({"koordlet": {"node_strategies": [{"name": "a"}, {"name": "a"}]}}, "names two strategies"),
        ({"koordlet": {"mode": "soft"}}, "eviction_policy.koordlet.mode: 'soft'"),
        (["kubelet"], "must be a mapping"),
        ("policies/batch.yml", "must hold a mapping"),
    ],
)
def test_what_could_be_read_in_two_ways_or_not_at_all_is_refused(document, said):
    with pytest.raises(EvictionError) as raised:
        read_policy(document)
    assert said in raised.value.message


def test_json_may_escape_any_character():
    strategies = [{"name": "\N{ROCKET}", "settings": {}}]
    assert (
        read_policy(json.dumps({"koordlet": {"node_strategies": strategies}})).koordlet["node_strategies"] == strategies
    )


def test_a_formula_follows_the_size_and_the_pod_limit_of_each_node():
    policy = read_policy({"kubelet": {"kube_reserved": "eks", "system_reserved": "openshift"}})
    assert policy.kubelet_settings({"cpu": 8, "memory": "32Gi", "pods": "58"}) == {
        "kubeReserved": {"cpu": "90m", "memory": "893Mi", "ephemeral-storage": "1Gi"},
        "systemReserved": {"cpu": "500m", "memory": "2Gi"},
    }
    assert policy.kubelet_settings({"cpu": 2, "memory": "4Gi"})["kubeReserved"]["memory"] == "1465Mi"


def test_a_formula_without_a_size_is_refused():
    with pytest.raises(EvictionError, match="kube_reserved names the formula gke") as raised:
        read_policy(TEXT).kubelet_settings({"memory": "4Gi"})
    assert raised.value.code == "capacity_required"


def test_the_module_reads_the_options_as_the_same_settings():
    more = {"enforce_node_allocatable": [], "reserved_memory": "0:memory=1Gi", "max_pod_grace_period": 0}
    policy, capacity = read_policy({"kubelet": CANONICAL["kubelet"] | more}), {"cpu": 4, "memory": "16Gi"}
    assert settings_from_options(policy.kubelet_options(capacity)) == policy.kubelet_settings(capacity)
