"""Giving each sample what Prometheus has recorded of its node. A query covers one day of some nodes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from statistics import median_low

from .._prometheus.client import Prometheus, QueryRefused
from .._prometheus.model import promql, series
from .._prometheus.model.period import LOOKBACK, Span, days_of, length
from .._values.errors import EvictionError
from .model.queries import Day, Queries, has_rss, recorded_of
from .model.sample import Sample
from .sampling import Sampled

#: The largest query then holds about a million samples, and Prometheus allows 50 million by default.
_NODES_A_QUERY = 200
#: A day's queries look at some figures only once an hour, and average others over one. Newer series need finer steps.
_YOUNG = 2 * 3600


def add_recorded(prometheus: Prometheus, sampled: Sampled, period: Span) -> None:
    """A node of which it has nothing moves to the failed ones."""
    found: dict[str, dict[Span, dict[str, float]]] = {name: defaultdict(dict) for name in sampled.samples}

    def ask(day: Span, part: Span, expressions: Mapping[str, str]) -> None:
        answer = prometheus.query(promql.together(expressions, "figure"), part.end, "node", "figure")
        for (node, name), value in answer.items():
            found[node][day][name] = value

    def read(samples: Sequence[Sample], day: Span, part: Span) -> None:
        by_part: dict[Span, list[Sample]] = defaultdict(list)
        try:
            ask(day, part, Queries(prometheus.selector, samples, part).extent())
            for each in samples:
                by_part[_with_series(part, found[each.name][day])].append(each)
            whole = by_part.pop(part, [])
            extents = [found[each.name][day] for each in whole]
            if intervals := [
                each["covered"] / each["readings"] for each in extents if {"covered", "readings"} <= {*each}
            ]:
                ask(day, part, Queries(prometheus.selector, whole, part).use(median_low(intervals)))
        except QueryRefused:
            if len(samples) == 1:
                raise
            for half in (samples[::2], samples[1::2]):
                read(half, day, part)
        else:
            for shorter, young in by_part.items():
                read(young, day, shorter)

    prometheus.keep_to_cluster(sampled.samples, period.end)
    work = product(days_of(period), _batches([*sampled.samples.values()]))
    prometheus.each(lambda each: read(each[1], each[0], each[0]), work)
    for name, days in found.items():
        sampled.samples[name].recorded = recorded_of([*days.values()], period)
    if lacking := [name for name, sample in sampled.samples.items() if not sample.recorded]:
        sampled.failed.update(dict.fromkeys(lacking, _lack(prometheus, period, lacking)))
        sampled.samples = {name: sample for name, sample in sampled.samples.items() if sample.recorded}


def _with_series(span: Span, extent: Day) -> Span:
    """The end of the span alone, for a node whose series have only just begun."""
    seconds = max(LOOKBACK, round(span.end - extent.get("first", span.end)))
    is_young = "readings" in extent and seconds < min(_YOUNG, span.seconds - 2 * span.step)
    return Span(span.end, seconds) if is_young else span


def _batches(samples: Sequence[Sample]) -> list[Sequence[Sample]]:
    kinds = ([each for each in samples if has_rss(each) is kind] for kind in (True, False))
    return [kind[start : start + _NODES_A_QUERY] for kind in kinds for start in range(0, len(kind), _NODES_A_QUERY)]


def _lack(prometheus: Prometheus, period: Span, nodes: Sequence[str]) -> EvictionError:
    """The capacity comes with the same scrape as the cgroups, so it tells whether they were dropped."""
    scraped = prometheus.scraped(period, nodes[:_NODES_A_QUERY])
    what = f"{series.RSS} or {series.WORKING_SET} of the root's and the pods' cgroups" if scraped else "series"
    return prometheus.failure(
        "prometheus_empty",
        f"has no {what} for node {min(scraped or nodes)} in the last {length(period.seconds)}. "
        + (series.KEEP_CGROUPS if scraped else series.SCRAPE_KUBELETS),
    )
