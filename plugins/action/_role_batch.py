"""The roles drain, taints and koordlet. They need only the API, so one task drives the whole run."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles.feature_action import FeatureAction, combined, nothing_asked
from ..plugin_utils._rollout.engine import drive
from ..plugin_utils._rollout.model.run import Run, outcomes_in
from ..plugin_utils._rollout.model.summary import description
from ..plugin_utils._values.listing import some

ARGUMENT_SPEC: dict[str, Any] = {
    "run": {"type": "dict", "required": True},
    "checks": {"type": "list", "required": True},
}


class ActionModule(WithoutConnection, FeatureAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        run: Run = task.params["run"]
        if not run["jobs"] and not any("code" in each for each in run["outcomes"].values()):
            return {**nothing_asked(run["playbook"])}
        features = self.features(task, run["playbook"])
        plan, outcomes = drive(lambda _host: features, run, outcomes_in(run["visit"], task.params["checks"]))
        failed = {host: outcome for host, outcome in outcomes.items() if "code" in outcome}
        calls = [each for each in features.results if failed or not each.get("failed")]
        result = {**combined(calls), **({"calls": calls} if run["playbook"] == "koordlet" else {})}
        if plan["failure"]:
            return {**result, "failed": True, **plan["failure"]}
        for first in list(failed.values())[:1]:
            return {
                **result,
                "failed": True,
                "code": first["code"],
                "msg": f"{some(list(failed))}: {description(first)}",
            }
        return result
