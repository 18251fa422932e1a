"""Marks a host as failed or unreachable, once all else is done. The last host also shows the summary."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles.action import RoleAction

ARGUMENT_SPEC: dict[str, Any] = {"verdict": {"type": "dict", "required": True}}


class ActionModule(WithoutConnection, RoleAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        verdict: dict[str, Any] = task.params["verdict"]
        if "summary" in verdict:
            self.say(verdict.pop("summary"))
        return {"failed": True, **verdict} if "code" in verdict and "unreachable" not in verdict else verdict
