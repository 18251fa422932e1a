"""Precedence: the file, the default thresholds, the drop-ins and the flags, merged as each release does it."""

from __future__ import annotations

import copy
import difflib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._values.duration import format_duration, parse_duration
from ..._values.errors import Finding
from ..._values.quantity import format_bytes, parse_quantity
from . import schema, signals, version
from .fields import FIELDS, Kind, same_value
from .flags import CommandLine

DEFAULT = "default"
FILE = "file"


def default_hard(minor: int) -> dict[str, str]:
    """Return the hard thresholds of a Linux kubelet whose --config file sets none."""
    defaults = {signals.MEMORY: "100Mi", signals.NODEFS: "10%", signals.NODEFS_INODES: "5%", signals.IMAGEFS: "15%"}
    if minor >= version.IMAGEFS_INODES_DEFAULT:
        defaults[signals.IMAGEFS_INODES] = "5%"
    return defaults


@dataclass(frozen=True)
class _Leaf:
    """A value that is not a mapping, with where it came from, on its way through the merge patches."""

    value: Any
    source: str


@dataclass
class Merged:
    """The configuration as it is built up. An absent field and an empty one differ, as they do in the kubelet."""

    minor: int
    values: dict[str, Any] = field(default_factory=dict)
    #: By field: a source, or for a mapping a source per key.
    sources: dict[str, Any] = field(default_factory=dict)
    errors: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)

    def put(self, name: str, value: Any, source: str) -> None:
        """Replace a whole field."""
        self.values[name] = value
        self.sources[name] = dict.fromkeys(value, source) if isinstance(value, Mapping) else source

    def warn(self, code: str, message: str) -> None:
        self.warnings.append(Finding(code, message))


def merge(
    minor: int, config: Mapping[str, Any] | None, dropins: Sequence[tuple[str, Mapping[str, Any]]], line: CommandLine
) -> Merged:
    """Merge every source in the kubelet's order. Drop-ins are applied in the order given."""
    merged = Merged(minor, errors=list(line.errors))
    if config is not None:
        _load_file(merged, config)
    _apply_defaults(merged)
    if dropins or line.has_config_dir:
        _apply_dropins(merged, dropins)
    _apply_flags(merged, line)
    for name, spec in FIELDS.items():
        if spec.kind is Kind.DURATION:
            merged.values[name] = format_duration(parse_duration(merged.values[name]))
    return merged


def _load_file(merged: Merged, config: Mapping[str, Any]) -> None:
    _check_header(merged, config, "The config file")
    for key, value in config.items():
        name = _known_field(merged, str(key), "the config file", exact_case=True)
        if name and _decodes(merged, name, value, "the config file") and value is not None:
            merged.put(name, schema.decoded(name, value), FILE)
    if "evictionHard" not in merged.values:
        merged.put("evictionHard", default_hard(merged.minor), DEFAULT)
    elif merged.values.get("mergeDefaultEvictionSettings"):
        for signal, threshold in default_hard(merged.minor).items():
            merged.values["evictionHard"].setdefault(signal, threshold)
            merged.sources["evictionHard"].setdefault(signal, DEFAULT)


def _check_header(merged: Merged, document: Mapping[str, Any], what: str) -> None:
    """Refuse a wrong or empty apiVersion or kind. A fragment that leaves them out is taken to have the right ones."""
    for key, wanted in (("apiVersion", schema.API_VERSION), ("kind", schema.KIND)):
        if document.get(key, wanted) != wanted:
            merged.errors.append(Finding("wrong_kind", f"{what} must have {key}: {wanted}."))


def _known_field(merged: Merged, key: str, where: str, exact_case: bool) -> str | None:
    name = schema.field_named(key)
    if name is None or (exact_case and name != key):
        similar = [name] if name else difflib.get_close_matches(key[:100], FIELDS, 1, 0.7)
        hint = f" Did you mean {similar[0]}?" if similar else ""
        merged.warn("unknown_field", f"{key:.100} in {where} is not a kubelet setting and is ignored.{hint}")
        return None
    if merged.minor < schema.first_release(name):
        merged.warn("ignored_setting", f"{name} in {where} is ignored before kubelet 1.{schema.first_release(name)}.")
        return None
    return name


def _decodes(merged: Merged, name: str, value: Any, where: str) -> bool:
    problem = schema.type_problem(name, value)
    if problem:
        merged.errors.append(Finding("wrong_type", f"In {where}, {problem}."))
    return problem is None


def _apply_defaults(merged: Merged) -> None:
    for name, spec in FIELDS.items():
        value = merged.values.get(name)
        unset = value is None or (spec.kind in (Kind.STRING, Kind.DURATION) and same_value(name, value, None))
        if spec.default is not None and unset:
            merged.put(name, copy.copy(spec.default), DEFAULT)


