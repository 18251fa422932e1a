"""LabelSelector objects that sit inside a configuration file, where no API server parses or checks them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from ..._values import lenient
from .selectors import label_query

Selector = dict[str, Any]

_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"
_KEY = re.compile(rf"(?:[a-z0-9](?:[a-z0-9.-]{{0,251}}[a-z0-9])?/)?{_NAME}")
_VALUE = re.compile(rf"(?:{_NAME})?")
_TERM = re.compile(r"(!?)\s*([^\s=!(),]+)(?:\s*(==|=|!=)\s*(\S*)|\s+(in|notin)\s*\(([^()]*)\))?")
_PARTS = {"matchLabels", "matchExpressions"}


def parse(given: object, option: str) -> Selector:
    """Read a LabelSelector, JSON text of one, a mapping of labels, or text such as ``pool=batch,zone in (a,b)``."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            raise lenient.invalid(option, given, "is not JSON; write for example pool=batch") from None
    if isinstance(given, Mapping) and given.keys() & _PARTS:
        selector = dict(given)
    else:
        selector = _from_text(label_query(given, option) or "", option)
    if found := problem(selector):
        raise lenient.invalid(option, given, found)
    return selector


def _from_text(text: str, option: str) -> Selector:
    labels: dict[str, str] = {}
    expressions = []
    for term in re.split(r",(?![^(]*\))", text):
        match = _TERM.fullmatch(term.strip())
        if match is None or (match[1] and (match[3] or match[5])):
            raise lenient.invalid(option, term, "is not a selector; write for example pool=batch or zone in (a,b)")
        negated, key, sign, value, word, listed = match.groups()
        if word:
            values = [each.strip() for each in listed.split(",")]
            expressions.append({"key": key, "operator": "In" if word == "in" else "NotIn", "values": values})
        elif not sign:
            expressions.append({"key": key, "operator": "DoesNotExist" if negated else "Exists"})
        elif sign == "!=":
            expressions.append({"key": key, "operator": "NotIn", "values": [value]})
        elif labels.setdefault(key, value) != value:
            raise lenient.invalid(option, text, f"demands two values of {key}, so it matches nothing")
    return {part: found for part, found in (("matchLabels", labels), ("matchExpressions", expressions)) if found}


def problem(selector: object) -> str | None:
    """Why Kubernetes' libraries would refuse a selector, or None."""
    if not isinstance(selector, Mapping) or selector.keys() - _PARTS:
        return "must be a mapping of matchLabels and matchExpressions"
    labels, expressions = selector.get("matchLabels") or {}, selector.get("matchExpressions") or []
    if not isinstance(labels, Mapping) or not isinstance(expressions, list):
        return "must have a mapping in matchLabels and a list in matchExpressions"
    for term in [*({"key": key, "operator": "In", "values": [value]} for key, value in labels.items()), *expressions]:
        if not isinstance(term, Mapping) or term.get("operator") not in ("In", "NotIn", "Exists", "DoesNotExist"):
            return "has an expression whose operator is not In, NotIn, Exists or DoesNotExist"
        key, values = term.get("key"), term.get("values") or []
        if not isinstance(key, str) or not _KEY.fullmatch(key):
            return f"has {key!r:.80}, which is not a label key"
        if not isinstance(values, list) or bool(values) != (term["operator"] in ("In", "NotIn")):
            return f"must list values for {key} with In and NotIn, and only then"
        if not all(isinstance(value, str) and _VALUE.fullmatch(value) for value in values):
            return f"has a value for {key} that is not a label value in quotes"
    return None


def is_empty(selector: Mapping[str, Any] | None) -> bool:
    return not any((selector or {}).get(part) for part in _PARTS)


def as_text(selector: Mapping[str, Any]) -> str:
    """Write a selector as the `labelSelector` of a query."""
    terms = [f"{key}={value}" for key, value in (selector.get("matchLabels") or {}).items()]
    for term in selector.get("matchExpressions") or ():
        if term["operator"] in ("In", "NotIn"):
            terms.append(f"{term['key']} {term['operator'].lower()} ({','.join(term['values'])})")
        else:
            terms.append(("!" if term["operator"] == "DoesNotExist" else "") + term["key"])
    return ",".join(terms)
