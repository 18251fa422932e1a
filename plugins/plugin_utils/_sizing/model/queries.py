"""The queries that reduce a day of a node's series to one number each, and the figures that the days come to."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low

from ..._kubelet.model.reaction import REACTION_SECONDS
from ..._prometheus.model import promql, series
from ..._prometheus.model.period import Span, coverage_of
from ..._prometheus.model.promql import duration
from .sample import Figures, Recorded, Sample

#: By the name of each query, its value for one node on one day.
Day = Mapping[str, float]

#: Without one of these, a node's day counts as a gap.
NEEDED = ("covered", "first", "readings", "system", "system_peak", "daemons_working_set", "pods", "pods_peak")
#: So many moments of a day give its median, and so many are looked at for a peak that lasts.
_MOMENTS, _LOOKS = 24, 96
_HOUR, _LONGEST_LAG = 3600, 60


def has_rss(sample: Sample) -> bool:
    """Some kernels keep no statistics for the root cgroup, and the working set then stands in."""
    return sample.readings[0].node.anonymous != sample.readings[0].node.memory


@dataclass(frozen=True)
class Queries:
    """For nodes that are alike in `has_rss`. Each result has the label ``node`` alone."""

    select: Callable[..., str]
    samples: Sequence[Sample]
    day: Span

    def extent(self) -> dict[str, str]:
        """What the others need to know first: whether there is data, and how dense it is."""
        anonymous, steps = self._anonymous, f"[{duration(self.day.seconds)}:{duration(self.day.step)}]"
        root, pods = self._root(anonymous), self._pods(anonymous)
        both = f"(max by (node) ({root}) and max by (node) ({pods}))"
        return {
            "covered": f"count_over_time({both}{steps}) * {self.day.step}",
            "first": f"min_over_time(timestamp(max by (node) ({root})){steps})",
            "readings": self._over("count", root, self.day.seconds),
        }

    def use(self, interval: float) -> dict[str, str]:
        """``interval`` is the time between two samples."""
        anonymous, whole = self._anonymous, self.day.seconds
        apart = max(self.day.step, whole // _MOMENTS)
        recent = max(apart, 2 * interval)

        def usual(expression: str) -> str:
            return f"quantile_over_time(0.5, ({expression})[{duration(whole)}:{duration(apart)}])"

        def last(selector: str) -> str:
            return self._over("last", selector, recent)

        root, pods, kube = (
            last(self._root(anonymous)),
            last(self._pods(anonymous)),
            self._kube("last", anonymous, recent),
        )
        return {
            "kube": usual(kube),
            "kube_working_set": usual(self._kube("last", series.WORKING_SET, recent)),
            "kube_peak": self._kube("max", anonymous, whole),
            "system": usual(_rest(root, pods, kube)),
            "system_peak": self._system_peak(interval),
            "system_level": self._system_level(interval),
            "daemons_working_set": usual(
                " - ".join(last(each(series.WORKING_SET)) for each in (self._root, self._pods))
            ),
            "pods": usual(pods),
            "pods_peak": self._over("max", self._pods(series.WORKING_SET), whole),
            "cpu": self._cpu(),
            "growth": self._growth(interval),
        }

    def _system_peak(self, interval: float) -> str:
        """Every sample counts, in windows whose highest values are subtracted.

        The pods' figure may lag a scrape behind the root's, so its window is wider: their growth is never the daemons'.
        """
        window, lag = max(self.day.step, round(interval)), min(round(interval), _LONGEST_LAG)
        root = self._over("max", self._root(self._anonymous), window, lag)
        pods = self._over("max", self._pods(self._anonymous), window + 2 * lag)
        rest = _rest(root, pods, self._kube("max", self._anonymous, window, lag))
        return f"max_over_time(({rest})[{duration(self.day.seconds)}:{duration(window)}])"

    def _system_level(self, interval: float) -> str:
        """Pods that keep growing hide a part of that peak. The lower of two looks is exact, and passes over a lag."""

        def look(offset: int) -> str:
            root, pods = (
                self._over("last", each(self._anonymous), recent, offset) for each in (self._root, self._pods)
            )
            return _rest(root, pods, self._kube("last", self._anonymous, recent, offset))

        apart = max(round(interval), REACTION_SECONDS)
        recent = 2 * apart
        lower = f"min by (node) ({promql.together({'now': look(0), 'before': look(apart)}, 'look')})"
        step = max(self.day.step, self.day.seconds // _LOOKS)
        return f"max_over_time({lower}[{duration(self.day.seconds)}:{duration(step)}])"

    def _cpu(self) -> str:
        """The mean of the busiest hour, in millicores."""
        window = duration(min(_HOUR, self.day.seconds))
        root, pods = (f"max by (node) (rate({each(series.CPU)}[{window}]))" for each in (self._root, self._pods))
        if self.day.seconds <= _HOUR:
            return f"({root} - {pods}) * 1000"
        step = min(_HOUR // 2, self.day.seconds // _MOMENTS)
        return f"max_over_time(({root} - {pods})[{duration(self.day.seconds - _HOUR // 2)}:{duration(step)}]) * 1000"

    def _growth(self, interval: float) -> str:
        """The slope between neighbouring samples. No window spans a gap, so none is taken for growth.

        The offset keeps a third sample off the window's edge, where scrapes are aligned to the clock.
        """
        step = max(round(interval), REACTION_SECONDS)
        slope = f"deriv({self._root(self._anonymous)}[{duration(2 * step)}] offset 1s)"
        return f"max by (node) (max_over_time({slope}[{duration(self.day.seconds)}:{duration(step)}]))"

    @property
    def _anonymous(self) -> str:
        return series.RSS if has_rss(self.samples[0]) else series.WORKING_SET

    def _select(self, metric: str, cgroups: str) -> str:
        return self.select(metric, cgroups, promql.one_of("node", (each.name for each in self.samples)))

    def _root(self, metric: str) -> str:
        return self._select(metric, series.ROOT)

    def _pods(self, metric: str) -> str:
        roots = dict.fromkeys(each.cgroup_root for each in self.samples)
        return self._select(metric, promql.one_of("id", (each for root in roots for each in series.pods_cgroups(root))))

    def _over(self, function: str, selector: str, seconds: float, offset: float = 0, by: str = "node") -> str:
        """A kubelet that two jobs scrape has each series twice."""
        earlier = f" offset {duration(offset)}" if offset else ""
        return f"max by ({by}) ({function}_over_time({selector}[{duration(seconds)}]{earlier}))"

    def _kube(self, function: str, metric: str, seconds: float, offset: float = 0) -> str:
        """The kubelet and the runtime together."""
        selector = self._select(metric, promql.one_of("id", series.KUBERNETES_CGROUPS))
        return f"sum by (node) ({self._over(function, selector, seconds, offset, 'node, id')})"


def _rest(root: str, pods: str, kube: str) -> str:
    """Where the kubelet's own cgroups have no series, what they hold stays in the rest."""
    return f"{root} - {pods} - ({kube} or 0 * {root})"


