"""Planning from a trial, or from an undo that the node could not finish alone, to the final state in one step."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...module_utils._node.kubelet_facts import RECORD
from .._node_action import Step
from .._values.errors import Finding
from . import managed_files
from .change_options import ChangeOptions
from .model.fields import differences
from .model.values import unmet
from .observation import Observed
from .plan import Plan, plan
from .results import settable
from .sources import Sources
from .writers import EDITORS

if TYPE_CHECKING:
    from ...module_utils._node.pending import Versions

SUBJECT = "kubelet"


@dataclass(frozen=True)
class Route:
    """A plan, and the node that it is judged against."""

    #: With the files that the running kubelet was started on, which an unfinished undo has since put back.
    seen: Observed
    plan: Plan
    #: Whether a trial or an unfinished undo ends with it, and whether the files end as they were before the trial.
    settles: bool = False
    only_undoes: bool = False

    @property
    def changed(self) -> bool:
        return self.plan.changed or self.settles


def is_open(seen: Observed, options: ChangeOptions) -> bool:
    """Whether the task has a trial to end, or an undo to finish."""
    trial, unfinished = seen.facts.trial, seen.facts.unfinished
    if trial:
        return options.state != "present" or not trial["seconds_left"]
    return bool(unfinished and (options.state != "present" or unfinished["reasons"] or unfinished["left"]))


def route(seen: Observed, options: ChangeOptions, step: Step) -> Route:
    """Plan the task on the files as they were before the trial, and go there from the files as they are."""
    facts, actual = seen.facts, seen.sources.files
    undone = facts.trial or facts.unfinished or {}
    versions: dict[str, Versions] = (
        step("versions", subject=SUBJECT, id=undone["id"], paths=list(actual)) if undone["id"] else {}
    )
    left = {path: each for path, each in versions.items() if each["left"]}
    before = _with_files(seen, {path: _turned(seen.sources, path, each) for path, each in left.items()})
    if undone.get("reasons"):
        started_on = {path: _turned(seen.sources, path, each, back=False) for path, each in versions.items()}
        seen = _with_files(seen, started_on)

    if options.state == "no_trial":
        final = Plan(before.sources, before.on_disk, {}, False, [])
    else:
        final = plan(before, options.wanted, options.exclusive, options.write_to, options.writer)
    unsurveyed = left.keys() - actual.keys()
    writes = {path: data for path, data in final.after.files.items() if data != actual.get(path) or path in unsurveyed}
    settings, running = final.review.settings, seen.running.settings
    moves = differences(settings, running) and (
        differences(settings, seen.on_disk.settings) or unmet(options.wanted, running)
    )
    is_down = facts.started_at is None or not seen.on_disk.starts
    restart = bool(moves or (is_down and (writes or options.wanted)))
    if restart:
        final.review.require_start()
    only_undoes = bool(facts.trial) and all(
        data == before.sources.files.get(path) for path, data in final.after.files.items()
    )
    # Whatever the undo itself moves is asked for, also where no record says any longer that it was ours.
    asked = dict(options.wanted)
    for name, key, value in unmet(settable(seen.on_disk), before.on_disk.settings):
        asked = managed_files.overlay({name: value if key is None else {key: value}}, asked)
    return Route(seen, replace(final, writes=writes, restart=restart, wanted=asked), True, only_undoes)


def _with_files(seen: Observed, files: Mapping[str, bytes | None]) -> Observed:
    return replace(seen, sources=replace(seen.sources, files={**seen.sources.files, **files}))


def _turned(present: Sources, path: str, versions: Versions, *, back: bool = True) -> bytes | None:
    """The file without the change, or with it. One of the operator's keeps what others have written since."""
    old, new = (None if each is None else base64.b64decode(each) for each in (versions["old"], versions["new"]))
    now, implied = present.files.get(path), versions["implied"]
    editor = EDITORS[edited_by(present, path) or "config_file"]
    if old is None or now is None or not edited_by(present, path):
        return old if back else new
    if implied is None:  # A journal of release 0.1.0 leaves these to the record.
        record = managed_files.read_record(present)
        implied = managed_files.implied_by(record)
        new = new or record.get("after", "").encode()
    if not new:
        return now
    edit = (old.decode(), new.decode()) if back else (new.decode(), old.decode())
    return managed_files.take_back(editor, path, edit, managed_files.exact_text(present, path), implied).encode()


def edited_by(sources: Sources, path: str) -> str | None:
    """The method by which a file of the operator's is edited in place; None for a file that is wholly ours."""
    if path == RECORD or "headroom-eviction" in path.rpartition("/")[2]:
        return None
    return "config_file" if path == sources.facts.config_file else "arguments_file"


def findings(seen: Observed) -> Iterator[Finding]:
    """What a change that is not final has left on the node for someone to deal with."""
    trial, unfinished = seen.facts.trial, seen.facts.unfinished
    remedy = "Run kubelet_eviction with state: no_trial."
    if trial and not trial["seconds_left"]:
        what = "A trial" if trial["trial"] else "An unconfirmed change"
        yield Finding("trial_overdue", f"{what} is past its time, and the node's undo service is not running. {remedy}")
    elif trial and trial.get("stopped"):
        yield Finding(
            "undo_stopped",
            "The node's undo service is not running, so the trial will not end by itself. "
            "Any run of kubelet_eviction starts the service again.",
        )
    if unfinished and unfinished["reasons"]:
        yield Finding(
            "undo_unfinished",
            "The node has undone a change in its files, but left the kubelet running on it. "
            f"{' '.join(unfinished['reasons'])} Deal with that first. {remedy}",
        )
    elif unfinished and unfinished["left"]:
        yield Finding(
            "undo_unfinished",
            f"The node could not take an undone change out of {', '.join(unfinished['left'])}, "
            f"which others have edited. {remedy}",
        )
