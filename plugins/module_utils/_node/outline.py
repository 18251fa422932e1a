"""Takes an edit back out of a file that others have edited since, on a node that has no YAML library.

YAML and a file of flags are read as an outline: a key a line, nested by indentation. A value that is still the one
we wrote gets its previous lines back, and every other line stays. What an outline cannot tell apart, such as two
edits within one line, is left for the controller.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

Implied = Mapping[str, Mapping[str, str]]

_BOM = "\ufeff"
_KEY = re.compile(r"""\s*(?:(--[\w-]+)(?:=|\s|$)|["']?(\w[\w./-]*)["']?\s*:(?:\s|$))""")
_CODE = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\s#]\#*|\s+(?=[^\s#]))*""")


class _Unclear(Exception):
    """Our edit and another cannot be told apart."""


@dataclass
class _Entry:
    """A key, with the numbers of its lines and the text of its value, less quotes, spaces and comments."""

    indent: int
    lines: list[int] = field(default_factory=list)
    value: str = ""
    children: dict[str, _Entry] = field(default_factory=dict)
    repeated: bool = False

    def meaning(self) -> Any:
        return self.value, {key: child.meaning() for key, child in self.children.items()}


def take_back(before: bytes, after: bytes, now: bytes, implied: Implied) -> bytes | None:
    """`now` without what turned `before` into `after`; None if that cannot be done for certain.

    `implied` gives the keys that a mapping stands for where `before` lacks it.
    """
    old, new, held = (each.decode(errors="surrogateescape") for each in (before, after, now))
    mark = _BOM if held.startswith(_BOM) else ""
    old, new, held = (each.removeprefix(_BOM) for each in (old, new, held))
    try:
        text = (
            _in_json(old, new, held, implied) if held.lstrip().startswith("{") else _Merge(old, new, held).text(implied)
        )
    except (_Unclear, ValueError):
        return None
    return (mark + text).encode(errors="surrogateescape")


def _code_of(line: str) -> str:
    """A line of YAML without its comment."""
    return _CODE.match(line)[0]  # type: ignore[index]


def _parse(lines: list[str]) -> _Entry:
    root = _Entry(-1)
    stack = [root]
    for number, line in enumerate(lines):
        code = _code_of(line)
        if not code or code == "---":
            continue
        key = _KEY.match(code)
        indent = len(code) - len(code.lstrip())
        # The items of a list may stand in the column of its key, and flags do not nest.
        depth = 0 if key and key[1] else indent + bool(re.match(r"\s*-(\s|$)", code))
        while stack[-1].indent >= depth:
            stack.pop()
        if key and not stack[-1].value:
            entry = _Entry(depth)
            first = stack[-1].children.setdefault(key[1] or key[2], entry)
            first.repeated = first is not entry
            stack.append(entry)
            code = code[key.end() :]
        stack[-1].value += re.sub(r"""[\s"']""", "", code)
        for each in stack:
            each.lines.append(number)
    return root


class _Merge:
    def __init__(self, before: str, after: str, now: str) -> None:
        self._newline = "\r\n" if "\r\n" in now else "\n"
        self._ends_open = not now.endswith("\n")
        self._before, self._after = (re.split(r"\r?\n", each) for each in (before, after))
        self._now = re.findall(r".*\n", now + self._newline * self._ends_open)
        self._out = list(self._now)

    def text(self, implied: Implied) -> str:
        old, new, held = (_parse(each) for each in (self._before, self._after, self._now))
        if old.value or new.value or held.value:
            raise _Unclear
        self._mapping(old, new, held, implied)
        merged = "".join(self._out)
        return merged.removesuffix(self._newline) if self._ends_open else merged

    def _mapping(self, old: _Entry, new: _Entry, held: _Entry, implied: Implied) -> None:
        for key in {**new.children, **old.children}:
            was, made, now = (each.children.get(key) for each in (old, new, held))
            if was and made and was.meaning() == made.meaning():
                continue
            if was and was.repeated:
                raise _Unclear
            if was and not made and not now:
                self._insert(key, old, held)
            elif not made or not now or (was and was.meaning() == now.meaning()):
                continue
            elif made.meaning() == now.meaning():
                self._replace(was, made, now)
            elif made.children and now.children and not (made.value or now.value):
                self._mapping(was if was and was.children else self._spelt(was, implied.get(key, {})), made, now, {})
            elif made.children or now.children or re.search(r"[{,<]", made.value + now.value):
                raise _Unclear

    def _spelt(self, was: _Entry | None, implied: Mapping[str, str]) -> _Entry:
        """The mapping that an absent or empty one stands for, as further lines of the previous text."""
        if was and was.value not in ("", "{}", "null"):
            raise _Unclear
        lines = [*[""] * len(self._before), *(f"{key}: {json.dumps(value)}" for key, value in implied.items())]
        self._before += lines[len(self._before) :]
        return _parse(lines)

    def _previous(self, was: _Entry, indent: int) -> Iterator[str]:
        for number in was.lines:
            yield " " * indent + self._before[number][min(was.indent, _indent(self._before[number])) :]

    def _replace(self, was: _Entry | None, made: _Entry, now: _Entry) -> None:
        """Put back the previous lines, and keep the comments that others have put on ours."""
        if was and was.children and made.children:
            self._mapping(was, made, now, {})
            return
        ours = {_comment(self._after[number]) for number in made.lines}
        theirs = [each for number in now.lines if (each := _comment(self._now[number])) and each not in ours]
        lines = list(self._previous(was, now.indent)) if was else []
        if lines and theirs:
            lines[0] = _code_of(lines[0]) + theirs.pop(0)
        lines += [" " * now.indent + each.lstrip() for each in theirs]
        for number in now.lines:
            self._out[number] = self._out[number][len(self._now[number]) :]
        self._out[now.lines[0]] = self._joined(lines) + self._out[now.lines[0]]

    def _insert(self, key: str, old: _Entry, held: _Entry) -> None:
        """Put a key back after the one that it followed."""
        if not held.children:
            raise _Unclear
        names = list(old.children)
        earlier = [held.children[name] for name in names[: names.index(key)] if name in held.children]
        indent = next(iter(held.children.values())).indent
        self._out[earlier[-1].lines[-1] if earlier else held.lines[0]] += self._joined(
            list(self._previous(old.children[key], indent))
        )

    def _joined(self, lines: list[str]) -> str:
        return "".join(line + self._newline for line in lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _comment(line: str) -> str:
    return line[len(_code_of(line)) :].rstrip()


def _in_json(before: str, after: str, now: str, implied: Implied) -> str:
    """JSON has no comments to keep, so it is merged as data and written with the indentation that it has."""
    held = json.loads(now)
    merged = merge_data(json.loads(before), json.loads(after), held, implied)
    indent = re.search(r"\n([ \t]+)", now)
    text = json.dumps(merged, indent=indent[1] if indent else None, ensure_ascii=False)
    return now if merged == held else text.replace("\n", "\r\n" if "\r\n" in now else "\n") + now[len(now.rstrip()) :]


def merge_data(
    old: Mapping[str, Any], new: Mapping[str, Any], held: Mapping[str, Any], implied: Implied
) -> dict[str, Any]:
    """`held`, with each value that is still as in `new` put back as in `old`."""
    merged = dict(held)
    for key in {**new, **old}:
        was, made, now = old.get(key), new.get(key), held.get(key)
        if was == made:
            continue
        if now == made and was is None:
            del merged[key]
        elif now == made:
            merged[key] = was
        elif isinstance(made, Mapping) and isinstance(now, Mapping):
            merged[key] = merge_data(was or implied.get(key, {}), made, now, {})
    return merged
