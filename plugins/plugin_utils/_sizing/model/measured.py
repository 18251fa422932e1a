"""The values that follow from measurements: the memory threshold, and the reservations of memory and CPU."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from ..._kubelet.model import signals
from ..._kubelet.model.allocatable import split_resource
from ..._kubelet.model.merge import default_hard
from ..._kubelet.model.reaction import REACTION_SECONDS, margin_for, rate_withstood
from ..._kubelet.model.thresholds import enforces_pods
from ..._kubelet.model.version import NEWEST
from ..._values.quantity import MEBIBYTE, approximate_bytes, format_bytes, whole_units
from .evidence import Pool
from .outliers import per_second
from .sample import Sample
from .usage import Usage, daemons_memory
from .values import Value, whole_mebibytes

#: The least rate that is sized for: a thousandth of the smallest node's memory a second, within these bounds.
LEAST_RATES = (10 * MEBIBYTE, 50 * MEBIBYTE)
#: Without the host, the kernel's part is the model's estimate for an idle node, and this much is added to it.
ESTIMATE_MARGIN = 50
#: Millicores. A reservation of CPU is only a weight, so a busy moment does not justify more than a share of the node.
LEAST_CPU, MOST_CPU_SHARE = 100, 4

_Part = Literal["kube_memory", "system_memory"]
_PARTS: dict[str, _Part] = {"kube_reserved": "kube_memory", "system_reserved": "system_memory"}


@dataclass(frozen=True)
class Terms:
    """What the memory values are worked out for."""

    #: Bytes a second, and a percentage.
    rate: int
    margin: float
    #: Whether the operator gave the rate. A sample seldom holds the worst moment.
    rate_given: bool
    #: Whether the daemons' page cache is reserved for.
    with_cache: bool = True
    #: With False, a value is the bare need even where the evidence is too weak to lower the present one.
    keeps_present: bool = True


def least_rate(pool: Pool) -> int:
    return whole_mebibytes(min(max(pool.smallest.memory // 1000, LEAST_RATES[0]), LEAST_RATES[1]))


def hard_threshold(pool: Pool, terms: Terms) -> Value:
    """The kernel's part goes here and not into a reservation: so it holds even when the daemons outgrow theirs."""
    rate, margin = terms.rate, terms.margin

    def padded(usage: Usage) -> float:
        return usage["kernel_memory"] * (1 + (margin + ESTIMATE_MARGIN * usage["kernel_estimated"]) / 100)

    worst = max((each.usage for each in pool.usual("kernel_memory")), key=padded)
    kernel, unusable = worst["kernel_memory"], int(pool.highest("unusable_memory"))
    needed = margin_for(rate) * (1 + margin / 100) + padded(worst) + unusable
    amount = max(whole_mebibytes(needed), whole_units(default_hard(NEWEST)[signals.MEMORY]))
    parts = [f"{approximate_bytes(margin_for(rate))} for {REACTION_SECONDS} s of growth at {per_second(rate)}"]
    if kernel:
        how = "estimated" if worst["kernel_estimated"] else "measured"
        parts.append(f"{approximate_bytes(kernel)} that the kernel keeps ({how} for {worst['node']})")
    if unusable:
        parts.append(f"{approximate_bytes(unusable)} that counts as available and is huge pages or beyond a limit")
    what, present = ", ".join(parts), whole_mebibytes(pool.highest(f"hard[{signals.MEMORY}]"))
    cause = _doubt(pool) or (None if terms.rate_given else "no rate is given, and a sample seldom holds the worst")
    if present > amount and cause and terms.keeps_present:
        amount, what = present, _as_at_present(cause, what)
    return _memory_value("hard", signals.MEMORY, amount, margin_for(rate) + kernel + unusable, what)


def memory_reservations(pool: Pool, terms: Terms) -> Iterator[Value]:
    for option, part in _PARTS.items():
        worst = max((each.usage for each in pool.usual(part)), key=partial(_use_of, terms, part))
        used = _use_of(terms, part, worst)
        amount = whole_mebibytes(used * (1 + terms.margin / 100))
        if part == "system_memory":
            what = f"{approximate_bytes(used)}, the most that all else outside the pods used ({worst['node']})"
            if spare := max(each["spare_cache"] for each in pool.usages):
                what += f", without up to {approximate_bytes(spare)} of further page cache"
        elif used:
            who = "the kubelet and the runtime" if worst["host_read"] else "the kubelet's own cgroups"
            what = f"{approximate_bytes(used)}, the most that {who} used ({worst['node']})"
        else:
            what = "Nothing, as only the host tells the kubelet from the other daemons: system_reserved covers all"
        present = whole_mebibytes(pool.highest(f"{option}[memory]"))
        if present > amount and terms.keeps_present and (cause := _why_not_less(pool, option, amount)):
            amount, what = present, _as_at_present(cause, what)
        yield _memory_value(option, "memory", amount, used, what)


def _use_of(terms: Terms, part: _Part, usage: Usage) -> int:
    return usage[part] - (0 if terms.with_cache or part == "kube_memory" else usage["cache"])


def _why_not_less(pool: Pool, option: str, amount: int) -> str | None:
    if any(option.replace("_", "-") in each.intended["enforceNodeAllocatable"] for each in pool.samples):
        return "it is enforced as the daemons' limit"
    if pool.ran_short:
        return "memory ran short at a time that the sample did not see"
    if any(each["spare_cache"] > amount and not each["host_read"] for each in pool.usages):
        return "only the host tells the page cache outside the pods from files in tmpfs"
    return _doubt(pool)


def _doubt(pool: Pool) -> str | None:
    return "the sample is not trusted" if pool.doubts else None


def _as_at_present(cause: str, need: str) -> str:
    return f"As at present, since {cause}. The need is {need[0].lower()}{need[1:]}"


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
    enforced = any(set(each.intended["enforceNodeAllocatable"]) - {"pods", "none"} for each in pool.samples)
    return not pinned and not enforced and any(each["cpu"] is not None for each in pool.usages)


def cpu_reservations(pool: Pool, margin: float) -> Iterator[Value]:
    worst = max((each.usage for each in pool.usual("cpu")), key=lambda each: each["cpu"] or 0)
    used = worst["cpu"] or 0
    most = int(min(each.amounts["cpu"] for each in pool.samples) * 1000 / MOST_CPU_SHARE)
    wanted = max(LEAST_CPU, math.ceil(used * (1 + margin / 100) / 10) * 10)
    amount = min(wanted, most)
    how = f"a margin of {amount - used}m" if amount == wanted else "cut to a quarter of the smallest node"
    reason = f"{used}m, the highest mean use of all daemons together ({worst['node']}), and {how}."
    kube, system = (int(pool.highest(f"{option}[cpu]")) for option in _PARTS)
    doubt = _doubt(pool)
    if doubt and kube > amount:
        amount, reason = kube, _as_at_present(doubt, reason)
    yield Value(
        option="kube_reserved", key="cpu", value=f"{amount}m", measured=used, margin=amount - used, reason=reason
    )
    if doubt and system:
        reason = f"As at present, since {doubt}."
        yield Value(option="system_reserved", key="cpu", value=f"{system}m", measured=0, margin=system, reason=reason)
    elif any("cpu" in each.intended["systemReserved"] for each in pool.samples):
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
