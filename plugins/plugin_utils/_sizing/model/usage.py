"""What a node's sample says that its daemons and its kernel use, and how fast its memory grows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple, TypedDict

from ..._kubelet.model import signals, supply
from ..._kubelet.model.reaction import REACTION_SECONDS
from ..._values.quantity import MEBIBYTE
from .sample import Daemon, Figures, Reading, Sample, Use

#: The kubelet caches each cgroup's figures on its own. Two that are further apart than this are not subtracted.
_SAME_MOMENT = 1
#: Daemons need their programs and a few files in the page cache. More than this is there because memory was free.
NEEDED_CACHE = 256 * MEBIBYTE
#: Growth that is this many seconds away from the fastest is another burst.
_ANOTHER_BURST = 60


class Usage(TypedDict):
    """Bytes and millicores, at their highest."""

    node: str
    #: The number of different readings, and the time from the first to the last.
    readings: int
    seconds: int
    host_read: bool
    #: The kubelet and the runtime, as far as they can be told from the rest.
    kube_memory: int
    system_memory: int
    #: The part of that which is page cache: the kubelet counts it as used, and the kernel can take it back.
    cache: int
    #: The page cache outside the pods that is not counted. Without the host, files in tmpfs look the same.
    spare_cache: int
    #: The mean. None if the sample has no two readings to take it from.
    cpu: int | None
    #: What memory.available still counts when the kernel runs out: its own part, and huge pages or the like.
    kernel_memory: int
    kernel_estimated: bool
    unusable_memory: int
    pods_memory: int
    #: Bytes a second, over the time that the kubelet takes to react.
    growth: int


class _Part(NamedTuple):
    """What some daemons usually hold, their page cache, and how much more they held at their peak."""

    held: int
    cache: int
    surplus: int

    @property
    def needed_cache(self) -> int:
        return min(self.cache, NEEDED_CACHE)

    @property
    def steady(self) -> int:
        return self.held + self.needed_cache


def figures_of(sample: Sample) -> Figures:
    """On cgroup v2 the root's working set leaves out slab and page tables, which the pods' includes.

    So their difference can be anything down to nothing, and only tells of page cache. Anonymous memory is counted
    alike in both.
    """
    if sample.recorded:
        return sample.recorded.figures
    readings = sorted({each.node.time: each for each in sample.readings}.values(), key=lambda each: each.node.time)
    aligned = [each for each in readings if abs(each.node.time - each.pods.time) <= _SAME_MOMENT]
    moments = aligned or readings
    # A kubelet that has no cgroup of its own reports the root's.
    reported = [[use for use in each.kubernetes if use.anonymous < each.node.anonymous] for each in moments]
    kube = [sum(use.anonymous for use in uses) for uses in reported]
    rest = [max(0, each.node.anonymous - each.pods.anonymous - part) for each, part in zip(moments, kube)]
    rates = _growth(readings)
    burst = max(rates, key=rates.__getitem__)
    return Figures(
        readings=len(readings),
        seconds=int(readings[-1].node.time - readings[0].node.time),
        kube=median_low(kube),
        kube_working_set=median_low(sum(use.memory for use in uses) for uses in reported),
        kube_peak=max(kube),
        system=median_low(rest),
        system_peak=max(rest) if aligned else median_low(rest),
        daemons_working_set=median_low(each.node.memory - each.pods.memory for each in moments),
        pods=median_low(each.pods.anonymous for each in sample.readings),
        pods_working_set_peak=max(each.pods.memory for each in readings),
        cpu=_cpu(readings),
        growth=rates[burst],
        repeated_growth=max((rate for at, rate in rates.items() if abs(at - burst) > _ANOTHER_BURST), default=0),
    )


def usage_of(sample: Sample) -> Usage:
    figures = figures_of(sample)
    kube, system = _daemons(sample, figures)
    memory = sample.supply[signals.MEMORY]
    kernel = sum(memory.withheld.get(cause, 0) for cause in (supply.KERNEL, supply.MIN_FREE))
    return Usage(
        node=sample.name,
        readings=figures.readings,
        seconds=figures.seconds,
        host_read=sample.daemons is not None,
        kube_memory=kube.steady + kube.surplus,
        system_memory=system.steady + system.surplus,
        cache=system.needed_cache,
        spare_cache=sum(part.cache - part.needed_cache for part in (kube, system)),
        cpu=figures.cpu,
        kernel_memory=kernel,
        kernel_estimated=memory.estimated,
        unusable_memory=memory.floor - kernel,
        pods_memory=figures.pods_working_set_peak,
        growth=figures.growth,
    )


def steady_usage_of(sample: Sample) -> Usage:
    """The same without the daemons' peaks, and without growth that came only once."""
    figures = figures_of(sample)
    kube, system = _daemons(sample, figures)
    growth = figures.repeated_growth
    return {**usage_of(sample), "kube_memory": kube.steady, "system_memory": system.steady, "growth": growth}


def daemons_memory(usage: Usage) -> int:
    return usage["kube_memory"] + usage["system_memory"]


def _daemons(sample: Sample, figures: Figures) -> tuple[_Part, _Part]:
    """The kubelet with the runtime, and the rest. Each has at least what its own cgroups hold."""
    own, others = ([each for each in sample.daemons or () if each["kubernetes"] is kind] for kind in (True, False))
    kube = _part(
        own,
        held=figures.kube,
        working_set=figures.kube_working_set,
        surplus=max(figures.kube_peak - figures.kube, sum(each["peak"] - each["used"] for each in own)),
    )
    return kube, _part(
        others,
        held=figures.system + sample.shared_memory - (kube.held - figures.kube),
        working_set=figures.daemons_working_set - kube.held - kube.cache,
        # The other services have no reason to be at their peaks together.
        surplus=max([figures.system_peak - figures.system, *(each["peak"] - each["used"] for each in others)]),
    )


def _part(cgroups: Sequence[Daemon], held: int, working_set: int, surplus: int) -> _Part:
    used = sum(each["used"] for each in cgroups)
    held = max(held, used - sum(each.get("cache", 0) for each in cgroups))
    return _Part(held, max(working_set, used, held) - held, surplus)


def _cpu(readings: Sequence[Reading]) -> int | None:
    node, pods = (_millicores(uses) for uses in ([each.node for each in readings], [each.pods for each in readings]))
    return None if node is None or pods is None else max(0, math.ceil(node - pods))


def _millicores(uses: Sequence[Use]) -> float | None:
    """A counter that falls was reset by a reboot, and that step is left out."""
    steps = [
        (later.cpu - earlier.cpu, later.time - earlier.time)
        for earlier, later in zip(uses, uses[1:])
        if earlier.cpu is not None and later.cpu is not None and later.cpu >= earlier.cpu
    ]
    seconds = sum(step for _used, step in steps)
    return sum(used for used, _step in steps) / seconds / 10**6 if seconds > 0 else None


def _growth(readings: Sequence[Reading]) -> dict[float, int]:
    """By moment, how fast anonymous memory grew from then on. Page cache gives way, however fast it fills.

    A burst that ends sooner than the kubelet reacts needs only its own size, so it is spread over that time.
    """
    uses = [each.node for each in readings]
    rates = dict.fromkeys((each.time for each in uses), 0)
    for index, earlier in enumerate(uses):
        for following in range(index + 1, len(uses)):
            seconds, grown = uses[following].time - earlier.time, uses[following].anonymous - earlier.anonymous
            rates[earlier.time] = max(rates[earlier.time], math.ceil(grown / max(seconds, REACTION_SECONDS)))
            if seconds >= REACTION_SECONDS:
                break
    return rates
