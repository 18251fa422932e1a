"""Ends a rollout's work, and draws up its summary and each host's verdict."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.selection import list_nodes
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles import verify
from ..plugin_utils._roles.feature_action import FeatureAction, combined
from ..plugin_utils._roles.patterns import NOTHING_DONE, is_narrowed
from ..plugin_utils._rollout import engine
from ..plugin_utils._rollout.model import diffs
from ..plugin_utils._rollout.model.run import Failure, Outcomes, Run
from ..plugin_utils._rollout.model.summary import cluster_lines, summary_lines
from ..plugin_utils._values.errors import EvictionError

ARGUMENT_SPEC: dict[str, Any] = {name: {"type": "dict", "required": True} for name in ("run", "plan", "outcomes")}
#: How long the summary waits for the list of Nodes.
NODE_LIST_SECONDS = 15


class ActionModule(WithoutConnection, FeatureAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        if task_vars["ansible_play_hosts"][-1] not in task_vars["ansible_play_batch"]:
            return {}  # More batches are to be taken back.
        run: Run = task.params["run"]
        plan, result = task.params["plan"], dict[str, Any](began=run["began"])
        failure: Failure | None = plan["failure"]
        outcomes: Outcomes = {host: {"state": "unchanged"} for host in run["hosts"]}
        try:
            features = self.features(task, run["playbook"])
            outcomes |= engine.finish(features, run, plan, task.params["outcomes"])
            result |= {key: value for key, value in combined(features.results).items() if key in ("changed", "diff")}
        except EvictionError as error:
            failure = failure or {"code": error.code, "msg": error.message}
        if kubelets := diffs.of_kubelets(task.params["outcomes"]):
            result |= {"changed": True, "diff": [*kubelets, *result.get("diff", ())]}
        for outcome in outcomes.values() if failure else ():
            if outcome["state"] == "unchanged":
                outcome.update({"state": "not reached", "note": "the run stopped first"})
        lines = [f"  {failure['code']}: {failure['msg']}"] if failure else [f"  {NOTHING_DONE}"] * (not run["hosts"])
        if run["playbook"] == "verify":
            out = self.reporting(task, "verify", self.hosts(run["hosts"][:1]))
            verify.conclude(out, run, outcomes)
            summary = out.as_text([*lines, *self._cluster(task, outcomes)[1]], {"unchanged": "not drilled"})
            result, failure = result | out.artifact, failure or out.error
        else:
            where, state = self._cluster(task, outcomes)
            head = f"Summary of {run['playbook']}{where}", outcomes, task.check_mode, run["playbook"] != "cleanup"
            summary = "\n".join([*summary_lines(*head), *lines, *state])
        shows_diff = self.wants_diff and bool(result.get("diff"))
        return result | self.conclude(run["hosts"], outcomes, failure, summary, later=shows_diff)

    def _cluster(self, task: Task, outcomes: Outcomes) -> tuple[str, list[str]]:
        """Name the cluster, and say what it now says of the run's Nodes."""
        where = ""
        try:
            where = f" on {task.cluster}" if task.cluster else ", without access to a cluster"
            task.limit(NODE_LIST_SECONDS)
            covered = (each.get("node") or host for host, each in outcomes.items())
            return where, cluster_lines(list_nodes(task.api), covered, is_narrowed(self.own))
        except EvictionError as error:
            return where, [f"  The state of the Nodes is not known ({error.code})."]
