"""The values that follow from measurements: the memory threshold, and the reservations of memory and CPU."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

from ..._kubelet.model import signals
from ..._kubelet.model.allocatable import split_resource
from ..._kubelet.model.fields import OPTIONS
from ..._kubelet.model.merge import default_hard
from ..._kubelet.model.reaction import REACTION_SECONDS, margin_for, rate_withstood
from ..._kubelet.model.thresholds import enforces_pods
from ..._kubelet.model.version import NEWEST
from ..._values.quantity import MEBIBYTE, approximate_bytes, format_bytes, whole_units
from .sample import Sample
from .usage import Usage, daemons_memory
from .values import Value, whole_mebibytes

#: The least rate that is sized for: a thousandth of the smallest node's memory a second, within these bounds.
LEAST_RATES = (10 * MEBIBYTE, 50 * MEBIBYTE)
#: Without the host, the kernel's part is the model's estimate for an idle node, and this much is added to it.
ESTIMATE_MARGIN = 50
#: Millicores. A reservation of CPU is only a weight, so a busy moment does not justify more than a share of the node.
LEAST_CPU, MOST_CPU_SHARE = 100, 4
#: A node is left out of the reservations if its daemons use this many times what those of 95% of the pool stay under.
OUTLIER_FACTOR = 2

_Part = Literal["kube_memory", "system_memory"]
_PARTS: dict[str, _Part] = {"kube_reserved": "kube_memory", "system_reserved": "system_memory"}


@dataclass(frozen=True)
class Pool:
    """``usages`` belong to ``samples``, one for one."""

    samples: Sequence[Sample]
    usages: Sequence[Usage]
    #: Whether the page cache outside the pods is reserved for.
    with_cache: bool = True

    @cached_property
    def smallest(self) -> Sample:
        return min(self.samples, key=lambda each: each.memory)

    @cached_property
    def usual(self) -> list[Usage]:
        """All but the outliers. One daemon's leak must not take memory from the pods of every node."""
        ordered = sorted(map(daemons_memory, self.usages))
        bound = OUTLIER_FACTOR * ordered[math.ceil(0.95 * len(ordered)) - 1]
        return [each for each in self.usages if daemons_memory(each) <= bound]

    @cached_property
    def ran_short(self) -> bool:
        return any(each.trouble.oom_kills or each.trouble.memory_evictions for each in self.samples)


