"""Read a YAML or JSON file to the same values as the Go programs of Kubernetes do, within fixed limits."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from .._values.errors import EvictionError
from .._values.go_flags import go_integer

MAX_BYTES = 2**20
MAX_DEPTH = 64
#: Counted with aliases expanded. A real configuration has a few hundred.
MAX_VALUES = 100_000
#: How many times the permitted size of a file its text may become, with aliases expanded.
_MAX_GROWTH = 2

#: libyaml where PyYAML has it: faster, and the parser that Go's was ported from.
LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"), False),
}
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,2})?")
_SUSPECTS = (
    ("^```", "is a Markdown fence"),
    ("^[ ]*//", "is a // comment, which neither YAML nor JSON has"),
    ("\N{NO-BREAK SPACE}", "has a no-break space"),
    ("^[ ]*\t", "is indented with a tab"),
)
_TYPED_TAGS = tuple(f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null"))


class DocumentTooLarge(EvictionError):
    """A document beyond this collection's limits, as opposed to one that its program would refuse too."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__("document_too_large", f"{name} {problem}; no real configuration does.")


def load_document(
    data: bytes | str, name: str, *, unique_keys: bool = False, empty_ok: bool = False, max_bytes: int = MAX_BYTES
) -> dict[str, Any]:
    """Return the first document of a file, which must be a mapping. ``name`` is for messages.

    Of a repeated key the last value counts, as in a kubelet's config file; with ``unique_keys`` it is
    refused, as in a drop-in. With ``empty_ok`` a file that holds nothing but comments gives an empty mapping.
    """
    content = data[: max_bytes + 1].encode(errors="surrogatepass") if isinstance(data, str) else data
    _check_size(content, name, max_bytes)
    reader = _Reader(name, unique_keys, max_bytes)
    document = reader.from_json(content) if is_json(content) else next(reader.from_yaml(content), None)
    if document is None and empty_ok:
        return {}
    if not isinstance(document, dict):
        problem = f"must hold a mapping of settings, not a single value or a list{_suspect(content)}"
        raise reader.invalid("is empty" if document is None else problem)
    return document


def load_documents(content: bytes, name: str) -> list[Any]:
    """Return every document of a user's own manifests that is not empty. Together they may be of any size."""
    reader = _Reader(name, unique_keys=False, max_bytes=len(content) + MAX_BYTES)
    found = [reader.from_json(content)] if name.endswith(".json") and is_json(content) else reader.from_yaml(content)
    return [document for document in found if document is not None]


def plain_document(value: Mapping[Any, Any], name: str) -> dict[str, Any]:
    """Copy a mapping that Ansible loaded into plain JSON types, within the limits that apply to a file."""
    return dict(_Reader(name, unique_keys=False, max_bytes=MAX_BYTES).copy(value, 0))


def whole_file(document: Mapping[str, Any]) -> dict[str, Any]:
    """Mark a document as a complete kubelet file, so that the model refuses it without apiVersion and kind."""
    return {"apiVersion": "", "kind": "", **document}


def decode_text(data: bytes, name: str) -> str:
    """Return the text of a file that is to be edited. A byte order mark is kept, so that it is written back."""
    _check_size(data, name, MAX_BYTES)
    try:
        return data.decode()
    except UnicodeError as error:
        raise EvictionError("invalid_document", f"{name} is not UTF-8 text: {error}. Save it as UTF-8.") from error


def _check_size(content: bytes, name: str, max_bytes: int) -> None:
    if len(content) > max_bytes:
        raise DocumentTooLarge(name, f"takes more than {max_bytes / 2**20:g} MiB")


def is_json(content: bytes | str) -> bool:
    """Tell whether Kubernetes takes a file for JSON, which it does by the first character alone."""
    return content.lstrip()[:1] in ("{", b"{")


def plain_scalar(text: str) -> Any:
    """Return what unquoted YAML means to Go. Unlike in PyYAML, ``1e3`` is a number, ``y`` true and ``1:30`` text."""
    if text in _WORDS:
        return _WORDS[text]
    digits = text if text.startswith("_") else text.replace("_", "")
    number = go_integer(digits)
    if number is not None:
        return number
    return float(digits) if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)) else text


