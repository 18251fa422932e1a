"""Warnings about a threshold that its signal can never fall to, and a minimum reclaim that it can never rise to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._values.errors import Finding
from . import signals, supply, version
from .merge import default_hard
from .signals import Observation, describe_amount
from .thresholds import Threshold, thresholds_for

Observed = Mapping[str, Observation]

CODES = ("threshold_unreachable", "reclaim_unreachable")
_CAUSES = {
    supply.HUGE_PAGES: "{} of huge pages",
    supply.KERNEL: "{} that the kernel needs for itself",
    supply.MIN_FREE: "{} that the kernel keeps free (vm.min_free_kbytes)",
    supply.CONTAINER_LIMIT: "{} beyond the memory limit of the node's container",
    supply.NODE_MEMORY: "{} that the node does not have left",
    supply.PID_RESERVATION: "{} process IDs that are reserved and unused",
}


def out_of_reach(settings: Mapping[str, Any], observed: Observed, minor: int) -> Iterator[Finding]:
    """Judge each threshold under the signal that the settings list it for. ``observed`` comes from ``supply``."""
    for signal in observed:
        own = [each for each in thresholds_for(signal, settings, observed) if each.source == signal]
        for each in own:
            if not each.can_fire and _is_worth_saying(each, settings, observed, minor):
                yield _unreachable(each, settings, observed)
            yield from _endless_reclaim(each, observed)


def _holds_pods(threshold: Threshold, settings: Mapping[str, Any], observed: Observed) -> bool:
    """Whether the copy of a memory threshold on the pods' own signal can fire, which takes a reservation."""
    copies = thresholds_for(signals.ALLOCATABLE_MEMORY, settings, observed)
    known = signals.ALLOCATABLE_MEMORY in observed
    return known and any(each.setting == threshold.setting and each.can_fire for each in copies)


def _is_worth_saying(threshold: Threshold, settings: Mapping[str, Any], observed: Observed, minor: int) -> bool:
    """The kubelet's default lies near every machine's floor. It is reported only where it is known to fail the pods."""
    if signals.counts_bytes(threshold.signal) and threshold.amount < 2**20:
        return False  # That is never_fires on any node.
    if (threshold.kind, threshold.value) != ("hard", default_hard(minor).get(threshold.signal)):
        return True
    seen = observed[threshold.signal]
    measured = signals.ALLOCATABLE_MEMORY in observed or not seen.estimated
    known = measured or threshold.amount <= seen.withheld.get(supply.HUGE_PAGES, 0)
    return known and not _holds_pods(threshold, settings, observed)


def _unreachable(threshold: Threshold, settings: Mapping[str, Any], observed: Observed) -> Finding:
    signal, seen = threshold.signal, observed[threshold.signal]
    causes = " and ".join(_CAUSES[name].format(describe_amount(signal, size)) for name, size in seen.withheld.items())
    if signal == signals.PID:
        outcome = "The pods' forks fail first."
    elif _holds_pods(threshold, settings, observed):
        outcome = "It still holds the pods to allocatable, but if a daemon grows, the kernel kills first."
    else:
        outcome = f"The kernel {'swaps, and then ' if seen.swap else ''}kills first."
    sentences = [
        f"{threshold.setting} of {threshold.value} can never fire: the signal counts {causes} as available.",
        outcome,
        f"Set it well above {describe_amount(signal, seen.floor)}.",
    ]
    if supply.HUGE_PAGES in seen.withheld:
        sentences.append(f"Lower it again for kubelet 1.{version.HUGE_PAGES_NOT_AVAILABLE}, which leaves them out.")
    if seen.estimated:
        sentences.append("The kernel's part is an estimate.")
    return Finding("threshold_unreachable", " ".join(sentences))


def _endless_reclaim(threshold: Threshold, observed: Observed) -> Iterator[Finding]:
    seen, pods = observed[threshold.signal], observed.get(signals.ALLOCATABLE_MEMORY)
    most, limit = seen.capacity, "the whole capacity"
    if threshold.signal == signals.MEMORY and pods:
        without_pods = seen.available + seen.cache + pods.capacity - pods.available
        most, limit = min(most, without_pods), "what the node would have without any pod"
    if threshold.amount <= most < threshold.amount + threshold.reclaim:
        goal, there = (describe_amount(threshold.signal, each) for each in (threshold.amount + threshold.reclaim, most))
        yield Finding(
            "reclaim_unreachable",
            f"Once {threshold.setting} fires, evictionMinimumReclaim[{threshold.source}] makes the kubelet evict until "
            f"{goal} is free. That is more than {limit} ({there}), so it would evict every pod. Lower the reclaim.",
        )
