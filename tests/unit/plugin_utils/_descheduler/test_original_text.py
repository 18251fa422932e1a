"""Undoing every edit of a policy gives its text back."""

import copy

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._descheduler import original_text
from ansible_collections.headroom.eviction.plugins.plugin_utils._descheduler.discovery import Installation
from ansible_collections.headroom.eviction.plugins.plugin_utils._descheduler.model.options import PolicyOptions
from ansible_collections.headroom.eviction.plugins.plugin_utils._descheduler.model.policy import edited
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.ownership import Ledger
from ansible_collections.headroom.eviction.plugins.plugin_utils._yaml.reader import load_document

TEXT = """\
profiles:
  - name: "default"
    pluginConfig:
      - name: "DefaultEvictor"
        args: {}
      - name: "RemovePodsViolatingNodeTaints"
        args:
          excludedTaints:
            - 'a'  # theirs
            - "b"
    plugins:
      deschedule:
        enabled: ["RemovePodsViolatingNodeTaints", 'PodLifeTime']
maxNoOfPodsToEvictPerNode: 0x10
---
"""
EDITS = [
    {"node_taints": {"excluded_taints": None, "included_taints": "c"}},
    {"node_taints": False},
    {"node_taints": {"excluded_taints": "b, z"}, "node_affinity": True},
    {"protections": {"PodsWithPVC": True}, "max_evictions_per_node": 1, "max_evictions_total": 2},
]


def run(config_map, **params):
    after = copy.deepcopy(config_map)
    old = load_document(config_map["data"]["p"], "p")
    new = edited(old, PolicyOptions.parse(params), Ledger(after), None)
    original_text.write_policy(Installation("ns", "c", "p", []), config_map, after, new)
    return after


def holding(text):
    return {"metadata": {}, "data": {"p": text}}


@pytest.mark.parametrize("edits", [*([each] for each in EDITS), EDITS])
@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")])
def test_absent_restores_every_byte_and_leaves_no_record(text, edits):
    config_map = holding(text)
    for params in edits:
        config_map = run(config_map, **params)
        assert config_map["data"]["p"] != text
        assert run(config_map, **params) == config_map
    assert run(config_map, state="absent") == holding(text)


@pytest.mark.parametrize("params", EDITS)
def test_what_others_wrote_in_between_stays(params):
    config_map = run(holding(TEXT), **params)
    config_map["data"]["p"] = "# note\nnodeSelector: a=b\n" + config_map["data"]["p"]
    assert run(config_map, state="absent") == holding("# note\nnodeSelector: a=b\n" + TEXT)


def test_a_value_that_someone_changed_since_stays_theirs():
    config_map = run(holding(TEXT), max_evictions_per_node=1)
    config_map["data"]["p"] = TEXT.replace("0x10", "7")
    assert run(config_map, state="absent") == holding(TEXT.replace("0x10", "7"))


@pytest.mark.parametrize("record", [None, "{", '{"format": 1, "texts": {"original": 5, "written": []}}'])
def test_without_a_usable_text_the_values_still_come_back(record):
    config_map = run(holding(TEXT), max_evictions_per_node=1)
    config_map["metadata"]["annotations"][original_text.ANNOTATION] = record
    assert run(config_map, state="absent")["data"]["p"] == TEXT.replace("0x10", "16")
