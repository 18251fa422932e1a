"""The batches of a rollout, for any fleet."""

from itertools import groupby

from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model.order import (
    Pending,
    batches,
    plan_lines,
)
from hypothesis import given, settings
from hypothesis import strategies as st

TRAITS = st.tuples(st.booleans(), st.sampled_from(["", "a", "b", "c"]), st.sampled_from("pq"))


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(TRAITS, max_size=30), st.sampled_from([0, 1, 3, "10%", "50%"]))
def test_each_host_goes_once_after_the_canary_of_its_policy_and_no_batch_spans_zones(traits, size):
    fleet = {f"h{number}": Pending(f"h{number}", *each) for number, each in enumerate(traits)}
    planned, tried = batches(list(fleet.values()), size), set()
    assert sorted(host for batch in planned for host in batch["hosts"]) == sorted(fleet)
    for batch in planned:
        members = [fleet[host] for host in batch["hosts"]]
        assert {each.zone for each in members} == {batch["zone"]}
        assert len(members) == 1 or {each.policy for each in members} <= tried
        assert len(members) == 1 or not any(each.control_plane for each in members)
        tried |= {each.policy for each in members}
    kinds = [kind for kind, _run in groupby(batch["kind"] for batch in planned)]
    assert kinds == [kind for kind in ("canary", "workers", "control plane") if kind in kinds]
    zones = [zone for zone, _run in groupby(batch["zone"] for batch in planned if batch["kind"] == "workers")]
    assert len(zones) == len(set(zones))


def test_a_rerun_finishes_the_zone_that_was_begun():
    left = [Pending("b1", False, "b"), Pending("a2", False, "a"), Pending("b2", False, "b"), Pending("a3", False, "a")]
    assert [batch["hosts"] for batch in batches(left, 0, "abab")] == [["a2"], ["a3"], ["b1", "b2"]]


def test_the_plan_names_the_drains():
    assert plan_lines(batches([Pending("w1", False, "a", drain=True), Pending("cp", True)], 1), 3) == [
        "Plan: 2 nodes to work on, 1 to drain, 3 already as wanted.",
        "  1. canary in zone a: w1 (drain)",
        "  2. control plane: cp",
    ]


def test_what_removes_pods_goes_alone_unless_a_size_is_set_and_what_is_unfinished_goes_first():
    fleet = [Pending(str(number), False, removes_pods=True, unfinished=number == 7) for number in range(40)]
    assert [batch["hosts"] for batch in batches(fleet, "")] == [
        [each] for each in ["7", *map(str, range(7)), *map(str, range(8, 40))]
    ]
    assert [len(batch["hosts"]) for batch in batches(fleet, 20)] == [1, 20, 19]
