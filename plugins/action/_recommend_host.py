"""Role recommend reads one host. Whatever happens there, its Node is still sampled through the API."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._node.kubelet_facts import LOCATION_OPTIONS
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._kubelet.observation import identify
from ..plugin_utils._node_action import NodeAction
from ..plugin_utils._policy.host import kubelet_access
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._rollout.finding_nodes import without_node
from ..plugin_utils._values.errors import EvictionError

SECONDS = 60


class ActionModule(RoleAction, NodeAction):
    module = "eviction_sizing_info"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        if self.connects_locally or host.raw("ansible_delegated_vars"):
            return {"problem": "Its tasks run on another machine, whose daemons are not the node's."}
        step = self.stepper(self._task_vars)
        found: dict[str, Any] = {}
        try:
            if without_node(task, [host], "recommend"):
                access = kubelet_access(host)
                task.params.update({name: access.get(name) for name in LOCATION_OPTIONS})
                task.limit(SECONDS)
                found["node_name"] = identify(task, step, host.name, SECONDS)
            found["reading"] = step("daemons")
        except (EvictionError, AnsibleConnectionFailure) as error:
            found["problem"] = error.message.strip()
        return found
