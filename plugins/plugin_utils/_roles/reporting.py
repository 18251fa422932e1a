"""What the roles that report have in common. Each is the `ROLE` of the file here that has its name."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .._document.files import render_artifact, render_files, write_files
from .._document.model.document import Document, File, printable
from .._document.terminal import is_abridged, render_terminal
from .._k8s.task import Task
from .._policy.names import role_defaults, role_names
from .._policy.variables import HostVariables
from .._rollout.model.run import UNREACHABLE, Failure, Outcomes
from .._rollout.model.summary import reason_lines
from .._values import lenient
from .._values.errors import EvictionError

if TYPE_CHECKING:
    from .._rollout.features import Features

#: Where the files go under the home on `eviction_report_host`, unless the role has a directory.
DEFAULT_REMOTE_DIRECTORY = "eviction-reports"


class ReportingRole(NamedTuple):
    #: Publishes the document, and returns the role's result. Its key `failure` is None, or has a `code` and a `msg`.
    report: Callable[[Reporting], dict[str, Any]]
    #: The module whose module_defaults say which cluster the role works on.
    module: str = "eviction_report"
    #: The other roles whose variables it reads.
    reads: Sequence[str] = ("kubelet",)
    #: Chooses the hosts to log in to, and refuses a wrong variable before any time is spent on them.
    hosts_to_read: Callable[[Reporting], list[str]] = lambda _out: []
    #: Runs for each of those. What it returns or raises becomes the host's `reading()`.
    read: Callable[[Features, HostVariables], dict[str, Any]] | None = None
    needs_cluster: bool = True
    #: Whether a playbook that has no inventory makes a host of each Node. If not, it has no hosts.
    needs_hosts: Callable[[HostVariables], bool] = lambda _host: True


def reporting_roles() -> list[str]:
    return [name for name in role_names() if Path(__file__).with_name(f"{name}.py").exists()]


def reporting_role(name: str) -> ReportingRole:
    """Ansible compiles all that it imports on every run, so only the role that runs is imported."""
    role: ReportingRole = import_module(f"{__name__.rpartition('.')[0]}.{name}").ROLE
    return role


@dataclass
class Reporting:
    """One report in the making."""

    task: Task
    name: str
    #: The host whose variables speak for the whole report.
    host: HostVariables
    hosts: Sequence[HostVariables]
    #: Prints a line at once, such as one that announces a wait.
    show: Callable[[str], None]
    #: The host of eviction_report_host, if any, and the way to put a file into a directory there.
    report_host: str
    copy: Callable[[File, str], None]
    #: Whether the user has chosen among the hosts, so that the Nodes without one are left out on purpose.
    is_narrowed: bool = False
    has_inventory: bool = True
    #: Sentences for the summary that come from the run, and not from the role.
    notes: list[str] = field(default_factory=list)
    outcomes: Outcomes = field(default_factory=dict)
    #: What kept the report from being made or delivered.
    error: Failure | None = None
    document: Document | None = None
    files: dict[str, str] = field(default_factory=dict)

    @property
    def directory(self) -> Path | None:
        """The report directory, if there is one and it is on the controller."""
        return Path(self._folder).expanduser() if self._folder and not self.report_host else None

    @property
    def _folder(self) -> str:
        """A blank variable, such as a survey's answer, stands for the role's default."""
        default: str = role_defaults(self.name)["report_dir"]
        given = text_variable(self.host, f"{self.name}_report_dir") or default
        return f"~/{default or DEFAULT_REMOTE_DIRECTORY}" if self.report_host and given == default else given

    def publish(self, document: Document) -> dict[str, Any]:
        """Deliver the files, and keep the rest for the summary. Return `summary`, `table` and the paths as `files`."""
        cluster = document.cluster or str(self.task.used or "")
        self.document = document = document._replace(cluster=cluster, notes=[*self.notes, *document.notes])
        self._deliver(document)
        return {"summary": document.summary, "table": render_terminal(document), "files": self.files}

    def blame(self, host: str, code: str, message: str) -> None:
        """Fail a host. One that could not be reached is that, whatever else follows from it."""
        state: Any = "unreachable" if code == UNREACHABLE else "failed"
        if self.outcomes.get(host, {}).get("state") != "unreachable":
            self.outcomes[host] = {"state": state, "code": code, "msg": " ".join(message.split())}

    def fail(self, error: EvictionError) -> None:
        self.error = {"code": error.code, "msg": error.message}

    @property
    def artifact(self) -> dict[str, Any]:
        """The part of a task's result by which Ansible sets the job's artifact."""
        return {"ansible_stats": render_artifact(self.document)} if self.document else {}

    def as_text(self, more: Sequence[str] = (), words: Mapping[str, str] | None = None) -> str:
        """The report, then what became of the hosts and the files."""
        unmade = Document(self.name, "no report was made", notes=self.notes, cluster=str(self.task.used or ""))
        lines = [*reason_lines(self.outcomes, words or {}), *more]
        lines += [f"  {self.error['code']}: {self.error['msg']}"] if self.error else []
        if self.document and is_abridged(self.document) and not self._folder:
            lines.append(f"  Set {self.name}_report_dir to get the report's files.")
        for folder, paths in groupby(self.files.values(), posixpath.dirname):
            place = f"{self.report_host}:{folder}" if self.report_host else folder
            lines.append(f"  Files in {place}: {', '.join(map(posixpath.basename, paths))}")
        return printable("\n".join([render_terminal(self.document or unmade), *lines]))

    def _deliver(self, document: Document) -> None:
        """A failure to deliver must not cost the reader the report."""
        if self.task.check_mode or not (directory := self._folder):
            return
        files = render_files(document)
        try:
            if not self.report_host:
                self.files = write_files(files, directory)
                return
            # The jobs of AWX, and the slices of one, must not overwrite each other's files.
            job = self.host.get("awx_job_id") or self.host.get("tower_job_id")
            for key, file in files.items():
                own = f"job-{job}" if job and not file.is_watched else ""
                self.copy(file, folder := posixpath.join(directory, own, ""))
                self.files[key] = folder + file.name
        except EvictionError as error:
            self.fail(error)


def chooses_hosts(host: HostVariables) -> bool:
    return not lenient.is_blank(host.get("eviction_hosts"))


def text_variable(host: HostVariables, name: str) -> str:
    value = host.get(name)
    return "" if lenient.is_blank(value) else lenient.text(value, name)
