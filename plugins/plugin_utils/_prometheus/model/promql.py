"""Writing PromQL so that a name stays text, whatever it holds."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Mapping


def string(text: str) -> str:
    """PromQL reads Go's escapes, which include JSON's."""
    return json.dumps(text, ensure_ascii=False)


def literal(text: str) -> str:
    """A regular expression for just this text. Prometheus looks such ones up in its index, and tries no others."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def equals(label: str, value: str) -> str:
    return f"{label}={string(value)}"


def one_of(label: str, values: Iterable[str]) -> str:
    return f"{label}=~{string('|'.join(map(literal, dict.fromkeys(values))))}"


def selector(metric: str, *matchers: str) -> str:
    return f"{metric}{{{', '.join(matchers)}}}"


def duration(seconds: float) -> str:
    return f"{max(1, math.ceil(seconds))}s"


def together(expressions: Mapping[str, str], label: str) -> str:
    """One query for several, whose results have their names in a label."""
    return " or ".join(f'label_replace({each}, "{label}", "{name}", "", "")' for name, each in expressions.items())
