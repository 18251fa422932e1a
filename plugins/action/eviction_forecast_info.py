"""The action behind the module eviction_forecast_info."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._forecast.info import forecast
from ..plugin_utils._k8s.selection import SELECTION
from ..plugin_utils._k8s.task import Task

ARGUMENT_SPEC = {
    **SELECTION,
    "taints": {"type": "raw"},
    "signal": {"type": "raw"},
    "kubelet": {"type": "raw"},
    "restart": {"type": "bool", "default": False},
    "timeout": {"type": "raw"},
    "limit": {"type": "raw"},
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return forecast(task)
