"""What a node can see by itself that speaks against restarting its kubelet on the previous files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from . import cgroups, health, host, processes, readmission, startup, systemd, units
from .errors import EvictionError
from .journal import Baseline, Conditions, Entry


def baseline(conditions: Conditions, service: health.Service) -> Baseline:
    return {"inputs": _inputs(conditions), "pods": _pods(conditions), "processes": service.processes()}


class Lookout:
    """Made before the files are restored, which changes their dates, and asked afterwards."""

    def __init__(self, entry: Entry, service: health.Service) -> None:
        self._conditions, self._baseline = entry["conditions"], entry["baseline"]
        self._service = service
        self.processes = service.processes()
        started = processes.started_at(self.processes[-1]) if self.processes else None
        #: What someone has restarted the kubelet on is known to start.
        self._read: set[str] = set()
        with suppress(EvictionError, OSError):
            self._read = _read_at(started, self._conditions, self._baseline) if started else set()

    def reasons(self, left: Sequence[str], given: Sequence[str] | None) -> list[str]:
        """Nothing is a reason to spare a kubelet that does not work. `given` is None if no controller has looked."""
        reasons = [f"Others have edited {path} so that our values cannot be told from theirs." for path in left]
        try:
            reasons += [*(given or ()), *self._hazards()]
        except (EvictionError, OSError) as error:
            reasons.append(f"Something that a start reads cannot be read: {error}")
        if given is None and self.processes:
            reasons += self._rejections()
        return reasons if reasons and self._service.is_up() else []

    def _hazards(self) -> Iterator[str]:
        conditions = self._conditions
        yield from conditions["objections"]
        changed = startup.changed(self._baseline["inputs"], _inputs(conditions))
        if unread := [name for name in changed if name not in self._read]:
            yield f"A restart would also bring in others' changes to {', '.join(unread)}."
        yield from host.start_problems(conditions["host"])
        for path, cgroup in cgroups.inspect(conditions["cgroups"]).items():
            if cgroup["missing"]:
                yield f"The kubelet would exit, as the cgroup {path} is gone."
        if conditions["shrinks"] and (arrived := sorted({*_pods(conditions)} - {*self._baseline["pods"]})):
            yield f"Allocatable would shrink, and pods that may not fit have arrived (UID {', '.join(arrived[:5])})."

    def _rejections(self) -> Iterator[str]:
        conditions = self._conditions
        if not (conditions["kubeconfig"] and _pods(conditions)):
            return
        try:
            pods = readmission.rejected(conditions["kubeconfig"], conditions["node"], conditions["extended_resources"])
        except EvictionError as error:
            yield error.message
        else:
            yield from [f"A restarted kubelet would reject {', '.join(pods[:10])}."] if pods else ()


def _inputs(conditions: Conditions) -> dict[str, str]:
    """The unit's files count as a whole, since any of their settings could keep it from starting."""
    watched = conditions["watched"].copy()
    watched["paths"] = [*watched["paths"], *units.unit_files(systemd.show(watched["unit"])[0])]
    return startup.fingerprint(watched)


def _read_at(started: float, conditions: Conditions, baseline: Baseline) -> set[str]:
    """The inputs that have not changed since the running kubelet started."""
    unit = systemd.show(conditions["watched"]["unit"])[0]
    command = units.next_start(unit, startup.changed_at)
    if unit["NeedDaemonReload"] == "yes" or command.unloaded:
        return set()
    of_unit = max(map(_touched, (*command.read, *units.drop_in_folders(unit["Id"]))))
    names = {*baseline["inputs"], *_inputs(conditions)}
    return {name for name in names if (_touched(name) if name.startswith("/") else of_unit) < started}


def _touched(path: str) -> float:
    """For a file that is missing, its folder tells when it may have gone."""
    return startup.changed_at(path) or (_touched(os.path.dirname(path)) if path != "/" else 0.0)


def _pods(conditions: Conditions) -> list[str]:
    """The kubelet keeps a folder for each of its pods, named by the UID."""
    folder = conditions["pods_folder"]
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []
