import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.taints import (
    format_taint,
    parse_taints,
    plan,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from hypothesis import given, settings
from hypothesis import strategies as st
from support.objects import node


def applied(target, taints, **options):
    """The node after the plan's patch."""
    wanted = None if taints is None else parse_taints(taints, removing=options.get("state") == "absent")
    patch = plan(target, wanted, **options).patch("1")
    annotations = {key: text for key, text in patch["metadata"]["annotations"].items() if text}
    return {"metadata": {"name": "n", "annotations": annotations}, "spec": {"taints": patch["spec"]["taints"] or []}}


def foreign(taints):
    return node("n", [{**taint.as_dict(), "timeAdded": "then"} for taint in parse_taints(taints)])


def shown(target):
    return [format_taint(taint) for taint in target["spec"]["taints"]]


@pytest.mark.parametrize(
    "typed",
    [
        ["a.io/k=1:NoExecute", "b:NoSchedule"],
        " a.io/k = 1 : noexecute ,b=:NO_SCHEDULE",
        "- a.io/k=1:NoExecute\r\n- b:no-schedule\r\n",
        '[{"key": "a.io/k", "value": 1, "effect": "NoExecute"}, "b:NoSchedule"]',
        [{"key": "a.io/k", "value": 1, "effect": "noexecute"}, {"key": "b", "effect": "NoSchedule"}, "b:NoSchedule"],
    ],
)
def test_typed_forms_mean_the_same(typed):
    assert list(map(str, parse_taints(typed))) == ["a.io/k=1:NoExecute", "b:NoSchedule"]


def test_a_yaml_boolean_is_the_value_that_was_typed():
    assert parse_taints({"key": "gpu", "value": True, "effect": "NoSchedule"})[0].value == "true"


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("k=v", "has no effect"),
        ("k:Evict", "is not one of"),
        ("k:NoSchedule-", "state: absent"),
        ("A.io/k:NoSchedule", "not a taint key"),
        ("a/b/c:NoSchedule", "not a taint key"),
        ("k" * 64 + ":NoSchedule", "not a taint key"),
        ("k=a b:NoSchedule", "not a taint value"),
        ("k=1:NoSchedule,k=2:NoSchedule", "conflicts with"),
        ([{"key": "k", "efect": "NoSchedule"}], "must have a key"),
        ([{"key": "k", "value": [], "effect": "NoSchedule"}], "single string"),
        ("{key: k", "is not JSON"),
    ],
)
def test_bad_taints_are_refused_with_the_reason(typed, complaint):
    with pytest.raises(EvictionError, match=complaint):
        parse_taints(typed)


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("k", []),
        ("k:NoExecute", ["k=1:NoSchedule"]),
        ("k=1", ["k=2:NoExecute"]),
        ("k=9:NoExecute", ["k=1:NoSchedule", "k=2:NoExecute"]),
    ],
)
def test_removal_matches_only_what_it_names(pattern, left):
    assert shown(applied(foreign("k=1:NoSchedule,k=2:NoExecute"), pattern, state="absent")) == left


def test_a_taint_that_was_already_there_keeps_its_time_and_its_owner():
    before = foreign("k:NoExecute")
    assert not plan(before, parse_taints("k:NoExecute"), now="now").changed
    after = applied(before, "k:NoExecute,new:NoExecute", now="now")
    assert [taint["timeAdded"] for taint in after["spec"]["taints"]] == ["then", "now"]
    assert shown(applied(after, [], exclusive=True)) == ["k:NoExecute"]


def test_a_taint_that_someone_has_changed_is_no_longer_pruned():
    target = applied(node("n"), "k=ours:NoSchedule")
    target["spec"]["taints"][0]["value"] = "theirs"
    pruned = applied(target, [], exclusive=True)
    assert (shown(pruned), pruned["metadata"]["annotations"]) == (["k=theirs:NoSchedule"], {})


@pytest.mark.parametrize("record", ["{", "[]", '{"version":2}', '{"version":1,"taints":[{"key":1}]}'])
def test_an_unreadable_record_is_never_overwritten(record):
    with pytest.raises(EvictionError) as caught:
        plan({"metadata": {"name": "n", "annotations": {"headroom.eviction/taints": record}}}, [])
    assert caught.value.code == "unreadable_ownership"


taint_lists = st.dictionaries(
    st.tuples(st.sampled_from("abc"), st.sampled_from(["NoSchedule", "NoExecute"])), st.sampled_from(["", "1", "2"])
).map(lambda slots: [f"{key}={value}:{effect}" for (key, effect), value in slots.items()])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(taint_lists, st.lists(st.tuples(taint_lists, st.booleans()), max_size=4))
def test_any_series_of_runs_is_idempotent_and_can_be_undone(theirs, runs):
    target = original = foreign(theirs)
    for taints, exclusive in runs:
        target = applied(target, taints, exclusive=exclusive, now="now")
        assert set(map(str, parse_taints(taints))) <= set(shown(target))
        assert not plan(target, parse_taints(taints), exclusive=exclusive, now="later").changed
    undone = applied(target, None, state="absent")
    assert (undone["spec"], undone["metadata"]["annotations"]) == (original["spec"], {})