def _apply_dropins(merged: Merged, dropins: Sequence[tuple[str, Mapping[str, Any]]]) -> None:
    """Serialise the configuration, patch it with each drop-in, and read the result back.

    From 1.32 the serialised form is the public one: empty values drop out, a null deletes, and defaults fill the
    gaps. Earlier, its keys never match those of a drop-in, so the drop-ins only patch each other and are then laid
    on top.
    """
    _normalise_reserved_memory(merged)
    versioned = merged.minor >= version.VERSIONED_DROPINS
    document: dict[str, Any] = {}
    if versioned:
        if merged.values["enforceNodeAllocatable"] == [] and not any(
            "enforceNodeAllocatable" in d for _name, d in dropins
        ):
            merged.warn(
                "ignored_setting",
                "With --config-dir, the empty enforceNodeAllocatable of the config file becomes [pods]. Write [none].",
            )
        document = {name: _labelled(value, merged.sources[name]) for name, value in merged.values.items()}
        document = {name: item for name, item in document.items() if merged.values[name] not in ({}, [])}
        merged.values, merged.sources = {}, {}
    for name, dropin in dropins:
        _inspect_dropin(merged, name, dropin)
        document = _patch(document, dropin, f"drop-in {name}")
    for key in sorted(document):
        _read_back(merged, key, document[key])
    if versioned:
        _apply_defaults(merged)


def _normalise_reserved_memory(merged: Merged) -> None:
    """Serialising rewrites ``1.5Gi`` as ``1536Mi``, which matters: the memory manager refuses the former."""
    for entry in merged.values.get("reservedMemory", ()):
        for name, amount in entry["limits"].items():
            exact = parse_quantity(amount)
            entry["limits"][name] = format_bytes(math.ceil(exact)) if exact.denominator == 1 else amount


def _inspect_dropin(merged: Merged, name: str, dropin: Mapping[str, Any]) -> None:
    where = f"drop-in {name}"
    if merged.minor >= version.VERSIONED_DROPINS:
        _check_header(merged, dropin, f"The {where}")
    elif not dropin.get("kind", schema.KIND):
        _check_header(merged, {"kind": ""}, f"The {where}")
    for key, value in dropin.items():
        known = _known_field(merged, str(key), where, exact_case=False)
        if known == "mergeDefaultEvictionSettings" and value:
            merged.warn("ignored_setting", f"{known} in {where} does nothing; it only works in the config file.")
        # Before 1.32 the values so far are those of the file; from then on there are none at this point.
        held = merged.values.get(known or "")
        nulls = [item for item in value if value[item] is None] if isinstance(value, Mapping) else []
        if held and (value is None or (isinstance(held, Mapping) and any(item in held for item in nulls))):
            merged.warn(
                "ignored_setting",
                f"The null in {known} of {where} removes nothing before kubelet 1.32. Switch a threshold off with 0%.",
            )


def _labelled(value: Any, source: Any) -> Any:
    if isinstance(value, Mapping):
        return {
            key: _labelled(item, source[key] if isinstance(source, Mapping) else source) for key, item in value.items()
        }
    return _Leaf(value, source)


def _patch(target: Any, patch: Any, source: str) -> Any:
    """Apply a JSON merge patch (RFC 7386)."""
    if not isinstance(patch, Mapping):
        return _Leaf(patch, source)
    result = dict(target) if isinstance(target, Mapping) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(str(key), None)
        else:
            result[str(key)] = _patch(result.get(str(key)), value, source)
    return result


def _unlabelled(item: Any) -> Any:
    return item.value if isinstance(item, _Leaf) else {key: _unlabelled(value) for key, value in item.items()}


def _read_back(merged: Merged, key: str, item: Any) -> None:
    """Decode one key of the patched document, in any letter case, adding to a mapping that is already there."""
    name = schema.field_named(key)
    if name is None or merged.minor < schema.first_release(name):
        return
    value = _unlabelled(item)
    if not _decodes(merged, name, value, item.source if isinstance(item, _Leaf) else "the drop-ins"):
        return
    if isinstance(item, _Leaf):
        earlier = merged.values.get(name, ())
        merged.put(name, schema.decoded(name, value), item.source)
        # Go decodes into the list that is there, so before 1.32 an entry keeps the limits of the one it replaces.
        for old, new in zip(earlier, merged.values[name]) if name == "reservedMemory" else ():
            new["limits"] = {**old["limits"], **new["limits"]}
        return
    merged.values[name] = _overlaid(merged.values.get(name), schema.decoded(name, value))
    sources = {entry: leaf.source if isinstance(leaf, _Leaf) else FILE for entry, leaf in item.items()}
    merged.sources[name] = {**merged.sources.get(name, {}), **sources}


def _overlaid(old: Any, new: Any) -> Any:
    if not isinstance(old, Mapping) or not isinstance(new, Mapping):
        return new
    return {**old, **{key: _overlaid(old.get(key), value) for key, value in new.items()}}


def _apply_flags(merged: Merged, line: CommandLine) -> None:
    for name, value in line.values.items():
        flag, source = line.flags[name], merged.sources.get(name, DEFAULT)
        written = sorted(set(source.values() if isinstance(source, Mapping) else [source]) - {DEFAULT})
        if written and name in FIELDS and not same_value(name, value, merged.values[name]):
            merged.warn(
                "shadowed_by_flag",
                f"The flag {flag} replaces the whole of {name}, so its value in {' and '.join(written)} has no effect.",
            )
        merged.put(name, value, f"flag {flag}")
