"""The first task of every playbook."""

from __future__ import annotations

import uuid
from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._rollout.opening import check_run


class ActionModule(WithoutConnection, RoleAction):
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        self.play.run = uuid.uuid4().hex[:8]
        check_run(self.play, self.play_hosts(), task.warn)
        return {"run": self.play.run}
