"""The work of role taints: each host states its own, and one call judges the evictions of all together."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import is_reverting, wanted_taints
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import nothing_asked
from ..plugin_utils._rollout.batch import BatchAction, agreed
from ..plugin_utils._values import lenient
from ..plugin_utils._values.errors import EvictionError

RULE = "Only the taints and the Node's name may differ between the hosts of a play."


class ActionModule(BatchAction):
    subject = "taints"
    module = "node_taint"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        asking = {each.name: wanted for each in self.taking_part() if (wanted := wanted_taints(each))}
        if not asking:
            if is_reverting(host) and host.get("taints_state") == "present":
                self.say("The taints were left alone, as taints_state is present.")
            return nothing_asked("taints")
        requests = {name: wanted.options for name, wanted in asking.items()}
        if is_reverting(host):
            lifted = {code for each in requests.values() for code in lenient.string_list(each.get("allow"), "allow")}
            requests = {name: {**each, "allow": sorted(lifted)} for name, each in requests.items()}
        options = agreed(requests, "taints", RULE)
        per_node: dict[str, object] = {}
        for name, wanted in asking.items():
            if per_node.setdefault(wanted.node, wanted.taints) != wanted.taints:
                problem = f"{name} and another host ask for different taints on the Node {wanted.node}."
                raise EvictionError("hosts_disagree", f"{problem} Give each host its own eviction_node_name.")
        result = self.call(self.module, {**options, "per_node": per_node})
        changed = set(result.get("changed_nodes", ()))
        self.note_changed([name for name, wanted in asking.items() if wanted.node in changed])
        return result
