"""One host's turn in a playbook."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles.action import RoleAction
from ..plugin_utils._rollout.node_update import NodeUpdate

ARGUMENT_SPEC: dict[str, Any] = {"turn": {"type": "dict", "required": True}, "take_back": {"type": "dict"}}


class ActionModule(RoleAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        turn, before = task.params["turn"], task.params["take_back"]
        features = self.features(task, turn["job"]["playbook"])
        update = NodeUpdate(features, turn)
        return self.told(features, update.take_back(before) if before else update.run())
