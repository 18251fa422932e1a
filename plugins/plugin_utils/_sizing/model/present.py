"""The values that a node has now, or that its host's policy gives it, as numbers that can be compared."""

from __future__ import annotations

import math

from ..._kubelet.model import signals
from ..._kubelet.model.allocatable import in_units
from ..._kubelet.model.merge import default_hard
from ..._kubelet.model.version import NEWEST
from ..._values.duration import parse_duration
from ..._values.quantity import parse_quantity
from .sample import Sample

#: The thresholds that are not measured, in percent. The kubelet has no default for process IDs.
DEFAULT_SHARES = {
    **{signal: float(value[:-1]) for signal, value in default_hard(NEWEST).items() if signal != signals.MEMORY},
    signals.PID: 10.0,
}
#: A threshold outside these percentages never fires, or leaves image GC no room ahead of it.
_WORKING = (0.1, 80)


def reserved(field: str, resource: str, sample: Sample) -> int:
    """Bytes or millicores. Where the kubelet and the policy differ, the higher counts."""
    written = (each[field].get(resource, "0") for each in (sample.settings, sample.intended))
    return in_units(resource, max(map(parse_quantity, written)))


def memory_threshold(field: str, sample: Sample) -> int:
    written = (each[field].get(signals.MEMORY) for each in (sample.settings, sample.intended))
    return max(signals.threshold_amount(each, int(sample.amounts["memory"])) for each in written)


def has_threshold(field: str, signal: str, sample: Sample) -> bool:
    return not signals.is_disabled(sample.intended[field].get(signal, "0%"))


def share(field: str, signal: str, sample: Sample) -> float:
    """A threshold as a percentage, which suits every disk of a pool. It is 0 where the node has none that works."""
    if not has_threshold(field, signal, sample):
        return 0
    value, seen, found = sample.intended[field][signal], sample.supply.get(signal), 0.0
    if value.endswith("%"):
        found = round(signals.parse_percentage(value) * 100, 1)
    elif seen and seen.capacity:
        found = math.ceil(signals.threshold_amount(value, seen.capacity) * 1000 / seen.capacity) / 10
    return found if _WORKING[0] <= found <= _WORKING[1] else 0


def grace_period(signal: str, sample: Sample) -> str:
    return str(sample.intended["evictionSoftGracePeriod"].get(signal, "0s"))


def grace_seconds(signal: str, sample: Sample) -> float:
    return float(parse_duration(grace_period(signal, sample)))
