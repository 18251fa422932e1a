"""The report of role verify."""

from __future__ import annotations

from typing import Any

from .._drills.model.results import DrillResult
from .._policy.variables import HostVariables
from .._report.build import ReportOptions, make_report
from .._report.hosts import accepted_by
from .._report.model.report import Report
from .reporting import Reporting

NOTHING_DRILLED = "Every node was left out, so nothing is proved."


def report(out: Reporting, results: dict[str, list[DrillResult]]) -> dict[str, Any]:
    drills = [drill for own in results.values() for drill in own]
    made = make_report(out.task, ReportOptions("verify", accept=accepted_by(out.host)), [], drills)
    result, failures = out.publish(made), {}
    for name, own in results.items():
        if failed := [drill for drill in own if "code" in drill]:
            failures[name] = {"code": failed[0]["code"], "msg": " ".join(drill["msg"] for drill in failed)}
    if not out.task.check_mode and all(drill.get("skipped") for drill in drills):
        if _is_slice(out.host, made, len(results)):
            out.lines.append(f"{NOTHING_DRILLED} The cluster's other Nodes are left to the other slices.")
        else:
            message = f"{NOTHING_DRILLED} To drill control plane nodes, set verify_control_plane=true."
            failures = {
                name: {"code": "nothing_drilled", "msg": message} for name, own in results.items() if own or not drills
            }
            out.outcomes = {
                name: {"state": "refused", "code": "nothing_drilled", "msg": message, "note": ""}
                for name in failures
                if results[name]
            }
    return {**result, "failures": failures, "failure": None}


def _is_slice(host: HostVariables, made: Report, hosts: int) -> bool:
    """AWX does not tell a job that it is a slice. It runs each in a workflow, with only its share of the inventory."""
    in_workflow = host.get("awx_workflow_job_id") or host.get("tower_workflow_job_id")
    whole_inventory = hosts == len(host.raw("groups")["all"])
    return bool(made["coverage"]["not_chosen"]["count"] and (in_workflow or whole_inventory))
