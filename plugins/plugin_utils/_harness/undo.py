"""What a test has to take back, written down before it acts, so that the next test finishes what a killed one left."""

from __future__ import annotations

import fcntl
import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from .._k8s import paths
from . import snapshot
from .lab import Lab, eventually

FORMAT = 1
_PREFIX = "test-"
_CONTROLLERS = "cronjobs,jobs,deployments,statefulsets,daemonsets,replicasets"


def _remove_namespace(lab: Lab, name: str) -> None:
    """Its pods go first, as the namespace controller would wait out their grace periods."""
    lab.kubectl("-n", name, "delete", f"{_CONTROLLERS},pods", "--all", "--grace-period=1", "--timeout=2m")
    if (lab.get("namespaces", name) or {}).get("status", {}).get("phase") == "Active":
        lab.api.delete(paths.resource("v1", "namespaces", name))


_STEPS: dict[str, Callable[[Lab, Any], object]] = {
    "namespace": _remove_namespace,
    "node": snapshot.restore,
    "command": lambda lab, command: lab.run(*command),
}


class Undo:
    """Each step is harmless where the test did not get that far, and may be repeated."""

    def __init__(self, lab: Lab, journal: IO[str]) -> None:
        self._lab, self._journal = lab, journal

    def namespace(self) -> str:
        """Create a namespace that goes with all that is in it."""
        name = f"{_PREFIX}{uuid.uuid4().hex[:8]}"
        self._note("namespace", name)
        self._lab.api.create(paths.resource("v1", "namespaces"), {"metadata": {"name": name}})
        eventually(lambda: self._lab.get("serviceaccounts", "default", name), what=f"{name} can have pods")
        return name

    def node(self, name: str) -> None:
        """Put a node's kubelet, labels, annotations, taints and cordon back as they are now."""
        self._note("node", snapshot.save(self._lab, name))

    def command(self, *command: str) -> None:
        """Run a command at the end."""
        self._note("command", command)

    def _note(self, step: str, subject: object) -> None:
        print(json.dumps({"format": FORMAT, "step": step, "subject": subject}), file=self._journal, flush=True)


@contextmanager
def undoing(lab: Lab) -> Iterator[Undo]:
    """Take back what is noted in the block. The journal's lock shows that its test is alive."""
    folder = _folder(lab)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / uuid.uuid4().hex
    with path.open("w") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        path = path.rename(path.with_suffix(".jsonl"))
        try:
            yield Undo(lab, journal)
        finally:
            _replay(lab, path)


@contextmanager
def turn(lab: Lab) -> Iterator[None]:
    """Wait for the test of any other process. It may use every worker, and would put back what this one changes."""
    with (lab.dir / "inventory.yml").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def finish_abandoned(lab: Lab) -> None:
    """Take back what tests left that no longer run, the latest first."""
    for path in sorted(_folder(lab).glob("*.jsonl"), key=os.path.getmtime, reverse=True):
        with path.open() as journal:
            try:
                fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            _replay(lab, path)


def await_namespaces(lab: Lab) -> None:
    """A namespace takes some seconds to go, for which only the end of a session has to wait."""

    def leaving() -> set[str]:
        names = (each["metadata"]["name"] for each in lab.items("namespaces", fields="status.phase=Terminating"))
        return {name for name in names if name.startswith(_PREFIX)}

    own = leaving()
    eventually(lambda: not own & leaving(), what=f"the namespaces {', '.join(own)} have gone")


def _replay(lab: Lab, path: Path) -> None:
    """Every step is tried, the last first. If one fails, the journal stays for the next run."""
    with ExitStack() as steps:
        for entry in map(json.loads, path.read_text().splitlines()):
            steps.callback(_STEPS[entry["step"]], lab, entry["subject"])
    path.unlink()


def _folder(lab: Lab) -> Path:
    return lab.dir / "undo" / lab.identity
