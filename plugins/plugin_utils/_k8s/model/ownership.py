"""Which settings of someone else's object the collection changed, and what they were before.

The record is an annotation of the object itself, so one write changes the settings and the record together.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from ..._values.errors import EvictionError, Finding

ANNOTATION = "headroom.eviction/original"
FORMAT = 1


class Ledger:
    """Maps a setting's key to `was` and `set`. None stands for a setting that is not there."""

    def __init__(self, item: dict[str, Any]) -> None:
        self._metadata = item["metadata"]
        self.entries = _read(self._metadata)

    def plan(
        self, stored: Callable[[str], Any], wanted: Mapping[str, Any], release: Callable[[str], bool]
    ) -> dict[str, Any]:
        """Return the values to write, and update the record to match.

        Owned keys that are not wanted get their old value back if `release` says so,
        unless someone else has changed them since: then they are that person's.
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
            was = earlier["was"] if earlier and earlier["set"] == stored(key) else stored(key)
            if was != value:
                self.entries[key] = {"was": was, "set": value}
        self.save()
        return writes

    def save(self) -> None:
        record = json.dumps({"format": FORMAT, "settings": self.entries}, sort_keys=True) if self.entries else None
        annotate(self._metadata, ANNOTATION, record)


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


def _read(metadata: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    text = annotation(metadata, ANNOTATION)
    if text is None:
        return {}
    try:
        record = json.loads(text)
        if record["format"] == FORMAT:
            return {key: {"was": entry["was"], "set": entry["set"]} for key, entry in record["settings"].items()}
        problem = f"has format {record['format']!r}; upgrade the collection"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        problem = "is damaged; remove it to accept the present settings as the original ones"
    raise EvictionError("unreadable_record", f"The annotation {ANNOTATION} of {metadata.get('name')} {problem}.")


def helm_findings(item: Mapping[str, Any], kind: str, remedy: str) -> list[Finding]:
    """Warn if the object belongs to a Helm release, whose next upgrade may write it anew."""
    metadata = item["metadata"]
    release = annotation(metadata, "meta.helm.sh/release-name")
    if release is None and (metadata.get("labels") or {}).get("app.kubernetes.io/managed-by") != "Helm":
        return []
    owner = f"the Helm release {release}" if release else "a Helm release"
    return [Finding("helm_managed", f"{kind} {metadata['name']} belongs to {owner}, which may undo this. {remedy}")]
