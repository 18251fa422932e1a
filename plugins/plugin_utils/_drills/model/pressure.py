"""The arithmetic of a pressure drill: which threshold a hog meets first, how large it must grow, what to stage."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..._kubelet.model import signals
from ..._kubelet.model.allocatable import total_reserved
from ..._kubelet.model.signals import Observation, describe_amount
from ..._kubelet.model.thresholds import enforces_pods, thresholds_for
from ..._values.duration import format_duration, parse_duration
from ..._values.errors import EvictionError
from ..._values.quantity import MEBIBYTE, format_bytes, whole_units

STAGED_GRACE = 5
#: The node's status is sent every 10 s, so a condition that lasts less may never be seen.
VISIBLE_SECONDS = 12
#: A drill's trial settings carry one of these fractions of a second in their transition period. The mark
#: shows in /configz and ends with them, which lets a clean-up tell them from a trial of the user's own.
STAGED_MARK = Fraction(42, 1000)
SHORTENED_MARK = Fraction(41, 1000)

_SAME_SUPPLY = (
    (signals.MEMORY, signals.ALLOCATABLE_MEMORY),
    (signals.NODEFS, signals.IMAGEFS),
    (signals.NODEFS_INODES, signals.IMAGEFS_INODES),
    (signals.PID,),
)


@dataclass(frozen=True)
class Limit:
    """A level of a signal at which something happens: ``hard``, ``soft``, ``unenforced`` or ``exhaustion``."""

    signal: str
    type: str
    value: str
    amount: int
    available: int
    grace: float = 0
    reclaim: int = 0
    can_fire: bool = True

    @property
    def distance(self) -> int:
        """How much more can be used before the limit is crossed."""
        return self.available - self.amount

    @property
    def name(self) -> str:
        """The limit in a sentence."""
        if self.type == "exhaustion":
            return f"the end of {self.signal}"
        if self.signal == signals.ALLOCATABLE_MEMORY:
            return f"the {'unenforced ' if self.type == 'unenforced' else ''}limit of allocatable memory"
        return f"the {self.type} threshold {self.signal}<{self.value}"


@dataclass(frozen=True)
class HogSize:
    """A hog that crosses ``limit`` by ``overshoot`` and stays clear of every other limit."""

    limit: Limit
    overshoot: int

    @property
    def total(self) -> int:
        """What the hog has to take."""
        return self.limit.distance + self.overshoot


def noise(signal: str) -> int:
    """Return by how much a signal moves on its own; a smaller margin is no margin."""
    if signal == signals.PID:
        return 25
    if not signals.counts_bytes(signal):
        return 500
    return (16 if signals.CONDITIONS[signal] == "MemoryPressure" else 64) * MEBIBYTE


def transition_period(config: Mapping[str, Any]) -> Fraction:
    """Return how long a pressure condition outlasts its cause."""
    return parse_duration(config.get("evictionPressureTransitionPeriod") or "5m")


def is_staged(config: Mapping[str, Any]) -> bool:
    """Tell whether a kubelet runs with a threshold that was staged for a drill."""
    return transition_period(config) % 1 == STAGED_MARK


def is_marked(config: Mapping[str, Any]) -> bool:
    """Tell whether a kubelet runs with any trial settings of a drill."""
    return transition_period(config) % 1 in (STAGED_MARK, SHORTENED_MARK)


def has_old_pods_limit(config: Mapping[str, Any], memory: int, observed: Mapping[str, Observation]) -> bool:
    """Tell whether the figures give the pods another limit than these settings do on a node with that ``memory``."""
    pods = observed.get(signals.ALLOCATABLE_MEMORY)
    reserved = total_reserved(config, "memory") if enforces_pods(config) else 0
    return pods is not None and abs(memory - reserved - pods.capacity) > MEBIBYTE


def limits(signal: str, config: Mapping[str, Any], observed: Mapping[str, Observation]) -> list[Limit]:
    """Return all that a hog on ``signal`` moves towards, the nearest first."""
    if signal not in observed:
        raise EvictionError("signal_unavailable", f"The kubelet reports no figures for {signal}.")
    related = next(group for group in _SAME_SUPPLY if signal in group)
    if signals.CONDITIONS[signal] == "DiskPressure" and not signals.same_filesystem(observed, "nodefs", "imagefs"):
        related = (signal,)
    found = [limit for name in related if name in observed for limit in _limits(name, config, observed)]
    return sorted(found, key=lambda limit: (limit.distance, limit.type != "hard", limit.signal != signal))


def _limits(signal: str, config: Mapping[str, Any], observed: Mapping[str, Observation]) -> list[Limit]:
    available, floor = observed[signal].available, observed[signal].floor
    return [
        Limit(signal, "exhaustion", describe_amount(signal, floor), floor, available),
        *(
            Limit(signal, each.kind, each.value, each.amount, available, each.grace_period, each.reclaim, each.can_fire)
            for each in thresholds_for(signal, config, observed)
        ),
    ]


def first_threshold(signal: str, found: Sequence[Limit]) -> Limit | None:
    """Return the signal's own threshold that fires first, if it has one."""
    return next((limit for limit in found if limit.signal == signal and limit.type != "exhaustion"), None)


