"""The order of a rollout, and its summary."""

import pytest
from ansible.utils.helpers import pct_to_int
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model.order import Pending, batches
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model.summary import (
    HALTED,
    NOT_BEGUN,
    Outcome,
    accounted_for,
    combined,
    outcome_of,
    summary_lines,
)


def pending(names):
    return [Pending(name, name.startswith("cp")) for name in names]


def result(rehearsal=False, stamp=None, **values):
    return {**values, "rollout": {"subject": "taints", "rehearsal": rehearsal, **(stamp or {})}}


@pytest.mark.parametrize(
    ("hosts", "size", "expected"),
    [
        ("cp2 d cp1 a c b", " 2 ", "d|a c|b|cp2|cp1"),
        ("a b c cp1 cp2", 0, "a|b c|cp1|cp2"),
        ("a b c", "100 %", "a|b c"),
        ("a b c", "", "a|b|c"),
        ("cp1 cp2", "50%", "cp1|cp2"),
        ("", 5, ""),
    ],
)
def test_a_canary_goes_first_and_control_planes_last_and_alone(hosts, size, expected):
    assert "|".join(" ".join(each["hosts"]) for each in batches(pending(hosts.split()), size)) == expected


@pytest.mark.parametrize("share", ["1%", "10%", "29%", "50%"])
@pytest.mark.parametrize("hosts", [9, 100, 501])
def test_a_share_is_rounded_as_ansible_does(share, hosts):
    assert len(batches(pending(map(str, range(hosts))), share)[1]["hosts"]) == pct_to_int(share, hosts)


@pytest.mark.parametrize(
    ("given", "state", "code"),
    [
        (result(changed=True), "changed", None),
        (result(changed=True, stamp={"changed": ["other"]}), "unchanged", None),
        (result(rehearsal=True, changed=True), "not reached", None),
        (result(failed=True, code="pdb"), "refused", "pdb"),
        (result(failed=True, code="pdb", changed=True), "failed", "pdb"),
        (result(failed=True, code="kubelet_failed", rolled_back=True), "failed", "kubelet_failed"),
        (result(failed=True, code="host_unreachable"), "not reached", "host_unreachable"),
        ({"failed": True, "msg": "Ansible's own error"}, "failed", "failed"),
    ],
)
def test_what_a_result_says_about_a_host(given, state, code):
    outcome = outcome_of("web", given)
    assert (outcome.state, outcome.code) == (state, code)


def test_a_change_is_told_whatever_came_after_it():
    made = Outcome("changed", "kubelet")
    assert combined([made, Outcome("not reached", HALTED)]).state == "changed"
    assert combined([made, Outcome("refused", "No.", "pdb")]) == Outcome(
        "refused", "No. Changed before that: kubelet.", "pdb"
    )


def test_a_change_that_was_found_and_never_made_fails_a_run_in_which_nothing_else_did():
    left = {"found": Outcome("not reached", HALTED), "left out": NOT_BEGUN}
    assert [each.code for each in accounted_for(left).values()] == ["rollout_incomplete", None]
    halted = accounted_for({**left, "bad": Outcome("refused", "No.", "pdb")})
    assert halted["found"] == halted["left out"] == Outcome("not reached", HALTED)


def test_a_fleet_with_a_reason_a_host_is_summed_up_in_a_few_lines():
    outcomes = {f"w{n}": Outcome("refused", f"cause {n} {'x' * 900} remedy", "code") for n in range(500)}
    lines = summary_lines("Title", {**outcomes, "a": Outcome("changed", "kubelet")}, check_mode=True)
    assert lines[0] == "Title: 1 would change, 0 unchanged, 500 refused, 0 not reached."
    assert (len(lines), max(map(len, lines)) < 450, lines[1][-7:]) == (8, True, "remedy)")
    assert "and 487 more" in lines[-2]
