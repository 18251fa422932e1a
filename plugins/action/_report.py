"""Makes a role's report on all hosts of the play. It fails no task, so that the files and the summary still follow."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import DEFAULT_SECONDS, plain
from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import node_name
from ..plugin_utils._roles import audit, check, explain, recommend, verify
from ..plugin_utils._roles.action import RoleAction
from ..plugin_utils._roles.preflight import of_one_cluster
from ..plugin_utils._roles.reporting import Reporting
from ..plugin_utils._rollout.drilling import drill_results
from ..plugin_utils._values.errors import EvictionError

_REPORTS = {"audit": audit.report, "explain": explain.report, "recommend": recommend.report, "check": check.report}
ARGUMENT_SPEC: dict[str, Any] = {
    "role": {"type": "str", "required": True},
    **{name: {"type": "dict"} for name in ("run", "outcomes")},
}


class ActionModule(WithoutConnection, RoleAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        role, hosts = task.params["role"], self.hosts(task_vars["ansible_play_hosts"])
        out, error, nodes = Reporting(task, role, self.host, hosts, self.show), None, {}
        try:
            self.features(task, role)
            task.limit(DEFAULT_SECONDS)
            if role != "check":
                of_one_cluster(hosts)
            result = verify.report(out, self._drills(out)) if role == "verify" else _REPORTS[role](out)
            nodes = {each.name: node_name(each, role) or each.reading().get("node_name") or each.name for each in hosts}
        except EvictionError as failure:
            error = {"code": failure.code, "msg": failure.message}
            result = {"failure": error, "failures": dict.fromkeys((each.name for each in hosts), error)}
        summed = {
            "lines": out.lines,
            "outcomes": out.outcomes,
            "nodes": nodes,
            "error": error,
            "failure": result["failure"],
        }
        return {**result, "transfer": out.transfer, "for_summary": summed}

    def _drills(self, out: Reporting) -> dict[str, Any]:
        """The playbook has them in its outcomes, and the role in a variable that the user can read too."""
        run, outcomes = out.task.params["run"], out.task.params["outcomes"]
        if run is None:
            return {each.name: plain(each.raw("verify_results") or []) for each in out.hosts}
        return {host: drill_results(run["jobs"].get(host), outcome) for host, outcome in outcomes.items()}
