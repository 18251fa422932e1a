"""Editing and judging resource-threshold-config, and what is then in force on a node."""

import json

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model import label_selector
from ansible_collections.headroom.eviction.plugins.plugin_utils._koordlet.model.evictor import Koordlet
from ansible_collections.headroom.eviction.plugins.plugin_utils._koordlet.model.strategies import KEY, Strategies
from ansible_collections.headroom.eviction.plugins.plugin_utils._koordlet.model.threshold import (
    ThresholdOptions,
    planned,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._koordlet.model.view import node_view
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError

UPPER, LOWER = "memoryEvictThresholdPercent", "memoryEvictLowerPercent"


def strategy(name, labels, **fields):
    return {"name": name, "nodeSelector": {"matchLabels": labels}, **fields}


def stored(document):
    return {
        "metadata": {"name": "config"},
        "data": {KEY: document if isinstance(document, str) else json.dumps(document)},
    }


def apply(config_map, release=None, **params):
    return planned(config_map, ThresholdOptions.parse(params), release)


def document(config_map):
    return json.loads(config_map["data"][KEY])


def test_an_equal_value_leaves_the_text_alone():
    before = stored('{ "clusterStrategy":{"enable":true,\r\n"MemoryEvictThresholdPercent":80} }')
    assert apply(before, settings="enable=Yes, memory_evict_threshold_percent=80 %") == before


def test_a_key_in_another_case_is_replaced_since_go_would_read_it():
    after = apply(stored({"clusterStrategy": {"Enable": True}}), settings={"enable": False})
    assert document(after) == {"clusterStrategy": {"enable": False}}


def test_absent_undoes_one_strategy_or_all():
    original = {
        "clusterStrategy": {UPPER: 60},
        "nodeStrategies": [strategy("theirs", {"a": "1"}, enable=False)],
        "x": 1,
    }
    config_map = apply(stored(original), settings={UPPER: None, "enable": True})
    config_map = apply(config_map, strategy="theirs", node_selector="a=2", settings={"enable": True})
    config_map = apply(config_map, strategy="our/s", node_selector={"b": 1}, settings={UPPER: 9})
    assert document(config_map)["nodeStrategies"][1] == strategy("our/s", {"b": "1"}, **{UPPER: 9})
    config_map = apply(config_map, strategy="our/s", state="absent")
    assert document(config_map)["nodeStrategies"] == [strategy("theirs", {"a": "2"}, enable=True)]
    config_map = apply(config_map, state="absent")
    assert (document(config_map), config_map["metadata"]) == (original, {"name": "config"})


def test_absent_keeps_a_strategy_that_someone_else_has_added_to():
    config_map = apply(stored({}), strategy="s", node_selector="a=1", settings={UPPER: 9})
    config_map["data"][KEY] = json.dumps({"nodeStrategies": [strategy("s", {"a": "1"}, enable=True, **{UPPER: 9})]})
    assert document(apply(config_map, state="absent")) == {"nodeStrategies": [strategy("s", {"a": "1"}, enable=True)]}


def test_absent_does_not_bring_back_a_strategy_that_someone_else_deleted():
    config_map = apply(
        stored({"nodeStrategies": [strategy("s", {"a": "1"}, enable=True)]}), strategy="s", settings={"enable": None}
    )
    config_map["data"][KEY] = "{}"
    assert document(apply(config_map, state="absent")) == {}


def test_exclusive_keeps_the_selector_and_other_strategies():
    config_map = apply(stored({}), settings={"enable": True})
    config_map = apply(config_map, strategy="s", node_selector="a=1", settings={UPPER: 9, LOWER: 8})
    config_map = apply(config_map, strategy="s", settings={UPPER: 9}, exclusive=True)
    assert document(config_map) == {
        "clusterStrategy": {"enable": True},
        "nodeStrategies": [strategy("s", {"a": "1"}, **{UPPER: 9})],
    }


@pytest.mark.parametrize(
    ("text", "params", "code"),
    [
        ('{"clusterStrategy": {},}', {}, "unparsable_config"),
        ("\ufeff{}", {}, "unparsable_config"),
        ("[" * 100_000, {}, "unparsable_config"),
        ('{"x": NaN}', {}, "unparsable_config"),
        ('{"nodeStrategies": [1]}', {}, "unparsable_config"),
        ({"clusterStrategy": {UPPER: "70"}}, {}, "unparsable_config"),
        ({"clusterStrategy": {UPPER: 70.0}}, {}, "unparsable_config"),
        ({"nodeStrategies": [{"name": "s"}] * 2}, {"strategy": "s", "settings": "enable=true"}, "ambiguous_strategy"),
        ({}, {"strategy": "s", "settings": "enable=true"}, "strategy_not_found"),
        ({}, {"node_selector": "a=1"}, "invalid_value"),
        ({}, {"settings": {UPPER: 101}}, "invalid_value"),
        ({}, {"settings": {UPPER: 0.8}}, "invalid_value"),
        ({}, {"settings": {"memoryEvictPercent": 80}}, "invalid_value"),
        ({}, {"settings": {"cpuEvictPolicy": "limit"}}, "invalid_value"),
        ({}, {"release": (1, 6, 1), "settings": {"cpuEvictThresholdPercent": 80}}, "unsupported_version"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_refusals(text, params, code):
    with pytest.raises(EvictionError) as refusal:
        apply(stored(text), **params)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("cluster", "per_node", "codes"),
    [
        ({UPPER: 80, LOWER: 70}, [strategy("a", {"p": "a"}), strategy("b", {"p": "b"})], []),
        ({UPPER: 80}, [], ["webhook_rule"]),
        ({LOWER: 75}, [], ["koordlet_rule", "webhook_rule"]),  # over the default threshold of 70
        ({UPPER: 80, LOWER: 70}, [strategy("a", {"p": "a"}, **{UPPER: 60})], ["koordlet_rule", "webhook_rule"]),
        ({"cpuEvictBESatisfactionLowerPercent": 61, "cpuEvictBESatisfactionUpperPercent": 90}, [], ["koordlet_rule"]),
        ({"cpuEvictBESatisfactionLowerPercent": 50, "cpuEvictBESatisfactionUpperPercent": 100}, [], ["koordlet_rule"]),
        ({"cpuEvictBESatisfactionLowerPercent": 50, "cpuEvictBESatisfactionUpperPercent": 50}, [], ["webhook_rule"]),
        ({}, [strategy("a", {})], ["webhook_rule"]),
        ({}, [strategy("a", {"p": "a"}), strategy("b", {"p": "a", "q": "b"})], ["webhook_rule"]),
        ({}, [strategy("a", {"live": "1"}), strategy("b", {"node": "1"})], ["webhook_rule"]),
    ],
)
def test_the_rules_of_koordlet_and_of_the_webhook(cluster, per_node, codes):
    strategies = Strategies(json.dumps({"clusterStrategy": cluster, "nodeStrategies": per_node}))
    assert [each.code for each in strategies.problems({"n": {"live": "1", "node": "1"}})] == codes


def test_the_first_matching_strategy_is_merged_over_the_clusters():
    per_node = [
        {"name": "no selector", UPPER: 1},
        strategy("a", {"p": "a"}, **{UPPER: 90}),
        strategy("all", {}, enable=False),
    ]
    strategies = Strategies(json.dumps({"clusterStrategy": {"enable": True, LOWER: 60}, "nodeStrategies": per_node}))
    name, fields = strategies.for_node({"p": "a"})
    assert (name, fields["enable"], fields[UPPER], fields[LOWER]) == ("a", True, 90, 60)
    assert strategies.for_node({})[0] == "all"


@pytest.mark.parametrize("text", ["a=1", "a=1,b in (x,y),c notin (z),!d,e.io/f"])
def test_selector_text_round_trips(text):
    assert label_selector.as_text(label_selector.parse(text, "selector")) == text


@pytest.mark.parametrize(
    "given",
    [
        "a=1,a=2",
        "a b",
        "!a=1",
        "a=x/y",
        {},
        "{",
        {"matchLabels": {"a": 1}},
        {"matchExpressions": [{"key": "a", "operator": "In"}]},
    ],
)
def test_bad_selectors_are_refused(given):
    with pytest.raises(EvictionError, match="selector"):
        label_selector.parse(given, "selector")


@pytest.mark.parametrize(
    ("gates", "delivered", "active", "codes"),
    [
        ("BEMemoryEvict=true", {"enable": True, UPPER: 70}, ["BEMemoryEvict"], ["kill_mode_ignores_pdb"]),
        ("BEMemoryEvict=true", None, [], ["nodeslo_missing"]),
        ("BEMemoryEvict=true", {"enable": False, UPPER: 70}, [], ["nodeslo_stale", "evictor_idle"]),
        ("BEMemoryEvict=true", {"enable": True, UPPER: 70, LOWER: 70}, [], ["nodeslo_stale", "evictor_idle"]),
        ("BECPUEvict=true,MemoryEvict=true", {"enable": True, UPPER: 70}, [], ["evictor_idle"] * 2),
        ("CPUBurst=true", {"enable": True, UPPER: 70}, [], ["evictor_idle"]),
    ],
)
def test_what_is_in_force_on_a_node(gates, delivered, active, codes):
    spec = {"containers": [{"name": "koordlet", "image": "k:v1.8.0", "args": [f"-feature-gates={gates}"]}]}
    pod = {"metadata": {"name": "p"}, "spec": spec, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}
    slo = delivered and {"spec": {"resourceUsedThresholdWithBE": delivered}}
    view = node_view(
        {"metadata": {}}, pod, Koordlet(spec, ""), Strategies('{"clusterStrategy": {"enable": true}}'), slo
    )
    assert (view["active"], [each["code"] for each in view["findings"]]) == (active, codes)
