"""Role verify ends the trial settings that a cancelled drill left on one host."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._drills.variables import restart_options
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import RoleAction


class ActionModule(RoleAction):
    module = "kubelet_eviction"
    subject = "staged settings ended"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        return self.call(self.module, {**restart_options(host), "state": "no_trial"})
