"""Reads one host for a report. Whatever happens there, the host stays in the report."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import as_failure
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles.feature_action import FeatureAction
from ..plugin_utils._roles.reporting import reporting_role, reporting_roles

# Imported by Ansible's main process, as each host's worker would otherwise compile them again.
_READERS = {name: reporting_role(name).read for name in reporting_roles()}
ARGUMENT_SPEC: dict[str, Any] = {"role": {"type": "str", "required": True}, "wanted": {"type": "bool"}}


class ActionModule(FeatureAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        role = task.params["role"]
        if not (task.params["wanted"] and (read := _READERS[role])):
            return {}
        try:
            return {"reading": read(self.features(task, role), self.reporting(task, role, []).host)}
        except Exception as error:
            return {"reading": as_failure(error).as_result()}
