"""The record of what the collection changed in someone else's object, and of what was there before.

It is an annotation of the object itself, so one write changes the settings and the record together.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..._values.claims import Claim, Writer, claim_in
from ..._values.errors import EvictionError, Finding

T = TypeVar("T")

ANNOTATION = "headroom.eviction/original"
FORMAT = 1


@dataclass(frozen=True)
class Record:
    """A kind of record: JSON that holds its format under `format_key` and its entries under `entries_key`."""

    annotation: str
    format_key: str
    entries_key: str
    #: The code for one that cannot be read, and what to do about it.
    code: str
    remedy: str

    def read(self, metadata: Mapping[str, Any], parse: Callable[[Any], T]) -> T | None:
        """Return the entries of an object's record, or None if it has none."""
        text = annotation(metadata, self.annotation)
        where = f"The annotation {self.annotation} of {metadata.get('name')}"
        return None if text is None else self.load(text, where, parse)

    def load(self, text: str | bytes, where: str, parse: Callable[[Any], T]) -> T:
        """`parse` checks the entries, and may fail with any error that a wrong shape causes."""
        try:
            record = json.loads(text)
            if record[self.format_key] == FORMAT:
                return parse(record[self.entries_key])
            problem = f"has format {record[self.format_key]!r:.20}, not {FORMAT}; upgrade the collection"
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            problem = f"is damaged; {self.remedy}"
        raise EvictionError(self.code, f"{where} {problem}.")

    def dump(self, entries: object, **style: Any) -> str | None:
        """Return the record's text, or None if it has no entries and is to go. `style` is for `json.dumps`."""
        return json.dumps({self.format_key: FORMAT, self.entries_key: entries}, **style) if entries else None

    def write(self, metadata: dict[str, Any], entries: object) -> None:
        annotate(metadata, self.annotation, self.dump(entries, separators=(",", ":")))


SETTINGS = Record(
    ANNOTATION,
    "format",
    "settings",
    "unreadable_record",
    "remove it to accept the present settings as the original ones",
)
TAINTS = Record(
    "headroom.eviction/taints",
    "version",
    "taints",
    "unreadable_ownership",
    "remove it, which disowns the taints it lists",
)


class Entry(Claim):
    """A setting's value before the collection changed it, and after. None stands for one that is not there."""

    was: Any
    set: Any


class Ledger:
    """The settings that the collection owns in one object, by key."""

    def __init__(self, item: dict[str, Any]) -> None:
        self._metadata = item["metadata"]
        self.entries = SETTINGS.read(self._metadata, _entries) or {}

    @classmethod
    def from_file(cls, content: bytes | None, path: str) -> Ledger:
        """For settings that are not in an object of the API. `text` gives the file's new content."""
        ledger = cls({"metadata": {}})
        ledger.entries = SETTINGS.load(content, path, _entries) if content else {}
        return ledger

    def plan(
        self, stored: Callable[[str], Any], wanted: Mapping[str, Any], release: Callable[[str], bool]
    ) -> dict[str, Any]:
        """Return the values to write, and update the record to match.

        Owned keys that are not wanted get their old value back if `release` says so,
        unless someone else has changed them since: then they are that person's. Once such a change has been
        overwritten, the old value is still the first one.
        """
        writes = {}
        for key in [key for key in self.entries if key not in wanted and release(key)]:
            entry = self.entries.pop(key)
            if stored(key) == entry["set"]:
                writes[key] = entry["was"]
        for key, value in wanted.items():
            if stored(key) == value:
                continue
            writes[key] = value
            earlier = self.entries.pop(key, None)
            was = earlier["was"] if earlier else stored(key)
            if was != value:
                self.entries[key] = {"was": was, "set": value}
        self.save()
        return writes

    def plan_for(
        self,
        writer: Writer,
        stored: Callable[[str], Any],
        wanted: Mapping[str, Any],
        release: Callable[[str], bool],
        kept: Collection[str] = (),
    ) -> dict[str, Any]:
        """The same, for settings that a policy can hold. It does not take back the `kept` keys."""
        earlier = {
            key: each for key, each in self.entries.items() if key in wanted or not (key in kept or release(key))
        }
        held = {key: entry["set"] for key, entry in earlier.items()}
        asked = {key: value for key, value in wanted.items() if writer.is_policy or stored(key) != value}
        values, claims = writer.reconcile(held, {key: claim_in(each) for key, each in earlier.items()}, asked)
        returning = {key: values[key] for key in held if key in values and stored(key) == held[key] != values[key]}
        writes = self.plan(
            stored, returning | dict(wanted), lambda key: release(key) or key in held.keys() - values.keys()
        )
        for key, claim in claims.items():
            if entry := self.entries.get(key) or ("task_value" in claim and {**earlier[key], "set": values[key]}):
                self.entries[key] = {"was": entry["was"], "set": entry["set"], **claim}
        self.save()
        return writes

    def text(self) -> str | None:
        return SETTINGS.dump(self.entries, sort_keys=True)

    def save(self) -> None:
        annotate(self._metadata, ANNOTATION, self.text())


def _entries(stored: Any) -> dict[str, Entry]:
    return {key: {"was": entry["was"], "set": entry["set"], **claim_in(entry)} for key, entry in stored.items()}


def annotate(metadata: dict[str, Any], key: str, value: str | None) -> None:
    """Set an annotation, or with None remove it."""
    if value is not None:
        metadata["annotations"] = {**(metadata.get("annotations") or {}), key: value}
    elif annotation(metadata, key) is not None:
        del metadata["annotations"][key]
        if not metadata["annotations"]:
            del metadata["annotations"]


def annotation(metadata: Mapping[str, Any], key: str) -> str | None:
    value: str | None = (metadata.get("annotations") or {}).get(key)
    return value


def helm_findings(item: Mapping[str, Any], kind: str, remedy: str) -> list[Finding]:
    """Warn if the object belongs to a Helm release, whose next upgrade may write it anew."""
    metadata = item["metadata"]
    release = annotation(metadata, "meta.helm.sh/release-name")
    if release is None and (metadata.get("labels") or {}).get("app.kubernetes.io/managed-by") != "Helm":
        return []
    owner = f"the Helm release {release}" if release else "a Helm release"
    return [Finding("helm_managed", f"{kind} {metadata['name']} belongs to {owner}, which may undo this. {remedy}")]
