"""Finds the node's kubelet and reads what the controller asks about. Nothing is written, and no YAML is parsed.

No distribution is known here. Each one sends a `Search`, and makes sense of the `Survey` on the controller.
"""

from __future__ import annotations

import glob
import os
import re
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from . import files, host, pending, processes, startup, systemd, units, usage
from .errors import EvictionError
from .kubelet_facts import CHECKPOINTS, OWN_CONFIG_DIR, RECORD, ROOT_DIR, Process, Search, Survey, own_unit_file

SUBJECT = "kubelet"
#: A bound on following leads, which come from the text of the node's files.
_MOST_LEADS = 200


def survey(
    timeout: float,
    services: Sequence[str],
    searches: Sequence[Search],
    paths: Sequence[str],
    given: Sequence[str],
    root_dir: str | None,
) -> dict[str, Any]:
    """The node as a `Survey`, once no other run's change is in flight.

    `paths` are read whatever the searches find. Those `given` by the task are read if the kubelet may be reading them.
    """
    trial = pending.survey(SUBJECT, timeout)
    unit = _find_unit(services)
    command = units.next_start(unit, startup.changed_at)
    if not command.words:
        raise EvictionError("kubelet_not_found", f"{unit['Id']} has no ExecStart.")
    searches = [each for each in searches if re.search(each["applies_to"], f"{unit['Id']} {command.program}")]
    wanted = {name for each in searches for name in each["variables"]}
    found = Survey(
        unit=unit["Id"],
        exec_start=command.line,
        command=[list(each) for each in command.words],
        directory=command.directory,
        variables={name: value for name, (value, _origin) in command.environment.items() if name in wanted},
        needs_reload=unit["NeedDaemonReload"] == "yes" or command.unloaded,
        hostname=socket.gethostname().lower(),
        machine_id=files.read_text("/etc/machine-id").strip(),
        trial=dict(trial) if trial else None,
        unfinished=dict(unfinished) if (unfinished := pending.unfinished(SUBJECT)) else None,
        host=dict(host.facts()),
        has_api_server=any(glob.glob("/etc/kubernetes/manifests/kube-apiserver.*")),
        # Environment files may hold tokens, so only their digests leave the node.
        digests={path: files.digest(files.read(path)) for path in command.read},
    )
    if main := int(unit["MainPID"]):
        _examine_processes(found, unit, command, main)
    else:
        found.stopped = systemd.was_stopped(found.unit)
    if any(each["asks_version"] for each in searches):
        found.version = systemd.run(command.program, "--version")
    elif found.kubelet:
        found.version = systemd.run(f"/proc/{found.kubelet['pid']}/exe", "--version")

    named_root = _follow_leads(found, searches)
    found.root_dir = root_dir or (named_root if named_root.startswith("/") else searches[-1]["root_dir"])
    checkpoints = (f"{found.root_dir}/{name}" for name in CHECKPOINTS.values())
    for path in (*paths, RECORD, own_unit_file(found.unit), OWN_CONFIG_DIR, *checkpoints):
        _read(found, path)
    found.aliases = {path: list(_aliases(found, path)) for path in given}
    for path in given:
        if found.aliases[path] or not found.kubelet:
            _read(found, path)
    found.serving_since = startup.changed_at(f"{found.root_dir}/pod-resources/kubelet.sock")
    measured = usage.measure(found.root_dir)
    found.capacity, found.signals = measured["capacity"], measured["signals"]
    found.host, found.time = {**found.host, **measured["host"]}, time.time()
    return asdict(found)


def _find_unit(services: Sequence[str]) -> dict[str, str]:
    names = [name.removesuffix(".service") + ".service" for name in services]
    loaded = [unit for unit in systemd.show(*names) if unit["LoadState"] == "loaded"]
    candidates = [unit for unit in loaded if unit["ActiveState"] == "active"] or loaded
    if not candidates:
        raise EvictionError(
            "kubelet_not_found", f"This host has none of the units {', '.join(names)}. Name the kubelet's in service."
        )
    if len(candidates) > 1:
        found = ", ".join(unit["Id"] for unit in candidates)
        raise EvictionError("kubelet_not_found", f"Any of {found} could run the kubelet. Name the one in service.")
    return candidates[0]


def _process(pid: int | None) -> Process | None:
    started_at = processes.started_at(pid) if pid else None
    if pid is None or started_at is None:
        return None
    return Process(pid=pid, started_at=started_at, command_line=processes.command_line(pid))


def _examine_processes(found: Survey, unit: dict[str, str], command: units.Command, main: int) -> None:
    found.main, found.kubelet = _process(main), _process(processes.kubelet_of(main))
    found.remembered = startup.recall(main)
    found.presumed_changes = startup.presumed_changes(command, unit, main, found.remembered)
    if not startup.is_script(command.program):
        found.seen_changes = startup.seen_changes(command, main)
    started_as = "".join(found.kubelet["command_line"][:1]) if found.kubelet else ""
    if found.kubelet and started_as != command.program and os.path.basename(command.program) != started_as:
        pid = found.kubelet["pid"]
        path = started_as if os.path.isabs(started_as) else processes.executable(pid)
        found.replaced_kubelet = path if startup.is_replaced(pid, processes.seen_by(pid, path)) else None


def _follow_leads(found: Survey, searches: Sequence[Search]) -> str:
    """Read the files that the command lines and those files seem to name, and return the root folder so named.

    This only saves round trips: the controller asks for whatever it then misses, and hears of any error.
    """
    lines = [
        *(found.kubelet["command_line"] if found.kubelet else ()),
        *(word for word, _origin in found.command),
        *(f"{name}={value}" for name, value in found.variables.items()),
    ]
    leads = [lead for each in searches for lead in each["leads"]]
    texts, waiting = ["\n".join(lines)], [path for each in searches for path in each["paths"]]
    for text in texts:
        for pattern, places in leads:
            waiting += [place.format(hit) for hit in re.findall(pattern, text, re.MULTILINE) for place in places]
        while waiting and len(texts) < _MOST_LEADS:
            with suppress(EvictionError, OSError, ValueError):
                path = os.path.normpath(os.path.join(found.directory, waiting.pop()))
                texts += [files.read_text(each) for each in _read(found, path)]
    return [ROOT_DIR, *re.findall(r"""\broot[-_]dir[=\s]["']?([^\s"']+)""", "\n".join(texts))][-1]


def _read(found: Survey, path: str) -> list[str]:
    """Add a file, or a folder with its configuration files, and return the files that are new to the survey."""
    if path in found.files or path in found.folders:
        return []
    is_folder = os.path.isdir(path)
    paths = list(startup.listing(path)) if is_folder else [path]
    new = {each: files.snapshot(each) for each in paths if each not in found.files}
    found.files.update(new)
    if is_folder:
        found.folders[path] = paths
    found.changed_at.update({each: startup.changed_at(each) for each in new})
    found.changed_at[path] = max(map(startup.changed_at, startup.subfolders(path) if is_folder else [path]))
    return list(new)


def _aliases(found: Survey, path: str) -> Iterator[str]:
    """The surveyed paths by which the kubelet, which may be in a container, would reach this very file or folder."""
    for other in (*found.files, *found.folders):
        with suppress(OSError):
            if os.path.samefile(path, processes.seen_by(found.kubelet["pid"], other) if found.kubelet else other):
                yield other