def recorded_of(days: Sequence[Day], period: Span) -> Recorded | None:
    """None if no day has all that is needed."""
    whole = [day for day in days if all(name in day for name in NEEDED)]
    if not whole:
        return None
    # The median of a day that has only a few minutes is as good as a peak.
    best = max(day["covered"] for day in whole)
    full = [day for day in whole if day["covered"] * 2 >= best]

    def highest(name: str, among: Sequence[Day]) -> int:
        return max(0, math.ceil(max(day.get(name, 0) for day in among)))

    coverage = coverage_of(
        period, [day["covered"] for day in whole], min(day["first"] for day in days if "first" in day)
    )
    kube, system = highest("kube", full), highest("system", full)
    figures = Figures(
        readings=int(sum(day["readings"] for day in whole)),
        seconds=coverage["covered"],
        kube=kube,
        kube_working_set=highest("kube_working_set", full),
        kube_peak=max(kube, highest("kube_peak", days)),
        system=system,
        system_peak=max(system, highest("system_peak", days), highest("system_level", days)),
        daemons_working_set=highest("daemons_working_set", full),
        pods=highest("pods", full),
        pods_working_set_peak=highest("pods_peak", days),
        cpu=highest("cpu", days) if all("cpu" in day for day in full) else None,
        growth=highest("growth", days),
        repeated_growth=max(0, math.ceil(median_low(day.get("growth", 0) for day in full))),
    )
    return Recorded(figures, coverage)
