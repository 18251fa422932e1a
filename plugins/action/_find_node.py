"""Asks a host that is not named after a Node which Node it is."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._node.kubelet_facts import LOCATION_OPTIONS
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._kubelet.observation import identify
from ..plugin_utils._node_action import NodeAction
from ..plugin_utils._policy.host import kubelet_access
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.finding_nodes import FindingNodes
from ..plugin_utils._values.errors import EvictionError

SECONDS = 60


class ActionModule(FindingNodes, NodeAction):
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        if not self.unnamed(task, [host]):
            return {}
        # The kubelet of the controller or of a delegate would answer for every host, and its Node be drained.
        if self.connects_locally or host.raw("ansible_delegated_vars"):
            cause = "Its tasks run on another machine, so it cannot be asked for its own."
        else:
            try:
                access = kubelet_access(host)
                task.params.update({name: access.get(name) for name in LOCATION_OPTIONS})
                task.limit(SECONDS)
                return {"node_name": identify(task, self.stepper(self._task_vars), host.name, SECONDS)}
            except (EvictionError, AnsibleConnectionFailure) as error:
                cause = f"Asking it for its own failed: {error.message.strip().rstrip('.')}."
        task.warn(f"{host.name}: the cluster has no Node of this name. {cause} Set eviction_node_name.")
        return {}
