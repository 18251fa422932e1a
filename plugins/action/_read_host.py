"""Reads one host for a report. Whatever happens there, the host stays in the report."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import as_failure
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles import audit, explain, recommend
from ..plugin_utils._roles.action import RoleAction

_READERS = {"audit": audit.read, "explain": explain.read, "recommend": recommend.read}
ARGUMENT_SPEC: dict[str, Any] = {"role": {"type": "str", "required": True}}


class ActionModule(RoleAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        role = task.params["role"]
        try:
            return {"reading": _READERS[role](self.features(task, role), self.host)}
        except Exception as error:
            return {"reading": as_failure(error).as_result()}
