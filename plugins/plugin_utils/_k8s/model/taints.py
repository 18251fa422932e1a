"""Taints as people write them, and what applying them does to a Node or a Karmada Cluster.

Both kinds keep their taints in ``spec.taints``. An annotation on the object records which of them
this collection set, and what each replaced, so that pruning never touches anyone else's.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._values import lenient
from ..._values.claims import TASK, Claim, Writer, claim_in, unclaimed
from ..._values.errors import Finding
from .ownership import TAINTS

NO_EXECUTE = "NoExecute"
NO_SCHEDULE = "NoSchedule"
EFFECTS = (NO_SCHEDULE, "PreferNoSchedule", NO_EXECUTE)
CORDON_KEY = "node.kubernetes.io/unschedulable"
OUT_OF_SERVICE = "node.kubernetes.io/out-of-service"

#: Kubernetes derives these from a node's conditions, and undoes any edit.
SYSTEM_KEYS = frozenset(
    f"node.kubernetes.io/{name}"
    for name in (
        "not-ready",
        "unreachable",
        "memory-pressure",
        "disk-pressure",
        "pid-pressure",
        "network-unavailable",
        "unschedulable",
    )
)

_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,61}[A-Za-z0-9])?")
_PREFIX = re.compile(r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*")
_NAME_RULE = "at most 63 letters, digits, '-', '_' or '.', starting and ending with a letter or digit"

Stored = dict[str, Any]  # a taint as the API holds it


@dataclass(frozen=True)
class Taint:
    """A taint to add or, where ``value`` or ``effect`` is None for "any", a pattern to remove."""

    key: str
    value: str | None
    effect: str | None

    def matches(self, stored: Mapping[str, Any]) -> bool:
        """Tell whether a stored taint is this one."""
        return (
            stored["key"] == self.key
            and self.effect in (None, stored.get("effect"))
            and self.value in (None, stored.get("value") or "")
        )

    def as_dict(self) -> Stored:
        """Return the API's form, which leaves out an empty value."""
        return {name: part for name, part in vars(self).items() if part}

    def __str__(self) -> str:
        return format_taint(self.as_dict())


@dataclass(frozen=True)
class Plan:
    """What one object's taints and ownership record become."""

    before: list[Stored]
    after: list[Stored]
    owned_before: list[Stored]
    owned_after: list[Stored]

    @property
    def added(self) -> list[Stored]:
        """The taints that are new, or have a new value."""
        return [taint for taint in self.after if taint not in self.before]

    @property
    def removed(self) -> list[Stored]:
        """The taints that go, or lose their value."""
        return [taint for taint in self.before if taint not in self.after]

    @property
    def changed(self) -> bool:
        """Whether the object needs writing."""
        return self.before != self.after or self.owned_before != self.owned_after

    def patch(self, resource_version: str) -> dict[str, Any]:
        """Return a merge patch. It replaces the whole list, so it holds only for the version that was read."""
        return {
            "metadata": {
                "resourceVersion": resource_version,
                "annotations": {TAINTS.annotation: TAINTS.dump(self.owned_after, separators=(",", ":"))},
            },
            "spec": {"taints": self.after or None},
        }


def format_taint(taint: Mapping[str, Any]) -> str:
    """Write a stored taint as ``key=value:Effect``."""
    value, effect = taint.get("value"), taint.get("effect")
    return str(taint["key"]) + (f"={value}" if value else "") + (f":{effect}" if effect else "")


def parse_taints(
    given: object, option: str = "taints", *, removing: bool = False, effects: Sequence[str] = EFFECTS
) -> list[Taint]:
    """Read mappings, ``key=value:Effect`` strings, or text holding several. When ``removing``, a key is enough."""
    found: list[Taint] = []
    for item in _items(given, option):
        taint = _parse(item, option, removing, effects)
        rival = next((other for other in found if (other.key, other.effect) == (taint.key, taint.effect)), None)
        if rival is not None and rival != taint and not removing:
            raise lenient.invalid(option, str(taint), f"conflicts with {rival}; a key has one value per effect")
        if taint not in found:
            found.append(taint)
    return found


