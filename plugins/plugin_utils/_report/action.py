"""The base of the actions with which the roles audit and verify report."""

from __future__ import annotations

import posixpath
import tempfile
import time
from typing import Any

from ansible import constants

from .._ansible import WithoutConnection
from .._k8s.task import Task
from .._policy.variables import HostVariables
from .._rollout.action import RoleAction
from .._values import lenient
from . import words
from .build import deliver, read_timeout
from .model.report import Report

#: The share of the audit's time that is kept for reading through the API what the hosts did not give.
API_SHARE = 0.25
#: Where the files go on `eviction_report_host` unless a directory is given: under the login's home.
DEFAULT_REMOTE_DIRECTORY = "~/eviction-reports"


class ReportAction(WithoutConnection, RoleAction):
    """Its result also has `transfer`, for the role's task that copies the files to another host."""

    module = "eviction_report"

    def publish(self, task: Task, host: HostVariables, report: Report) -> dict[str, Any]:
        """Show the report, write its files, and give the run's summary its headline."""
        directory, copy = self.destination(task, host, report["name"])
        result = deliver(report, directory, self.show)
        self.say(f"Result: {words.headline(report)}.")
        if report["kind"] == "audit" and report["findings"]:
            self.say(f"Findings: {words.tally(report['summary']['findings'])}.")
        if report["changes"]:
            self.say(words.printable(f"{words.since(report['changes'])}."))
        for line in words.caveats(report):
            self.say(line)
        result["files"] = self.delivered(result["files"], copy)
        if result["files"]:
            remote = f" for {copy['host']}" if copy else ""
            written = f"Files{remote}: {', '.join(result['files'].values())}"
            (self.say if self.play.playbook else self.show)(written)
        return {**result, "transfer": copy}

    def destination(self, task: Task, host: HostVariables, name: str) -> tuple[str, dict[str, str] | None]:
        """The controller's directory for a report's files, if any are wanted, and how to copy them on from there."""
        directory, remote = _text(host, f"{name}_report_dir"), _text(host, "eviction_report_host")
        if task.check_mode or not remote:
            return "" if task.check_mode else directory, None
        # The jobs of AWX, and the slices of one, must not overwrite each other's files.
        job = host.get("awx_job_id") or host.get("tower_job_id")
        dest = posixpath.join(directory or DEFAULT_REMOTE_DIRECTORY, f"job-{job}" if job else "", "")
        # Ansible removes its own temporary directory when it exits.
        directory = tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]
        return directory, {"src": f"{directory}/", "host": remote, "dest": dest}

    def delivered(self, files: dict[str, str], copy: dict[str, str] | None) -> dict[str, str]:
        """Where the files will be once they are copied."""
        return {form: copy["dest"] + posixpath.basename(path) for form, path in files.items()} if copy else files


def audit_seconds(host: HostVariables) -> tuple[float, float]:
    """Return the time that the audit has in all, and how much of it is left."""
    whole = read_timeout(host.get("audit_timeout") or "30m", "audit_timeout")
    started = (host.raw("_audit_start") or {}).get("started")
    return whole, whole - (time.time() - float(started) if started else 0)


def _text(host: HostVariables, name: str) -> str:
    value = host.get(name)
    return "" if lenient.is_blank(value) else lenient.text(value, name)
