"""Role verify reports on the drills of all hosts of the play."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import plain
from ..plugin_utils._drills.model.results import DrillResult
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.action import ReportAction
from ..plugin_utils._report.build import ReportOptions, make_report
from ..plugin_utils._report.hosts import accepted_by
from ..plugin_utils._report.model.report import Report

NOTHING_DRILLED = "Every node was left out, so nothing is proved."


class ActionModule(ReportAction):
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        results: dict[str, list[DrillResult]] = {
            each.name: plain(each.raw("verify_results") or []) for each in self.play_hosts()
        }
        drills = [drill for own in results.values() for drill in own]
        report = make_report(task, ReportOptions("verify", accept=accepted_by(host)), [], drills)
        result, failures = self.publish(task, host, report), {}
        for name, own in results.items():
            if failed := [drill for drill in own if "code" in drill]:
                failures[name] = {"code": failed[0]["code"], "msg": " ".join(drill["msg"] for drill in failed)}
                self.note(name, "failed", f"{failed[0]['code']}: {failures[name]['msg']}")
        if not task.check_mode and all(drill.get("skipped") for drill in drills):
            if _is_slice(host, report, len(results)):
                self.say(f"{NOTHING_DRILLED} The cluster's other Nodes are left to the other slices.")
            else:
                message = f"{NOTHING_DRILLED} To drill control plane nodes, set verify_control_plane=true."
                failures = {name: {"code": "nothing_drilled", "msg": message} for name in results}
                for name in results:
                    self.note(name, "refused", f"nothing_drilled: {message}")
        return {**result, "failures": failures}


def _is_slice(host: HostVariables, report: Report, hosts: int) -> bool:
    """AWX does not tell a job that it is a slice. It runs each in a workflow, with only its share of the inventory."""
    in_workflow = host.get("awx_workflow_job_id") or host.get("tower_workflow_job_id")
    whole_inventory = hosts == len(host.raw("groups")["all"])
    return bool(report["coverage"]["not_chosen"]["count"] and (in_workflow or whole_inventory))
