import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.selectors import (
    label_query,
    matches,
    mismatch,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.tolerations import fate, tolerates
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.objects import node

TAINT = {"key": "k", "value": "5", "effect": "NoExecute"}


@pytest.mark.parametrize(
    ("toleration", "expected"),
    [
        ({"operator": "Exists"}, True),
        ({"key": "k", "value": "5"}, True),
        ({"key": "k"}, False),
        ({"key": "k", "operator": "Exists", "effect": "NoSchedule"}, False),
        ({"key": "k", "operator": "Gt", "value": "4"}, True),
        ({"key": "k", "operator": "Gt", "value": "5"}, False),
        ({"key": "k", "operator": "Lt", "value": "10"}, True),
        ({"key": "k", "operator": "Lt", "value": "ten"}, False),
    ],
)
def test_tolerates(toleration, expected):
    assert tolerates(toleration, TAINT) is expected


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [([], ("now", 0)), ([None, 5], ("never", None)), ([60, 5], ("later", 60)), ([-1, None], ("now", 0))],
)
def test_the_first_matching_toleration_decides(seconds, expected):
    decided = fate([{"operator": "Exists", "tolerationSeconds": each} for each in seconds], [TAINT])
    assert (decided.when, decided.seconds) == expected


@pytest.mark.parametrize(
    ("operator", "values", "present", "absent"),
    [
        ("In", ["5"], True, False),
        ("NotIn", ["5"], False, True),
        ("Exists", [], True, False),
        ("DoesNotExist", [], False, True),
        ("Gt", ["-1"], True, False),
        ("Lt", ["10"], True, False),
        ("Lt", ["x"], False, False),
    ],
)
def test_requirements(operator, values, present, absent):
    selector = {"matchExpressions": [{"key": "k", "operator": operator, "values": values}]}
    assert (matches(selector, {"k": "5"}), matches(selector, {})) == (present, absent)


def test_an_empty_selector_matches_all_but_an_empty_term_nothing():
    assert matches({}, {})
    assert not matches(None, {})
    assert mismatch(None, {"nodeSelectorTerms": [{}]}, node("n"))
    by_name = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n"]}]}
    assert mismatch(None, {"nodeSelectorTerms": [{}, by_name]}, node("n")) is None


def test_selectors_are_joined_and_a_labels_value_stays_a_value():
    assert label_query(["zone in (a,b)\n!spot", {"gpu": True}], "o") == "zone in (a,b),!spot,gpu=true"
    with pytest.raises(EvictionError, match="not a label"):
        label_query({"pool": "a,other"}, "o")
