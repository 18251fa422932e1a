"""The service that undoes a change which nobody confirmed, or a trial whose time is up.

It is a zip of this package, so it runs without Ansible, and is an enabled unit ordered before the service
that it guards, so it also acts after a reboot. It removes itself when its journal is closed.
"""

from __future__ import annotations

import io
import os
import sys
import time
import zipfile
from importlib import import_module

from . import files, systemd
from .errors import EvictionError
from .journal import STATE, Journal
from .undo import undo

_MODULES = ("cgroups", "errors", "files", "journal", "systemd", "undo", "watchdog")
_UNITS = "/etc/systemd/system"
_UNIT = """\
# headroom.eviction format 1. Exists only while a change to the {subject} is unconfirmed or on trial.
[Unit]
Description=Undo an unconfirmed headroom.eviction change to the {subject}
Before={guarded}
RequiresMountsFor={state}
StartLimitIntervalSec=0

[Service]
ExecStartPre=-"{python}" -I {program} boot {subject}
ExecStart="{python}" -I {program} watch {subject}
Restart=on-failure
RestartSec=5
"""


def _names(subject: str) -> tuple[str, str, str, str]:
    """The unit's name, its file, the link that enables it, and the program."""
    unit = f"headroom-eviction-undo-{subject}.service"
    return unit, f"{_UNITS}/{unit}", f"{_UNITS}/multi-user.target.wants/{unit}", f"{STATE}/{subject}.undo.pyz"


def arm(subject: str, guarded: str | None) -> None:
    unit, unit_file, link, program = _names(subject)
    os.makedirs(STATE, mode=0o700, exist_ok=True)
    files.write(program, _program(), 0o600)
    text = _UNIT.format(
        subject=subject, guarded=guarded or "kubelet.service", state=STATE, python=sys.executable, program=program
    )
    files.write(unit_file, text.encode())
    os.makedirs(os.path.dirname(link), exist_ok=True)
    files.remove(link)
    os.symlink(unit_file, link)
    files.sync_folder(link)
    # systemd reads a new unit when first asked for it. A reload is avoided, as it can cut containers off devices.
    systemd.run("systemctl", "restart", "--", unit)


def wake(subject: str) -> None:
    """Start the watchdog again if someone has stopped it, as its change would else stay pending for ever."""
    systemd.run("systemctl", "start", "--no-block", "--", _names(subject)[0], check=False)


def disarm(subject: str) -> None:
    """Close the journal. A running watchdog notices and exits."""
    Journal(subject).close()
    _, unit_file, link, program = _names(subject)
    for path in (link, unit_file, program):
        files.remove(path)
    files.remove_if_empty(STATE)


def _program() -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("__main__.py", "import sys\nfrom guard.watchdog import main\nmain(*sys.argv[1:])\n")
        archive.writestr("guard/__init__.py", "")
        for name in _MODULES:
            module = import_module(f".{name}", __package__)
            source = module.__loader__.get_data(module.__file__)  # type: ignore[union-attr]
            archive.writestr(f"guard/{name}.py", source)
    return buffer.getvalue()


def main(action: str, subject: str) -> None:
    journal = Journal(subject)
    if action == "watch":
        _watch(journal)
    elif (entry := journal.read()) and journal.timer() is None:
        print(f"Undoing change {entry['id']}: the node restarted before it was final.")
        undo(entry, booting=True)
        journal.close()


def _watch(journal: Journal) -> None:
    while True:
        status = journal.status()
        if status and status["seconds_left"] > 0:
            time.sleep(min(status["seconds_left"], 0.5))
            continue
        try:
            with journal.locked(1):
                # Whoever held the lock may have finished, or asked for more time.
                entry, status = journal.read(), journal.status()
                if entry and status and status["seconds_left"] > 0:
                    continue
                if entry:
                    print(f"Undoing change {entry['id']}: its time is up.", flush=True)
                    undo(entry)
                disarm(journal.subject)
                return
        except EvictionError as error:
            if error.code != "node_busy":
                raise
