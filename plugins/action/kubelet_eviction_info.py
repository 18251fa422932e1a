"""The action behind the module kubelet_eviction_info."""

from __future__ import annotations

from typing import Any

from ..module_utils._node.kubelet_facts import LOCATION_OPTIONS
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._kubelet import inspection
from ..plugin_utils._node_action import NodeAction

ARGUMENT_SPEC: dict[str, Any] = {
    **LOCATION_OPTIONS,
    "policy": {"type": "raw"},
    "exclusive": {"type": "bool", "default": False},
    "write_to": {"type": "str", "choices": ["auto", "drop_in", "config_file"], "default": "auto"},
    "timeout": {"type": "raw", "default": 90},
}


class ActionModule(NodeAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return inspection.run(task, self.stepper(task_vars), str(task_vars["inventory_hostname"]))
