"""The action behind the module taint_eviction_controller_info."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import _option_types as option_types
from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._taint_controller.info import observe
from ..plugin_utils._values import lenient

ARGUMENT_SPEC: dict[str, Any] = {"timeout": option_types.text(default="5m")}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        task.limit(lenient.seconds(task.params["timeout"], "timeout"))
        return observe(task.api)
