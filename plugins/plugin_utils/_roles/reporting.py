"""What the roles that report have in common."""

from __future__ import annotations

import posixpath
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ansible import constants

from .._k8s.task import Task
from .._policy.variables import HostVariables
from .._report import words
from .._report.build import deliver
from .._report.model.report import Report
from .._rollout.model.run import UNREACHABLE, Outcomes
from .._values import lenient

#: Where the files go on `eviction_report_host` unless a directory is given: under the login's home.
DEFAULT_REMOTE_DIRECTORY = "~/eviction-reports"


@dataclass
class Reporting:
    """One report in the making. `lines` and `outcomes` are for the summary, and `transfer` for the copying task."""

    task: Task
    name: str
    #: The host whose variables speak for the whole report.
    host: HostVariables
    hosts: Sequence[HostVariables]
    show: Callable[[str], None]
    lines: list[str] = field(default_factory=list)
    outcomes: Outcomes = field(default_factory=dict)
    transfer: dict[str, str] | None = None

    def publish(self, report: Report) -> dict[str, Any]:
        """Show the report, write its files, and give the run's summary its headline."""
        result = deliver(report, self._directory(), self.show)
        self.lines.append(f"Result: {words.headline(report)}.")
        if report["kind"] == "audit" and report["findings"]:
            self.lines.append(f"Findings: {words.tally(report['summary']['findings'])}.")
        if report["changes"]:
            self.lines.append(f"{words.since(report['changes'])}.")
        self.lines += words.caveats(report)
        return {**result, "files": self._announced(result["files"])}

    def write(self, writer: Callable[[Path], dict[str, str]]) -> dict[str, str]:
        """Write the files if any are wanted, and return where they will be."""
        directory = self._directory()
        return self._announced(writer(Path(directory).expanduser().absolute())) if directory else {}

    def blame(self, host: str, code: str, message: str) -> None:
        """A host that could not be reached is that, whatever else follows from it."""
        state: Any = "unreachable" if code == UNREACHABLE else "failed"
        if self.outcomes.get(host, {}).get("state") != "unreachable":
            self.outcomes[host] = {"state": state, "code": code, "msg": " ".join(message.split())}

    def _directory(self) -> str:
        directory, remote = _text(self.host, f"{self.name}_report_dir"), _text(self.host, "eviction_report_host")
        if self.task.check_mode or not remote:
            return "" if self.task.check_mode else directory
        # The jobs of AWX, and the slices of one, must not overwrite each other's files.
        job = self.host.get("awx_job_id") or self.host.get("tower_job_id")
        dest = posixpath.join(directory or DEFAULT_REMOTE_DIRECTORY, f"job-{job}" if job else "", "")
        # Ansible removes its own temporary directory when it exits.
        directory = tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]
        self.transfer = {"src": f"{directory}/", "host": remote, "dest": dest}
        return directory

    def _announced(self, files: dict[str, str]) -> dict[str, str]:
        if copy := self.transfer:
            files = {form: copy["dest"] + posixpath.basename(path) for form, path in files.items()}
        if files:
            self.show(f"Files{' for ' + copy['host'] if copy else ''}: {', '.join(files.values())}")
        return files


def _text(host: HostVariables, name: str) -> str:
    value = host.get(name)
    return "" if lenient.is_blank(value) else lenient.text(value, name)
