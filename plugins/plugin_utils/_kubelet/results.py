"""What kubelet_eviction and kubelet_eviction_info return about a node."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from . import managed_files
from .model.fields import OPTIONS, differences
from .model.guards import distinct_amounts
from .model.review import Review
from .model.values import by_label, entries, label, lookup, unmet
from .observation import Observed
from .plan import Plan
from .sources import Sources


def settable(review: Review) -> dict[str, Any]:
    return {field.name: review.settings[field.name] for field in OPTIONS.values()}


def owned(sources: Sources) -> dict[str, Any]:
    """What this collection has set in these files, as options of kubelet_eviction."""
    _bare, settings = managed_files.remove(sources)
    return {option: settings[field.name] for option, field in OPTIONS.items() if field.name in settings}


def named_sources(sources: Sources, review: Review) -> dict[str, Any]:
    """Where each value comes from, with its file."""
    named: dict[str, Any] = {}
    for name, key, _value in entries(settable(review)):
        source = sources.name_source(lookup(review.sources, name, key))
        named[name] = source if key is None else {**named.get(name, {}), key: source}
    return named


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[dict[str, Any]]:
    differing = dict.fromkeys(entry[:2] for entry in (*unmet(new, old), *unmet(old, new)))
    return [{"setting": label(*each), "before": lookup(old, *each), "after": lookup(new, *each)} for each in differing]


def identity(seen: Observed) -> dict[str, Any]:
    return {
        "node_name": seen.name,
        "version": seen.facts.version,
        "layout": seen.facts.layout,
        "service": seen.facts.unit,
        "control_plane": seen.is_control_plane,
        "trial_seconds_left": round(seen.facts.trial["seconds_left"], 1) if seen.facts.trial else None,
    }


def unchanged(seen: Observed) -> dict[str, Any]:
    return planned(seen, Plan(seen.sources, seen.on_disk, {}, False, []))


def planned(seen: Observed, plan: Plan) -> dict[str, Any]:
    old = seen.running
    new = plan.review if plan.restart else old
    moved = changes(settable(old), settable(new))
    return {
        **identity(seen),
        "changed": plan.changed,
        "restarted": plan.restart,
        "verified": "api" if seen.configz and not plan.restart else "none",
        "changes": moved,
        "files": sorted(plan.writes),
        "effective": new.effective,
        "sources": named_sources(plan.after, plan.review),
        "allocatable": new.allocatable,
        "allocatable_before": old.allocatable,
        "pending_restart": differences(new.settings, plan.review.settings),
        "findings": [
            finding.as_dict()
            for finding in (*plan.warnings, *(seen.warnings_of(new) if plan.changed else new.warnings))
        ],
        "allowed": [],
        "diff": _diff(seen, plan, old, new, moved),
    }


def _diff(seen: Observed, plan: Plan, old: Review, new: Review, moved: list[dict[str, Any]]) -> dict[str, str]:
    """Settings and file names. The files' own text stays out, as it can hold credentials."""
    labelled = {setting: value for setting, value in by_label(settable(old)).items() if value not in ("", [])}
    respelt = {**labelled, **{change["setting"]: change["after"] for change in moved}}

    # Only what changes, and in units that people read.
    before, after = old.allocatable, new.allocatable
    moving = (name for name in before if name in after and before[name] != after[name])
    amounts = {f"allocatable[{name}]": distinct_amounts(name, before[name], after[name]) for name in moving}

    def side(values: Mapping[str, Any], which: int, files: Mapping[str, str]) -> str:
        lines = {**dict(sorted(values.items())), **{name: both[which] for name, both in amounts.items()}, **files}
        return "".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value)}\n"
            for name, value in lines.items()
            if value is not None
        )

    written = {f"file {path}": "removed" if content is None else "written" for path, content in plan.writes.items()}
    return {
        "before_header": f"kubelet of {seen.name}",
        "after_header": f"kubelet of {seen.name}" + (", restarted" if plan.restart else ""),
        "before": side(labelled, 0, {}),
        "after": side(respelt, 1, written),
    }
