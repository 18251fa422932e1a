"""One pool's recommendation: the rate to withstand, the policy that does, and the review that it has passed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict

from ..._kubelet.model import signals
from ..._kubelet.model.fields import OPTIONS
from ..._kubelet.model.review import Review, review_configz
from ..._policy.model.document import Policy, parse_policy
from ..._policy.model.review import review_policy
from ..._prometheus.model.period import Coverage
from ..._values.errors import EvictionError, Finding
from ..._values.quantity import MEBIBYTE, approximate_bytes, format_bytes, whole_units
from . import caveats, measured, other_settings, present, stated
from .costs import Cost, compare
from .evidence import Pool
from .measured import Terms
from .outliers import per_second
from .sample import Sample
from .usage import Usage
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
    #: Whether the sample was long, busy and complete enough. If not, no present value is lowered.
    trusted: bool
    #: How much Prometheus had of the pool's middle node. None for a live sample.
    history: Coverage | None
    surge: Surge
    values: list[Value]
    comparison: list[Cost]
    usage: list[Usage]
    findings: list[dict[str, str]]


def recommend(name: str, samples: Sequence[Sample], goal: Goal, unread: int = 0) -> Recommendation:
    """``unread`` is the number of the pool's nodes that gave no sample."""
    pool = Pool(samples, unread)
    surge = _surge(pool, goal)
    try:
        values, findings = _values(pool, goal, surge["rate"])
        policy = {"kubelet": as_options(values), **stated.other_parts(samples)}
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
        trusted=not pool.doubts,
        history=pool.coverage,
        surge=surge,
        values=values,
        comparison=costs,
        usage=list(pool.usages),
        findings=[each.as_dict() for each in findings],
    )


def _surge(pool: Pool, goal: Goal) -> Surge:
    seen = int(pool.highest("growth"))
    if goal.surge_rate is not None:
        return Surge(rate=goal.surge_rate, basis="given", measured=seen)
    odd = pool.outliers("growth", f"hard[{signals.MEMORY}]", "kube_reserved[memory]", "system_reserved[memory]")
    beaten = (
        measured.withstood(sample, usage, sample.settings)
        for sample, usage in pool.nodes
        if sample.terminations.beaten and sample.name not in odd
    )
    rates: dict[Basis, int] = {
        "floor": measured.least_rate(pool),
        "measured": whole_mebibytes(seen),
        "history": whole_mebibytes(AFTER_OOM_FACTOR * max(beaten, default=0)),
    }
    basis = max(rates, key=rates.__getitem__)
    return Surge(rate=rates[basis], basis=basis, measured=seen)


def _memory(pool: Pool, terms: Terms) -> list[Value]:
    return [measured.hard_threshold(pool, terms), *measured.memory_reservations(pool, terms)]


def _total(memory: Sequence[Value]) -> int:
    return sum(whole_units(each["value"]) for each in memory)


def _fits(pool: Pool, goal: Goal, terms: Terms, *, beside_present: bool = False) -> bool:
    """The share is of the memory without huge pages, and the threshold may have to cover those a second time.

    With ``beside_present`` it is of what remains beside the part of the present values that is kept beyond the need.
    """
    taken = _total(_memory(pool, terms))
    surplus = taken - _total(_memory(pool, replace(terms, keeps_present=False))) if beside_present else 0
    left = pool.smallest.memory - taken
    return left > 0 and left * 100 >= (pool.smallest.memory - surplus) * goal.min_allocatable


def _terms(pool: Pool, goal: Goal, rate: int) -> Terms:
    """The margin gives way first, then the page cache, and the pods' share only to values that they have now."""
    least = Terms(rate, min(goal.margin, LEAST_MARGIN), rate_given=goal.surge_rate is not None)
    for beside_present in (False, True):
        for with_cache in (True, False):
            if _fits(pool, goal, replace(least, with_cache=with_cache), beside_present=beside_present):
                terms = replace(least, margin=goal.margin, with_cache=with_cache)
                while not _fits(pool, goal, terms, beside_present=beside_present):
                    terms = replace(terms, margin=max(least.margin, terms.margin - 1))
                return terms
    raise _no_room(pool, goal, replace(least, with_cache=False))


def _values(pool: Pool, goal: Goal, rate: int) -> tuple[list[Value], list[Finding]]:
    terms = _terms(pool, goal, rate)
    memory = _memory(pool, terms)
    values = [*memory, *(measured.cpu_reservations(pool, goal.margin) if measured.sizes_cpu(pool) else ())]
    values += other_settings.other_thresholds(pool, whole_units(memory[0]["value"]))
    values += [
        *other_settings.enforcement(pool.samples),
        *other_settings.numa_reservation(pool.samples, _total(memory)),
    ]
    values += list(stated.kubelet_settings(pool, values))
    values += list(other_settings.carried_over(pool.samples, values))
    return values, list(_concessions(pool, goal, terms))


