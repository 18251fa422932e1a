"""The highest use of memory that Prometheus has recorded, by workload and by node. A query covers one day."""

from __future__ import annotations

import threading
from collections.abc import Collection

from .._kubelet.model import signals
from .._prometheus.client import Prometheus
from .._prometheus.model import promql, series
from .._prometheus.model.period import Coverage, Span, coverage_of, days_of, length
from .._prometheus.model.promql import duration
from .model.pods import GENERATED
from .model.standing import Peaks


def read_peaks(
    prometheus: Prometheus, period: Span, nodes: Collection[str], namespaces: Collection[str]
) -> tuple[Peaks, Coverage]:
    """The pods of one workload are put together on the server, as each rollout brings new ones."""
    if (known := prometheus.keep_to_cluster(nodes, period.end)) and known.isdisjoint(nodes):
        message = f"scrapes none of this cluster's nodes, such as {min(nodes)}. Check its url and labels."
        raise prometheus.failure("prometheus_empty", message)
    chosen = [promql.one_of("namespace", namespaces)] if namespaces else []
    pods = prometheus.selector(series.WORKING_SET, series.POD, *chosen)
    cgroups = prometheus.selector(series.WORKING_SET, promql.one_of("id", ("/", *series.PODS_CGROUPS)))
    # These come with the same scrape as the pods, and cost far less to count. The nodes' peaks may have begun later.
    witnesses = (prometheus.selector(series.WORKING_SET, series.ROOT), prometheus.selector(series.CAPACITY))
    of_nodes: dict[tuple[str, ...], float] = {}
    of_pods: dict[tuple[str, ...], float] = {}
    extents: dict[str, list[tuple[float, float]]] = {each: [] for each in witnesses}
    merging = threading.Lock()

    def read(day: Span) -> None:
        whole = f"[{duration(day.seconds)}]"
        named = f'label_replace(max_over_time({pods}{whole}), "stem", "$1", "pod", "(.*)")'
        stems = f'label_replace({named}, "stem", "$1$2$3-", "pod", "{GENERATED}")'
        found = prometheus.query(f"max by (namespace, stem) ({stems})", day.end, "namespace", "stem")
        if not found:
            return
        highest = prometheus.query(f"max by (node, id) (max_over_time({cgroups}{whole}))", day.end, "node", "id")
        of_day = {each: _extent(prometheus, each, day) for each in witnesses}
        with merging:
            for witness, extent in of_day.items():
                extents[witness] += [extent] if extent else []
            for owner, value in found.items():
                of_pods[owner] = max(value, of_pods.get(owner, 0))
            for (node, cgroup), value in highest.items():
                key = node, signals.MEMORY if cgroup == "/" else signals.ALLOCATABLE_MEMORY
                of_nodes[key] = max(value, of_nodes.get(key, 0))

    prometheus.each(read, days_of(period))
    if not (days := next(filter(None, extents.values()), None)):
        lacking = series.CAPACITY if of_pods else f"{series.WORKING_SET} of these pods"
        message = f"has no {lacking} in the last {length(period.seconds)}. {series.SCRAPE_KUBELETS}"
        raise prometheus.failure("prometheus_empty", message)
    covered, starts = zip(*days)
    return Peaks(of_nodes, of_pods), coverage_of(period, covered, min(starts))


def _extent(prometheus: Prometheus, selector: str, day: Span) -> tuple[float, float] | None:
    """The seconds that have samples, and the first. Series that have only just begun are at no step."""
    scraped, steps = f"count({selector})", f"[{duration(day.seconds)}:{duration(day.step)}]"
    extent = {
        "covered": f"count_over_time({scraped}{steps}) * {day.step} or 0 * {scraped}",
        "first": f"min_over_time(timestamp({scraped}){steps}) or timestamp({scraped})",
    }
    figures = prometheus.query(promql.together(extent, "figure"), day.end, "figure")
    return (figures[("covered",)], figures[("first",)]) if len(figures) == len(extent) else None
