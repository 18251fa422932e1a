"""Role verify removes what drills left in the cluster, for all hosts of a batch."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import node_of
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._values.errors import EvictionError
from ..plugin_utils._values.listing import some


class ActionModule(WithoutConnection, RoleAction):
    module = "eviction_cleanup"
    subject = "leftovers removed"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        nodes = {each.name: node_of(each, "verify") for each in self.joined()}
        result = self.call(self.module, {"nodes": list(nodes.values())})
        if result.get("failed"):
            return result
        if set(result["missing_nodes"]) >= set(nodes.values()):
            raise EvictionError(
                "node_not_found",
                f"The cluster has no Node named {some(result['missing_nodes'])}, so nothing was looked at. "
                "Check which cluster this is, or set eviction_node_name.",
                changed=result["changed"],
            )
        self.note_changed([name for name, node in nodes.items() if node in result["changed_nodes"]])
        for name, node in nodes.items():
            if node in result["missing_nodes"]:
                self.note(name, "not reached", "the cluster has no such Node")
            elif node in result["unread_nodes"]:
                self.note(name, "not reached", "its kubelet did not say whether settings are staged")
        return {**result, "staged_hosts": [name for name, node in nodes.items() if node in result["staged_nodes"]]}
