"""From the wanted settings to the files to write, and whether the kubelet must restart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from .._values.claims import TASK, Writer, unclaimed
from .._values.errors import EvictionError, Finding
from . import managed_files
from .managed_files import Settings
from .model.fields import differences
from .model.review import Review
from .model.values import by_label, entries, from_labels, label, lookup, unmet
from .observation import Observed
from .sources import Sources


@dataclass(frozen=True)
class Plan:
    after: Sources
    review: Review
    writes: dict[str, bytes | None]
    restart: bool
    warnings: list[Finding]
    wanted: Settings = field(default_factory=dict)
    #: The files are written only to record that settings of an earlier release are the policy's.
    only_claims: bool = False

    @property
    def changed(self) -> bool:
        return self.restart or bool(self.writes)


def plan(seen: Observed, wanted: Settings, exclusive: bool, write_to: str, writer: Writer = TASK) -> Plan:
    """`exclusive` with nothing wanted removes all that is ours."""
    bare, owned = managed_files.remove(seen.sources)
    held, asked, claimed = by_label(owned), by_label(wanted), managed_files.claims_in(seen.sources)
    differing = {label(name, key) for name, key, _value in unmet(wanted, owned)}
    staying = {name: value for name, value in held.items() if name in asked or not exclusive}
    values, claims = writer.reconcile(staying, claimed, asked, lambda name: name not in differing)
    target = from_labels(values)
    releases = any(name not in asked and values.get(name) != held[name] for name in held) or (exclusive and not target)
    moves = bool(releases or unmet(wanted, seen.on_disk.settings) or managed_files.hides_exec_start(seen.sources))
    only_claims = not moves and writer.is_policy and any(claims.get(name) != claimed.get(name) for name in held)

    after = seen.sources
    if (moves or only_claims) and target:
        after = managed_files.lay_down(bare, target, seen.sources.layout.method(seen.facts, write_to), claims)
    elif moves:
        after = bare
    review = after.review(seen.capacity)
    _refuse_shadowed(after, review, wanted)
    writes = {path: content for path, content in after.files.items() if content != seen.sources.files.get(path)}
    if writes or wanted:
        review.require_start()

    differs = bool(differences(review.settings, seen.running.settings))
    is_down = seen.facts.started_at is None or not seen.on_disk.starts
    is_stale = bool(wanted) and (is_down or bool(unmet(wanted, seen.running.settings)))
    restart = (differs or is_down) if writes and moves else is_stale
    warnings = list(_impermanent(after, review, wanted))
    warnings += unclaimed(values.keys() - claims.keys(), "kubelet_exclusive=true") if writer.is_policy else []
    return Plan(after, review, writes, restart, warnings, wanted, only_claims and not restart)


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
    path = after.layout.rewritten_file(after.facts)
    sources = {label(name, key): lookup(review.sources, name, key) for name, key, _value in entries(wanted)}
    if exposed := [setting for setting, source in sources.items() if path and source and after.origin(source) == path]:
        yield Finding(
            "will_not_survive",
            f"{', '.join(exposed)}: set in {path}, which {after.layout.rewritten_by} writes anew. "
            "Run this task again afterwards, or put the values into that file's source too.",
        )


def unapplied_changes(seen: Observed, planned: Plan | None = None) -> Iterator[Finding]:
    """What a restart, on the plan or else on the present files, would change without having been asked to.

    A rollback restores our files, not others' edits. So if such an edit is fatal, no rollback helps.
    """
    # Imported here, as Ansible compiles what it imports on every run and most runs change nothing.
    from .unapplied import unasked

    if seen.facts.started_at is not None and (waiting := unasked(seen, planned)):
        yield Finding(
            "unapplied_changes",
            f"A restart would also bring in edits that the running kubelet has never read: {', '.join(waiting)}. "
            "If they stop it, no rollback can help. Undo them, or restart the kubelet on them first.",
        )
