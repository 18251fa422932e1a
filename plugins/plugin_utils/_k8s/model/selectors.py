"""Label selectors, and the node selectors and affinities of pods."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..._values import lenient

Fields = Mapping[str, Any]


def label_query(given: object, option: str) -> str | None:
    """Join selectors such as ``zone in (a,b)`` or ``{pool: batch}`` into one that demands them all.

    Returns None if none is given. A blank among several is refused: it is most likely an unset
    variable, and dropping it would widen the selection.
    """
    if lenient.is_blank(given):
        return None
    parts: list[str] = []
    for item in given if isinstance(given, (list, tuple)) else [given]:
        if isinstance(item, Mapping) and item:
            parts += [_equality(key, value, option) for key, value in item.items()]
        elif lenient.is_blank(item):
            raise lenient.invalid(option, given, "holds an empty selector, which would match everything")
        else:
            parts += [line.strip() for line in lenient.text(item, option).splitlines() if line.strip()]
    return ",".join(parts) or None


def matches(selector: Fields | None, labels: Mapping[str, str]) -> bool:
    """Apply a LabelSelector. An empty one matches everything and a missing one nothing."""
    return (
        selector is not None
        and all(labels.get(key) == value for key, value in (selector.get("matchLabels") or {}).items())
        and all(_holds(requirement, labels) for requirement in selector.get("matchExpressions") or ())
    )


def required_affinity(spec: Fields) -> Fields | None:
    """Return the node affinity that a pod's spec requires."""
    node_affinity = (spec.get("affinity") or {}).get("nodeAffinity") or {}
    required: Fields | None = node_affinity.get("requiredDuringSchedulingIgnoredDuringExecution")
    return required


def mismatch(node_selector: Mapping[str, str] | None, affinity: Fields | None, node: Fields) -> str | None:
    """Say why a node does not satisfy a nodeSelector and a required affinity, or None if it does."""
    metadata = node["metadata"]
    labels = metadata.get("labels") or {}
    for key, value in (node_selector or {}).items():
        if labels.get(key) != value:
            return f"nodeSelector wants {key}={value}"
    if affinity is None:
        return None
    fields = {"metadata.name": metadata["name"]}
    if any(_term_holds(term, labels, fields) for term in affinity.get("nodeSelectorTerms") or ()):
        return None
    return "no term of the required node affinity matches"


def _equality(key: object, value: object, option: str) -> str:
    pair = f"{key}={str(value).lower() if isinstance(value, bool) else lenient.text(value, option)}"
    if not re.fullmatch(r"[\w./-]+=[\w.-]*", pair, re.ASCII):
        raise lenient.invalid(option, pair, "is not a label and its value")
    return pair


def _term_holds(term: Fields, labels: Mapping[str, str], fields: Mapping[str, str]) -> bool:
    checks = [_holds(requirement, labels) for requirement in term.get("matchExpressions") or ()]
    checks += [_holds(requirement, fields) for requirement in term.get("matchFields") or ()]
    return bool(checks) and all(checks)


def _holds(requirement: Fields, labels: Mapping[str, str]) -> bool:
    operator, values = requirement["operator"], requirement.get("values") or []
    found = labels.get(requirement["key"])
    if operator in ("In", "NotIn"):
        return bool((found in values) == (operator == "In"))
    if operator in ("Exists", "DoesNotExist"):
        return bool((found is not None) == (operator == "Exists"))
    if found is None or len(values) != 1 or not all(re.fullmatch(r"[+-]?[0-9]{1,19}", n) for n in (found, values[0])):
        return False
    return int(found) > int(values[0]) if operator == "Gt" else operator == "Lt" and int(found) < int(values[0])
