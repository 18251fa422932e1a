"""Which nodes stand so far above their pool, in a measurement or a setting, that it is not sized by them.

A node is compared with the highest of the nodes that remain when the top few are set aside. It may be higher by a
factor, by an amount that costs a pool little, and by what its size and its further pods explain.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from ..._kubelet.model import signals
from ..._kubelet.model.fields import OPTIONS
from ..._kubelet.model.reaction import REACTION_SECONDS
from ..._values.quantity import MEBIBYTE, approximate_bytes
from . import present
from .sample import Sample
from .usage import Usage

_SPARE_MEMORY, _MEMORY_A_POD = 256 * MEBIBYTE, 16 * MEBIBYTE
_SPARE_CPU, _CPU_A_POD = 250, 10
#: Growth is ordinary up to this rate, unless it takes a tenth of the node's memory before the kubelet reacts.
_SPARE_RATE = 100 * MEBIBYTE
_SPARE_POINTS, _SPARE_SECONDS = 2, 90


class Observed(NamedTuple):
    sample: Sample
    usage: Usage


@dataclass(frozen=True)
class Measure:
    label: str
    of: Callable[[Observed], float]
    show: Callable[[float], str]
    spare: Callable[[Sample], float]
    per_pod: float = 0
    factor: float = 2
    grows_with_size: bool = True


class Split(NamedTuple):
    usual: list[Observed]
    outliers: list[Observed]


def split(nodes: Sequence[Observed], measure: Measure) -> Split:
    """What more than a fifth of a pool has is no accident. A smaller pool may have two, short of half its nodes."""
    ordered = sorted(nodes, key=measure.of)
    few = max(1, min((len(nodes) - 1) // 2, max(2, len(nodes) // 5)))
    peer = ordered[max(0, len(nodes) - 1 - few)]

    def is_usual(node: Observed) -> bool:
        larger = max(1, node.sample.memory / peer.sample.memory) if measure.grows_with_size else 1
        further_pods = max(0, len(node.sample.pods or ()) - len(peer.sample.pods or ()))
        explained = measure.factor * measure.of(peer) * larger + measure.per_pod * further_pods
        return measure.of(node) <= explained + measure.spare(node.sample)

    return Split([each for each in nodes if is_usual(each)], [each for each in nodes if not is_usual(each)])


def per_second(rate: float) -> str:
    return f"{_bytes(rate)}/s"


def _bytes(amount: float) -> str:
    return approximate_bytes(int(amount))


def _memory(label: str, name: Literal["kube_memory", "system_memory", "kernel_memory", "unusable_memory"]) -> Measure:
    return Measure(label, lambda node: node.usage[name], _bytes, lambda _sample: _SPARE_MEMORY, _MEMORY_A_POD)


#: By the name in a node's usage.
MEASURED = {
    "kube_memory": _memory("the memory of the kubelet and the runtime", "kube_memory"),
    "system_memory": _memory("the memory of the other daemons", "system_memory"),
    "kernel_memory": _memory("the kernel's own memory", "kernel_memory"),
    "unusable_memory": _memory("the memory that is huge pages or beyond a limit", "unusable_memory"),
    "cpu": Measure(
        "the daemons' CPU", lambda node: node.usage["cpu"] or 0, "{:g}m".format, lambda _sample: _SPARE_CPU, _CPU_A_POD
    ),
    "growth": Measure(
        "the growth of memory",
        lambda node: node.usage["growth"],
        per_second,
        lambda sample: min(_SPARE_RATE, sample.memory / 10 / REACTION_SECONDS),
    ),
}


def _settings() -> Iterator[tuple[str, Measure]]:
    def setting(
        label: str, of: Callable[[Sample], float], show: Callable[[float], str], spare: float, *, sized: bool = True
    ) -> tuple[str, Measure]:
        factor = 2 if sized else 1.5
        return label, Measure(label, lambda node: of(node.sample), show, lambda _sample: spare, 0, factor, sized)

    percent = "{:g}%".format
    for option in ("kube_reserved", "system_reserved"):
        amount = partial(present.reserved, OPTIONS[option].name)
        yield setting(f"{option}[memory]", partial(amount, "memory"), _bytes, _SPARE_MEMORY)
        yield setting(f"{option}[cpu]", partial(amount, "cpu"), "{:g}m".format, _SPARE_CPU)
    yield setting(f"hard[{signals.MEMORY}]", partial(present.memory_threshold, "evictionHard"), _bytes, _SPARE_MEMORY)
    yield setting(f"soft[{signals.MEMORY}]", partial(present.memory_threshold, "evictionSoft"), _bytes, 0)
    for signal in present.DEFAULT_SHARES:
        yield setting(f"hard[{signal}]", partial(_hard_share, signal), percent, _SPARE_POINTS, sized=False)
        yield setting(f"soft[{signal}]", partial(present.share, "evictionSoft", signal), percent, 0, sized=False)
    for signal in (signals.MEMORY, *present.DEFAULT_SHARES):
        seconds = partial(present.grace_seconds, signal)
        yield setting(f"soft_grace_period[{signal}]", seconds, "{:g}s".format, _SPARE_SECONDS, sized=False)
    yield setting("max_pod_grace_period", _pod_grace, "{:g}s".format, _SPARE_SECONDS, sized=False)
    for option in ("image_gc_high_threshold", "image_gc_low_threshold"):
        yield setting(option, partial(_kept_free, option), lambda free: percent(100 - free), _SPARE_POINTS, sized=False)


def _hard_share(signal: str, sample: Sample) -> float:
    return present.share("evictionHard", signal, sample) or present.DEFAULT_SHARES[signal]


def _pod_grace(sample: Sample) -> float:
    return float(max(0, sample.intended["evictionMaxPodGracePeriod"]))


def _kept_free(option: str, sample: Sample) -> float:
    spec = OPTIONS[option]
    return float(100 - min(sample.intended[spec.name], spec.default))


#: Those, and the present settings by their option and key.
MEASURES = {**MEASURED, **dict(_settings())}
