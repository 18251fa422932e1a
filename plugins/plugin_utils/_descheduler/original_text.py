"""Keeps a policy's text from before the first edit, so that undoing the last one gives the same bytes back.

The ownership record restores values. Their spelling, order and comments are in a second annotation, which only
improves on that: whenever it is missing or no longer fits, the text is edited like any other.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from .._k8s.api import Object
from .._k8s.model.ownership import SETTINGS, Record, annotate, annotation
from .._values.errors import EvictionError
from .._yaml.editor import rewrite
from .._yaml.reader import load_document
from .discovery import Installation

ANNOTATION = "headroom.eviction/original-text"
_TEXTS = Record(ANNOTATION, "format", "texts", "unreadable_record", "remove it")
#: An object's annotations may take 256 KiB together.
_MAX_RECORD = 64 * 1024


def write_policy(found: Installation, before: Object, after: Object, policy: Mapping[str, Any]) -> None:
    """Put the policy into the ConfigMap `after`, whose ownership record is up to date already."""
    text = found.text(before)
    original = _original(before, text) if _is_owned(before) else text
    if original is not None and _is_owned(before) and not _is_owned(after) and _means(original, policy):
        written = original
    else:
        written = rewrite(text, policy, found.label)
    after["data"][found.key] = written
    if written != text or not _is_owned(after):
        record = _TEXTS.dump({"original": original, "written": written}) or ""
        keep = original is not None and _is_owned(after) and len(record) <= _MAX_RECORD
        annotate(after["metadata"], ANNOTATION, record if keep else None)


def _is_owned(config_map: Object) -> bool:
    return annotation(config_map["metadata"], SETTINGS.annotation) is not None


def _original(config_map: Object, text: str) -> str | None:
    """The recorded text, with whatever others have changed since our last write."""
    with suppress(EvictionError):
        return _TEXTS.read(config_map["metadata"], lambda texts: _merge(texts["written"], texts["original"], text))
    return None


def _merge(base: str, *revisions: str) -> str | None:
    """Apply the changed lines of each revision to their common base. None if two change the same line."""
    lines = base.splitlines(keepends=True)
    hunks = []
    for revision in revisions:
        revised = revision.splitlines(keepends=True)
        opcodes = SequenceMatcher(None, lines, revised, autojunk=False).get_opcodes()
        hunks += [(start, end, revised[first:last]) for tag, start, end, first, last in opcodes if tag != "equal"]
    untouched = len(lines)
    for start, end, replacement in sorted(hunks, reverse=True):
        if end > untouched:
            return None
        lines[start:end], untouched = replacement, start
    return "".join(lines)


def _means(text: str, policy: Mapping[str, Any]) -> bool:
    try:
        return bool(_essence(load_document(text, "the original policy")) == _essence(policy))
    except EvictionError:
        return False


def _essence(value: Any) -> Any:
    """Leave out what restoring values one by one does not keep: empty settings, and the order of names."""
    if isinstance(value, Mapping):
        entries = ((key, _essence(item)) for key, item in value.items())
        return {key: item for key, item in entries if item not in (None, {}, [])}
    if isinstance(value, list):
        return sorted(value) if all(isinstance(item, str) for item in value) else list(map(_essence, value))
    return value
