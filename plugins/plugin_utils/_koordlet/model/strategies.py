"""`resource-threshold-config`: a strategy for the cluster, and others for the nodes that a selector picks."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from ..._k8s.model import label_selector
from ..._k8s.model.selectors import matches
from ..._values.errors import EvictionError, Finding
from .fields import DEFAULTS, FIELDS, koordlet_problems, webhook_problems

KEY = "resource-threshold-config"
SELECTOR = "nodeSelector"

Block = dict[str, Any]
Labels = Mapping[str, str]

_SAMPLES = 1000  # of the label sets that one selector spells out


class Strategies:
    """The parsed document. Whatever is not edited, known or not, is written back as it came."""

    def __init__(self, text: str | None) -> None:
        try:
            self.document: Block = json.loads(text or "{}", parse_constant=_refuse_constant)
            self._check_types()
        except (ValueError, RecursionError) as error:
            raise EvictionError(
                "unparsable_config",
                f"{KEY} cannot be parsed: {error}. koord-manager ignores it and keeps what it had. "
                "Repair the ConfigMap by hand; it was not changed.",
            ) from error

    def text(self) -> str:
        return json.dumps(self.document, indent=2, ensure_ascii=False) + "\n"

    @property
    def cluster(self) -> Block:
        return _get(self.document, "clusterStrategy") or {}

    @property
    def per_node(self) -> list[Block]:
        return _get(self.document, "nodeStrategies") or []

    def find(self, strategy: str | None) -> Block | None:
        """The node strategy of that name, or with None the cluster's."""
        if strategy is None:
            return self.cluster
        found = [block for block in self.per_node if _get(block, "name") == strategy]
        if len(found) > 1:
            raise EvictionError(
                "ambiguous_strategy", f"{KEY} has {len(found)} strategies named {strategy}. Rename one."
            )
        return found[0] if found else None

    def value(self, strategy: str | None, field: str) -> Any:
        return _get(self.find(strategy) or {}, field)

    def write(self, strategy: str | None, values: Mapping[str, Any]) -> None:
        """Set fields, or with None remove them. A new node strategy goes last, so it takes no node from another."""
        known = self.find(strategy)
        if known is None and not values.get(SELECTOR):
            return  # someone has deleted the strategy whose old values these are
        block = {"name": strategy} if known is None else known
        for field, value in sorted(values.items(), key=lambda item: item[0] != SELECTOR):
            if field != SELECTOR or value is not None:
                _put(block, field, value)
        if strategy is None:
            _put(self.document, "clusterStrategy", block or None)
            return
        blocks = [*self.per_node, block] if known is None else self.per_node
        # Losing its selector ends a strategy, unless someone else has put a field of their own in it.
        if values.get(SELECTOR, True) is None and {key.lower() for key in block} <= {"name", SELECTOR.lower()}:
            blocks = [each for each in blocks if each is not block]
        _put(self.document, "nodeStrategies", blocks or None)

    def merged(self, block: Mapping[str, Any]) -> dict[str, Any]:
        """Defaults, then the cluster's strategy, then this one, field by field."""
        return {**DEFAULTS, **known_fields(self.cluster), **known_fields(block)}

    def for_node(self, labels: Labels) -> tuple[str | None, dict[str, Any]]:
        """The name of the first strategy that matches, if any, and the fields that the node ends up with."""
        block = next(self._matching(labels), None)
        return (None, self.merged({})) if block is None else (_get(block, "name") or "", self.merged(block))

    def problems(self, nodes: Mapping[str, Labels]) -> list[Finding]:
        """Everything that koordlet or the webhook would object to. `nodes` gives each live node's labels."""
        found = []
        inherited = list(koordlet_problems(self.merged({})))
        for block in (None, *self.per_node):
            where = "clusterStrategy" if block is None else f"strategy {_get(block, 'name') or '(unnamed)'}"
            rejected = [each for each in koordlet_problems(self.merged(block or {})) if each not in inherited]
            for _field, problem in inherited if block is None else rejected:
                found.append(Finding("koordlet_rule", f"In {where}, {problem}, or koordlet silently evicts nothing."))
            refused = list(webhook_problems(known_fields(self.cluster if block is None else block)))
            if block is not None and (selector_problem := _selector_problem(_get(block, SELECTOR))):
                refused.append(f"{SELECTOR} {selector_problem}")
            found += [_webhook(f"In {where}, {problem}") for problem in refused]
        return found + self._overlaps(nodes)

    def _overlaps(self, nodes: Mapping[str, Labels]) -> list[Finding]:
        samples = [labels for block in self._selecting() for labels in _samples(_get(block, SELECTOR))]
        overlapping = {
            " and ".join(_get(block, "name") or "(unnamed)" for block in blocks)
            for labels in (*samples, *nodes.values())
            if len(blocks := list(self._matching(labels))) > 1
        }
        return [
            _webhook(f"Strategies {names} select the same node; only the first counts") for names in sorted(overlapping)
        ]

    def _selecting(self) -> list[Block]:
        return [block for block in self.per_node if not label_selector.problem(_get(block, SELECTOR))]

    def _matching(self, labels: Labels) -> Iterator[Block]:
        return (block for block in self._selecting() if matches(_get(block, SELECTOR), labels))

    def _check_types(self) -> None:
        """Refuse what Go's decoder would."""
        if self.document is None:
            self.document = {}
        _expect(self.document, dict, "the document")
        _expect(_get(self.document, "clusterStrategy"), dict, "clusterStrategy")
        _expect(_get(self.document, "nodeStrategies"), list, "nodeStrategies")
        for block in (self.cluster, *self.per_node):
            if not isinstance(block, dict):
                raise ValueError("each of nodeStrategies must be an object")
            _expect(_get(block, "name"), str, "name")
            _expect(_get(block, SELECTOR), dict, SELECTOR)
            for name, field in FIELDS.items():
                _expect(_get(block, name), field.kind, name)


def known_fields(block: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name in FIELDS if (value := _get(block, name)) not in (None, "")}


def _get(block: Mapping[str, Any], name: str) -> Any:
    """Go matches JSON keys in any letter case, and the last one wins."""
    return next((block[key] for key in reversed(list(block)) if key.lower() == name.lower()), None)


def _put(block: Block, name: str, value: Any) -> None:
    for key in [key for key in block if key.lower() == name.lower() and (key != name or value is None)]:
        del block[key]
    if value is not None:
        block[name] = value


def _expect(value: object, kind: type, name: str) -> None:
    if value is not None and (not isinstance(value, kind) or (kind is int and isinstance(value, bool))):
        words = {dict: "an object", list: "a list", str: "a string", int: "a whole number", bool: "true or false"}
        raise ValueError(f"{name} must be {words[kind]}, not {json.dumps(value):.60}")


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


def _selector_problem(selector: Block | None) -> str | None:
    return "must not be empty" if label_selector.is_empty(selector) else label_selector.problem(selector)


def _samples(selector: Block) -> Iterator[Labels]:
    """Label sets built from a selector's own values, on which the webhook tries all the selectors."""
    listing = [term for term in selector.get("matchExpressions") or () if term.get("values")]
    for index in range(min(_SAMPLES, math.prod(len(term["values"]) for term in listing))):
        chosen = {term["key"]: term["values"][index % len(term["values"])] for term in listing}
        yield {**(selector.get("matchLabels") or {}), **chosen}


def _webhook(problem: str) -> Finding:
    return Finding("webhook_rule", f"{problem}. Koordinator's webhook, where it is on, refuses that.")
