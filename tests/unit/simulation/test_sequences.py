"""Random sequences of changes, edits and failures on the simulated node, held to the invariants after every step."""

from collections import Counter
from contextlib import contextmanager

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet import change, restart
from support.simulation import runs, steps
from support.simulation.images import IMAGES
from support.simulation.simulated_node import SimulatedNode

STEPS_A_SEED = 100
#: Tracing would double the time, and the example tests reach the same lines.
pytestmark = pytest.mark.no_cover


def booted_for(seed):
    @contextmanager
    def booted():
        with SimulatedNode.booted(IMAGES[seed % len(IMAGES)]) as node:
            node.machine.clock.shortest_sleep = 1.5
            yield node

    return booted


def run_seeds(seeds):
    counts = Counter()
    for seed in seeds:
        counts += runs.run_and_shorten(booted_for(seed), seed, steps.generate(seed, STEPS_A_SEED))
    print(runs.table(counts))
    runs.require_substance(counts)
    return counts


@pytest.mark.no_cover  # Tracing would double its time.
def test_three_thousand_steps_cost_no_pod_and_change_nothing_unasked():
    counts = run_seeds(range(30))
    assert counts.total() >= 3000
    for each in (
        ("apply", "refused, unapplied_changes"),
        ("no_trial", "refused, allocatable_below_requests"),
        ("expiry", "restarted"),
        ("expiry", "restart held back"),
        ("failed_write", "disk_full"),
        ("failed_write", "write_failed"),
        ("killed", "undone"),
        ("killed", "completed"),
    ):
        assert counts[each], each


@pytest.mark.soak
@pytest.mark.parametrize("first", range(30, 630, 50))
def test_further_seeds_cost_no_pod_and_change_nothing_unasked(first):
    run_seeds(range(first, first + 50))


def test_a_trial_that_ends_before_a_slow_observer_looks_is_judged_as_an_expiry(node, monkeypatch):
    run = node.run
    monkeypatch.setattr(node, "run", lambda *given: (run(*given), node.sleep(30))[0])
    counts = runs.run_seed(node, 0, [steps.Step("trial", {"options": {"max_pod_grace_period": 20}, "lasts": 0})])
    assert (counts["trial", "over before it was seen"], counts["expiry", "restarted"]) == (1, 1)


def test_a_seed_always_gives_the_same_steps():
    assert steps.generate(7, 50) == steps.generate(7, 50) != steps.generate(8, 50)


def refuse_all(*_given):
    raise change.EvictionError("unapplied_changes", "No restart is safe.")


@pytest.mark.parametrize(
    ("target", "name", "broken"),
    [
        pytest.param(change, "enforce", lambda *_given: [], id="no guard refuses"),
        pytest.param(change, "enforce", refuse_all, id="every change is refused"),
        pytest.param(restart.Restart, "_conditions", lambda self: None, id="a lone node always restarts"),
    ],
)
def test_the_sequences_notice_a_broken_guard(monkeypatch, target, name, broken):
    monkeypatch.setattr(target, name, broken)
    assert any(runs.violation_in(booted_for(seed), steps.generate(seed, STEPS_A_SEED)) for seed in range(4))


def test_a_failure_names_its_seed_and_the_few_steps_that_matter(monkeypatch):
    monkeypatch.setattr(change, "enforce", lambda *_given: [])
    culprits = [
        steps.Step("edit", {"name": "key added"}),
        steps.Step("apply", {"options": {"max_pod_grace_period": 20}}),
    ]
    with pytest.raises(AssertionError, match="Seed 5 ") as failure:
        runs.run_and_shorten(
            booted_for(0), 5, [steps.Step("read", {}), culprits[0], steps.Step("read", {}), culprits[1]]
        )
    assert f":\n{runs.listing(culprits)}" in str(failure.value)
    assert "containerLogMaxFiles is 7, not 5" in str(failure.value)
