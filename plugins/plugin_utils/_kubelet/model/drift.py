"""Where the settings in force differ from the wanted ones."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ..._values.errors import Finding
from .values import label, lookup, unmet


def drift_from(settings: Mapping[str, Any], wanted: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Compare only what the policy names, as configuring would change only that."""
    for name, key, value in unmet(wanted, settings):
        yield {"setting": label(name, key), "wanted": value, "running": lookup(settings, name, key)}


def drift_finding(item: Mapping[str, Any]) -> Finding:
    return Finding("drift", f"{item['setting']} is {shown(item['running'])}, but {shown(item['wanted'])} is wanted.")


def shown(value: object) -> str:
    """Write a setting's value for people to read."""
    if value is None or value == "":
        return "not set"
    return value if isinstance(value, str) else json.dumps(value)
