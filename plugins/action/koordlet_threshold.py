"""The action behind the module koordlet_threshold."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._koordlet.threshold import ARGUMENT_SPEC, configure


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return configure(task)
