"""The action behind the module node_taint."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.selection import SELECTION
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._taints.node_taints import ARGUMENT_SPEC, converge

CONSTRAINTS = {"mutually_exclusive": [("per_node", other) for other in (*SELECTION, "taints")]}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC
    constraints = CONSTRAINTS

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return converge(task)
