"""Read a policy as it arrives: a mapping from the inventory, or text from a survey or a file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .._kubelet.model.schema import field_named
from .._values import lenient
from .._values.errors import EvictionError
from .._yaml.reader import is_json, load_document, plain_document
from .model.document import VARIABLE, Policy, parse_policy

#: The start of a line that holds a value, and not a comment, a directive or a document marker.
_CONTENT = r"^(?!---|\.\.\.|%)[ \t]*[^\s#]"


def read_policy(value: object, name: str = VARIABLE) -> Policy:
    """Null and blank text are the empty policy. A file of group_vars that holds only the variable is read too."""
    if isinstance(value, Mapping):
        document = plain_document(value, name)
    elif value is None or isinstance(value, str):
        document = from_text(value or "", name)
    else:
        raise lenient.invalid(name, value, "must be a mapping of kubelet, taints and koordlet, or YAML or JSON text")
    return read_policy(document[VARIABLE], name) if list(document) == [VARIABLE] else parse_policy(document, name)


def read_base(value: object) -> dict[str, Any]:
    """Read the KubeletConfiguration that nodes have without a policy: a mapping, its text, or a /configz response."""
    if lenient.is_blank(value):
        return {}
    if not isinstance(value, (Mapping, str)):
        raise lenient.invalid("base", value, "must be a KubeletConfiguration, as a mapping or as YAML or JSON text")
    document = plain_document(value, "base") if isinstance(value, Mapping) else from_text(value, "base")
    config = lenient.mapping(document.get("kubeletconfig", document), "base")
    if config and not any(field_named(key) == key for key in config.keys() - {"apiVersion", "kind"}):
        raise lenient.invalid("base", list(config), "has no field of a KubeletConfiguration, such as evictionHard")
    return config


def from_text(written: str, name: str) -> dict[str, Any]:
    text = str(written).removeprefix("\ufeff")
    first = re.search(_CONTENT, text, re.MULTILINE)
    after = re.split(r"(?m)^(?:---|\.\.\.)(?=\s)", text[first.end() :] if first else "", maxsplit=1)[1:]
    if after and re.search(_CONTENT, after[0], re.MULTILINE):
        raise EvictionError("invalid_document", f"{name} holds several YAML documents. Join them into one.")
    if is_json(text):
        with suppress(EvictionError):
            return load_document(text, name, unique_keys=True)
        text = f"--- {text}"  # Behind a marker, braces are read as YAML, whose keys need no quotes.
    return load_document(text, name, unique_keys=True, empty_ok=True)
