"""After the turns of a batch of several hosts: watch the changed nodes, and say whether the run goes on."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles.feature_action import FeatureAction
from ..plugin_utils._rollout.engine import close_batch
from ..plugin_utils._rollout.model.run import Plan, outcomes_in

ARGUMENT_SPEC: dict[str, Any] = {
    "plan": {"type": "dict", "required": True},
    "turns": {"type": "list", "required": True},
    "began": {"type": "raw", "required": True},
}


class ActionModule(WithoutConnection, FeatureAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        plan: Plan = task.params["plan"]
        if not plan:
            return {}
        turns = outcomes_in(task_vars["ansible_play_batch"], task.params["turns"])
        features = self.features(task, plan["turns"][self.host.name]["job"]["playbook"])
        outcomes, halted = close_batch(features, plan, turns)
        # Only a change notifies the handler that ends the play.
        return {"changed": halted, "outcomes": outcomes, "began": float(task.params["began"])}
