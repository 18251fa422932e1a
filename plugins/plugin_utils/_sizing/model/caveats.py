"""What an operator must know before trusting a pool's recommendation, or applying it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..._kubelet.model import signals
from ..._kubelet.model.guards import breaches
from ..._kubelet.model.managers import managed
from ..._kubelet.model.review import Review
from ..._kubelet.model.thresholds import enforces_pods
from ..._prometheus.model.period import length
from ..._values.errors import Finding
from ..._values.listing import count, some
from ..._values.quantity import approximate_bytes
from .costs import Cost
from .evidence import Pool


def of_sample(pool: Pool) -> Iterator[Finding]:
    yield from pool.doubts
    if unread := [each["node"] for each in pool.usages if not each["host_read"]]:
        yield Finding(
            "hosts_not_read",
            f"Only the API was read for {some(unread, 3)}, so the kernel's part is an estimate, and peaks from before "
            "the sample are unknown.",
        )
    gaps = {each.name: each.recorded.coverage["missing"] for each in pool.samples if each.recorded}
    if named := [f"{name} ({length(gaps[name])})" for name in sorted(gaps, key=gaps.__getitem__)[::-1] if gaps[name]]:
        yield Finding("history_has_gaps", f"Prometheus has gaps for {some(named, 3)}. A peak within one is not seen.")
    yield from pool.left_out()
    largest = max(each.memory for each in pool.samples)
    if largest > 2 * pool.smallest.memory:
        yield Finding(
            "mixed_sizes",
            f"The nodes have from {approximate_bytes(pool.smallest.memory)} to {approximate_bytes(largest)} of memory, "
            "and the smallest pay for the largest. Divide the pool, as by node.kubernetes.io/instance-type.",
        )


def of_history(pool: Pool) -> Iterator[Finding]:
    if killed := [each for each in pool.samples if each.terminations.oom_kills]:
        times = count(sum(each.terminations.oom_kills for each in killed), "time")
        yield Finding(
            "oom_in_history",
            f"The kernel acted before the kubelet {times}, on "
            f"{some([each.name for each in killed], 3)}. How fast memory grew then is unknown: playbook explain names "
            "the workloads, and the drill surge tests a rate.",
        )


def of_applying(pool: Pool, reviews: Mapping[str, Review], cost: Cost) -> Iterator[Finding]:
    """What configure would refuse or set off, going by the sample."""
    if cost["rejected_pods"]:
        yield Finding(
            "allocatable_below_requests",
            f"These pods would no longer fit, so drain their nodes first: {some(cost['rejected_pods'], 5)}.",
        )
    full, collecting, breached = [], [], {}
    for sample, usage in zip(pool.samples, pool.usages):
        new = reviews[sample.name]
        if enforces_pods(new.settings) and usage["pods_memory"] > new.allocatable["memory"]:
            full.append(sample.name)
        for finding in breaches(sample.settings, new.settings, sample.supply):
            breached[sample.name] = finding.message
        disk = sample.supply.get(signals.IMAGEFS)
        used = 100 - disk.available * 100 // disk.capacity if disk and disk.capacity else 0
        if new.settings["imageGCHighThresholdPercent"] <= used < sample.settings["imageGCHighThresholdPercent"]:
            collecting.append(sample.name)
    if full:
        message = f"The pods on {some(full, 3)} have used more memory than would be allocatable. Move some first."
        yield Finding("allocatable_below_usage", message)
    if breached:
        first = next(iter(breached))
        yield Finding(
            "already_breached", f"A threshold would fire on {some([*breached], 3)}. {first}: {breached[first]}"
        )
    if collecting:
        message = (
            f"The image disk of {some(collecting, 3)} is full enough for image GC to delete unused images at once."
        )
        yield Finding("image_gc_starts", message)
    for finding in [each for sample in pool.samples for each in managed(sample.node)][:1]:
        yield Finding(finding.code, f"In this pool {finding.message}")
