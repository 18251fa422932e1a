"""Rewrite a YAML file whose settings sit inside lists of mappings, keeping its comments and layout."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from typing import Any

import yaml

from .._values.errors import EvictionError
from .editor import set_keys
from .reader import load_document


def rewrite(text: str, wanted: Mapping[str, Any], name: str) -> str:
    """Return the text changed to hold `wanted`. A list that cannot be edited item by item is written anew."""
    try:
        edited = _mapping(text if text.endswith("\n") else text + "\n", wanted, name)
        if load_document(edited, name) == wanted:
            return edited
    except (EvictionError, yaml.YAMLError):
        return _set_differing(text, wanted, name)
    return _set_differing(text, wanted, name)


def _set_differing(text: str, wanted: Mapping[str, Any], name: str) -> str:
    held = load_document(text, name)
    changes = {key: wanted.get(key) for key in (*wanted, *held) if wanted.get(key) != held.get(key)}
    return set_keys(text, changes, name) if changes else text


def _mapping(text: str, wanted: Mapping[str, Any], name: str) -> str:
    for key, old in load_document(text, name).items():
        if old != wanted.get(key) and _holds_mappings(old) and _holds_mappings(wanted.get(key)):
            root = next(yaml.compose_all(text, Loader=yaml.SafeLoader))
            node = next((value for label, value in root.value if label.value == key), None)
            if node is not None and not node.flow_style:
                text = _items(text, node, old, wanted[key], name)
    return _set_differing(text, wanted, name)


def _items(text: str, node: Any, old: list[Any], new: list[Any], name: str) -> str:
    """Pair the items by `name` and edit from the end, so that the offsets still to be used stay true."""
    wanted = {item.get("name"): item for item in new}
    added = [item for item in new if item.get("name") not in {each.get("name") for each in old}]
    if added:
        first = text[_line_start(text, node.value[0].start_mark.index) :]
        block = textwrap.indent(yaml.safe_dump(added, sort_keys=False), first[: len(first) - len(first.lstrip(" "))])
        end = _line_start(text, node.end_mark.index)
        text = text[:end] + block.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[end:]
    for item, held in reversed(list(zip(node.value, old))):
        start, margin = item.start_mark.index, item.start_mark.column
        end = item.end_mark.index if item.flow_style else _line_start(text, item.end_mark.index)
        if held.get("name") not in wanted:
            text = text[: _line_start(text, start)] + text[end:]
        elif held != wanted[held.get("name")]:
            # With its dash blanked out, an item is a document of its own.
            edited = _mapping(" " * margin + text[start:end], wanted[held.get("name")], name)
            text = text[:start] + edited[margin:] + text[end:]
    return text


def _holds_mappings(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _line_start(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1
