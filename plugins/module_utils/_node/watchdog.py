"""The service that undoes a change which nobody confirmed, or a trial whose time is up.

It is a zip of this package, so it runs without Ansible, and is an enabled unit ordered before the service
that it guards, so it also acts after a reboot. It removes itself when its journal is closed.
"""

from __future__ import annotations

import io
import os
import socket
import sys
import time
import zipfile

from . import files, health, systemd, undo
from .errors import EvictionError
from .journal import STATE, Journal

_UNITS = "/etc/systemd/system"
#: The root slice: a reservation can be enforced on any other, and a full one would keep the undo from forking.
_SLICE = "-.slice"
_UNIT = """\
# headroom.eviction format 1. Exists only while a change to the {subject} is unconfirmed or on trial.
[Unit]
Description=Undo an unconfirmed headroom.eviction change to the {subject}
Before={guarded}
RequiresMountsFor={state}
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStartPre=-"{python}" -I {program} boot {subject}
ExecStart="{python}" -I {program} watch {subject}
Restart=on-failure
RestartSec=5
Slice={slice}
OOMScoreAdjust=-999
"""


def unit_name(subject: str) -> str:
    return f"headroom-eviction-undo-{subject}.service"


def _files(subject: str) -> tuple[str, str, str]:
    """The link that enables the unit, the unit's file, and the program."""
    unit = unit_name(subject)
    return f"{_UNITS}/multi-user.target.wants/{unit}", f"{_UNITS}/{unit}", f"{STATE}/{subject}.undo.pyz"


def _with_staged(subject: str) -> list[str]:
    return [each for path in _files(subject) for each in (files.beside(path, "new"), path)]


def arm(subject: str, guarded: str | None) -> None:
    """Install and start the service. One that is running is replaced by a single job, which outlives this process.

    The start lasts until the program says that it runs, and so fails if it cannot be executed or loaded.
    """
    unit, (link, unit_file, program) = unit_name(subject), _files(subject)
    os.makedirs(STATE, mode=0o700, exist_ok=True)
    files.write(program, _program(), 0o600)
    python, guarded = sys.executable.replace("%", "%%"), guarded or "kubelet.service"
    text = _UNIT.format(subject=subject, guarded=guarded, state=STATE, python=python, program=program, slice=_SLICE)
    files.write(unit_file, text.encode())
    os.makedirs(os.path.dirname(link), exist_ok=True)
    if not os.path.islink(link):
        os.symlink(unit_file, link)
        files.sync_folder(link)
    # systemd reads a new unit when first asked for it. A reload can cut containers off devices, so it is kept for
    # a unit that systemd remembers in another form.
    if systemd.run("systemctl", "show", "--value", "--property=Slice", "--", unit).strip() != _SLICE:
        systemd.reload()
    systemd.restart(unit, 60)


def is_running(subject: str) -> bool:
    return systemd.show(unit_name(subject))[0]["ActiveState"] == "active"


def is_installed(subject: str) -> bool:
    """Whether any part of the service is there, if only the empty folder that is made first."""
    return any(map(os.path.lexists, _with_staged(subject))) or (os.path.isdir(STATE) and not os.listdir(STATE))


def disarm(subject: str) -> None:
    """Stop and remove the service. Left to exit by itself, it might find its program gone and restart for ever."""
    for verb in ("stop", "reset-failed"):
        systemd.run("systemctl", verb, "--", unit_name(subject), check=False)
    _remove(subject)


def _remove(subject: str) -> None:
    for path in _with_staged(subject):
        files.remove(path)
    files.remove_if_empty(STATE)


def _program() -> bytes:
    """A zip of the modules of this package that are loaded, which include all that this one imports."""
    buffer, prefix = io.BytesIO(), f"{__package__}."
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__main__.py", "import sys\nfrom guard.watchdog import main\nmain(*sys.argv[1:])\n")
        archive.writestr("guard/__init__.py", "")
        for name in sorted(name for name in sys.modules if name.startswith(prefix)):
            module = sys.modules[name]
            source = module.__loader__.get_data(module.__file__)  # type: ignore[union-attr]
            archive.writestr(f"guard/{name.removeprefix(prefix)}.py", source)
    return buffer.getvalue()


def main(action: str, subject: str) -> None:
    try:
        (_watch if action == "watch" else _boot)(Journal(subject))
    except EvictionError as error:
        if error.code not in ("damaged_record", "newer_format"):
            raise
        _log(error.message)  # Starting again would not mend it.


def _log(*sentences: str) -> None:
    sys.stdout.write(" ".join(sentences) + "\n")
    sys.stdout.flush()


def _boot(journal: Journal) -> None:
    while (entry := journal.read()) and journal.timer() is None:
        if entry["service"] and health.Service(**entry["service"]).processes():
            return  # Too late to come before the start, so it takes a restart, which `_watch` looks at first.
        _log(f"Undoing change {entry['id']}: the node restarted before it was final.")
        undo.undo_at_boot(journal, entry)


def _report_ready() -> None:
    if address := os.environ.pop("NOTIFY_SOCKET", ""):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd_socket:
            systemd_socket.sendto(b"READY=1", "\0" + address[1:] if address.startswith("@") else address)


def _watch(journal: Journal) -> None:
    _report_ready()
    while True:
        if (seconds := journal.seconds_left()) and os.path.exists(journal.path):
            time.sleep(min(seconds, 0.5))
            continue
        try:
            with journal.locked(1):
                # Whoever held the lock may have finished, or asked for more time.
                entry = journal.read()
                if entry is None:
                    journal.close()
                    _remove(journal.subject)
                    return
                if not journal.seconds_left():
                    _log(f"Undoing change {entry['id']}: its time is up.")
                    outcome = undo.undo(journal, entry, alone=True)
                    if outcome.held:
                        _log("The kubelet was not restarted.", *outcome.held["reasons"])
                    if outcome.problem:
                        _log(outcome.problem)
        except EvictionError as error:
            if error.code != "node_busy":
                raise
