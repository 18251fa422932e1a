"""A recommended value with what lies behind it, and what the operator asks of a recommendation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from ..._kubelet.model.fields import OPTIONS
from ..._values.quantity import MEBIBYTE


@dataclass(frozen=True)
class Goal:
    #: Bytes a second. None to take what was measured.
    surge_rate: int | None = None
    #: Percentages: what is added to a measurement, and the least of a node's memory that pods must be left.
    margin: float = 20
    min_allocatable: float = 50


def strictest(goals: Sequence[Goal]) -> Goal:
    """One policy serves a pool, so it must meet what is asked for any of its nodes."""
    return Goal(
        surge_rate=max((each.surge_rate for each in goals if each.surge_rate), default=None),
        margin=max(each.margin for each in goals),
        min_allocatable=max(each.min_allocatable for each in goals),
    )


class Value(TypedDict):
    """One value of the policy: an option of kubelet_eviction, and the key within it if it is a mapping."""

    option: str
    key: str | None
    value: Any
    #: In bytes or millicores, what was measured and what was added to that. None where nothing was measured.
    measured: int | None
    margin: int | None
    reason: str


def unmeasured(option: str, key: str | None, value: Any, reason: str) -> Value:
    return Value(option=option, key=key, value=value, measured=None, margin=None, reason=reason)


def whole_mebibytes(amount: float) -> int:
    """Round bytes up."""
    return int(-(-amount // MEBIBYTE)) * MEBIBYTE


def as_options(values: Iterable[Value]) -> dict[str, Any]:
    """The part ``kubelet`` of a policy, in the order of the module's options."""
    options: dict[str, Any] = {}
    for each in values:
        if each["key"] is None:
            options[each["option"]] = each["value"]
        else:
            options.setdefault(each["option"], {})[each["key"]] = each["value"]
    return {option: options[option] for option in OPTIONS if option in options}
