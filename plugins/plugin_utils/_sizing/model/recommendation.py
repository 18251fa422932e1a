"""One pool's recommendation: the rate to withstand, the policy that does, and the review that it has passed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict

from ..._kubelet.model.review import Review, review_configz
from ..._policy.model.document import parse_policy
from ..._policy.model.review import review_policy
from ..._values.errors import EvictionError, Finding
from ..._values.quantity import MEBIBYTE, approximate_bytes, format_bytes, whole_units
from . import caveats, kept, measured
from .costs import Cost, compare
from .measured import Pool, per_second
from .sample import Sample
from .usage import Usage, usage_of
from .values import Goal, Value, as_options, whole_mebibytes

#: Where the pods would get too little, the margin gives way down to this percentage, a point at a time.
LEAST_MARGIN = 5
#: After the kernel has won, the threshold is sized for this many times the rate that it withstood.
AFTER_OOM_FACTOR = 2

Basis = Literal["given", "measured", "history", "floor"]


class Surge(TypedDict):
    """Bytes a second."""

    rate: int
    basis: Basis
    measured: int


class Recommendation(TypedDict):
    name: str
    nodes: list[str]
    #: Those of the node with the least memory.
    capacity: dict[str, str]
    kubelet_version: str
    #: None where no policy is sound, and ``findings`` then starts with the reason.
    policy: dict[str, Any] | None
    #: Whether the sample was long enough.
    trusted: bool
    surge: Surge
    values: list[Value]
    comparison: list[Cost]
    usage: list[Usage]
    findings: list[dict[str, str]]


def recommend(name: str, samples: Sequence[Sample], goal: Goal) -> Recommendation:
    pool = Pool(samples, [usage_of(each) for each in samples])
    surge = _surge(pool, goal)
    try:
        values, findings = _values(pool, goal, surge["rate"])
        policy = {"kubelet": as_options(values)}
        reviews, warnings = _reviewed(pool, policy)
    except EvictionError as error:
        values, policy, reviews, findings, warnings = [], {}, {}, [Finding(error.code, error.message)], []
    costs = compare(pool, {node: each.settings for node, each in reviews.items()})
    findings += [*caveats.of_sample(pool), *caveats.of_history(pool), *warnings]
    if surge["measured"] > surge["rate"]:
        message = f"Memory grew at {per_second(surge['measured'])} during the sample, faster than the rate asked for."
        findings.append(Finding("faster_than_asked", message))
    findings += caveats.of_applying(pool, reviews, costs[0]) if policy else ()
    return Recommendation(
        name=name,
        nodes=[each.name for each in samples],
        capacity=dict(pool.smallest.capacity),
        kubelet_version=pool.smallest.version,
        policy=policy or None,
        trusted=all(each.code != "sample_too_short" for each in findings),
        surge=surge,
        values=values,
        comparison=costs,
        usage=list(pool.usages),
        findings=[each.as_dict() for each in findings],
    )


def _surge(pool: Pool, goal: Goal) -> Surge:
    seen = max(each["growth"] for each in pool.usages)
    if goal.surge_rate is not None:
        return Surge(rate=goal.surge_rate, basis="given", measured=seen)
    beaten = (
        measured.withstood(sample, usage, sample.settings)
        for sample, usage in zip(pool.samples, pool.usages)
        if sample.trouble.beaten
    )
    rates: dict[Basis, int] = {
        "floor": measured.least_rate(pool),
        "measured": whole_mebibytes(seen),
        "history": whole_mebibytes(AFTER_OOM_FACTOR * max(beaten, default=0)),
    }
    basis = max(rates, key=rates.__getitem__)
    return Surge(rate=rates[basis], basis=basis, measured=seen)


def _memory(pool: Pool, rate: int, margin: float) -> list[Value]:
    return [measured.hard_threshold(pool, rate, margin), *measured.memory_reservations(pool, margin)]


def _total(memory: Sequence[Value]) -> int:
    return sum(whole_units(each["value"]) for each in memory)


def _fits(pool: Pool, goal: Goal, rate: int, margin: float) -> bool:
    """The share is of the memory without huge pages, and the threshold may have to cover those a second time."""
    left = pool.smallest.memory - _total(_memory(pool, rate, margin))
    return left > 0 and left * 100 >= pool.smallest.memory * goal.min_allocatable


def _values(pool: Pool, goal: Goal, rate: int) -> tuple[list[Value], list[Finding]]:
    margin, least = goal.margin, min(goal.margin, LEAST_MARGIN)
    if not _fits(pool, goal, rate, least):
        pool = replace(pool, with_cache=False)
    if not _fits(pool, goal, rate, least):
        raise _no_room(pool, goal, rate, least)
    while not _fits(pool, goal, rate, margin):
        margin = max(least, margin - 1)
    memory = _memory(pool, rate, margin)
    values = [*memory, *(measured.cpu_reservations(pool, goal.margin) if measured.sizes_cpu(pool) else ())]
    values += kept.other_thresholds(pool.samples, whole_units(memory[0]["value"]))
    values += [*kept.enforcement(pool.samples), *kept.numa_reservation(pool.samples, _total(memory))]
    values += list(kept.carried_over(pool.samples, values))
    return values, list(_concessions(pool, goal, margin))


def _concessions(pool: Pool, goal: Goal, margin: float) -> Iterator[Finding]:
    purpose = f"so that pods keep {goal.min_allocatable:g}% of the memory of {pool.smallest.name}"
    if margin < goal.margin:
        yield Finding("margin_reduced", f"The margin is {margin:g}% and not {goal.margin:g}%, {purpose}.")
    if not pool.with_cache:
        cache = approximate_bytes(max(each["cache"] for each in pool.usual))
        yield Finding(
            "cache_not_reserved",
            f"Nothing is reserved for {cache} of the daemons' page cache, {purpose}. The threshold still holds, but "
            "the kubelet counts that cache as used, and may evict before pods have all that is allocatable.",
        )


def _no_room(pool: Pool, goal: Goal, rate: int, margin: float) -> EvictionError:
    hard, *reserved = _memory(pool, rate, margin)
    slow, fast = 0, -(-rate // MEBIBYTE)
    while fast - slow > 1:
        middle = (slow + fast) // 2
        slow, fast = (middle, fast) if _fits(pool, goal, middle * MEBIBYTE, margin) else (slow, middle)
    remedy = (
        f"The fastest growth that fits is {format_bytes(slow * MEBIBYTE)} a second: ask for that rate, and give faster "
        "workloads memory limits, or use larger nodes."
        if slow
        else "No rate fits: the daemons and the kernel alone take too much. Use larger nodes, or slim the daemons."
    )
    return EvictionError(
        "no_policy_fits",
        f"No policy withstands {per_second(rate)} and leaves pods {goal.min_allocatable:g}% of the memory. "
        f"{pool.smallest.name} has {approximate_bytes(pool.smallest.memory)}, of which the threshold would take "
        f"{approximate_bytes(_total([hard]))} and the reservations {approximate_bytes(_total(reserved))}. {remedy}",
    )


def _reviewed(pool: Pool, document: Mapping[str, Any]) -> tuple[dict[str, Review], list[Finding]]:
    """Judge the policy as check does, on the defaults, and as configure does, over what each node runs."""
    policy = parse_policy(document)
    reviews: dict[str, Review] = {}
    errors: list[Finding] = []
    warnings: dict[str, Finding] = {}
    sizes = {(each.version, *sorted(each.capacity.items())): each for each in pool.samples}
    for sample in sizes.values():
        checked = review_policy(policy, sample.version, sample.capacity)
        errors += checked.errors
        warnings.update({each.code: each for each in checked.warnings})
    for sample in pool.samples:
        reviews[sample.name] = review_configz(sample.version, sample.settings, sample.capacity, policy.kubelet)
        errors += [Finding(each.code, f"On {sample.name}: {each.message}") for each in reviews[sample.name].errors]
        warnings.update({each.code: each for each in reviews[sample.name].warnings})
    if errors:
        raise EvictionError(
            "no_policy_fits",
            f"No one policy suits the pool's other settings. Divide it into nodes that are alike. {errors[0].message}",
        )
    return reviews, list(warnings.values())
