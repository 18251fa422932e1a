"""One host's turn in a playbook, or the taking back of its change."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles.feature_action import FeatureAction
from ..plugin_utils._rollout.engine import close_batch
from ..plugin_utils._rollout.model.run import Plan, halts, outcome_in
from ..plugin_utils._rollout.node_update import NodeUpdate

ARGUMENT_SPEC: dict[str, Any] = {
    **{name: {"type": "dict", "default": {}} for name in ("turn", "plan", "take_back")},
    "began": {"type": "float"},
}


class ActionModule(FeatureAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        back, plan, halting = task.params["take_back"], task.params["plan"], {"changed": True}
        if not (turn := back.get("turn") or task.params["turn"]):
            return {}
        if plan and self._follows_failure(plan):
            return {**halting, "outcomes": {}, "began": task.params["began"]}
        features = self.features(task, turn["job"]["playbook"])
        update = NodeUpdate(features, turn)
        outcome, halted = update.take_back(back["before"]) if back else update.run(), False
        result = self.told(features, outcome, back.get("before"))
        if plan:
            result["outcomes"], halted = close_batch(features, plan, {self.host.name: outcome})
        # Only a change notifies the handler that ends the play, and no other change may.
        if not halted:
            self.notify_no_handler()
        return {**result, **(halting if halted else {}), "began": task.params["began"]}

    def _follows_failure(self, plan: Plan) -> bool:
        """Whether the turn before this one could not halt the run itself, as Ansible failed or skipped it."""
        order = [batch["hosts"][0] for batch in plan["batches"]]
        for before in self.hosts(order[: order.index(self.host.name)][-1:]):
            result = before.raw("_eviction_turn")
            return "outcomes" not in result and halts(outcome_in(result), plan["turns"][before.name]["job"])
        return False
