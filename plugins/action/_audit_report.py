"""Role audit reports on all hosts of the play."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.action import API_SHARE, ReportAction, audit_seconds
from ..plugin_utils._report.build import ReportOptions, make_report
from ..plugin_utils._report.hosts import earlier_audit, fail_on, subjects_of
from ..plugin_utils._report.model.findings import UNREADABLE, fails
from ..plugin_utils._values.listing import some


class ActionModule(ReportAction):
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        hosts = self.play_hosts()
        subjects = subjects_of(hosts)
        whole, left = audit_seconds(host)
        options = ReportOptions(
            name="audit",
            fail_on=fail_on(host),
            koordlet_namespace=str(host.get("audit_koordlet_namespace") or "").strip(),
            accept={code for subject in subjects for code in subject.accept},
            # Ansible's own work on each host cannot be cut short, and must not cost the report every node.
            seconds=max(left, whole * API_SHARE),
            earlier=earlier_audit(host),
        )
        report = make_report(task, options, subjects)
        result, summary = self.publish(task, host, report), report["summary"]
        for name in {each.name for each in hosts} - {subject.host for subject in subjects}:
            self.note(name, "not reached", "duplicate_node")
        for node in report["nodes"]:
            found = node["findings"]
            fatal = [each["code"] for each in found if fails(each["code"], each["severity"], options.fail_on)]
            if unread := [each["code"] for each in found if each["code"] in UNREADABLE]:
                self.note(str(node["host"]), "not reached", ", ".join(dict.fromkeys(unread)))
            elif fatal:
                self.note(str(node["host"]), "failed", ", ".join(dict.fromkeys(fatal)))
        where = some(summary["failed_nodes"], 10) or "the cluster"
        message = (
            f"The audit fails with audit_fail_on={options.fail_on}, on {where}. "
            f"Findings: {', '.join(summary['findings'])}. See the table above."
        )
        return {**result, "failure": None if summary["passed"] else {"code": "audit_failed", "msg": message}}
