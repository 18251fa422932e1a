"""Puts back what a journal entry changed. It can be repeated after any interruption, and needs no disk space."""

from __future__ import annotations

import os
from contextlib import suppress

from . import cgroups, files, systemd
from .errors import EvictionError
from .journal import Entry


def restore_files(entry: Entry) -> list[str]:
    """Return the files that were left alone because someone else has written them since."""
    foreign = []
    for change in entry["files"]:
        path, old = change["path"], files.beside(change["path"], "old")
        files.remove(files.beside(path, "new"))
        if change["before"] is None:
            files.remove(path)
        elif os.path.exists(old):
            now = files.digest(files.read(path))
            if now in (change["after"], None) or change["force"] or change["volatile"]:
                files.rename(old, path)
            elif now != change["before"]:
                foreign.append(path)
            files.remove(old)
    for folder in reversed(entry["created_folders"]):
        files.remove_if_empty(folder)
    return foreign


def resume_service(entry: Entry, *, booting: bool = False) -> None:
    """Have the service read the restored files."""
    unit = entry["unit"]
    if entry["reload"]:
        systemd.reload()
    if unit is None:
        return
    if booting:
        systemd.run("systemctl", "try-restart", "--no-block", "--", unit)
        return
    cgroups.lift(entry["lift_on_undo"])
    # If it fails on the old files too, trying again cannot help, and an open journal would block the repair.
    with suppress(EvictionError):
        systemd.restart(unit, entry["timeout"])


def undo(entry: Entry, *, booting: bool = False) -> list[str]:
    if not booting and entry["unit"] and (entry["lift_on_undo"] or any(each["volatile"] for each in entry["files"])):
        # A kubelet that is just starting would write its limits and checkpoints again.
        systemd.run("systemctl", "kill", "--kill-who=main", "--", entry["unit"], check=False)
    foreign = restore_files(entry)
    resume_service(entry, booting=booting)
    return foreign
