"""The action behind the module eviction_cleanup."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._drills.cleanup import ARGUMENT_SPEC, clean_up
from ..plugin_utils._k8s.task import Task


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return clean_up(task)