def _suspect(content: bytes) -> str:
    """Name a likely cause that the parser's message and an editor both hide."""
    for pattern, hint in _SUSPECTS:
        if found := re.search(pattern.encode(), content, re.MULTILINE):
            line = content.count(b"\n", 0, found.start()) + 1
            return f"; line {line} {hint}"
    return ""


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


class _Reader:
    """Builds values from parser events, so that the limits apply before anything large exists."""

    def __init__(self, name: str, unique_keys: bool, max_bytes: int) -> None:
        self._name = name
        self._unique_keys = unique_keys
        self._anchors: dict[str, Any] = {}
        self._values = 0
        self._characters_left = _MAX_GROWTH * max_bytes

    def invalid(self, problem: str) -> EvictionError:
        return EvictionError("invalid_document", f"{self._name} {problem}.")

    def from_json(self, content: bytes) -> Any:
        try:
            return self.copy(json.loads(content, object_pairs_hook=self._mapping, parse_constant=_refuse_constant), 0)
        except RecursionError as error:
            raise self._too_deep() from error
        except ValueError as error:
            raise self.invalid(f"starts with {{, so it is read as JSON, which it is not: {error}") from error

    def from_yaml(self, content: bytes) -> Iterator[Any]:
        events = yaml.parse(content, Loader=LOADER)
        try:
            for first in (event for event in events if isinstance(event, yaml.NodeEvent)):
                self._values = 0
                yield self._node(first, events, 0)
        except yaml.MarkedYAMLError as error:
            if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may meet its own limit first
                raise self._too_deep() from error
            # The parser's own text quotes the line, which could hold a secret.
            line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
            raise self.invalid(f"is not valid YAML{line}: {error.problem}{_suspect(content)}") from error
        except yaml.YAMLError as error:
            raise self.invalid("is not valid YAML: it is not UTF-8 text, or holds a control character") from error

    def _node(self, event: Any, events: Iterator[Any], depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self.invalid(f"uses the alias *{event.anchor} before its anchor is complete")
            return self.copy(self._anchors[event.anchor], depth)
        self._count(depth, getattr(event, "value", None))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            is_plain = event.tag in _TYPED_TAGS or (event.tag is None and not event.style)
            value = plain_scalar(event.value) if is_plain else event.value
        else:
            value = []
            while not isinstance(child := next(events), yaml.CollectionEndEvent):
                value.append(self._node(child, events, depth + 1))
            if isinstance(event, yaml.MappingStartEvent):
                value = self._mapping(list(zip(value[::2], value[1::2])))
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for key, value in pairs:
            if key is None or isinstance(key, (dict, list)):
                raise self.invalid("has a key that is not text; is a template such as {{ name }} left in it?")
            entries = self._merged(value) if key == "<<" else {key if isinstance(key, str) else json.dumps(key): value}
            for repeated in entries.keys() & result.keys() if self._unique_keys else ():
                raise self.invalid(f"has the key {repeated!r:.80} twice")
            result.update(entries)
        return result

    def _merged(self, value: Any) -> dict[str, Any]:
        parts = value if isinstance(value, list) else [value]
        if not all(isinstance(part, dict) for part in parts):
            raise self.invalid("has a << key whose value is not a mapping")
        return {key: item for part in reversed(parts) for key, item in part.items()}

    def copy(self, value: Any, depth: int) -> Any:
        self._count(depth, value)
        if isinstance(value, Mapping):
            self._count_text(sum(len(str(key)) for key in value))
            return {str(key): self.copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.copy(item, depth + 1) for item in value]
        plain = next((kind for kind in (bool, int, float) if isinstance(value, kind)), str)
        return None if value is None else plain(value)

    def _count(self, depth: int, value: object) -> None:
        self._values += 1
        self._count_text(len(value) if isinstance(value, (str, bytes)) else 0)
        if depth > MAX_DEPTH:
            raise self._too_deep()
        if self._values > MAX_VALUES:
            raise DocumentTooLarge(self._name, f"holds more than {MAX_VALUES:,} values, with its aliases expanded")

    def _count_text(self, characters: int) -> None:
        self._characters_left -= characters
        if self._characters_left < 0:
            raise DocumentTooLarge(self._name, "holds megabytes of text, with its aliases expanded")

    def _too_deep(self) -> DocumentTooLarge:
        return DocumentTooLarge(self._name, f"nests more than {MAX_DEPTH} levels deep")
