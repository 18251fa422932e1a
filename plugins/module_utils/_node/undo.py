"""Puts back what a journal entry changed. It can be repeated after any interruption.

It needs disk space only for a file that others have edited since, from which it takes out our values alone.
"""

from __future__ import annotations

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass

from . import cgroups, files, hazards, health, outline, startup, systemd
from .errors import EvictionError
from .journal import Entry, FileChange, Held, Journal, backup

#: The least time that the kubelet gets to come back, however short the timeout of the change was.
PATIENCE = 120


@dataclass(frozen=True)
class Outcome:
    left: list[str]  # the files that may still hold the change
    held: Held | None = None  # set if the kubelet was left running on the changed settings
    problem: str | None = None  # why it did not come back


def undo(
    journal: Journal, entry: Entry, *, hold: Sequence[str] | None = None, judged: bool = False, alone: bool = False
) -> Outcome:
    """Restore the files, restart the service unless something speaks against it, and close the journal.

    `hold` gives a controller's reasons not to restart, if one has looked at the pods. With `judged` the node looks for
    none of its own. A node that is `alone` does not start a service that someone has stopped.
    """
    service = health.Service(**entry["service"]) if entry["service"] else None
    lookout = hazards.Lookout(entry, service) if service and "baseline" in entry and not judged else None
    left = restore_files(entry, volatile=False)
    if entry["reload"]:
        systemd.reload()
    if service is None:
        outcome = Outcome(left)
    elif lookout and lookout.processes and service.processes() == entry["baseline"]["processes"]:
        restore_files(entry, volatile=True)
        outcome = Outcome(left)  # The change was cut short before its restart.
    elif alone and systemd.was_stopped(service.unit):
        restore_files(entry, volatile=True)
        cgroups.lift(entry["lift_on_undo"])
        outcome = Outcome(left, problem=f"Someone has stopped {service.unit}, so it was not started.")
    elif lookout and (reasons := lookout.reasons(left, hold)):
        restore_files(entry, volatile=True)
        cgroups.lift(entry["lift_on_undo"])
        outcome = Outcome(left, {"reasons": reasons, "processes": lookout.processes})
    else:
        outcome = Outcome(left, problem=_restart(entry, service))
    _conclude(journal, entry, outcome)
    return outcome


def undo_at_boot(journal: Journal, entry: Entry) -> None:
    """The service has yet to start, and no limit of its cgroups has outlasted the reboot."""
    left = restore_files(entry, volatile=False)
    restore_files(entry, volatile=True)
    if entry["reload"]:
        systemd.reload()
    if entry["unit"]:
        systemd.run("systemctl", "try-restart", "--no-block", "--", entry["unit"])
    _conclude(journal, entry, Outcome(left), booting=True)


def restore_files(entry: Entry, *, volatile: bool) -> list[str]:
    """Restore the files that the service rewrites, or the others. Return those that may still hold the change."""
    chosen = [change for change in entry["files"] if change["volatile"] == volatile]
    left = [change["path"] for change in chosen if not _restore(change, backup(entry, change["path"]))]
    for folder in reversed(entry["created_folders"]):
        files.remove_if_empty(folder)
    return left


def _restore(change: FileChange, old: str) -> bool:
    path, restored = change["path"], True
    files.remove(files.beside(path, "new"))
    now = files.read(path)
    if change["before"] is None:
        files.remove(path)
    elif now is None or files.digest(now) == change["after"] or change["force"] or change["volatile"]:
        if os.path.exists(old):
            files.rename(old, path)
        elif files.digest(now) != change["before"] and (content := change.get("old")) is not None:
            # Someone has tidied the link away, or a confirmation was cut short.
            os.makedirs(os.path.dirname(path), mode=0o755, exist_ok=True)
            files.write(path, base64.b64decode(content), change["mode"])
    elif files.digest(now) != change["before"]:
        restored = _take_back(change, now)
    files.remove(old)
    return restored


def _take_back(change: FileChange, now: bytes) -> bool:
    old, new, implied = change.get("old"), change.get("new"), change.get("implied")
    if old is None or new is None or implied is None:
        return False
    merged = outline.take_back(base64.b64decode(old), base64.b64decode(new), now, implied)
    if merged is not None and merged != now:
        files.write(change["path"], merged)
    return merged is not None


def _restart(entry: Entry, service: health.Service) -> str | None:
    if entry["lift_on_undo"] or any(change["volatile"] for change in entry["files"]):
        # A kubelet that is just starting would write its limits and checkpoints again.
        systemd.run("systemctl", "kill", "--kill-who=main", "--", service.unit, check=False)
    restore_files(entry, volatile=True)
    cgroups.lift(entry["lift_on_undo"])
    try:
        service.restart(max(entry["timeout"], PATIENCE))
    except EvictionError as error:  # Trying again cannot help, and an open journal would block the repair.
        return error.message
    if "conditions" in entry:
        startup.remember(entry["conditions"]["watched"])
    return None


def _conclude(journal: Journal, entry: Entry, outcome: Outcome, *, booting: bool = False) -> None:
    if "suspends" in entry:
        journal.resume(entry["suspends"], booting=booting)
    elif outcome.held or (outcome.left and entry["service"]):
        journal.set_aside(entry, outcome.left, outcome.held)
    else:
        journal.close()
