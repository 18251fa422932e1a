"""The action behind the module pod_evict."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._drain.drain import ARGUMENT_SPEC, Drain
from ..plugin_utils._k8s.task import Task


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return Drain(task).run()
