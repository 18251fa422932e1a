"""Ends a playbook's work, and draws up its summary and each host's verdict."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.selection import list_nodes
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles.action import RoleAction, combined, verdict
from ..plugin_utils._rollout import engine
from ..plugin_utils._rollout.model.run import Failure, Outcomes, Run
from ..plugin_utils._rollout.model.summary import cluster_lines, summary_lines
from ..plugin_utils._values.errors import EvictionError

ARGUMENT_SPEC: dict[str, Any] = {
    "run": {"type": "dict", "required": True},
    **{name: {"type": "dict", "default": {}} for name in ("plan", "outcomes", "report", "delivery")},
}
#: How long the summary waits for the list of Nodes.
NODE_LIST_SECONDS = 15


class ActionModule(WithoutConnection, RoleAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        run: Run = task.params["run"]
        plan, result = task.params["plan"], {"changed": False}
        failure: Failure | None = run["failure"] or plan.get("failure")
        # Without these the report's play had no hosts, and what is registered stems from an earlier import.
        report = task.params["report"] if run["hosts"] and not run["failure"] else {}
        outcomes: Outcomes = {host: {"state": "unchanged"} for host in run["hosts"]}
        try:
            features = self.features(task, run["playbook"])
            if plan:
                outcomes |= engine.finish(features, run, plan, task.params["outcomes"])
                result = {key: value for key, value in combined(features.results).items() if key in ("changed", "diff")}
        except EvictionError as error:
            failure = failure or {"code": error.code, "msg": error.message}
        for host, outcome in report.get("outcomes", {}).items():
            outcomes[host].update(outcome)
        lines = list(report.get("lines", ()))
        if failure := failure or report.get("error"):
            lines.append(f"{failure['code']}: {failure['msg']}")
            outcomes |= {
                host: {"state": "not reached", "note": "the run stopped first"}
                for host, each in outcomes.items()
                if each["state"] == "unchanged"
            }
        elif report and (undelivered := _undelivered(task.params["delivery"])):
            failure = undelivered
            lines.append(f"{failure['code']}: {failure['msg']}")
        elif not run["hosts"]:
            lines.append("Nothing was done: the chosen groups have no host in this inventory, slice or limit.")
        verdicts = self._verdicts(run, outcomes, failure or report.get("failure"))
        verdicts[list(verdicts)[-1]]["summary"] = self._summary(task, run, outcomes, lines, report.get("nodes", {}))
        return {**result, "verdicts": verdicts}

    def _verdicts(self, run: Run, outcomes: Outcomes, failure: Failure | None) -> dict[str, dict[str, Any]]:
        """A failure of no host in particular is the controller's. A limit hides that, so there it is every host's."""
        if found := {host: verdict(outcome) for host, outcome in outcomes.items() if "code" in outcome}:
            return found
        if not failure:
            return {self.host.name: {}}
        hosts = (run["hosts"] or [self.host.name]) if self.host.raw("ansible_limit") else ["localhost"]
        return {host: {"failed": True, **failure} for host in hosts}

    def _summary(
        self, task: Task, run: Run, outcomes: Outcomes, lines: list[str], nodes: Mapping[str, str]
    ) -> list[str]:
        title = f"Summary of {run['playbook']}"
        if run["playbook"] == "check":  # It never asks a cluster, and words its own summary.
            return lines if nodes else [f"{title}: nothing was checked.", *lines]
        try:
            title += f" on {task.cluster}" if task.cluster else ", without access to a cluster"
            task.limit(NODE_LIST_SECONDS)
            covered = (each.get("node") or nodes.get(host, host) for host, each in outcomes.items())
            last = cluster_lines(list_nodes(task.api), covered)
        except EvictionError as error:
            last = [f"  The state of the Nodes is not known ({error.code})."]
        return [
            *summary_lines(title, outcomes, task.check_mode, run["playbook"] in ("configure", "revert", "drain")),
            *(f"  {line}" for line in lines),
            *last,
        ]


def _undelivered(copied: Mapping[str, Any]) -> Failure | None:
    if not (copied.get("failed") or copied.get("unreachable")):
        return None
    cause = " ".join(str(copied.get("msg")).split())
    return {"code": "report_not_copied", "msg": f"The files did not reach eviction_report_host: {cause}"}
