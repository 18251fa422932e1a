"""The last task of every playbook."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._rollout.patterns import check_pattern


class ActionModule(WithoutConnection, RoleAction):
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        # If the pattern chose no host, no play has run, and the opening check with it.
        check_pattern(self.play.own.get("eviction_hosts"), host.variables)
        return self.sum_up(task)
