"""Where each value stands in a YAML text, and how a new one is spelled."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from .reader import LOADER, plain_scalar

# A word, a path, a flag, an IPv4 address, or a number with a unit.
_PLAIN = re.compile(
    r"(?:[A-Za-z/]|--[a-z])[\w./=*,-]*|[0-9]+(?:\.[0-9]+){3}|[0-9][0-9.]*(?:%|[KMGTPE]i|[kMGTP]|[hms][0-9.hms]*)",
    re.ASCII,
)
# After the first document's last value, any line but a comment or a bare marker belongs to another document.
_LATER_DOCUMENT = re.compile(r"\n(?!(?:---|\.\.\.)?[ \t\r]*(?:#|$))", re.MULTILINE)


@dataclass
class Node:
    """A value's own text, without the comments after it. A mapping's children are its keys and values in turn."""

    event: Any
    start: int
    end: int
    children: list[Node] = field(default_factory=list)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, yaml.MappingStartEvent)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    @property
    def is_block(self) -> bool:
        return bool(self.children) and not self.is_flow

    @property
    def quote(self) -> str:
        """The quotation mark of a scalar, or of the last one in a collection."""
        return self.children[-1].quote if self.children else getattr(self.event, "style", None) or ""

    def entries(self) -> list[tuple[Node, Node]]:
        """The first and last node of each entry: a key and its value, or an item twice."""
        if self.is_mapping:
            return list(zip(self.children[::2], self.children[1::2]))
        return [(item, item) for item in self.children]


def parse(text: str) -> Node:
    """The first document. Unlike with `yaml.compose`, an alias stands where it is written, and has no children."""
    events = yaml.parse(text, Loader=LOADER)
    return _node(text, next(event for event in events if isinstance(event, yaml.NodeEvent)), events)


def _node(text: str, event: Any, events: Iterator[Any]) -> Node:
    node = Node(event, event.start_mark.index, event.end_mark.index)
    if isinstance(event, yaml.CollectionStartEvent):
        while not isinstance(child := next(events), yaml.CollectionEndEvent):
            node.children.append(_node(text, child, events))
        last: Any = child
        node.end = last.end_mark.index if node.is_flow else node.children[-1].end
    else:
        node.end = node.start + len(text[node.start : node.end].rstrip())
    return node


def inline(value: Any, quote: str = "", *, flow: bool = False) -> str:
    """A value on one line. Text is bare only without `quote`, and where both Go and PyYAML read it back as text."""
    if isinstance(value, Mapping):
        entries = (f"{inline(key, quote, flow=True)}: {inline(item, quote, flow=True)}" for key, item in value.items())
        return f"{{{', '.join(entries)}}}"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(inline(item, quote, flow=True) for item in value)}]"
    if not isinstance(value, str) or not value.isprintable():
        return json.dumps(value)
    if quote == "'":
        return "'" + value.replace("'", "''") + "'"
    if quote != '"' and _PLAIN.fullmatch(value) and plain_scalar(value) == value and not (flow and "," in value):
        return str(value)
    return json.dumps(value, ensure_ascii=False)


def is_collection(value: Any) -> bool:
    """Whether the value takes lines of its own in block style, which an empty collection cannot."""
    return isinstance(value, (Mapping, list, tuple)) and bool(value)


def block(value: Any, quote: str = "") -> list[str]:
    """The lines of a value in block style, at the margin."""
    if not is_collection(value):
        return [inline(value, quote)]
    lines = []
    if isinstance(value, Mapping):
        for key, item in value.items():
            lines += (
                [f"{inline(key)}:", *below_key(item)] if is_collection(item) else [f"{inline(key)}: {inline(item)}"]
            )
        return lines
    for item in value:
        first, *rest = block(item, quote)
        lines += [f"- {first}", *(f"  {line}" for line in rest)]
    return lines


def below_key(value: Any) -> list[str]:
    """A collection's lines, indented as kubectl does under a key at the margin."""
    return [f"  {line}" for line in block(value)] if isinstance(value, Mapping) else block(value)


def unread_parts(text: str) -> list[str]:
    """Name what a reader passes over: the earlier values of repeated keys, and later documents."""
    body = text.removeprefix("\ufeff")
    try:
        first = parse(body)
    except yaml.YAMLError:  # JSON with an escape that YAML lacks
        return []
    found = [
        f"the key {key.event.value:.80} on line {key.event.start_mark.line + 1}, which is repeated further down"
        for key in _repeated_keys(first)
    ]
    if _LATER_DOCUMENT.search(body, first.end):
        found.append("all YAML documents but the first")
    return found


def _repeated_keys(node: Node) -> Iterator[Node]:
    names = [key for key in node.children[::2] if node.is_mapping and isinstance(key.event, yaml.ScalarEvent)]
    last = {key.event.value: key for key in names}
    yield from (key for key in names if last[key.event.value] is not key and key.event.value != "<<")
    for child in node.children:
        yield from _repeated_keys(child)
