"""A change to files and a service that ends wholly done or wholly undone, whatever happens to the controller."""

from __future__ import annotations

import base64
import errno
import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

from . import cgroups, files, health, systemd, undo, watchdog
from .errors import EvictionError
from .journal import Entry, Journal

LOCK_WAIT = 10


def apply(
    subject: str,
    id: str,
    changes: Sequence[Mapping[str, Any]],
    expected: Mapping[str, str | None],
    timeout: float,
    confirm_within: float,
    service: Mapping[str, Any] | None = None,
    reload: bool = False,
    lift: Sequence[str] = (),
    lift_on_undo: Sequence[str] = (),
    prune: Sequence[str] = (),
    note: Any = None,
) -> dict[str, Any]:
    """Make the change and leave it armed: unless `confirm` follows in time, the node undoes it.

    `changes` have a `path`, base64 `content` (None deletes), and optionally a `mode` for a new file,
    `force` for one that an undo restores whoever has written it since, and `volatile` for one that the service
    itself rewrites. `expected` holds the digests that the plan rested on.
    `service` is what `health.Service` takes; without it nothing is restarted. `lift` names cgroups to free
    of their limits, and `prune` folders to remove if the confirmed change leaves them empty.
    """
    journal = Journal(subject)
    with journal.locked(LOCK_WAIT):
        if journal.read():
            raise EvictionError("node_busy", f"Another change to the {subject} is pending on this node.")
        for path, wanted in expected.items():
            if files.digest(files.read(path)) != wanted:
                raise EvictionError("node_busy", f"{path} changed while this change was being planned.")
        contents = {os.path.realpath(change["path"]): change for change in changes}
        entry: Entry = {
            "id": id,
            "files": [_describe(path, change) for path, change in contents.items()],
            "created_folders": list(dict.fromkeys(each for path in contents for each in files.missing_folders(path))),
            "unit": service["unit"] if service else None,
            "service": service,
            "reload": reload,
            "lift_on_undo": list(lift_on_undo),
            "prune": list(prune),
            "timeout": timeout,
            "note": note,
        }
        _prepare(journal, entry, contents)
        started = time.time()
        try:
            _swap(entry)
            if reload:
                systemd.reload()
            cgroups.lift(lift)
            processes = health.Service(**service).restart(timeout) if service else []
            journal.undo_in(confirm_within)
        except (EvictionError, OSError) as error:
            failure = error if isinstance(error, EvictionError) else _write_failure(error)
            outcome = _undo(journal, entry)
            raise EvictionError(failure.code, f"{failure.message} {outcome['summary']}", **outcome["result"]) from None
    return {"started": started, "processes": processes}


def confirm(subject: str, id: str, processes: Sequence[int] = (), trial_seconds: float | None = None) -> dict[str, Any]:
    """Make the change final, or a trial. `processes` are those that were verified, and must still be running."""
    journal = Journal(subject)
    with journal.locked(LOCK_WAIT):
        entry = journal.read()
        if entry is None or entry["id"] != id:
            raise EvictionError(
                "undone_by_node", "The node undid the change before it was confirmed.", rolled_back=True
            )
        if processes:
            health.Service(**entry["service"]).require_same(processes, os.stat(journal.path).st_mtime)
        if trial_seconds is not None:
            journal.undo_in(trial_seconds, trial=True)
            return {}
        journal.close()
        for change in entry["files"]:
            files.remove(files.beside(change["path"], "old"))
        for folder in entry["prune"]:
            files.remove_if_empty(folder)
        watchdog.disarm(subject)
    return {}


def roll_back(subject: str, id: str, timeout: float) -> dict[str, Any]:
    """Undo the change now, unless the node already has."""
    journal = Journal(subject)
    with journal.locked(timeout):
        entry = journal.read()
        if entry is None or entry["id"] != id:
            return {"summary": "The node has restored its previous files.", "result": {"rolled_back": True}}
        return _undo(journal, entry)


def await_settled(subject: str, timeout: float) -> dict[str, Any] | None:
    """Wait for another run's change to be confirmed or undone, and return the trial in progress, if any."""
    journal = Journal(subject)
    if journal.read():
        watchdog.wake(subject)
    deadline = time.monotonic() + timeout
    while (status := journal.status()) and not (status["trial"] and status["seconds_left"] > 0):
        if status["seconds_left"] > 0:
            deadline = time.monotonic() + status["seconds_left"] + timeout
        if time.monotonic() > deadline:
            raise EvictionError(
                "node_busy",
                f"A change to the {subject} is still pending in {journal.path}. "
                f"See journalctl -u headroom-eviction-undo-{subject} on the node.",
            )
        time.sleep(0.2)
    return status


def _content(change: Mapping[str, Any]) -> bytes | None:
    return None if change["content"] is None else base64.b64decode(change["content"])


def _describe(path: str, change: Mapping[str, Any]) -> dict[str, Any]:
    before, after = files.digest(files.read(path)), files.digest(_content(change))
    marks = {name: bool(change.get(name)) for name in ("force", "volatile")}
    return {"path": path, "before": before, "after": after, **marks}


def _prepare(journal: Journal, entry: Entry, changes: Mapping[str, Mapping[str, Any]]) -> None:
    """Do all that needs disk space, so that what follows, and its undo, are renames only."""
    try:
        for path in changes:
            files.remove(files.beside(path, "old"))
        # Due at once: the watchdog acts as soon as this process lets go of the lock without asking for time.
        journal.undo_in(0)
        watchdog.arm(journal.subject, entry["unit"])
        journal.write(entry)
        for folder in entry["created_folders"]:
            os.makedirs(folder, mode=0o755, exist_ok=True)
        for path, change in changes.items():
            if os.path.exists(path):
                os.link(path, files.beside(path, "old"))
                files.sync_folder(path)
            if (content := _content(change)) is not None:
                files.stage(path, content, change.get("mode", 0o644))
    except (EvictionError, OSError) as error:
        undo.restore_files(entry)
        watchdog.disarm(journal.subject)
        failure = error if isinstance(error, EvictionError) else _write_failure(error)
        raise EvictionError(failure.code, f"{failure.message} Nothing was changed.") from None


def _swap(entry: Entry) -> None:
    for change in entry["files"]:
        if change["after"] is None:
            files.remove(change["path"])
        else:
            files.rename(files.beside(change["path"], "new"), change["path"])


def _undo(journal: Journal, entry: Entry) -> dict[str, Any]:
    """Undo and say how that went. If restoring fails, the watchdog stays armed and keeps trying."""
    journal.undo_in(0)
    began = time.time()
    try:
        foreign = undo.undo(entry)
    except (EvictionError, OSError) as error:
        summary = f"Undoing the change failed too, and the node keeps trying: {error}"
        return {"summary": summary, "result": {"rolled_back": False, "changed": True}}
    watchdog.disarm(journal.subject)
    summary, recovered = "The previous files are back.", True
    if foreign:
        summary += f" Only {', '.join(foreign)} stays as someone else has since written it."
    if entry["service"]:
        try:
            health.Service(**entry["service"]).await_stable(began, entry["timeout"])
            summary += " The kubelet is running on them."
        except EvictionError as error:
            summary, recovered = f"{summary} But the kubelet fails on those as well: {error.message}", False
    return {"summary": summary, "result": {"rolled_back": True, "recovered": recovered}}


def _write_failure(error: OSError) -> EvictionError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return EvictionError("disk_full", f"There is no space left to write {error.filename or 'the new files'}.")
    return EvictionError("write_failed", f"Cannot write {error.filename or 'the new files'}: {error.strerror}.")
