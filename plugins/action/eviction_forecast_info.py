"""The action behind the module eviction_forecast_info."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import _option_types as option_types
from ..plugin_utils._action import ApiAction
from ..plugin_utils._forecast.info import forecast
from ..plugin_utils._k8s.selection import SELECTION
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._kubelet.model.options import signal_named
from ..plugin_utils._kubelet.model.signals import SIGNALS

ARGUMENT_SPEC = {
    **SELECTION,
    "taints": {"type": "raw"},
    "signal": option_types.Option(signal_named, type="str", choices=list(SIGNALS)),
    "kubelet": option_types.mapping(),
    "restart": {"type": "bool", "default": False},
    "timeout": option_types.text(),
    "limit": option_types.integer(),
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return forecast(task)
