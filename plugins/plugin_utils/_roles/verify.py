"""The report of role verify."""

from __future__ import annotations

from typing import Any

from .._action import plain
from .._drills.model.results import DrillResult
from .._node_inventory.model import pool_among
from .._policy.variables import HostVariables
from .._report.build import ReportOptions, make_report
from .._report.document import document_of
from .._report.hosts import accepted_by
from .._report.model.audit import Subject
from .._report.model.report import Report
from .._rollout.drilling import drill_results
from .._rollout.model.run import Outcomes, Run
from .._values.errors import EvictionError
from .reporting import Reporting, ReportingRole

NOTHING_DRILLED = "Every node was left out, so nothing is proved."


def report(out: Reporting) -> dict[str, Any]:
    """The role has its results in a variable that the user can read too."""
    return _report(out, {each.name: plain(each.raw("verify_results") or []) for each in out.hosts})


def conclude(out: Reporting, run: Run, outcomes: Outcomes) -> None:
    """The playbook has them in its outcomes, which get the report's verdicts and are summed up even without one."""
    try:
        if run["hosts"] and not run["failure"]:
            _report(out, {host: drill_results(run["jobs"].get(host), each) for host, each in outcomes.items()})
    except EvictionError as error:
        out.fail(error)
    for host, outcome in out.outcomes.items():
        outcomes[host].update(outcome)
    # Each drill has told of itself.
    out.outcomes = {host: each for host, each in outcomes.items() if "code" in each or "drills" not in each}


def _report(out: Reporting, results: dict[str, list[DrillResult]]) -> dict[str, Any]:
    drills = [drill for own in results.values() for drill in own]
    accept, groups = accepted_by(out.host), out.host.raw("groups")
    subjects = [
        Subject(
            own[0]["node"], accept=accept, pool=pool_among([name for name in sorted(groups) if host in groups[name]])
        )
        for host, own in results.items()
        if own
    ]
    made, failures = make_report(out.task, ReportOptions("verify", accept=accept), subjects, drills), {}
    for name, own in results.items():
        if failed := [drill for drill in own if "code" in drill]:
            failures[name] = {"code": failed[0]["code"], "msg": " ".join(drill["msg"] for drill in failed)}
    if not out.task.check_mode and all(drill.get("skipped") for drill in drills):
        if _is_slice(out.host, made, len(results)):
            out.notes.append(f"{NOTHING_DRILLED} The cluster's other Nodes are left to the other slices.")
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
    # Each drill has told of itself in the terminal.
    document = document_of(made)
    result = out.publish(document._replace(sections=document.sections_for("html")))
    return {**result, "passed": made["summary"]["passed"], "failures": failures, "failure": None}


def _is_slice(host: HostVariables, made: Report, hosts: int) -> bool:
    """AWX does not tell a job that it is a slice. It runs each in a workflow, with only its share of the inventory."""
    in_workflow = host.get("awx_workflow_job_id") or host.get("tower_workflow_job_id")
    whole_inventory = hosts == len(host.raw("groups")["all"])
    return bool(made["coverage"]["not_chosen"]["count"] and (in_workflow or whole_inventory))


ROLE = ReportingRole(report, "eviction_check")
