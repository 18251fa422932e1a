"""The action behind the module eviction_check."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._drills.runner import ARGUMENT_SPEC, check
from ..plugin_utils._k8s.task import Task


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return check(task)
