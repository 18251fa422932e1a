"""Makes the plan of a run, from its jobs and the checks of its hosts."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles.feature_action import FeatureAction, combined
from ..plugin_utils._rollout.engine import finish
from ..plugin_utils._rollout.model.run import Plan, Run, outcomes_in
from ..plugin_utils._rollout.model.summary import verdict
from ..plugin_utils._rollout.planning import make_plan
from ..plugin_utils._values.errors import EvictionError

ARGUMENT_SPEC: dict[str, Any] = {
    "run": {"type": "dict", "required": True},
    "checks": {"type": "list", "required": True},
}


class ActionModule(WithoutConnection, FeatureAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        run: Run = task.params["run"]
        checked = {
            host: each for host, each in outcomes_in(run["visit"], task.params["checks"]).items() if host in run["jobs"]
        }
        if run["failure"]:
            return _steps(Plan(batches=[], earlier=[], turns={}, outcomes={}, failure=run["failure"]), task)
        features = self.features(task, run["playbook"])
        plan = make_plan(features, run, checked)
        previews = combined(each for each in features.results if not each.get("failed"))
        result = {"plan": plan, "changed": previews["changed"], "diff": previews["diff"]}
        if run["playbook"] != "maintenance":
            return result | _steps(plan, task)
        if plan["failure"]:
            raise EvictionError(plan["failure"]["code"], plan["failure"]["msg"])
        if not plan["batches"]:
            finish(features, run, plan, plan["outcomes"])
        refusals = {host: verdict(outcome) for host, outcome in plan["outcomes"].items() if "code" in outcome}
        return {**result, "refusals": refusals, "includes": _includes(run, plan)}


def _steps(plan: Plan, task: Task) -> dict[str, Any]:
    """The plan, with the turns that a playbook really takes, and whether no batch of them has a second host."""
    batches = [] if task.check_mode else [batch["hosts"] for batch in plan["batches"]]
    turns = {host: plan["turns"][host] for hosts in batches for host in hosts}
    return {"plan": plan, "turns": turns, "one_by_one": len(turns) == len(batches)}


def _includes(run: Run, plan: Plan) -> dict[str, list[int]]:
    """The batches for which each host includes the user's tasks. Ansible orders them as the first host names them."""
    numbers = {host: [number] for number, batch in enumerate(plan["batches"]) for host in batch["hosts"]}
    first = [host for host in run["hosts"] if host in numbers][:1]
    return numbers | {host: list(range(len(plan["batches"]))) for host in first}
