"""Role maintenance drains one host's node, or opens it again."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._drain.model import STAY_CORDONED
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import WHOLE_DRAIN, drain_options, node_of
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._rollout.preload import preload
from ..plugin_utils._values import lenient

preload("_find_node", "pod_evict")

ARGUMENT_SPEC: dict[str, Any] = {"state": {"type": "str", "required": True, "choices": ["evicted", "uncordoned"]}}


class ActionModule(RoleAction):
    argument_spec = ARGUMENT_SPEC
    module = "pod_evict"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        owner = host.get("maintenance_owner")
        if lenient.is_blank(owner):
            raise lenient.invalid("maintenance_owner", owner, "is blank; the role would lift anyone's cordon")
        own = {
            "nodes": [node_of(self.with_node(task, host), "drain")],
            "state": task.params["state"],
            "cordon_owner": owner,
        }
        result = self.call(self.module, {**drain_options(host, WHOLE_DRAIN), **own})
        advice = " The node stays cordoned, until the role has run to its end."
        return {**result, "msg": result["msg"].replace(STAY_CORDONED, advice)}
