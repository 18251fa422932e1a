"""What a node can see by itself that speaks against restarting its kubelet on the previous files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from . import cgroups, files, health, host, outline, processes, readmission, systemd
from .errors import EvictionError
from .journal import Baseline, Conditions, Entry

_SUFFIXES = (".conf", ".yaml", ".yml")


def baseline(conditions: Conditions, service: health.Service) -> Baseline:
    return {"inputs": _inputs(conditions), "pods": _pods(conditions), "processes": service.processes()}


class Lookout:
    """Made before the files are restored, which changes their dates, and asked afterwards."""

    def __init__(self, entry: Entry, service: health.Service) -> None:
        self._conditions, self._baseline = entry["conditions"], entry["baseline"]
        self._service = service
        self.processes = service.processes()
        started = processes.started_at(self.processes[-1]) if self.processes else None
        unloaded = systemd.show(service.unit)[0]["NeedDaemonReload"] == "yes"
        paths = {*self._baseline["inputs"], *_paths(self._conditions), *self._conditions["programs"]}
        #: If someone has restarted the kubelet on an edit, that edit is known to start.
        self._read = {path for path in paths if started and not unloaded and _touched(path) < started}

    def reasons(self, left: Sequence[str], given: Sequence[str]) -> list[str]:
        """Nothing is a reason to spare a kubelet that does not work."""
        reasons = [f"Others have edited {path} so that our values cannot be told from theirs." for path in left]
        reasons += [*given, *self._hazards()]
        return reasons if reasons and self._service.is_up() else []

    def _hazards(self) -> Iterator[str]:
        conditions, then = self._conditions, self._baseline["inputs"]
        now = _inputs(conditions)
        if unread := sorted(path for path in {*then, *now} - self._read if then.get(path) != now.get(path)):
            yield f"A restart would also bring in others' changes to {', '.join(unread)}."
        yield from host.start_problems(conditions["host"])
        for path, cgroup in cgroups.inspect(conditions["cgroups"]).items():
            if cgroup["missing"]:
                yield f"The kubelet would exit, as the cgroup {path} is gone."
        if conditions["shrinks"] and (arrived := sorted({*_pods(conditions)} - {*self._baseline["pods"]})):
            yield f"Allocatable would shrink, and pods that may not fit have arrived (UID {', '.join(arrived[:5])})."
        if (kubeconfig := conditions["kubeconfig"]) and (
            pods := readmission.rejected(kubeconfig, conditions["node"], conditions["extended_resources"])
        ):
            yield f"A restarted kubelet would reject {', '.join(pods[:10])}."


def _paths(conditions: Conditions) -> list[str]:
    listed = [
        os.path.join(folder, name)
        for top in conditions["folders"]
        for folder, _, names in os.walk(top)
        for name in names
        if name.endswith(_SUFFIXES)
    ]
    generated = tuple(f"{each}/" for each in conditions["generated"])
    return [path for path in (*conditions["paths"], *listed) if not f"{path}/".startswith(generated)]


def _inputs(conditions: Conditions) -> dict[str, str]:
    """A fingerprint of each file that a start reads. Files that do not exist are left out."""
    found = {path: _fingerprint(path) for path in _paths(conditions)}
    for path in filter(os.path.exists, conditions["programs"]):
        status = os.stat(path)
        found[path] = f"{os.path.realpath(path)} {status.st_size} {status.st_mtime}"
    return {path: mark for path, mark in found.items() if mark}


def _fingerprint(path: str) -> str | None:
    """Comments and blank lines do not count. Only YAML has comments at the end of a line."""
    try:
        content = files.read(path)
    except (EvictionError, OSError):
        return "unreadable"
    if content is None:
        return None
    lines = content.decode("utf-8-sig", errors="backslashreplace").splitlines()
    if path.endswith((".yaml", ".yml")):
        lines = [outline.code_of(line) for line in lines]
    return files.digest("\n".join(line for line in lines if line.strip()[:1] not in ("", "#")).encode())


def _touched(path: str) -> float:
    """When the file last changed, was moved into place or went. A program can backdate its mtime, but not this."""
    if not os.path.exists(path):
        return _touched(os.path.dirname(path))
    return max(os.stat(path).st_ctime, os.lstat(path).st_ctime)


def _pods(conditions: Conditions) -> list[str]:
    """The kubelet keeps a folder for each of its pods, named by the UID."""
    folder = conditions["pods_folder"]
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []
