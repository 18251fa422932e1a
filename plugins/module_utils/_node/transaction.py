"""A change to files and a service that ends wholly done or wholly undone, whatever happens to the controller."""

from __future__ import annotations

import base64
import errno
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypedDict

from . import cgroups, files, hazards, health, startup, systemd, undo, watchdog
from .errors import EvictionError
from .journal import Conditions, Entry, FileChange, Journal, ServiceFields, backup

LOCK_WAIT = 10


class _Write(TypedDict):
    path: str
    content: str | None  # base64; None deletes


class Write(_Write, total=False):
    """One file to change. `mode` is that of a new file; `FileChange` explains the rest."""

    mode: int
    force: bool
    volatile: bool
    implied: dict[str, dict[str, str]]


class Applied(TypedDict):
    started: float
    processes: list[int]


class Undone(TypedDict):
    """How an undo went: in sentences, and as keys of the task's result."""

    began: float
    summary: str
    result: dict[str, bool]


def apply(
    subject: str,
    id: str,
    changes: Sequence[Write],
    expected: Mapping[str, str | None],
    timeout: float,
    confirm_within: float,
    service: ServiceFields | None = None,
    conditions: Conditions | None = None,
    replaces: str | None = None,
    reload: bool = False,
    lift: Sequence[str] = (),
    lift_on_undo: Sequence[str] = (),
    prune: Sequence[str] = (),
    note: Any = None,
) -> Applied:
    """Make the change and leave it armed: unless `confirm` follows in time, the node undoes it.

    `expected` holds the digests that the plan rested on. Without `service` nothing is restarted. `replaces` is the
    id of a trial that ends with this change, and goes on if it is undone. `lift` names cgroups to free of their
    limits, and `prune` folders to remove if the confirmed change leaves them empty.
    """
    journal = Journal(subject)
    with journal.locked(LOCK_WAIT):
        trial = journal.read()
        if (trial["id"] if trial else None) != replaces:
            raise EvictionError("node_busy", f"Another change to the {subject} began or ended on this node meanwhile.")
        for path, wanted in expected.items():
            if files.digest(files.read(path)) != wanted:
                raise EvictionError("node_busy", f"{path} changed while this change was being planned.")
        writes = {os.path.realpath(change["path"]): change for change in changes}
        entry: Entry = {
            "id": id,
            "files": [_describe(path, change) for path, change in writes.items()],
            "created_folders": list(dict.fromkeys(each for path in writes for each in files.missing_folders(path))),
            "unit": service["unit"] if service else None,
            "service": service,
            "reload": reload,
            "lift_on_undo": list(lift_on_undo),
            "prune": [*prune, *reversed(trial["created_folders"] if trial else [])],
            "timeout": timeout,
            "note": note,
        }
        if trial:
            paths = [change["path"] for change in trial["files"]]
            entry["suspends"] = {"due": time.monotonic() + journal.seconds_left(), "paths": paths}
        if service and conditions:
            entry["conditions"], entry["baseline"] = conditions, hazards.baseline(conditions, health.Service(**service))
            if lift:  # Only a restart sets lifted limits again, so an undo must not spare these processes one.
                entry["baseline"]["processes"] = []
        _prepare(journal, entry, writes, trial)
        started = time.time()
        try:
            _swap(entry)
            if reload:
                systemd.reload()
            cgroups.lift(lift)
            processes = health.Service(**service).restart(timeout) if service else []
            if service and conditions:
                startup.remember(conditions["watched"])
            journal.undo_in(confirm_within)
        except (EvictionError, OSError) as error:
            failure, undone = _failure(error), _undo(journal, entry)
            details = {**undone["result"], **({"restarted_at": started} if service else {})}
            raise EvictionError(failure.code, f"{failure.message} {undone['summary']}", **details) from None
    return {"started": started, "processes": processes}


def confirm(subject: str, id: str, processes: Sequence[int] = (), trial_seconds: float | None = None) -> None:
    """Make the change final, or a trial. `processes` are those that were verified, and must still be running."""
    journal = Journal(subject)
    with journal.locked(LOCK_WAIT):
        entry = journal.read()
        if entry is None or entry["id"] != id:
            undone = _undone_alone(journal, id)
            raise EvictionError(
                "undone_by_node", f"The confirmation came too late. {undone['summary']}", **undone["result"]
            )
        if processes and entry["service"]:
            health.Service(**entry["service"]).require_same(processes, os.stat(journal.path).st_mtime)
        if trial_seconds is not None:
            journal.undo_in(trial_seconds, trial=True)
            journal.forget_unfinished()
            return
        for change in entry["files"]:
            files.remove(backup(entry, change["path"]))
        for path in entry["suspends"]["paths"] if "suspends" in entry else ():
            files.remove(files.beside(path, "old"))
            files.remove(files.beside(path, "new"))
        for folder in entry["prune"]:
            files.remove_if_empty(folder)
        journal.forget_unfinished()
        journal.close()
        watchdog.disarm(subject)


