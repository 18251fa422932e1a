"""Role explain reads the journals of one host. Whatever happens there, the API still tells of its Node."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..plugin_utils._history.host import read_logs, role_on_host
from ..plugin_utils._history.variables import Asked
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._node_action import NodeAction
from ..plugin_utils._policy.host import kubelet_access
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._values.errors import EvictionError


class ActionModule(RoleAction, NodeAction):
    module = "eviction_history_info"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        asked, access = Asked.of(host), kubelet_access(host)
        if not asked.reads_host:
            return {}
        try:
            with role_on_host(task, access):
                node, logs = read_logs(task, self.stepper(self._task_vars), host.name, asked.since)
        except (EvictionError, AnsibleConnectionFailure) as error:
            return {"problem": error.message.strip()}
        return {"node_name": node, "logs": logs}
