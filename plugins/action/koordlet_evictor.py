"""The action behind the module koordlet_evictor."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._koordlet.evictor import configure

ARGUMENT_SPEC: dict[str, Any] = {
    "mode": {"type": "str"},
    "feature_gates": {"type": "raw"},
    "memory_evict_interval": {"type": "raw"},
    "cpu_evict_interval": {"type": "raw"},
    "memory_evict_cool_time": {"type": "raw"},
    "cpu_evict_cool_time": {"type": "raw"},
    "namespace": {"type": "str", "default": "koordinator-system"},
    "name": {"type": "str", "default": "koordlet"},
    "version": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "wait": {"type": "bool", "default": True},
    "timeout": {"type": "raw", "default": "10m"},
    "allow": {"type": "raw"},
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return configure(task)
