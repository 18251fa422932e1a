"""The action behind the module koordlet_threshold."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._koordlet.threshold import configure

ARGUMENT_SPEC: dict[str, Any] = {
    "settings": {"type": "raw"},
    "strategy": {"type": "str"},
    "node_selector": {"type": "raw"},
    "namespace": {"type": "str", "default": "koordinator-system"},
    "name": {"type": "str", "default": "slo-controller-config"},
    "daemonset": {"type": "str", "default": "koordlet"},
    "version": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "timeout": {"type": "raw", "default": "5m"},
    "allow": {"type": "raw"},
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return configure(task)
