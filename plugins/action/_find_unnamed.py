"""Lists the hosts of a batch whose Node has to be found, which spares the others a request each."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.finding_nodes import FindingNodes


class ActionModule(WithoutConnection, FindingNodes):
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        return {"hosts": self.unnamed(task, self.batch())}
