"""Judge a kubelet's configuration as that kubelet would: whether it starts, and what is then in force."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from ..._values.errors import EvictionError, Finding
from . import refusals, schema, version
from .advice import advise
from .allocatable import Split, in_units, parse_cpu_set, read_capacity, split_capacity
from .fields import FIELDS, RESERVATIONS
from .flags import IGNORE_EVICTION, parse_flags
from .general import general_refusals
from .merge import DEFAULT, Merged, merge

#: The fields of ``Review.effective``.
EFFECTIVE = (*(name for name in FIELDS if name.startswith("eviction")), "enforceNodeAllocatable", *RESERVATIONS)
FAIL_CGROUP_V1 = "failCgroupV1"


@dataclass(frozen=True)
class Inputs:
    """All that a kubelet reads at its start.

    ``config`` is None without --config. ``dropins`` are names and documents in the order they apply.
    ``flags`` is the command line after the program's name.
    """

    version: str
    config: Mapping[str, Any] | None = None
    dropins: Sequence[tuple[str, Mapping[str, Any]]] = ()
    flags: Sequence[str] = ()


@dataclass(frozen=True)
class Review:
    """The verdict. ``settings`` has every modelled field, with empty values where /configz has none."""

    errors: list[Finding]
    warnings: list[Finding]
    settings: dict[str, Any]
    #: By field: "default", "file", "drop-in NAME" or "flag --NAME"; for a mapping, one of those per key.
    sources: dict[str, Any]
    #: The fields that a flag sets, so that no file can, with that flag.
    flagged: dict[str, str] = field(default_factory=dict)
    #: By resource; empty if the kubelet does not start.
    splits: dict[str, Split] = field(default_factory=dict)

    @property
    def starts(self) -> bool:
        return not self.errors

    @property
    def effective(self) -> dict[str, Any]:
        """The eviction and reservation fields as /configz shows them, which is without the empty ones."""
        return {name: self.settings[name] for name in EFFECTIVE if self.settings[name]}

    @property
    def allocatable(self) -> dict[str, int]:
        """Millicores and bytes, for each resource whose capacity was given."""
        return {resource: in_units(resource, split.allocatable) for resource, split in self.splits.items()}

    @property
    def capacity_split(self) -> dict[str, dict[str, int]]:
        """By resource, its capacity and each part of it, in the units of ``allocatable``."""
        parts = (*(part.name for part in fields(Split)), "allocatable")
        return {
            resource: {part: in_units(resource, getattr(split, part)) for part in parts}
            for resource, split in self.splits.items()
        }

    def as_dict(self) -> dict[str, Any]:
        return {
            "starts": self.starts,
            "errors": [finding.as_dict() for finding in self.errors],
            "warnings": [finding.as_dict() for finding in self.warnings],
            "effective": copy.deepcopy(self.effective),
            "sources": {name: source for name, source in self.sources.items() if source},
            "allocatable": self.allocatable,
            "settings": self.settings,
        }

    def require_start(self) -> None:
        """Fail with every reason unless the kubelet would start."""
        if self.errors:
            raise EvictionError(
                self.errors[0].code,
                "The kubelet would not start. " + " ".join(finding.message for finding in self.errors),
                errors=[finding.as_dict() for finding in self.errors],
            )


def review(inputs: Inputs, capacity: Mapping[str, Any] | None = None) -> Review:
    """Judge the files and flags. Checks that need a part of the capacity that is not given are left out."""
    line = parse_flags(inputs.flags)
    merged = merge(version.minor_of(inputs.version), inputs.config, inputs.dropins, line)
    return _judge(merged, capacity, {name: flag for name, flag in line.flags.items() if name in FIELDS})


def review_configz(
    kubelet_version: str,
    configz: Mapping[str, Any],
    capacity: Mapping[str, Any] | None = None,
    changes: Mapping[str, Any] | None = None,
) -> Review:
    """Judge what a running kubelet reports, with or without its ``kubeletconfig`` wrapper.

    No defaults are added, since it has them all. ``changes`` are proposed fields, laid over it as the
    kubelet_eviction module would: mappings gain or change keys, and other values are replaced.
    """
    running = configz.get("kubeletconfig", configz)
    merged = Merged(version.minor_of(kubelet_version))
    for name, spec in FIELDS.items():
        if running.get(name) is not None:
            merged.put(name, schema.decoded(name, running[name]), "configz")
        elif name != "enforceNodeAllocatable" and spec.default is not None:
            merged.put(name, spec.default, DEFAULT)
    merged.values[FAIL_CGROUP_V1] = bool(running.get(FAIL_CGROUP_V1))
    for name, value in (changes or {}).items():
        if FIELDS[name].is_map:
            merged.values.setdefault(name, {}).update(value)
            merged.sources.setdefault(name, {}).update(dict.fromkeys(value, "proposed"))
        else:
            merged.put(name, value, "proposed")
    return _judge(merged, capacity, {})


def _judge(merged: Merged, capacity: Mapping[str, Any] | None, flagged: dict[str, str]) -> Review:
    amounts, minor = read_capacity(capacity), merged.minor
    cpus = _override_cpu_reservations(merged)
    shown = {name: merged.values.get(name, spec.zero()) for name, spec in FIELDS.items()}
    sources = {name: merged.sources.get(name, {} if spec.is_map else DEFAULT) for name, spec in FIELDS.items()}
    used = {**shown, IGNORE_EVICTION: merged.values.get(IGNORE_EVICTION)}
    used["systemReserved"] = {**shown["systemReserved"], **cpus}

    errors = [*merged.errors, *refusals.unreadable_values(used)]
    if not errors:
        errors += refusals.misfits(used, amounts, minor)
    errors += [*refusals.contradictions(used, minor), *general_refusals({**merged.values, **used}, minor)]
    only_v2 = {FAIL_CGROUP_V1: merged.values.get(FAIL_CGROUP_V1, minor >= version.FAILS_ON_CGROUP_V1)}
    warnings = [*([] if errors else advise({**used, **only_v2}, amounts, minor)), *merged.warnings]
    if minor > version.NEWEST:
        message = f"Kubelet 1.{minor} is newer than this collection knows, and is judged as 1.{version.NEWEST}."
        warnings.append(Finding("newer_version", message))
    return Review(errors, warnings, shown, sources, flagged, {} if errors else split_capacity(used, amounts, minor))


def _override_cpu_reservations(merged: Merged) -> dict[str, str]:
    """Let reservedSystemCPUs replace both CPU reservations, and return the system's new one.

    The kubelet edits the maps that /configz shows, so the count appears there only if systemReserved was set.
    """
    count = sum(map(len, parse_cpu_set(merged.values.get("reservedSystemCPUs", "")) or ()))
    if not count:
        return {}
    for name, kept in (("kubeReserved", None), ("systemReserved", str(count))):
        if name not in merged.values:
            continue
        written = merged.values[name].pop("cpu", kept)
        merged.sources[name].pop("cpu", None)
        if written != kept:
            merged.warn("ignored_setting", f"{name}[cpu] ({written}) is ignored: reservedSystemCPUs reserves {count}.")
        if kept:
            merged.values[name]["cpu"], merged.sources[name]["cpu"] = kept, merged.sources["reservedSystemCPUs"]
    return {"cpu": str(count)}
