"""Whether a unit's next start would read what its last one did.

`watched` names what a start reads besides the unit: a mapping of the `unit`, its `paths`, its `folders`, and those
of their files that are `generated` anew at each start.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from . import files, processes, systemd, units
from .errors import EvictionError
from .kubelet_facts import CLOCK_TICK, Remembered, Watched, own_unit_file

#: In /run, as it describes one process and is worthless after a reboot.
MEMORY = "/run/headroom-eviction/kubelet.started.json"
FORMAT = 1

_SUFFIXES = (".conf", ".yaml", ".yml")
_COMMENT = re.compile(r"""^\s*#.*|^([^"'#]*?)\s+#.*""")
#: These only hand over to another program, and the system updates them all the time.
_RUNNERS = ("sh", "bash", "dash", "env", "nice", "chrt", "taskset", "numactl", "snap")
#: What systemd gives a process unasked.
_SUPPLIED = re.compile(
    r"INVOCATION_ID|JOURNAL_STREAM|NOTIFY_SOCKET|MAINPID|PIDFILE|FDSTORE|LOG_NAMESPACE|USER|LOGNAME|HOME|SHELL|TERM"
    r"|PATH|TMPDIR|(SYSTEMD|WATCHDOG|LISTEN|MEMORY_PRESSURE)_\w+|\w+_DIRECTORY"
)
#: The locale, which is often set after the services have started, and which Go programs ignore.
_LOCALE = re.compile(r"LANG|LANGUAGE|LC_\w+")


def changed_at(path: str) -> float:
    """When the path last came to mean something else; 0 if it is missing. Unlike mtime, ctime cannot be set back."""
    try:
        latest = os.stat(path).st_ctime
    except (FileNotFoundError, NotADirectoryError):
        return 0.0
    while path != os.path.dirname(path):
        if os.path.islink(path):
            latest = max(latest, os.lstat(path).st_ctime)
        path = os.path.dirname(path)
    return latest


def listing(folder: str) -> Iterator[str]:
    """A folder's configuration files in the kubelet's order: by name, entering each subfolder where it sorts."""
    if os.path.isdir(folder):
        for entry in sorted(os.scandir(folder), key=lambda each: os.fsencode(each.name)):
            path = os.path.join(folder, entry.name)
            if entry.is_dir(follow_symlinks=False):
                yield from listing(path)
            elif entry.name.lower().endswith(_SUFFIXES):
                yield path


def subfolders(folder: str) -> list[str]:
    """The folder and all below it, whose dates tell of a deleted file."""
    return [folder, *(path for path, _folders, _names in os.walk(folder))]


def fingerprint(watched: Watched) -> dict[str, str]:
    """A digest of each thing that the next start would read. Comments, blank lines and line endings do not count."""
    command = units.next_start(systemd.show(watched["unit"])[0], changed_at)
    found = {**_of_unit(command), command.program: _of_program(command.program)}
    for path in _files(watched):
        if path not in watched["generated"] and (content := files.read(path)) is not None:
            lines = (_COMMENT.sub(r"\1", line).rstrip() for line in content.decode("utf-8-sig", "replace").splitlines())
            found[path] = _digest([line for line in lines if line])
    return found


