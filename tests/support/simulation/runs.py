"""Running a seed, cutting a failed run down to the steps that matter, and judging whether a run proved anything."""

from collections import Counter

from support.simulation.invariants import Violation
from support.simulation.sequence import Sequence
from support.simulation.steps import KINDS


def listing(steps):
    return "".join(f"    {step!r},\n" for step in steps)


def _failure(seed, steps, error):
    return AssertionError(
        f"Seed {seed} fails at the last of these steps, or the absent after it:\n{listing(steps)}{error}"
    )


def run_seed(driver, seed, steps):
    sequence = Sequence(driver)
    try:
        return sequence.run(steps)
    except Exception as error:
        raise _failure(seed, sequence.taken, error) from error


def run_and_shorten(booted, seed, steps):
    """For a node that is cheap to boot again: a failure lists only the steps that it needs."""
    try:
        with booted() as driver:
            return run_seed(driver, seed, steps)
    except AssertionError as error:
        if not isinstance(error.__cause__, Violation):
            raise
        steps = shortest(booted, steps, error.__cause__.invariant)
    raise _failure(seed, steps, violation_in(booted, steps))


def violation_in(booted, steps):
    """`booted` gives a fresh node."""
    with booted() as driver:
        try:
            Sequence(driver).run(steps)
        except Violation as violation:
            return violation
    return None


def shortest(booted, steps, invariant):
    """Leave out ever smaller stretches of steps, as long as the same invariant breaks."""
    size = len(steps)
    while size := size // 2:
        for start in reversed(range(0, len(steps), size)):
            fewer = steps[:start] + steps[start + size :]
            if getattr(violation_in(booted, fewer), "invariant", None) == invariant:
                steps = fewer
    return steps


def table(counts):
    rows = [f"{count:6} {kind}: {outcome}" for (kind, outcome), count in sorted(counts.items())]
    return "\n".join([*rows, f"{sum(counts.values()):6} steps in all"])


def require_substance(counts, kinds=KINDS):
    """A run in which all was refused, or nothing, proves nothing."""
    done = Counter()
    for (kind, outcome), count in counts.items():
        if outcome != "nothing to do":
            done.update({kind: count, outcome.partition(",")[0]: count})
    missing = [each for each in (*kinds, "restarted", "refused") if not done[each]]
    assert not missing, f"the run had no {', '.join(missing)}:\n{table(counts)}"
