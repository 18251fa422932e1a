"""From the wanted settings to the files to write, and whether the kubelet must restart."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._values.errors import EvictionError, Finding
from . import managed_files
from .managed_files import Settings
from .model.fields import FIELDS, differences, same_value
from .model.review import Review
from .model.values import entries, label, lookup, unmet
from .observation import Observed
from .sources import Sources

#: Who writes the kubelet's config file anew, and when.
_REGENERATED = {"kubeadm": "kubeadm upgrade", "kubespray": "the next kubespray run", "eks": "the next boot"}


@dataclass(frozen=True)
class Plan:
    after: Sources
    review: Review
    writes: dict[str, bytes | None]
    restart: bool
    warnings: list[Finding]

    @property
    def changed(self) -> bool:
        return self.restart or bool(self.writes)


def plan(seen: Observed, wanted: Settings, exclusive: bool, write_to: str) -> Plan:
    """`exclusive` with nothing wanted removes all that is ours."""
    bare, owned = managed_files.remove(seen.sources)
    target = wanted if exclusive else managed_files.overlay(owned, wanted)
    kept = {entry[:2] for entry in entries(target)}
    releases = any(entry[:2] not in kept for entry in entries(owned)) or (exclusive and not target)

    after = seen.sources
    if releases or unmet(wanted, seen.on_disk.settings) or managed_files.hides_exec_start(seen.sources):
        after = managed_files.lay_down(bare, target, managed_files.method_for(seen.facts, write_to)) if target else bare
    review = after.review(seen.capacity)
    _refuse_shadowed(after, review, wanted)
    writes = {path: content for path, content in after.files.items() if content != seen.sources.files.get(path)}
    if writes or wanted:
        review.require_start()

    differs = bool(differences(review.settings, seen.running.settings))
    is_down = seen.facts.started_at is None or not seen.on_disk.starts
    restart = (
        (differs or is_down) if writes else bool(wanted) and (is_down or bool(unmet(wanted, seen.running.settings)))
    )
    return Plan(after, review, writes, restart, list(_impermanent(after, review, wanted)))


def _refuse_shadowed(after: Sources, review: Review, wanted: Settings) -> None:
    """Fail if something of higher precedence would keep a wanted value from taking effect."""
    for name, key, value in unmet(wanted, review.settings):
        if not review.starts and name not in review.flagged:
            return  # The model's own errors say more.
        source = f"flag {review.flagged[name]}" if name in review.flagged else lookup(review.sources, name, key)
        if key == "cpu" and review.settings["reservedSystemCPUs"]:
            code, cause = "shadowed_by_setting", "reservedSystemCPUs, which replaces both CPU reservations"
        else:
            code = "shadowed_by_flag" if name in review.flagged else "shadowed_by_drop_in"
            cause = f"the {after.name_source(source)}" if source else "a later drop-in, which removes it"
        held = lookup(review.settings, name, key)
        raise EvictionError(
            code,
            f"{label(name, key)} would stay {'unset' if held is None else held} instead of {value}, because of "
            f"{cause}. Change or remove it there.",
        )


def _impermanent(after: Sources, review: Review, wanted: Settings) -> Iterator[Finding]:
    event = _REGENERATED.get(after.facts.layout)
    exposed = [label(name, key) for name, key, _ in entries(wanted) if lookup(review.sources, name, key) == "file"]
    if event and exposed:
        yield Finding(
            "will_not_survive",
            f"{', '.join(exposed)}: set in {after.facts.config_file}, which {event} writes anew. "
            "Run this task again afterwards, or put the values into that file's source too.",
        )


def unapplied_changes(seen: Observed) -> Iterator[Finding]:
    """Others' edits that wait for the next start and that the model cannot vouch for.

    A rollback restores the files, not the running state. So if such an edit is fatal, no rollback helps.
    """
    facts = seen.facts
    if facts.started_at is None:
        return
    waiting = []
    reported = (seen.node or {}).get("status", {}).get("nodeInfo", {}).get("kubeletVersion", "")
    if seen.configz and facts.version not in re.findall(r"\d+\.\d+\.\d+", reported)[:1]:
        waiting.append(f"the upgrade from {reported} to the installed {facts.version}")
    if facts.running_arguments is not None:
        running = set(facts.running_arguments)
        new = [(word.partition("=")[0], origin) for word, origin in facts.arguments if word not in running]
        modelled = {field.flag for field in FIELDS.values() if field.option}
        waiting += [f"{flag} in {origin}" for flag, origin in new if flag.startswith("-") and flag not in modelled]
    latest = {key: (path, value) for path, document in seen.sources.documents() for key, value in document.items()}
    for key, (path, value) in latest.items():
        unmodelled = key not in ("apiVersion", "kind", *FIELDS)
        if seen.configz and path in seen.edited_since_start and unmodelled and not _shown(value, seen.configz.get(key)):
            waiting.append(f"{key} in {path}")
    if waiting:
        yield Finding(
            "unapplied_changes",
            f"A restart would also bring in edits that the running kubelet has never read: {', '.join(waiting)}. "
            "If they stop it, no rollback can help. Undo them, or restart the kubelet on them first.",
        )


def _shown(written: Any, running: Any) -> bool:
    """Whether /configz agrees with a file's value, given that it fills in zeros and respells times and sizes."""
    if isinstance(written, Mapping):
        held = running if isinstance(running, Mapping) else {}
        return all(_shown(item, held.get(key)) for key, item in written.items())
    if written in (None, "", 0, "0", "0s", []) or written == running:
        return True
    if isinstance(written, str) and re.match(r"[\d.]+[a-zµ]", written):
        return same_value("evictionPressureTransitionPeriod", written, running)
    return False
