"""Fails a host over a report, once its summary is published and its files are copied."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._values.errors import EvictionError

ARGUMENT_SPEC: dict[str, Any] = {
    "report": {"type": "str", "required": True, "choices": ["audit", "check", "explain", "recommend", "verify"]}
}


class ActionModule(WithoutConnection, RoleAction):
    argument_spec = ARGUMENT_SPEC
    module = "eviction_report"
    subject = "the verdict"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        report = host.raw(f"{task.params['report']}_report")
        noted = report.get("rollout", {}).get("hosts", {})
        for name in host.raw("ansible_play_batch") if self.runs_once else [host.name]:
            self.note(str(name), *noted.get(name, ("unchanged", "")))
        failure = report.get("failure") or report["failures"][host.name]
        raise EvictionError(str(failure["code"]), str(failure["msg"]))

    def sum_up(self, task: Task, failure: Any = None) -> dict[str, Any]:
        """A check has shown its own summary, and asks no cluster."""
        return {} if task.params["report"] == "check" else super().sum_up(task, failure)
