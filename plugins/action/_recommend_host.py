"""Role recommend reads one host. Whatever happens there, its Node is still sampled through the API."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..plugin_utils._history.host import read_logs, role_on_host
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._node_action import NodeAction
from ..plugin_utils._policy.host import kubelet_access
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._sizing.hosts import options_of
from ..plugin_utils._values.errors import EvictionError


class ActionModule(RoleAction, NodeAction):
    module = "eviction_sizing_info"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        if self.connects_locally or host.raw("ansible_delegated_vars"):
            return {"problem": "Its tasks run on another machine, whose daemons are not the node's."}
        step, since, access = self.stepper(self._task_vars), options_of(host).since, kubelet_access(host)
        found: dict[str, Any] = {}
        try:
            with role_on_host(task, access):
                # First, as reading the journals adds to the page cache.
                found["reading"] = step("daemons")
                found["node_name"], found["logs"] = read_logs(task, step, host.name, since)
        except (EvictionError, AnsibleConnectionFailure) as error:
            found["problem"] = error.message.strip()
        return found
