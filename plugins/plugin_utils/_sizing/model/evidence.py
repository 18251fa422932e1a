"""A pool's nodes as evidence: which of them count for each value, and whether they show enough to be trusted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import median_high, median_low

from ..._prometheus.model.period import Coverage, length
from ..._values.errors import Finding
from ..._values.listing import count, some
from ..._values.quantity import MEBIBYTE, approximate_bytes
from .outliers import MEASURED, MEASURES, Observed, Split, split
from .sample import Sample
from .usage import daemons_memory, figures_of, steady_usage_of, usage_of

#: A sample is trusted from this long and this many different readings. The kubelet's cache costs it some seconds.
TRUSTED_SECONDS, TRUSTED_READINGS, _CACHE_SECONDS = 600, 10, 60
#: A node is busy if its pods hold, or request, this percentage of its memory.
_BUSY_PERCENT = 20
#: History is not trusted if its gaps are longer than this percentage of it.
_GAP_PERCENT = 1
#: With fewer nodes than this, no majority tells an accident from a need.
_MAJORITY = 3
#: Daemons that hold more than this are believed only when a second node confirms it.
_ORDINARY_DAEMONS = 3072 * MEBIBYTE


def _coverage(samples: Sequence[Sample]) -> Coverage | None:
    """The length and the gaps of the middle node, so that neither a new node nor one that was down decides."""
    found = [each.recorded.coverage for each in samples if each.recorded]
    if not found:
        return None
    covered, missing = median_low(each["covered"] for each in found), median_high(each["missing"] for each in found)
    return Coverage(asked=found[0]["asked"], covered=covered, missing=missing)


class Pool:
    """``usages`` belong to ``samples``, one for one. ``unread`` is the number of its nodes that gave no sample."""

    def __init__(self, samples: Sequence[Sample], unread: int = 0) -> None:
        self.samples, self.unread = samples, unread
        self.usages = [usage_of(each) for each in samples]
        self.smallest = min(samples, key=lambda each: each.memory)
        self.nodes = list(map(Observed, samples, self.usages))
        self.coverage = _coverage(samples)
        if self.coverage:
            # History is read for its rare peaks, which may come to any node. Only what lasts makes an outlier.
            lasting = [Observed(each, steady_usage_of(each)) for each in samples]
            self._splits = {name: self._with_peaks(split(lasting, measure)) for name, measure in MEASURES.items()}
        else:
            # A node without peers is compared with itself at other times.
            itself = [Observed(samples[0], steady_usage_of(samples[0]))] if len(samples) == 1 else []
            self._splits = {name: split([*self.nodes, *itself], measure) for name, measure in MEASURES.items()}

    def _with_peaks(self, found: Split) -> Split:
        by_name = {each.sample.name: each for each in self.nodes}
        return Split(*([by_name[each.sample.name] for each in side] for side in found))

    def usual(self, measure: str) -> list[Observed]:
        """The nodes that count for one of `MEASURES`."""
        return self._splits[measure].usual

    def outliers(self, *measures: str) -> set[str]:
        return {each.sample.name for measure in measures for each in self._splits[measure].outliers}

    def highest(self, measure: str) -> float:
        return max(map(MEASURES[measure].of, self.usual(measure)))

    @cached_property
    def ran_short(self) -> bool:
        return any(each.terminations.oom_kills or each.terminations.memory_evictions for each in self.samples)

    @cached_property
    def doubts(self) -> list[Finding]:
        """With any of these the recommendation is not trusted, and lowers nothing."""
        return [*self._too_short(), *self._idle(), *self._incomplete(), *self._unconfirmed()]

    def left_out(self) -> Iterator[Finding]:
        for name, measure in MEASURES.items():
            if odd := sorted(self._splits[name].outliers, key=measure.of, reverse=True):
                named = some([f"{each.sample.name} ({measure.show(measure.of(each))})" for each in odd], 5)
                yield Finding(
                    "node_outlier",
                    f"For {measure.label}, the sizing leaves out {named}. The pool otherwise has "
                    f"{measure.show(self.highest(name))}. If that is no accident, "
                    + ("give the rate as recommend_surge_rate." if name == "growth" else "size it as its own pool."),
                )

    def _too_short(self) -> Iterator[Finding]:
        seconds, readings = (median_low(each[name] for each in self.usages) for name in ("seconds", "readings"))
        if seconds < TRUSTED_SECONDS - _CACHE_SECONDS or readings < TRUSTED_READINGS:
            yield Finding(
                "sample_too_short",
                f"The sample is too short to trust: {count(readings, 'reading')} over {seconds} s. Sample for "
                f"{TRUSTED_SECONDS // 60} minutes or more, with {TRUSTED_READINGS} readings, in the pool's busiest "
                "hour.",
            )

    def _idle(self) -> Iterator[Finding]:
        def is_busy(sample: Sample) -> bool:
            held = max(figures_of(sample).pods, sample.requested.get("memory", 0))
            return held * 100 >= sample.memory * _BUSY_PERCENT

        odd = self.outliers("kube_memory", "system_memory") if len(self.samples) > 1 else set()
        busy = sum(is_busy(each) for each in self.samples if each.name not in odd)
        if busy < (1 if len(self.samples) < _MAJORITY else 2):
            yield Finding(
                "pool_idle",
                f"On {'only one' if busy else 'no'} node that counts do pods use or request {_BUSY_PERCENT}% of the "
                "memory. The daemons grow with the pods, so sample again under load.",
            )

    def _incomplete(self) -> Iterator[Finding]:
        if self.unread >= len(self.samples):
            total = self.unread + len(self.samples)
            yield Finding("sample_incomplete", f"Only {len(self.samples)} of the pool's {total} nodes gave a sample.")
        if self.coverage and self.coverage["missing"] * 100 > self.coverage["covered"] * _GAP_PERCENT:
            gaps = length(self.coverage["missing"])
            yield Finding("sample_incomplete", f"Prometheus has no data for {gaps}, and the peak may have been then.")
        if any(each.terminations.unknown for each in self.samples):
            yield Finding("sample_incomplete", "Without the history, it is unknown whether memory has run short.")

    def _unconfirmed(self) -> Iterator[Finding]:
        if len(self.samples) < _MAJORITY and (odd := self.outliers(*MEASURED)):
            message = f"The pool is too small to show whether what was left out for {some(sorted(odd))} is an accident."
            yield Finding("too_few_nodes", message)
        elif len(self.samples) == 1 and (used := daemons_memory(self.usages[0])) > _ORDINARY_DAEMONS:
            yield Finding(
                "too_few_nodes",
                f"The daemons of {self.smallest.name} hold {approximate_bytes(used)}, and no other node shows whether "
                "that is a need or a leak.",
            )
