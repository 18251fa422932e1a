"""The action behind the module kubelet_eviction_info."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._kubelet import inspection
from ..plugin_utils._kubelet.inspection import ARGUMENT_SPEC
from ..plugin_utils._node_action import NodeAction


class ActionModule(NodeAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return inspection.run(task, self.stepper(task_vars), str(task_vars["inventory_hostname"]))
