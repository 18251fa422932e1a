"""The order of a rollout, and its summary."""

import pytest
from ansible.utils.helpers import pct_to_int
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model.order import Pending, batches
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model.rollback import undone
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model.run import outcome_in
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model.soak import seconds_needed
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model.summary import summary_lines


def pending(names):
    return [Pending(name, name.startswith("cp")) for name in names]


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
        ({"failed": True, "code": "pdb"}, "refused", "pdb"),
        ({"failed": True, "code": "pdb", "changed": True}, "failed", "pdb"),
        ({"failed": True, "code": "kubelet_failed", "rolled_back": True}, "failed", "kubelet_failed"),
        ({"unreachable": True}, "unreachable", "host_unreachable"),
        ({"failed": True, "msg": "Ansible's own error"}, "refused", "ansible_error"),
        ({"skipped": True}, "refused", "rollout_incomplete"),
    ],
)
def test_what_a_result_says_about_a_host(given, state, code):
    assert (outcome_in(given)["state"], outcome_in(given)["code"]) == (state, code)


@pytest.mark.parametrize(
    ("before", "after", "seconds"),
    [
        ({}, {"hard": {"memory.available": "1Gi"}}, 30),
        ({}, {"kube_reserved": {"memory": "1Gi"}}, 30),
        ({}, {"soft": {"memory.available": "1Gi"}, "soft_grace_period": {"memory.available": "1m0s"}}, 90),
        ({}, {"soft": {"memory.available": "1Gi"}, "soft_grace_period": {"memory.available": "1h"}}, 120),
        ({"hard": {"memory.available": "1Gi"}}, {"hard": {"memory.available": "1Gi"}, "max_pod_grace_period": 5}, 0),
        ({"hard": {"memory.available": "1Gi"}}, {}, 0),
    ],
)
def test_a_canary_is_watched_for_as_long_as_its_change_needs(before, after, seconds):
    assert seconds_needed(before, after) == seconds


def test_a_rollback_leaves_what_someone_has_set_since():
    before, after = {"hard": {"a": 1}, "grace": 1}, {"hard": {"a": 2, "b": 2}, "grace": 2, "soft": {"a": 2}}
    assert undone(before, after, after) == before
    since = {"hard": {"a": 2, "b": 3, "c": 3}, "grace": 3, "soft": {"a": 2}, "reserved": {"memory": 3}}
    assert undone(before, after, since) == {"hard": {"a": 1, "b": 3, "c": 3}, "grace": 3, "reserved": {"memory": 3}}


def test_a_fleet_with_a_reason_a_host_is_summed_up_in_a_few_lines():
    outcomes = {
        f"w{n}": {"state": "refused", "msg": f"cause {n} {'x' * 900} remedy", "code": "code"} for n in range(500)
    }
    lines = summary_lines("Title", {**outcomes, "a": {"state": "changed", "done": ["kubelet"]}}, check_mode=True)
    assert lines[0] == "Title: 1 would change, 0 unchanged, 500 refused, 0 not reached."
    assert (len(lines), lines[1]) == (8, f"  refused: w0 (code: {outcomes['w0']['msg']})")
    assert "and 487 more" in lines[-2]