def stays_within_reach(limit: Limit, found: Sequence[Limit], cap: int) -> bool:
    """Tell whether a hog could still cross the limit alone after the node's use has drifted, as a restart makes it."""
    rival = next(other for other in found if other != limit)
    return min(cap - limit.distance, (rival.distance - limit.distance) // 2) >= 2 * noise(limit.signal)


def size_hog(limit: Limit, found: Sequence[Limit], cap: int) -> HogSize:
    """Size a hog to cross one limit and no other, or fail with ``threshold_out_of_reach``."""
    rival = next(other for other in found if other != limit)
    overshoot = min(cap * 3 // 20, cap - limit.distance, (rival.distance - limit.distance) // 2)
    if overshoot >= noise(limit.signal):
        return HogSize(limit, overshoot)
    away = describe_amount(limit.signal, limit.distance)
    if min(cap * 3 // 20, cap - limit.distance) < noise(limit.signal):
        why = f"{away} away, and a hog may take only {describe_amount(limit.signal, cap)}"
    else:
        why = f"{away} away, and a hog cannot pass it without meeting {rival.name}"
    raise EvictionError(
        "threshold_out_of_reach",
        f"T{limit.name[1:]} is {why}. Let role verify stage a threshold, or raise the cap.",
    )


def recovers(limit: Limit) -> bool:
    """Tell whether evicting the hog ends the pressure, so that the kubelet takes no second victim."""
    return limit.distance - limit.reclaim >= 2 * noise(limit.signal)


def staged_distance(signal: str, found: Sequence[Limit], cap: int) -> int:
    """Return how far under the live signal to stage a threshold: well before anything else fires."""
    distance = min(cap * 3 // 10, found[0].distance // 2)
    if distance < 3 * noise(signal):
        raise EvictionError(
            "too_little_headroom",
            f"No threshold can be staged safely for {signal}: {found[0].name} is "
            f"{describe_amount(signal, found[0].distance)} away and a hog may take {describe_amount(signal, cap)}. "
            "Raise the cap, or choose a node with more room.",
        )
    return distance


def stage_soft(signal: str, found: Sequence[Limit], cap: int) -> dict[str, Any]:
    """Return options of ``kubelet_eviction`` for a soft threshold just under the live signal.

    It is soft because a hard one shrinks allocatable, and the kubelet then fails the pods that no longer fit.
    """
    own = [limit for limit in found if limit.signal == signal]
    amount = own[0].available - staged_distance(signal, found, cap)
    value = format_bytes(amount // MEBIBYTE * MEBIBYTE) if signals.counts_bytes(signal) else str(amount)
    options = {
        "soft": {signal: value},
        "soft_grace_period": {signal: f"{STAGED_GRACE}s"},
        **short_transition(soft=True),
    }
    if any(limit.reclaim for limit in own):
        options["minimum_reclaim"] = {signal: "0"}
    return options


def stage_allocatable(
    limit: Limit, found: Sequence[Limit], config: Mapping[str, Any], cap: int, unrequested: int
) -> dict[str, Any]:
    """Return options that bring allocatable down to just over the pods' use, by reserving more.

    ``unrequested`` is the allocatable memory that no pod requests: reserving more would fail pods.
    """
    shrink = min(limit.distance - staged_distance(limit.signal, found, cap), unrequested) // MEBIBYTE * MEBIBYTE
    if shrink <= 0 or limit.distance - shrink > cap * 7 // 10:
        raise EvictionError(
            "threshold_out_of_reach",
            "Allocatable cannot be brought within reach of a hog, because the node's pods request far more memory "
            "than they use. Choose an emptier node, or raise max_memory.",
        )
    reserved = whole_units((config.get("systemReserved") or {}).get("memory", 0)) + shrink
    options = {"system_reserved": {"memory": format_bytes(reserved)}, **short_transition(soft=False)}
    if limit.reclaim:
        options["minimum_reclaim"] = {signals.MEMORY: "0"}
    return options


def short_transition(soft: bool, mark: Fraction = STAGED_MARK) -> dict[str, Any]:
    """Return the option that clears a pressure condition soon after it could be seen."""
    return {"pressure_transition_period": format_duration((1 if soft else VISIBLE_SECONDS) + mark)}


def condition_must_show(limit: Limit, config: Mapping[str, Any]) -> bool:
    """Tell whether the condition is sure to reach the API. A soft one lasts two kubelet rounds or more."""
    if parse_duration(config.get("nodeStatusUpdateFrequency") or "10s") > 10:
        return transition_period(config) >= 2 * parse_duration(config["nodeStatusUpdateFrequency"])
    return limit.grace > 0 or transition_period(config) >= VISIBLE_SECONDS