def changed(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """What was added, removed or altered between two fingerprints."""
    return sorted(name for name in {*then, *now} if then.get(name) != now.get(name))


def _files(watched: Watched) -> list[str]:
    return [*watched["paths"], *(path for folder in watched["folders"] for path in listing(folder))]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _of_unit(command: units.Command) -> dict[str, str]:
    found = {f"the variable {name}": _digest(value) for name, (value, _origin) in _passed_on(command).items()}
    found.update({f"the missing {path}": "" for path in command.missing})
    return {**found, "the command line": _digest([word for word, _origin in command.words])}


def _passed_on(command: units.Command) -> dict[str, tuple[str, str]]:
    """The variables that matter in themselves, and not by the arguments that are made of them."""
    return {name: held for name, held in command.environment.items() if _matters(name, command) and held[0]}


def _matters(name: str, command: units.Command) -> bool:
    return name not in command.used and not _LOCALE.fullmatch(name)


def _of_program(path: str) -> str:
    digest = hashlib.sha256()
    if os.path.basename(path) in _RUNNERS:
        return ""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def remember(watched: Watched) -> None:
    """Note what the unit has just started on. Without the note, later runs are only more cautious."""
    with suppress(OSError, EvictionError):
        unit = systemd.show(watched["unit"])[0]
        command = units.next_start(unit, changed_at)
        paths = [*_files(watched), own_unit_file(unit["Id"])]
        if (main := int(unit["MainPID"])) and not _touched(command, unit["Id"], processes.started_at(main) or 0):
            note = {
                "format": FORMAT,
                "processes": processes.identity(main),
                "unit": {**_of_unit(command), command.program: _of_program(command.program)},
                "files": {path: files.snapshot(path) for path in paths},
                "folders": {folder: list(listing(folder)) for folder in watched["folders"]},
                "changed_at": {path: changed_at(path) for path in paths},
            }
            os.makedirs(os.path.dirname(MEMORY), mode=0o700, exist_ok=True)
            files.write(MEMORY, json.dumps(note).encode(), 0o600)


def recall(main: int) -> Remembered | None:
    """The note of `remember`, if it is about the processes that run now."""
    with suppress(ValueError, KeyError, TypeError, EvictionError):
        note: Any = json.loads(files.read_text(MEMORY))
        if note["format"] == FORMAT and note["processes"] == processes.identity(main):
            return Remembered(
                unit=note["unit"], files=note["files"], folders=note["folders"], changed_at=note["changed_at"]
            )
    return None


def is_script(program: str) -> bool:
    """A script's process has the command line, variables and binary of whatever the script went on to run."""
    with suppress(FileNotFoundError), open(program, "rb") as file:
        return file.read(2) == b"#!"
    return False


def seen_changes(command: units.Command, main: int) -> list[str]:
    """How the process's binary and variables differ from those of the next. Values may be secret, and stay here."""
    running, passed = processes.environment(main), _passed_on(command)
    if not running:  # It has just ended.
        return []
    gone = [name for name, value in running.items() if value and name not in passed and _matters(name, command)]
    return [
        *([f"the program {command.program}"] if is_replaced(main, command.program) else []),
        *(f"the variable {name} in {path}" for name, (value, path) in passed.items() if running.get(name) != value),
        *(f"the removal of the variable {name}" for name in gone if not _SUPPLIED.fullmatch(name)),
        *(f"the missing {path}" for path in command.missing),
    ]


def is_replaced(pid: int, program: str) -> bool:
    """Whether the file holds another program than the process runs."""
    untouched = 0 < changed_at(program) <= (processes.started_at(pid) or 0)
    if untouched and processes.executable(pid) == os.path.realpath(program):
        return False
    return not processes.runs(pid, program)


def presumed_changes(
    command: units.Command, unit: Mapping[str, str], main: int, remembered: Remembered | None
) -> list[str]:
    """Changes to a unit whose process hides how it was started: by the note, or else by the dates of its files."""
    touched = _touched(command, unit["Id"], processes.started_at(main) or 0)
    if remembered:
        then = remembered["unit"]
        program = _of_program(command.program) if command.program in touched else then.get(command.program, "")
        return changed(then, {**_of_unit(command), command.program: program})
    if not touched and command.unloaded and (unit["NeedDaemonReload"] == "yes" or systemd.loaded_at()):
        return [f"the files of {unit['Id']} that systemd has not loaded"]
    return [
        *(f"whatever was written to {path}" for path in touched),
        *(f"the missing {path}" for path in command.missing),
    ]


def _touched(command: units.Command, unit: str, started_at: float) -> list[str]:
    """A folder's date tells of a deleted drop-in."""
    programs = [] if os.path.basename(command.program) in _RUNNERS else [command.program]
    paths = [*programs, *command.read, *units.drop_in_folders(unit)]
    return [path for path in paths if changed_at(path) > started_at + CLOCK_TICK]
