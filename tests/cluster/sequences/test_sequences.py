"""Random sequences of changes, edits and failures on real kubelets. The steps and invariants are the simulation's."""

import math
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.simulation import runs, steps
from support.simulation.lab_node import LabNode


def on_every_worker(lab, seeds, count, capsys):
    """Each worker takes the sequence of one seed. Returns the counts of all."""

    def run(worker, seed):
        with LabNode.borrowed(lab, worker) as node:
            return runs.run_seed(node, seed, steps.generate(seed, count))

    with ThreadPoolExecutor(len(lab.workers)) as pool:
        started = [pool.submit(run, worker, seed) for worker, seed in zip(lab.workers, seeds)]
    failures = [str(each.exception()) for each in started if each.exception()]
    counts = sum((each.result() for each in started if not each.exception()), Counter())
    with capsys.disabled():
        print(f"\n{runs.table(counts)}")
    assert not failures, "\n\n".join(failures)
    return counts


def test_short_sequences_cost_no_pod_and_change_nothing_unasked(lab, capsys):
    counts = on_every_worker(lab, (80, 175), 14, capsys)
    runs.require_substance(counts, ("apply", "trial", "expiry", "absent", "failed_write", "killed", "edit", "pod"))


@pytest.mark.soak
def test_long_sequences_cost_no_pod_and_change_nothing_unasked(lab, capsys):
    """SEQUENCE_STEPS is the number of steps over all workers, and SEQUENCE_SEED the first worker's seed."""
    total, first = int(os.environ.get("SEQUENCE_STEPS", "360")), int(os.environ.get("SEQUENCE_SEED", "100"))
    counts = on_every_worker(lab, range(first, first + len(lab.workers)), math.ceil(total / len(lab.workers)), capsys)
    runs.require_substance(counts)
