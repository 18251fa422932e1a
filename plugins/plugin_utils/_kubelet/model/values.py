"""Settings taken one value at a time, where each key of a mapping is a value of its own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .fields import FIELDS, same_value


def entries(settings: Mapping[str, Any]) -> Iterator[tuple[str, str | None, Any]]:
    """Each single value: its field, its key if the field is a mapping, and the value."""
    for name, value in settings.items():
        if FIELDS[name].is_map:
            yield from ((name, key, item) for key, item in value.items())
        else:
            yield name, None, value


def label(name: str, key: str | None) -> str:
    return name if key is None else f"{name}[{key}]"


def by_label(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {label(name, key): value for name, key, value in entries(settings)}


def from_labels(values: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `by_label`."""
    settings: dict[str, Any] = {}
    for text, value in values.items():
        name, key = unlabel(text)
        settings[name] = value if key is None else {**settings.get(name, {}), key: value}
    return settings


def unlabel(text: str) -> tuple[str, str | None]:
    name, bracket, key = text.removesuffix("]").partition("[")
    return name, key if bracket else None


def lookup(settings: Mapping[str, Any], name: str, key: str | None) -> Any:
    return settings.get(name) if key is None else (settings.get(name) or {}).get(key)


def unmet(wanted: Mapping[str, Any], settings: Mapping[str, Any]) -> list[tuple[str, str | None, Any]]:
    """The wanted values that the settings do not have."""

    def has(name: str, key: str | None, value: Any) -> bool:
        held = lookup(settings, name, key)
        return same_value(name, value, held) if key is None else same_value(name, {key: value}, {key: held})

    return [entry for entry in entries(wanted) if not has(*entry)]
