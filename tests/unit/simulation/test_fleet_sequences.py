"""Random runs over a simulated fleet keep the promises of the five rules, and break one when a rule is switched off."""

from collections import Counter

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout import evidence, records, room
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model import order
from support.fleet_simulation import sequences

STEPS_A_SEED = 10
pytestmark = pytest.mark.no_cover


def run_seeds(seeds):
    return sum((sequences.play(seed, STEPS_A_SEED) for seed in seeds), Counter())


def test_three_hundred_steps_keep_every_promise():
    counts = run_seeds(range(30))
    for playbook in ("configure", "revert", "drain", "maintenance", "verify"):
        assert counts[playbook, "ok"], playbook
        assert counts[playbook, "cancelled"], playbook
    for code in ("soak_failed", "rollout_halted", "no_room", "host_unreachable"):
        assert counts["configure", code], code
    assert counts["maintenance", "node_not_ready"]


@pytest.mark.soak
def test_ten_thousand_steps_keep_every_promise():
    assert run_seeds(range(30, 1030)).total() >= 10_000


def in_one_batch(pending, *_how):
    return [{"kind": "workers", "zone": "", "hosts": [each.host for each in pending], "drains": []}] if pending else []


@pytest.mark.parametrize(
    ("patches", "broken"),
    [
        ([(room, "refusals", lambda *_: {})], "nowhere to run"),
        ([(order, "batches", in_one_batch), (records.Records, "has_passed", lambda *_: True)], "the bad policy is on"),
        ([(evidence, "await_heartbeat", lambda *_: None)], "a green run has killed"),
        ([(records.Records, "halt", lambda *_: None)], "a halted policy was tried again"),
        (
            [
                (records.Records, "is_live", lambda *_: False),
                (records.Records, "holds", lambda _self, record: "hold" in record),
            ],
            "two runs are working on|is in use and open",
        ),
    ],
    ids=["plan to the end", "one node first", "fresh evidence", "halt and remember", "one holder"],
)
def test_each_rule_is_needed(monkeypatch, patches, broken):
    for patch in patches:
        monkeypatch.setattr(*patch)
    found = []
    for seed in range(60):
        try:
            sequences.play(seed, STEPS_A_SEED)
        except sequences.Broken as error:
            found.append(str(error).partition("\n")[0])
            if any(words in found[-1] for words in broken.split("|")):
                return
    pytest.fail(f"Without the rule, all that broke was {found}")
