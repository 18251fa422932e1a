"""What a node tells the controller of changes that are not final. Nothing here writes or starts anything."""

from __future__ import annotations

import base64
import os
import time
from collections.abc import Sequence
from typing import Any, TypedDict

from . import files, health, watchdog
from .errors import EvictionError
from .journal import Entry, Journal, backup


class Pending(TypedDict):
    """A trial, or an unconfirmed change that nothing is going to undo. Either is overdue at 0 seconds left."""

    id: str
    note: Any
    seconds_left: float
    trial: bool
    stopped: bool  # the undo service is not running
    suspends: bool  # it was to replace a trial


class Unfinished(TypedDict):
    """An undo that the node could not finish alone. With no `reasons` and nothing `left`, only litter remains.

    Without an `id` that is an undo service whose run was killed while installing or removing it.
    """

    id: str
    reasons: list[str]  # why the kubelet still runs the settings that were undone
    left: list[str]


class Versions(TypedDict):
    """A file before and after a change, in base64."""

    old: str | None
    new: str | None
    implied: dict[str, dict[str, str]] | None
    left: bool  # whether it may still hold the change


def survey(subject: str, timeout: float) -> Pending | None:
    """Wait for another run's change to be confirmed or undone, and return what stays pending."""
    journal = Journal(subject)
    deadline = time.monotonic() + timeout
    while entry := journal.read():
        timer = journal.timer() or {"seconds_left": 0.0, "trial": False}
        seconds, stopped = timer["seconds_left"], not watchdog.is_running(subject)
        if ((seconds and timer["trial"]) or (stopped and not seconds)) and journal.read() == entry:
            return {
                "id": entry["id"],
                "note": entry["note"],
                **timer,
                "stopped": stopped,
                "suspends": "suspends" in entry,
            }
        if seconds:
            deadline = time.monotonic() + seconds + timeout
        if time.monotonic() > deadline:
            raise _busy(journal, f"See journalctl -u {watchdog.unit_name(subject)} on the node.")
        time.sleep(0.2)
    return None


def await_none(subject: str, timeout: float) -> None:
    """For a subject that has no trials: wait until no change is pending."""
    if survey(subject, timeout):
        unit = watchdog.unit_name(subject)
        raise _busy(Journal(subject), f"Nobody confirmed it. To undo it, run systemctl start {unit} on the node.")


def unfinished(subject: str) -> Unfinished | None:
    journal = Journal(subject)
    entry, held = journal.unfinished(), journal.held()
    if entry is None:
        stray = watchdog.is_installed(subject) and not journal.read() and not watchdog.is_running(subject)
        return {"id": "", "reasons": [], "left": []} if stray else None
    same = held and entry["service"] and health.Service(**entry["service"]).processes() == held["processes"]
    return {"id": entry["id"], "reasons": held["reasons"] if held and same else [], "left": _left(entry)}


def versions(subject: str, id: str, paths: Sequence[str]) -> dict[str, Versions]:
    """The files of a pending change or an unfinished undo, under the names in `paths` where those lead to them."""
    journal = Journal(subject)
    pending = journal.read()
    entry = pending or journal.unfinished()
    if entry is None or entry["id"] != id:
        raise EvictionError("node_busy", f"The pending change to the {subject} ended while this one was being planned.")
    names = {os.path.realpath(path): path for path in paths}
    found: dict[str, Versions] = {}
    for change in (each for each in entry["files"] if not each["volatile"]):
        path = change["path"]
        candidates = [files.read(each) for each in (path, backup(entry, path), files.beside(path, "new"))]
        by_digest = {files.digest(each): base64.b64encode(each).decode() for each in candidates if each is not None}
        old = change.get("old", by_digest.get(change["before"]))
        if old is None and change["before"]:
            raise EvictionError(
                "damaged_record",
                f"{backup(entry, path)}, the version of {path} before the trial, is gone. Delete {journal.path} to "
                "keep the trial's settings; state: absent then removes them with all others of this collection.",
            )
        new = change.get("new", by_digest.get(change["after"]))
        left = bool(pending) or path in _left(entry)
        found[names.get(path, path)] = {"old": old, "new": new, "implied": change.get("implied"), "left": left}
    return found


def _left(entry: Entry) -> list[str]:
    return entry.get("left", [change["path"] for change in entry["files"] if change.get("implied") is not None])


def _busy(journal: Journal, remedy: str) -> EvictionError:
    return EvictionError("node_busy", f"A change to the {journal.subject} is still pending in {journal.path}. {remedy}")
