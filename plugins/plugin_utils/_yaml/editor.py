"""Change some values of a YAML or JSON file and leave every other byte as it is."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

import yaml

from .._values.errors import EvictionError
from .reader import is_json, load_document
from .syntax import Node, below_key, block, inline, is_collection, parse

_BOM = "\ufeff"
_COMMENT_LINE = re.compile(r"^[ \t]*#.*\n?", re.MULTILINE)
_LINE_END = re.compile(r"\r?\n|\Z")

Path = tuple[Any, ...]


class _Edit(NamedTuple):
    """`path` holds keys and list indexes."""

    action: Literal["replace", "insert", "delete"]
    path: Path
    value: Any = None


def set_keys(text: str, changes: Mapping[str, Any], name: str = "The file") -> str:
    """Give each top-level key its new value, or delete it where that is None."""
    merged = {**load_document(text, name), **changes}
    return rewrite(text, {key: value for key, value in merged.items() if value is not None or key not in changes}, name)


def rewrite(text: str, wanted: Mapping[str, Any], name: str) -> str:
    """Return the text changed to hold `wanted`, or fail with `cannot_edit`.

    Only the entries and items that differ are touched. A new value is quoted like the one it replaces or follows.
    Comments stay, but for one at the end of a line that is deleted. The result is read again before it is returned.
    """
    edits = list(_mapping_edits(load_document(text, name), wanted, ()))
    mark = _BOM if text.startswith(_BOM) else ""
    body = text.removeprefix(mark)
    try:
        for edit in edits:
            body = _Editor(body).apply(edit)
        confirmed = _exact(load_document(mark + body, name)) == _exact(wanted) and _comments(text) <= _comments(body)
    except (EvictionError, yaml.YAMLError, LookupError):
        confirmed = False
    if not confirmed:
        places = dict.fromkeys(".".join(map(str, edit.path)) for edit in edits)
        raise EvictionError(
            "cannot_edit",
            f"{name} cannot have {', '.join(places):.300} changed without touching the rest, as happens when a key is "
            "repeated, a value is shared through a YAML anchor, or a comment stands inside brackets. Write those "
            "values out once, plainly.",
        )
    return mark + body


def _exact(value: Any) -> str:
    """A form in which true differs from 1."""
    return json.dumps(value, sort_keys=True)


def _comments(text: str) -> Counter[str]:
    return Counter(line.strip() for line in _COMMENT_LINE.findall(text))


def _edits(old: Any, new: Any, path: Path) -> Iterator[_Edit]:
    if isinstance(old, Mapping) and isinstance(new, Mapping) and old and new:
        yield from _mapping_edits(old, new, path)
    elif isinstance(old, list) and isinstance(new, (list, tuple)) and old and new:
        yield from _list_edits(old, new, path)
    elif _exact(old) != _exact(new):
        yield _Edit("replace", path, new)


def _mapping_edits(old: Mapping[str, Any], new: Mapping[str, Any], path: Path) -> Iterator[_Edit]:
    """Deletions come last, so that no mapping is empty in between."""
    for key, value in new.items():
        yield from _edits(old[key], value, (*path, key)) if key in old else [_Edit("insert", (*path, key), value)]
    yield from (_Edit("delete", (*path, key)) for key in old if key not in new)


def _list_edits(old: Sequence[Any], new: Sequence[Any], path: Path) -> Iterator[_Edit]:
    """From the end, so that the indexes still to be used stay true."""
    matcher = SequenceMatcher(None, list(map(_identity, old)), list(map(_identity, new)), autojunk=False)
    for tag, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        pairs = list(zip(old[start:end], new[new_start:new_end]))
        paired = len(pairs) if tag == "equal" or all(_is_revision(*pair) for pair in pairs) else 0
        for item in reversed(new[new_start + paired : new_end]):
            yield _Edit("insert", (*path, end), item)
        for index in reversed(range(start + paired, end)):
            yield _Edit("delete", (*path, index))
        for offset, (held, item) in enumerate(pairs[:paired]):
            yield from _edits(held, item, (*path, start + offset))


def _identity(item: Any) -> str:
    """Kubernetes tells the items of a list apart by their `name`."""
    return _exact({"name": item["name"]} if isinstance(item, Mapping) and "name" in item else item)


def _is_revision(old: Any, new: Any) -> bool:
    if isinstance(old, Mapping) and isinstance(new, Mapping) and old and new:
        return old.get("name") == new.get("name")
    return not is_collection(old) and not is_collection(new)


class _Editor:
    """Makes one change, at the offsets that the parser reports. LookupError means that it cannot."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def apply(self, edit: _Edit) -> str:
        parent = parse(self._text)
        *above, last = edit.path
        for step in above:
            parent = parent.entries()[self._position(parent, step)][1]
        if isinstance(parent.event, yaml.AliasEvent):
            raise LookupError(last)
        if edit.action == "delete":
            return self._delete(parent, self._position(parent, last))
        if not parent.is_mapping and edit.action == "insert":
            return self._insert(parent, last, [edit.value])
        if parent.is_mapping and not self._positions(parent, last):  # new, or inherited through a << key
            return self._insert(parent, len(parent.entries()), {last: edit.value})
        return self._replace(parent, *parent.entries()[self._position(parent, last)], edit.value)

    @staticmethod
    def _positions(parent: Node, key: str) -> list[int]:
        return [index for index, name in enumerate(parent.children[::2]) if getattr(name.event, "value", None) == key]

    def _position(self, parent: Node, step: Any) -> int:
        found = self._positions(parent, step) if parent.is_mapping else [step]
        if len(found) != 1:
            raise LookupError(step)
        return found[0]

    def _replace(self, parent: Node, name: Node, held: Node, value: Any) -> str:
        if held.event.anchor:
            raise LookupError(held.event.anchor)
        if held.start < held.end and not held.is_block:
            return self._splice(held.start, held.end, inline(value, self._quote(held), flow=parent.is_flow))
        colon = self._text.index(":", name.end) + 1 if parent.is_mapping else held.start
        end = self._line_end(colon)
        rest = self._without_lines(self._text.index("\n", end) + 1, held.end) if held.is_block else self._text
        if is_collection(value) and not parent.is_flow:
            return rest[:end] + self._lines(below_key(value), self._column(name.start)) + rest[end:]
        return f"{rest[:colon]} {inline(value, flow=parent.is_flow)}{rest[colon:]}"

    def _insert(self, parent: Node, position: int, entry: Any) -> str:
        """`entry` is a mapping of one key, or a list of one item."""
        if not parent.children:
            return self._splice(parent.end - 1, parent.end - 1, inline(entry, self._quote(parent))[1:-1])
        first, last = parent.entries()[max(position - 1, 0)]
        if parent.is_flow:
            before = self._text[: first.start]
            gap, written = before[len(before.rstrip()) :] or " ", inline(entry, self._quote(first))[1:-1]
            if position:
                return self._splice(last.end, last.end, f",{gap}{written}")
            return self._splice(first.start, first.start, f"{written},{gap}")
        start = self._entry_start(parent, first)
        lines, column = block(entry, "" if first.children else first.quote), self._column(start)
        if position:
            end = self._line_end(last.end)
            return self._splice(end, end, self._lines(lines, column))
        return self._splice(start, start, self._lines([*lines, ""], column)[len(self._newline) + column :])

    def _delete(self, parent: Node, position: int) -> str:
        entries = parent.entries()
        first, last = entries[position]
        start = self._entry_start(parent, first)
        line = start - self._column(start)
        if parent.is_flow:
            return self._delete_in_brackets(entries, position, line)
        if not self._text[line:start].strip():
            return self._without_lines(line, last.end)
        # It shares its line with a dash, which passes to the next entry.
        following = self._entry_start(parent, entries[position + 1][0])
        comments = "".join(_COMMENT_LINE.findall(self._text, start, following))
        return self._splice(line, following, comments + self._text[line:start])

    def _delete_in_brackets(self, entries: list[tuple[Node, Node]], position: int, line: int) -> str:
        first, last = entries[position]
        start, end = first.start, last.end
        if position:
            start = entries[position - 1][1].end
        elif len(entries) > 1:
            end = entries[1][0].start
        if "#" not in self._text[start : first.start] + self._text[last.end : end]:
            return self._splice(start, end, "")
        if self._text[line : first.start].strip():
            raise LookupError(position)
        return self._without_lines(line, last.end)

    def _without_lines(self, line: int, last: int) -> str:
        """Delete from the start of one line to the end of another, but for the lines that are comments."""
        end = self._text.find("\n", last) + 1 or len(self._text)
        rest = self._splice(line, end, "".join(_COMMENT_LINE.findall(self._text, line, end)))
        return rest if self._text[:end].endswith("\n") else rest.removesuffix(self._newline)

    def _entry_start(self, parent: Node, first: Node) -> int:
        return first.start if parent.is_mapping or parent.is_flow else self._text.rfind("-", 0, first.start)

    def _quote(self, like: Node) -> str:
        return '"' if is_json(self._text) else like.quote

    def _column(self, index: int) -> int:
        return index - self._text.rfind("\n", 0, index) - 1

    def _line_end(self, index: int) -> int:
        return next(_LINE_END.finditer(self._text, index)).start()

    def _lines(self, lines: list[str], column: int) -> str:
        return "".join(self._newline + " " * column + line for line in lines)

    def _splice(self, start: int, end: int, written: str) -> str:
        return self._text[:start] + written + self._text[end:]
