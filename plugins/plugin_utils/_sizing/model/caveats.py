"""What an operator must know before trusting a pool's recommendation, or applying it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from statistics import median_low

from ..._kubelet.model import signals
from ..._kubelet.model.guards import breaches
from ..._kubelet.model.managers import managed
from ..._kubelet.model.review import Review
from ..._kubelet.model.thresholds import enforces_pods
from ..._values.errors import Finding
from ..._values.listing import count, some
from ..._values.quantity import approximate_bytes
from .costs import Cost
from .measured import Pool
from .usage import daemons_memory

#: A sample is trusted from this long and this many different readings. The kubelet's cache costs it some seconds.
TRUSTED_SECONDS, TRUSTED_READINGS, _CACHE_SECONDS = 600, 10, 60
#: A pool is idle if on no node the pods use, or request, this percentage of the memory.
_BUSY_PERCENT = 20


def of_sample(pool: Pool) -> Iterator[Finding]:
    seconds, readings = (median_low(each[name] for each in pool.usages) for name in ("seconds", "readings"))
    if seconds < TRUSTED_SECONDS - _CACHE_SECONDS or readings < TRUSTED_READINGS:
        yield Finding(
            "sample_too_short",
            f"The sample is too short to trust: {count(readings, 'reading')} over {seconds} s. Sample for "
            f"{TRUSTED_SECONDS // 60} minutes or more, with {TRUSTED_READINGS} readings, in the pool's busiest hour.",
        )
    if not any(
        max(usage["pods_memory"], sample.requested.get("memory", 0)) * 100 >= sample.memory * _BUSY_PERCENT
        for sample, usage in zip(pool.samples, pool.usages)
    ):
        yield Finding(
            "pool_idle",
            f"On no node do pods use or request {_BUSY_PERCENT}% of the memory. The daemons grow with the pods, so "
            "sample again under load.",
        )
    if unread := [each["node"] for each in pool.usages if not each["host_read"]]:
        yield Finding(
            "hosts_not_read",
            f"Only the API was read for {some(unread, 3)}, so the kernel's part is an estimate, and peaks from before "
            "the sample are unknown.",
        )
    if len(pool.usual) < len(pool.usages):
        usual = {each["node"] for each in pool.usual}
        odd = [each for each in pool.usages if each["node"] not in usual]
        named = some([f"{each['node']} ({approximate_bytes(daemons_memory(each))})" for each in odd], 3)
        yield Finding("node_outlier", f"The reservations leave out {named}, where the daemons use far more. Look why.")
    largest = max(each.memory for each in pool.samples)
    if largest > 2 * pool.smallest.memory:
        yield Finding(
            "mixed_sizes",
            f"The nodes have from {approximate_bytes(pool.smallest.memory)} to {approximate_bytes(largest)} of memory, "
            "and the smallest pay for the largest. Divide the pool, as by node.kubernetes.io/instance-type.",
        )


def of_history(pool: Pool) -> Iterator[Finding]:
    if killed := [each for each in pool.samples if each.trouble.oom_kills]:
        yield Finding(
            "oom_in_history",
            f"The kernel acted before the kubelet {count(sum(each.trouble.oom_kills for each in killed), 'time')}, on "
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
