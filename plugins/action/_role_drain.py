"""The work of role drain: one call for the batch, so that the disruption budgets are judged as a whole."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import drain_options, node_of
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.batch import BatchAction
from ..plugin_utils._values.listing import some


class ActionModule(BatchAction):
    subject = "drain"
    module = "pod_evict"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        nodes = {each.name: node_of(each, "drain") for each in self.taking_part()}
        result = self.call(self.module, {**drain_options(host), "nodes": list(nodes.values())})
        evicted = result.get("evicted", [])
        changed = {*result.get("cordoned", ()), *result.get("uncordoned", ()), *(pod["node"] for pod in evicted)}
        self.note_changed([name for name, node in nodes.items() if node in changed])
        if evicted:
            self.show(f"{'To evict' if task.check_mode else 'Evicted'}: {some([pod['pod'] for pod in evicted], 100)}")
        if not result.get("failed"):
            self.show(result["msg"])
        return result
