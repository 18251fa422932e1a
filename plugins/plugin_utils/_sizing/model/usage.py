"""What a node's sample says that its daemons and its kernel use, and how fast its memory grows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median_low
from typing import TypedDict

from ..._kubelet.model import signals, supply
from ..._kubelet.model.reaction import REACTION_SECONDS
from .sample import Daemon, Reading, Sample, Use

#: The kubelet caches each cgroup's figures on its own. Two that are further apart than this are not subtracted.
_SAME_MOMENT = 1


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
    #: The mean. None if the sample has no two readings to take it from.
    cpu: int | None
    #: What memory.available still counts when the kernel runs out: its own part, and huge pages or the like.
    kernel_memory: int
    kernel_estimated: bool
    unusable_memory: int
    pods_memory: int
    #: Bytes a second, over the time that the kubelet takes to react.
    growth: int


def usage_of(sample: Sample) -> Usage:
    readings = sorted({each.node.time: each for each in sample.readings}.values(), key=lambda each: each.node.time)
    kube, system = _daemons(readings, sample.daemons or ())
    memory = sample.supply[signals.MEMORY]
    kernel = sum(memory.withheld.get(cause, 0) for cause in (supply.KERNEL, supply.MIN_FREE))
    return Usage(
        node=sample.name,
        readings=len(readings),
        seconds=int(readings[-1].node.time - readings[0].node.time),
        host_read=sample.daemons is not None,
        kube_memory=kube,
        system_memory=system,
        cache=min(system, _cache(sample)),
        cpu=_cpu(readings),
        kernel_memory=kernel,
        kernel_estimated=memory.estimated,
        unusable_memory=memory.floor - kernel,
        pods_memory=max(each.pods.memory for each in readings),
        growth=_growth([each.node for each in readings]),
    )


def daemons_memory(usage: Usage) -> int:
    return usage["kube_memory"] + usage["system_memory"]


def _daemons(readings: Sequence[Reading], cgroups: Sequence[Daemon]) -> tuple[int, int]:
    """All that is not the pods' is the daemons'. Their cgroups say whose it is, and how much more it once was."""
    aligned = [each for each in readings if abs(each.node.time - each.pods.time) <= _SAME_MOMENT]
    outside = [max(0, each.node.memory - each.pods.memory) for each in aligned or readings]
    usual = median_low(outside)
    highest = max(outside) if aligned else usual
    reported = [sum(use.memory for use in each.kubernetes) for each in readings]
    own = [each for each in cgroups if each["kubernetes"]]
    kube_usual = min(usual, max(median_low(reported), sum(each["used"] for each in own)))
    kube = max(min(highest, max(reported)), kube_usual + sum(each["peak"] - each["used"] for each in own))
    # The other services have no reason to be at their peaks together.
    spike = max((each["peak"] - each["used"] for each in cgroups if not each["kubernetes"]), default=0)
    return kube, max(highest - kube, usual - kube_usual + spike)


def _cache(sample: Sample) -> int:
    """Without the host, files in memory and the like are taken for cache too."""
    first, held, kernel = sample.readings[0], sample.machine["daemon_memory"], sample.machine["kernel_memory"]
    rest = max(0, first.node.memory - first.pods.memory - held["total"]) if held else 0
    return min(rest, kernel["active_cache"]) if kernel else rest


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


def _growth(uses: Sequence[Use]) -> int:
    """A burst that ends sooner than the kubelet reacts needs only its own size, so it is spread over that time."""
    fastest = 0.0
    for index, earlier in enumerate(uses):
        for following in range(index + 1, len(uses)):
            seconds = uses[following].time - earlier.time
            fastest = max(fastest, (uses[following].memory - earlier.memory) / max(seconds, REACTION_SECONDS))
            if seconds >= REACTION_SECONDS:
                break
    return math.ceil(fastest)
