"""Change some keys of a YAML or JSON file and leave every other byte as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from .._values.errors import EvictionError
from .reader import LOADER, load_document, plain_scalar

_BOM = "\ufeff"
# A word, a path, or a number with a unit.
_PLAIN = re.compile(r"[A-Za-z/][\w./-]*|[0-9][0-9.]*(?:%|[KMGTPE]i|[kMGTP]|[hms][0-9.hms]*)", re.ASCII)


def set_keys(text: str, changes: Mapping[str, Any], name: str = "The file") -> str:
    """Give each top-level key its new value, or delete it where that is None.

    Inside a mapping only the entries that differ are rewritten, so comments on the others stay. The result is
    parsed again, and refused unless it holds exactly the wanted data.
    """
    before = load_document(text, name)
    wanted = {key: value for key, value in {**before, **changes}.items() if value is not None or key not in changes}
    mark = _BOM if text.startswith(_BOM) else ""
    body = text.removeprefix(mark)
    try:
        for path, value in _edits(before, wanted, ()):
            body = _Editor(body).apply(path, value)
        confirmed = load_document(mark + body, name) == wanted
    except (EvictionError, yaml.YAMLError, LookupError):
        confirmed = False
    if not confirmed:
        raise EvictionError(
            "cannot_edit",
            f"{name} cannot have {', '.join(changes)} changed without touching the rest, as happens when a key is "
            "repeated or shared through a YAML anchor. Write those keys out once, plainly.",
        )
    return mark + body


def _edits(
    old: Mapping[str, Any], new: Mapping[str, Any], path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """List the smallest changes, deletions last so that no mapping is empty in between."""
    for key, value in new.items():
        held = old.get(key)
        if isinstance(held, Mapping) and isinstance(value, Mapping) and held and value:
            yield from _edits(held, value, (*path, key))
        elif key not in old or held != value or type(held) is not type(value):
            yield (*path, key), value
    for key in old:
        if key not in new:
            yield (*path, key), None


class _Editor:
    """Makes one change, at the offsets that the parser reports."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def apply(self, path: tuple[str, ...], value: Any) -> str:
        parent: Any = next(yaml.compose_all(self._text, Loader=LOADER))
        for key in path[:-1]:
            parent = parent.value[self._position(parent, key)][1]
        key = path[-1]
        if not any(name.value == key for name, _ in parent.value):
            return self._append(parent, key, value)
        position = self._position(parent, key)
        if value is None:
            return self._delete(parent, position)
        name, held = parent.value[position]
        if parent.flow_style or (held.value and (isinstance(held, yaml.ScalarNode) or held.flow_style)):
            written = json.dumps(value) if parent.flow_style else _inline(value)
            return self._replace(held.start_mark.index, self._end(held), written)
        return self._replace(name.start_mark.index, self._end(held), self._block(key, value, name.start_mark.column))

    @staticmethod
    def _position(parent: Any, key: str) -> int:
        found = [index for index, (name, _) in enumerate(parent.value) if name.value == key]
        if len(found) != 1:
            raise LookupError(key)
        return found[0]

    def _append(self, parent: Any, key: str, value: Any) -> str:
        entry = f"{json.dumps(key)}: {json.dumps(value)}"
        if not parent.value:
            return self._replace(parent.end_mark.index - 1, parent.end_mark.index - 1, entry)
        name, held = parent.value[-1]
        end = self._end(held)
        if parent.flow_style:
            before = self._text[: name.start_mark.index]
            return self._replace(end, end, "," + before[len(before.rstrip()) :] + entry)
        column = name.start_mark.column
        end = self._line_end(end)
        return self._replace(end, end, self._newline + " " * column + self._block(key, value, column))

    def _delete(self, parent: Any, position: int) -> str:
        name, held = parent.value[position]
        start, end = name.start_mark.index, self._end(held)
        if parent.flow_style:
            if position:
                start = self._end(parent.value[position - 1][1])
            elif len(parent.value) > 1:
                end = parent.value[1][0].start_mark.index
            return self._replace(start, end, "")
        start, end = start - name.start_mark.column, self._line_end(end)
        if end == len(self._text):
            return self._text[:start].removesuffix(self._newline)
        return self._replace(start, end + (2 if self._text.startswith("\r\n", end) else 1), "")

    def _end(self, node: Any) -> int:
        """Return where a value's own text ends; a block's end mark lies past the comments that follow it."""
        if isinstance(node, yaml.ScalarNode) or node.flow_style:
            return len(self._text[: node.end_mark.index].rstrip())
        last = node.value[-1]
        return self._end(last[1] if isinstance(node, yaml.MappingNode) else last)

    def _line_end(self, index: int) -> int:
        found = re.compile(r"\r?\n").search(self._text, index)
        return found.start() if found else len(self._text)

    def _block(self, key: str, value: Any, column: int) -> str:
        if isinstance(value, Mapping) and value:
            lines = [f"  {_inline(name)}: {_inline(item)}" for name, item in value.items()]
        elif isinstance(value, list) and value:
            lines = [f"- {_inline(item)}" for item in value]
        else:
            return f"{_inline(key)}: {_inline(value)}"
        return (self._newline + " " * column).join([f"{_inline(key)}:", *lines])

    def _replace(self, start: int, end: int, written: str) -> str:
        return self._text[:start] + written + self._text[end:]


def _inline(value: Any) -> str:
    """Write a value on one line, unquoted only where both Go and PyYAML read the same string back."""
    is_plain = isinstance(value, str) and _PLAIN.fullmatch(value) and plain_scalar(value) == value
    return str(value) if is_plain else json.dumps(value)
