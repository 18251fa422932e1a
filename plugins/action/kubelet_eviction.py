"""The action behind the module kubelet_eviction."""

from __future__ import annotations

from typing import Any

from ..module_utils._node.kubelet_facts import LOCATION_OPTIONS
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._kubelet import change
from ..plugin_utils._kubelet.model.fields import OPTIONS, Kind
from ..plugin_utils._node_action import NodeAction

ARGUMENT_SPEC: dict[str, Any] = {
    **{option: {"type": "str" if field.kind is Kind.STRING else "raw"} for option, field in OPTIONS.items()},
    **LOCATION_OPTIONS,
    "state": {"type": "str", "choices": ["present", "absent", "no_trial"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "revert_after": {"type": "raw"},
    "allow": {"type": "raw"},
    "assume_drained": {"type": "bool", "default": False},
    "write_to": {"type": "str", "choices": ["auto", "drop_in", "config_file"], "default": "auto"},
    "timeout": {"type": "raw", "default": 90},
    "max_concurrent_restarts": {"type": "raw", "default": 5},
    "queue_timeout": {"type": "raw", "default": 600},
    "lease_namespace": {"type": "str", "default": "default"},
}


class ActionModule(NodeAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return change.run(task, self.stepper(task_vars), str(task_vars["inventory_hostname"]))
