"""The kubelet's settings as entries of an argument spec."""

from __future__ import annotations

from typing import Any

from .._option_types import Option
from .model.fields import ENFORCEMENTS, OPTIONS, RESERVATIONS, Field, Kind
from .model.options import settings_from_options

_TYPES: dict[Kind, dict[str, Any]] = {
    Kind.THRESHOLDS: {"type": "dict"},
    Kind.AMOUNTS: {"type": "dict"},
    Kind.DURATION: {"type": "str"},
    Kind.INTEGER: {"type": "int"},
    Kind.BOOLEAN: {"type": "bool"},
    Kind.STRING: {"type": "str"},
    Kind.LIST: {"type": "list", "elements": "str"},
    Kind.NUMA: {"type": "list", "elements": "dict"},
}


def _read(value: object, option: str) -> Any:
    return settings_from_options({option: value}).get(OPTIONS[option].name)


def _entry(field: Field) -> dict[str, Any]:
    if field.name in RESERVATIONS or field.kind is Kind.DURATIONS:
        return {"type": "raw"}  # A mapping, or else the name of a formula or one time for all signals.
    choices = {"choices": list(ENFORCEMENTS)} if field.name == "enforceNodeAllocatable" else {}
    return Option(_read, **_TYPES[field.kind], **choices)


SETTINGS = {option: _entry(field) for option, field in OPTIONS.items()}
