"""Where the settings in force differ from the wanted ones."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any, TypedDict

from ..._values.errors import Finding
from .values import label, lookup, unmet


class _Difference(TypedDict):
    setting: str
    wanted: Any
    running: Any


class Drift(_Difference, total=False):
    """A ``cause`` is given where it is not simply that a listed value is not in force."""

    #: ``unlisted``: ours, and no longer in an exclusive policy. ``files``: in force, but not as the files have it.
    #: ``trial``: in force only until a trial ends.
    cause: str


def drift_from(settings: Mapping[str, Any], wanted: Mapping[str, Any]) -> Iterator[Drift]:
    """Compare only what the policy names."""
    for name, key, value in unmet(wanted, settings):
        yield {"setting": label(name, key), "wanted": value, "running": lookup(settings, name, key)}


def drift_finding(item: Drift) -> Finding:
    """Say what differs, and what configuring would do about it where that is not plain."""
    start, wanted = f"{item['setting']} is {shown(item['running'])}", shown(item["wanted"])
    if item.get("cause") == "unlisted":
        return Finding("drift", f"{start} from an earlier run. The exclusive policy lacks it, so it would be {wanted}.")
    if item.get("cause") == "trial":
        return Finding("drift", f"{start} only until its trial ends.")
    if item.get("cause") == "files":
        return Finding("drift", f"{item['setting']} is not on disk as the policy has it, so it would be written again.")
    return Finding("drift", f"{start}, but {'it is not' if item['wanted'] is None else f'{wanted} is'} wanted.")


def shown(value: object) -> str:
    """Write a setting's value for people to read."""
    if value is None or value == "":
        return "not set"
    return value if isinstance(value, str) else json.dumps(value)