def plan(
    target: Mapping[str, Any],
    wanted: Sequence[Taint] | None,
    *,
    state: str = "present",
    exclusive: bool = False,
    now: str | None = None,
    writer: Writer = TASK,
) -> Plan:
    """Work out an object's new taints. ``now`` becomes the timeAdded of a new NoExecute taint.

    A taint that is already there stays as it is, and stays its owner's. Pruning one of ours brings
    back the value it replaced. ``state="absent"`` with ``wanted=None`` prunes all of ours, and a policy
    prunes what an earlier one set.
    """
    before: list[Stored] = list(target.get("spec", {}).get("taints") or ())
    recorded = ownership(target)
    current = {_slot(taint): taint for taint in before}
    # A taint that someone has since removed or given another value is no longer ours.
    ours = {_slot(entry): entry for entry in recorded if _same(entry, current.get(_slot(entry)))}

    def prune(slot: str) -> None:
        replaced = ours.pop(slot, {}).get("replaced")
        if replaced:
            current[slot] = replaced
        else:
            del current[slot]

    if state == "absent":
        for slot in list(current):
            if wanted is None and slot in ours:
                prune(slot)
            while slot in current and any(taint.matches(current[slot]) for taint in wanted or ()):
                prune(slot)
        return Plan(before, list(current.values()), recorded, list(ours.values()))

    listed = {_slot(taint.as_dict()): taint for taint in wanted or ()}
    for slot in [slot for slot in ours if exclusive and slot not in listed]:
        prune(slot)
    met = {slot for slot, taint in listed.items() if slot in current and taint.matches(current[slot])}
    asked = {
        slot: taint.value for slot, taint in listed.items() if slot not in met or (writer.is_policy and slot in ours)
    }
    held = {slot: entry.get("value") or "" for slot, entry in ours.items()}
    values, claims = writer.reconcile(held, claims_of(list(ours.values())), asked)
    for slot in held.keys() - values.keys():
        prune(slot)
    for slot, value in values.items():
        key, _colon, effect = slot.partition(":")
        taint, replaced = Taint(key, value, effect), ours[slot].get("replaced") if slot in ours else current.get(slot)
        ours[slot] = {**taint.as_dict(), **({"replaced": replaced} if replaced else {}), **claims.get(slot, {})}
        if slot not in current or not taint.matches(current[slot]):
            current[slot] = taint.as_dict() | ({"timeAdded": now} if now and effect == NO_EXECUTE else {})
    return Plan(before, list(current.values()), recorded, list(ours.values()))


def ownership(target: Mapping[str, Any]) -> list[Stored]:
    """Return the taints that this collection recorded on an object."""
    return TAINTS.read(target["metadata"], _owned) or []


def claims_of(owned: Sequence[Stored]) -> dict[str, Claim]:
    """Return the claim of each recorded taint that has one, by key and effect."""
    return {_slot(entry): claim for entry in owned if (claim := claim_in(entry))}


def unclaimed_in(planned: Plan) -> list[Finding]:
    """Warn of the taints that a policy's plan leaves, as nothing tells who asked for them."""
    return unclaimed(
        (format_taint(each) for each in planned.owned_after if not claim_in(each)), "taints_exclusive=true"
    )


def _owned(entries: Any) -> list[Stored]:
    if not all(_is_taint(entry) and _is_taint(entry.get("replaced", entry)) for entry in entries):
        raise ValueError("an entry is not a taint")
    return list(entries)


def _is_taint(entry: object) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("key"), str) and entry.get("effect") in EFFECTS


def _slot(taint: Mapping[str, Any]) -> str:
    return f"{taint['key']}:{taint['effect']}"


def _same(entry: Stored, stored: Stored | None) -> bool:
    return stored is not None and (entry.get("value") or "") == (stored.get("value") or "")


def _items(given: object, option: str) -> list[Any]:
    if isinstance(given, str) and "{" in given:
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            raise lenient.invalid(option, given, "is not JSON; write key=value:Effect, one per line") from None
    items: list[Any] = []
    for item in given if isinstance(given, (list, tuple)) else [given]:
        items += [item] if isinstance(item, Mapping) else lenient.string_list(item, option)
    return items


def _parse(item: Any, option: str, removing: bool, effects: Sequence[str]) -> Taint:
    key, value, effect = _fields(item, option) if isinstance(item, Mapping) else _split(item, option)
    prefix, slash, name = key.rpartition("/")
    if not _NAME.fullmatch(name) or (slash and not (len(prefix) <= 253 and _PREFIX.fullmatch(prefix))):
        raise lenient.invalid(option, key, f"is not a taint key: an optional lower-case domain/, then {_NAME_RULE}")
    if value and not _NAME.fullmatch(value):
        raise lenient.invalid(option, value, f"is not a taint value: {_NAME_RULE}")
    if not effect and not removing:
        raise lenient.invalid(option, key, f"has no effect; write {key}:EFFECT with one of {', '.join(effects)}")
    spelled = re.sub(r"[ _-]", "", effect)
    return Taint(key, value if removing else value or "", lenient.choice(spelled, option, effects) if effect else None)


def _fields(item: Mapping[str, Any], option: str) -> tuple[str, str | None, str]:
    # timeAdded is tolerated so that a node's own taints can be passed back.
    unknown = sorted(map(str, item.keys() - {"key", "value", "effect", "timeAdded"}))
    if unknown or lenient.is_blank(item.get("key")):
        raise lenient.invalid(option, dict(item), "must have a key, and may have only a value and an effect besides")
    value = item.get("value")
    if value is not None:
        # YAML reads `value: true` as a boolean; the label it stands for is "true".
        value = str(value).lower() if isinstance(value, bool) else lenient.text(value, option)
    return lenient.text(item["key"], option), value, lenient.text(item.get("effect") or "", option)


def _split(text: str, option: str) -> tuple[str, str | None, str]:
    if text.endswith("-"):
        raise lenient.invalid(option, text, "ends in '-'; to remove a taint, use state: absent")
    pair, _colon, effect = text.partition(":")
    key, equals, value = pair.partition("=")
    return key.strip(), value.strip() if equals else None, effect.strip()