def least_rate(pool: Pool) -> int:
    return whole_mebibytes(min(max(pool.smallest.memory // 1000, LEAST_RATES[0]), LEAST_RATES[1]))


def hard_threshold(pool: Pool, rate: int, margin: float) -> Value:
    """The kernel's part goes here and not into a reservation: so it holds even when the daemons outgrow theirs."""

    def needed(usage: Usage) -> float:
        kernel = usage["kernel_memory"] * (1 + (margin + ESTIMATE_MARGIN * usage["kernel_estimated"]) / 100)
        return margin_for(rate) * (1 + margin / 100) + kernel + usage["unusable_memory"]

    worst = max(pool.usages, key=needed)
    amount = max(whole_mebibytes(needed(worst)), whole_units(default_hard(NEWEST)[signals.MEMORY]))
    kernel, unusable = worst["kernel_memory"], worst["unusable_memory"]
    parts = [f"{approximate_bytes(margin_for(rate))} for {REACTION_SECONDS} s of growth at {per_second(rate)}"]
    if kernel:
        how = "estimated" if worst["kernel_estimated"] else "measured"
        parts.append(f"{approximate_bytes(kernel)} that the kernel keeps ({how} for {worst['node']})")
    if unusable:
        parts.append(f"{approximate_bytes(unusable)} that counts as available and is huge pages or beyond a limit")
    return _memory_value("hard", signals.MEMORY, amount, margin_for(rate) + kernel + unusable, ", ".join(parts))


def memory_reservations(pool: Pool, margin: float) -> Iterator[Value]:
    for option, part in _PARTS.items():
        worst = max(pool.usual, key=partial(_use_of, pool, part))
        used = _use_of(pool, part, worst)
        amount = whole_mebibytes(used * (1 + margin / 100))
        if part == "system_memory":
            what = f"{approximate_bytes(used)}, the most that all else outside the pods used ({worst['node']})"
        elif used:
            who = "the kubelet and the runtime" if worst["host_read"] else "the kubelet's own cgroups"
            what = f"{approximate_bytes(used)}, the most that {who} used ({worst['node']})"
        else:
            what = "Nothing, as only the host tells the kubelet from the other daemons: system_reserved covers all"
        present = whole_mebibytes(_largest(pool, option))
        if present > amount and (cause := _why_not_less(pool, option)):
            amount, what = present, f"As at present, since {cause}. The need is {what[0].lower()}{what[1:]}"
        yield _memory_value(option, "memory", amount, used, what)


def _use_of(pool: Pool, part: _Part, usage: Usage) -> int:
    return usage[part] - (0 if pool.with_cache or part == "kube_memory" else usage["cache"])


def _largest(pool: Pool, option: str) -> int:
    return max(whole_units(each.settings[OPTIONS[option].name].get("memory", "0")) for each in pool.samples)


def _why_not_less(pool: Pool, option: str) -> str | None:
    if any(option.replace("_", "-") in each.settings["enforceNodeAllocatable"] for each in pool.samples):
        return "it is enforced as the daemons' limit"
    return "memory ran short at a time that the sample did not see" if pool.ran_short else None


def _memory_value(option: str, key: str, amount: int, measured: int, what: str) -> Value:
    added = f", and a margin of {approximate_bytes(amount - measured)}" if amount > measured else ""
    return Value(
        option=option,
        key=key,
        value=format_bytes(amount),
        measured=measured,
        margin=amount - measured,
        reason=f"{what}{added}.",
    )


def sizes_cpu(pool: Pool) -> bool:
    """Pinned cores are the operator's choice, and a change to them takes a drain."""
    pinned = any(
        each.settings["reservedSystemCPUs"] or each.settings["cpuManagerPolicy"] == "static" for each in pool.samples
    )
    enforced = any(set(each.settings["enforceNodeAllocatable"]) - {"pods", "none"} for each in pool.samples)
    return not pinned and not enforced and any(each["cpu"] is not None for each in pool.usages)


def cpu_reservations(pool: Pool, margin: float) -> Iterator[Value]:
    worst = max(pool.usages, key=lambda each: each["cpu"] or 0)
    used = worst["cpu"] or 0
    most = int(min(each.amounts["cpu"] for each in pool.samples) * 1000 / MOST_CPU_SHARE)
    wanted = max(LEAST_CPU, math.ceil(used * (1 + margin / 100) / 10) * 10)
    amount = min(wanted, most)
    how = f"a margin of {amount - used}m" if amount == wanted else "cut to a quarter of the smallest node"
    reason = f"{used}m, the highest mean use of all daemons together ({worst['node']}), and {how}."
    yield Value(
        option="kube_reserved", key="cpu", value=f"{amount}m", measured=used, margin=amount - used, reason=reason
    )
    if any("cpu" in each.settings["systemReserved"] for each in pool.samples):
        reason = "kube_reserved covers all daemons."
        yield Value(option="system_reserved", key="cpu", value="0", measured=0, margin=0, reason=reason)


def withstood(sample: Sample, usage: Usage, settings: Mapping[str, Any]) -> int:
    """The fastest growth that the hard threshold stops on this node, with its daemons at their highest.

    The kubelet watches the node, and the pods' cgroup if it enforces allocatable. The kernel ends either.
    """
    memory = sample.supply[signals.MEMORY]
    split = split_resource(settings, "memory", sample.amounts, sample.minor)
    threshold = int(split.eviction)
    on_node = memory.capacity - daemons_memory(usage)
    fires, ends = on_node - threshold, on_node - memory.floor
    if enforces_pods(settings):
        in_cgroup = int(split.capacity - split.kube_reserved - split.system_reserved)
        fires, ends = min(fires, in_cgroup - threshold), min(ends, in_cgroup)
    return rate_withstood(ends - fires) if threshold else 0


def per_second(rate: int) -> str:
    return f"{approximate_bytes(rate)}/s"
