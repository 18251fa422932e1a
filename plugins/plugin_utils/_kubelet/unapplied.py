"""All that a restart would change besides what was asked: the whole next start, held against the running kubelet.

Only names are reported, except for eviction settings: other values can be secret.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...module_utils._node.kubelet_facts import OWN_FLAG
from . import managed_files
from .model.configuration import configuration, differing, differing_from_configz
from .model.fields import OPTIONS
from .model.flags import by_name
from .model.review import Review
from .model.values import entries, label, lookup, unmet
from .observation import Observed
from .sources import Sources

if TYPE_CHECKING:
    from .plan import Plan


def unasked(seen: Observed, plan: Plan | None) -> list[str]:
    found = (*_upgrade(seen), *seen.facts.unit_changes, *_arguments(seen), *_files(seen), *_settings(seen, plan))
    return list(dict.fromkeys((*found, *(_side_effects(seen, plan) if plan else ()))))


def _upgrade(seen: Observed) -> Iterator[str]:
    reported = (seen.node or {}).get("status", {}).get("nodeInfo", {}).get("kubeletVersion", "")
    if seen.reachable and seen.facts.version not in re.findall(r"\d+\.\d+\.\d+", reported)[:1]:
        yield f"the upgrade from {reported} to the installed {seen.facts.version}"


def _arguments(seen: Observed) -> Iterator[str]:
    facts = seen.facts
    if facts.running_arguments is not None:
        yield from _flags(seen, facts.running_arguments, facts.arguments)
    if facts.running_launcher_arguments is not None:
        written = [(word, facts.launcher_origin) for word in facts.launcher_arguments]
        yield from _flags(seen, facts.running_launcher_arguments, written)


def _flags(seen: Observed, running: Sequence[str], written: Sequence[Sequence[str]]) -> Iterator[str]:
    """Where /configz shows the effect of an eviction flag, that is judged instead of its spelling."""
    written = [each for each in written if OWN_FLAG not in each[0]]
    old, new = by_name([word for word in running if OWN_FLAG not in word]), by_name([word for word, _origin in written])
    judged = {field.flag for field in OPTIONS.values()} if seen.configz else set()
    for name in {**new, **old}:
        if name not in judged and [each.value for each in old.get(name, ())] != [
            each.value for each in new.get(name, ())
        ]:
            flag = name or "a word that is no flag"
            yield f"{flag} in {written[new[name][-1].start][1]}" if name in new else f"the removal of {flag}"


def _files(seen: Observed) -> Iterator[str]:
    """By what the node remembers of the start, or else by what the cluster reports, or else by the files' dates."""
    facts, now = seen.facts, seen.sources
    if then := seen.sources_at_start:
        old, new = (each.layout.launcher_settings(each.facts, each.files) for each in (then, now))
        yield from _launcher(seen, [name for name in {**new, **old} if old.get(name) != new.get(name)])
        yield from _flags(seen, then.flags(), now.arguments())
        yield from _fields(now, differing(configuration(then.inputs()), configuration(now.inputs())))
        return
    launcher = [path for path in facts.edited if path in facts.launcher_files or path[:-2] in facts.launcher_files]
    others = [path for path in facts.edited if path not in launcher]
    if (unread := now.layout.unread_settings(facts, now.files, seen.node or {})) is not None:
        launcher = []
        yield from _launcher(seen, unread)
    if others and seen.configz:
        others = []
        # What a removed flag has set is reported as that flag.
        inputs = replace(now.inputs(), flags=[*(facts.running_arguments or ()), *now.flags()])
        yield from _fields(now, differing_from_configz(seen.configz, configuration(inputs)))
    yield from (f"whatever was written to {path}" for path in (*launcher, *others))


def _launcher(seen: Observed, names: Sequence[str]) -> Iterator[str]:
    return (f"{name} in the configuration of {seen.facts.layout}" for name in names)


def _fields(sources: Sources, names: Sequence[str]) -> Iterator[str]:
    """Each field with the file that sets it, which is an edited one if any is."""
    documents = sorted(sources.documents(), key=lambda each: each[0] in sources.facts.edited)
    places = {key.lower(): path for path, document in documents for key in document}
    for name in names:
        yield f"{name} in {places[name.lower()]}" if name.lower() in places else f"the removal of {name}"


def _moved(old: Review, new: Review) -> list[tuple[str, str | None]]:
    """The eviction settings that differ. With reservedSystemCPUs, the kubelet itself sets the CPU reservations."""
    before, after = ({field.name: each.settings[field.name] for field in OPTIONS.values()} for each in (old, new))
    moved = dict.fromkeys(entry[:2] for entry in (*unmet(after, before), *unmet(before, after)))
    return [entry for entry in moved if entry[1] != "cpu" or not new.settings["reservedSystemCPUs"]]


def _settings(seen: Observed, plan: Plan | None) -> Iterator[str]:
    after, new = (plan.after, plan.review) if plan else (seen.sources, seen.on_disk)
    asked = _asked(seen, plan) if plan else set()
    for name, key in _moved(seen.running, new):
        if (name, key) not in asked:
            old, value = (_shown(lookup(each.settings, name, key)) for each in (seen.running, new))
            source = lookup(new.sources, name, key)
            where = f" by the {after.name_source(source)}" if source else ""
            yield f"{label(name, key)} from {old} to {value}{where}"


def _shown(value: object) -> object:
    return "unset" if value in (None, "") else value


def _asked(seen: Observed, plan: Plan) -> set[tuple[str, str | None]]:
    """What the task names, and what the plan changes that is or was ours, or that returns to the node's own value."""

    def keys(settings: Mapping[str, object]) -> set[tuple[str, str | None]]:
        return {entry[:2] for entry in entries(settings)}

    planned = set(_moved(seen.on_disk, plan.review))
    if not planned:
        return keys(plan.wanted)
    bare, owned = managed_files.remove(seen.sources)
    ours = keys(owned) | keys(managed_files.remove(plan.after)[1])
    return keys(plan.wanted) | (planned & ours) | (planned - set(_moved(bare.review(), plan.review)))


def _side_effects(seen: Observed, plan: Plan) -> Iterator[str]:
    """Giving the kubelet our folder, or taking it away, does the same to any file that others have put there."""
    for name in differing(configuration(seen.sources.inputs()), configuration(plan.after.inputs())):
        holders = [path for each in (seen.sources, plan.after) for path, held in each.documents() if name in held]
        yield f"{name}, as the change alters whether {holders[-1]} is read" if holders else name
