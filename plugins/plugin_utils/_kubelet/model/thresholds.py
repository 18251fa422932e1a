"""Which thresholds the kubelet holds a signal to. The audit, the forecast and the drills all ask here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..._values.duration import parse_duration
from . import signals
from .signals import Observation

FIELDS = {"hard": "evictionHard", "soft": "evictionSoft"}
_CONTAINERFS = "containerfs."


@dataclass(frozen=True)
class Threshold:
    """One threshold on one signal. ``source`` is the signal under which the settings list it."""

    signal: str
    kind: str
    source: str
    value: str
    #: It fires below this amount. Like ``reclaim``, a percentage is 0 where the signal was not observed.
    amount: int
    grace_period: float
    #: Once it has fired, it goes on until this much more than ``amount`` is available.
    reclaim: int
    #: False if the supply ends before the signal falls that low.
    can_fire: bool = True

    @property
    def setting(self) -> str:
        """Where to find it in the kubelet's configuration."""
        return f"{FIELDS[self.kind]}[{self.source}]"


def thresholds_for(signal: str, settings: Mapping[str, Any], observed: Mapping[str, Observation]) -> list[Threshold]:
    """Return every threshold in force on a signal, the first to fire first. ``settings`` may be a raw /configz.

    The containerfs signals take the thresholds of the disk that holds the writable layers, whatever is set for them.
    Enforcing allocatable on pods adds each memory threshold without a grace period to the pods' own signal.
    """
    seen = observed.get(signal, Observation(0, 0))
    found = list(_listed(signal, _source(signal, observed), settings, seen))
    if signal == signals.ALLOCATABLE_MEMORY and enforces_pods(settings):
        found += [each for each in _listed(signal, signals.MEMORY, settings, seen) if not each.grace_period]
    return sorted(found, key=lambda each: (-each.amount, each.grace_period))


def first_of_each_kind(
    signal: str, settings: Mapping[str, Any], observed: Mapping[str, Observation]
) -> dict[str, Threshold]:
    """Return under ``hard`` and ``soft`` the threshold of that kind that fires first, if there is one."""
    found = thresholds_for(signal, settings, observed)
    return {kind: first for kind in FIELDS if (first := next((each for each in found if each.kind == kind), None))}


def enforces_pods(settings: Mapping[str, Any]) -> bool:
    """Tell whether the kubelet holds the pods together to allocatable."""
    return "pods" in (settings.get("enforceNodeAllocatable") or ())


def _source(signal: str, observed: Mapping[str, Observation]) -> str:
    if not signal.startswith(_CONTAINERFS):
        return signal
    with_images = signals.same_filesystem(observed, "containerfs", "imagefs")
    apart = with_images and not signals.same_filesystem(observed, "nodefs", "imagefs")
    return f"{'imagefs' if apart else 'nodefs'}.{signal.removeprefix(_CONTAINERFS)}"


def _listed(signal: str, source: str, settings: Mapping[str, Any], seen: Observation) -> Iterator[Threshold]:
    def entry(field: str) -> str | None:
        value: str | None = (settings.get(field) or {}).get(source)
        return value

    reclaim, capacity = entry("evictionMinimumReclaim"), seen.capacity
    # Cache that the kernel gives up leaves the node's signal as it is, but lets the pods' own fall further.
    lowest = seen.floor - (seen.cache if signal == signals.ALLOCATABLE_MEMORY else 0)
    for kind, field in FIELDS.items():
        value = entry(field)
        if value is None or signals.is_disabled(value):
            continue
        amount = signals.threshold_amount(value, capacity)
        if amount or not capacity:
            grace = parse_duration(entry("evictionSoftGracePeriod") or "0s") if kind == "soft" else 0
            extra = int(signals.exact_amount(reclaim, capacity)) if reclaim else 0
            yield Threshold(
                signal, kind, source, value, amount, float(grace), extra, can_fire=not lowest or amount > lowest
            )