def _concessions(pool: Pool, goal: Goal, terms: Terms) -> Iterator[Finding]:
    share = f"{goal.min_allocatable:g}% of the memory of {pool.smallest.name}"
    if not _fits(pool, goal, terms):
        message = f"Pods keep less than {share}, as present values that exceed the need are not lowered."
        yield Finding("allocatable_below_minimum", message)
    if terms.margin < goal.margin:
        message = f"The margin is {terms.margin:g}% and not {goal.margin:g}%, so that pods keep {share}."
        yield Finding("margin_reduced", message)
    if not terms.with_cache:
        cache = approximate_bytes(max(each.usage["cache"] for each in pool.usual("system_memory")))
        yield Finding(
            "cache_not_reserved",
            f"Nothing is reserved for {cache} of the daemons' page cache, so that pods keep {share}. The threshold "
            "still holds, but the kubelet counts that cache as used, and may evict before pods have all that is "
            "allocatable.",
        )


def _no_room(pool: Pool, goal: Goal, terms: Terms) -> EvictionError:
    def fits(rate: int) -> bool:
        return _fits(pool, goal, replace(terms, rate=rate, rate_given=True), beside_present=True)

    (hard, *reserved), rate = _memory(pool, terms), terms.rate
    slow, fast = 0, -(-rate // MEBIBYTE)
    while fast - slow > 1:
        middle = (slow + fast) // 2
        slow, fast = (middle, fast) if fits(middle * MEBIBYTE) else (slow, middle)
    remedy = (
        f"The fastest growth that fits is {format_bytes(slow * MEBIBYTE)} a second: ask for that rate, and give faster "
        "workloads memory limits, or use larger nodes."
        if slow
        else "No rate fits: the daemons and the kernel, or the present values that are kept, take too much. Use "
        "larger nodes, slim the daemons, or divide a pool of mixed sizes."
    )
    return EvictionError(
        "no_policy_fits",
        f"No policy withstands {per_second(rate)} and leaves pods {goal.min_allocatable:g}% of the memory. "
        f"{pool.smallest.name} has {approximate_bytes(pool.smallest.memory)}, of which the threshold would take "
        f"{approximate_bytes(_total([hard]))} and the reservations {approximate_bytes(_total(reserved))}. {remedy}",
    )


def _harm_to_outliers(pool: Pool, reviews: Mapping[str, Review]) -> Iterator[Finding]:
    """A node that is left out still gets the policy, which must not end its protection or squeeze its daemons."""
    for sample, usage in pool.nodes:
        new = reviews[sample.name].settings
        if measured.withstood(sample, usage, sample.settings) and not measured.withstood(sample, usage, new):
            message = f"The memory threshold of {sample.name} works now, and the pool's would never fire there."
            yield Finding("no_policy_fits", message)
        for option in ("kube_reserved", "system_reserved"):
            field = OPTIONS[option].name
            is_lower = whole_units(new[field]["memory"]) < present.reserved(field, "memory", sample)
            if is_lower and option.replace("_", "-") in new["enforceNodeAllocatable"]:
                message = f"{sample.name} enforces {option} as its daemons' limit, and the pool's would be lower."
                yield Finding("no_policy_fits", message)


def _reviewed(pool: Pool, document: Mapping[str, Any]) -> tuple[dict[str, Review], list[Finding]]:
    """Judge the policy as check does, on the defaults, and as configure does, over what each node runs.

    The taints and koordlet's settings are the operator's, who may have lifted their guards.
    """
    policy = parse_policy(document)
    reviews: dict[str, Review] = {}
    errors: list[Finding] = []
    warnings: dict[str, Finding] = {}
    sizes = {(each.version, *sorted(each.capacity.items())): each for each in pool.samples}
    for sample in sizes.values():
        checked = review_policy(Policy(policy.kubelet), sample.version, sample.capacity)
        errors += checked.errors
        warnings.update({each.code: each for each in checked.warnings})
    for sample in pool.samples:
        reviews[sample.name] = review_configz(sample.version, sample.settings, sample.capacity, policy.kubelet)
        errors += [Finding(each.code, f"On {sample.name}: {each.message}") for each in reviews[sample.name].errors]
        warnings.update({each.code: each for each in reviews[sample.name].warnings})
    errors = errors or list(_harm_to_outliers(pool, reviews))
    if errors:
        raise EvictionError(
            "no_policy_fits",
            f"No one policy suits the pool's other settings. Divide it into nodes that are alike. {errors[0].message}",
        )
    return reviews, list(warnings.values())