def roll_back(subject: str, id: str, timeout: float, hold: Sequence[str] | None = None, judged: bool = False) -> Undone:
    """Undo the change now, unless the node already has. `undo.undo` explains `hold` and `judged`."""
    journal = Journal(subject)
    with journal.locked(max(timeout, undo.PATIENCE)):
        entry = journal.read()
        if entry is None or entry["id"] != id:
            return _undone_alone(journal, id)
        return _undo(journal, entry, hold, judged)


def rearm(subject: str) -> None:
    """Start the undo service of a pending change again, after someone has stopped or removed it."""
    journal = Journal(subject)
    with journal.locked(LOCK_WAIT):
        if entry := journal.read():
            watchdog.arm(subject, entry["unit"])


def _describe(path: str, write: Write) -> FileChange:
    old, new = files.read(path), write["content"]
    return {
        "path": path,
        "before": files.digest(old),
        "after": None if new is None else files.digest(base64.b64decode(new)),
        "force": write.get("force", False),
        "volatile": write.get("volatile", False),
        "old": None if old is None else base64.b64encode(old).decode(),
        "new": new,
        "mode": write.get("mode", 0o644),
        "implied": write.get("implied"),
    }


def _prepare(journal: Journal, entry: Entry, writes: Mapping[str, Write], trial: Entry | None) -> None:
    """Do all that needs disk space, so that what follows, and its undo, are renames only."""
    try:
        for path in writes:
            files.remove(backup(entry, path))
        # Due at once: the watchdog acts as soon as this process lets go of the lock without asking for time.
        journal.undo_in(0)
        watchdog.arm(journal.subject, entry["unit"] or (trial["unit"] if trial else None))
        if trial:
            journal.suspend()
        journal.write(entry)
        for folder in entry["created_folders"]:
            os.makedirs(folder, mode=0o755, exist_ok=True)
        for path, write in writes.items():
            if os.path.exists(path):
                os.link(path, backup(entry, path))
                files.sync_folder(path)
            if write["content"] is not None:
                files.stage(path, base64.b64decode(write["content"]), write.get("mode", 0o644))
    except (EvictionError, OSError) as error:
        _abandon(journal, entry)
        failure = _failure(error)
        raise EvictionError(failure.code, f"{failure.message} Nothing was changed.") from None


def _abandon(journal: Journal, entry: Entry) -> None:
    """Clear away a change that has not replaced any file yet."""
    for change in entry["files"]:
        for path in (files.beside(change["path"], "new"), backup(entry, change["path"])):
            with suppress(OSError):
                files.remove(path)
    for folder in reversed(entry["created_folders"]):
        files.remove_if_empty(folder)
    if "suspends" in entry:
        journal.resume(entry["suspends"])
    else:
        journal.close()
        watchdog.disarm(journal.subject)


def _swap(entry: Entry) -> None:
    for change in entry["files"]:
        if change["after"] is None:
            files.remove(change["path"])
        else:
            files.rename(files.beside(change["path"], "new"), change["path"])


def _undo(journal: Journal, entry: Entry, hold: Sequence[str] | None = None, judged: bool = False) -> Undone:
    """Undo and say how that went. If restoring fails, the watchdog stays armed and keeps trying."""
    journal.undo_in(0)
    began = time.time()
    try:
        outcome = undo.undo(journal, entry, hold=hold, judged=judged)
    except (EvictionError, OSError) as error:
        summary = f"Undoing the change failed too, and the node keeps trying: {error}"
        return {"began": began, "summary": summary, "result": {"rolled_back": False, "changed": True}}
    if "suspends" not in entry:
        watchdog.disarm(journal.subject)
    said = ["The trial's files are back, and it goes on." if "suspends" in entry else "The previous files are back."]
    result = {"rolled_back": True, "recovered": True}
    if outcome.left:
        said.append(f"Only {', '.join(outcome.left)} stays as someone else has since written it.")
        result["changed"] = True
    if outcome.held:
        said += ["The kubelet was left running on the new settings.", *outcome.held["reasons"]]
        said.append("Once that is dealt with, run the task again, or with state: no_trial.")
        result.update(recovered=False, changed=True)
    elif outcome.problem:
        said.append(f"But the kubelet fails on those as well: {outcome.problem}")
        result.update(recovered=False, changed=True)
    elif entry["service"]:
        said.append("The kubelet is running on them.")
    return {"began": began, "summary": " ".join(said), "result": result}


def _undone_alone(journal: Journal, id: str) -> Undone:
    summary, result = "The node has restored its previous files.", {"rolled_back": True}
    if (unfinished := journal.unfinished()) and unfinished["id"] == id:
        summary += " It could not finish the undo; kubelet_eviction_info says why."
        result["changed"] = True
    return {"began": 0, "summary": summary, "result": result}


def _failure(error: EvictionError | OSError) -> EvictionError:
    if isinstance(error, EvictionError):
        return error
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return EvictionError("disk_full", f"There is no space left to write {error.filename or 'the new files'}.")
    return EvictionError("write_failed", f"Cannot write {error.filename or 'the new files'}: {error.strerror}.")
