"""The action behind the module taint_eviction_controller."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import _option_types as option_types
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._node_action import NodeAction
from ..plugin_utils._taint_controller import change

ARGUMENT_SPEC: dict[str, Any] = {
    "enabled": option_types.boolean(),
    "default_not_ready_toleration_seconds": option_types.text(),
    "default_unreachable_toleration_seconds": option_types.text(),
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "allow": option_types.some_of(change.GUARDS),
    "manifests_dir": {"type": "str", "default": "/etc/kubernetes/manifests"},
    "timeout": option_types.text(default="180"),
    "lease_namespace": {"type": "str", "default": "default"},
}


class ActionModule(NodeAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return change.run(task, self.stepper(task_vars), str(task_vars["inventory_hostname"]))
