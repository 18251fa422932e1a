"""Where the settings in force differ from the wanted ones."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TypedDict

from ..._values.errors import Finding
from .fields import FIELDS
from .values import label, lookup, unlabel, unmet


class _Difference(TypedDict):
    setting: str
    wanted: Any
    running: Any


class Drift(_Difference, total=False):
    """A ``cause`` is given where it is not simply that a listed value is not in force."""

    #: ``unlisted``: ours, and no longer in the policy. ``files``: in force, but not as the files have it.
    #: ``trial``: in force only until a trial ends. ``dropped``: unlisted, where only the host knows what it was before.
    cause: str


def drift_from(settings: Mapping[str, Any], wanted: Mapping[str, Any]) -> Iterator[Drift]:
    """Compare only what the policy names."""
    for name, key, value in unmet(wanted, settings):
        yield {"setting": label(name, key), "wanted": value, "running": lookup(settings, name, key)}


def dropped_from(settings: Mapping[str, Any], applied: Iterable[str], listed: Collection[str]) -> Iterator[Drift]:
    """The settings of the policy that was last applied which this one lacks. Both are given by their labels."""
    for setting in applied:
        name, key = unlabel(setting)
        if name in FIELDS and not (
            setting in listed or name in listed or any(unlabel(each)[0] == setting for each in listed)
        ):
            yield {"setting": setting, "wanted": None, "running": lookup(settings, name, key), "cause": "dropped"}


def drift_finding(item: Drift) -> Finding:
    """Say what differs, and what configuring would do about it where that is not plain."""
    start, wanted = f"{item['setting']} is {shown(item['running'])}", shown(item["wanted"])
    if item.get("cause") == "unlisted":
        fate = "removed" if item["wanted"] is None else wanted
        return Finding("drift", f"{start} from an earlier run. The policy lacks it, so it would be {fate}.")
    if item.get("cause") == "dropped":
        return Finding("drift", f"{start} from an earlier policy. This one lacks it, so it would go back.")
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
