"""The work of role koordlet. The settings are the cluster's, but may be given for only some hosts."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import wanted_koordlet
from ..plugin_utils._policy.model.koordlet import calls
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import nothing_asked
from ..plugin_utils._rollout.batch import BatchAction, agreed

RULE = "koordlet's settings are for the whole cluster. For thresholds that differ, use koordlet_node_strategies."


class ActionModule(BatchAction):
    subject = "koordlet"
    module = "koordlet_evictor"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        asking = {each.name: wanted for each in self.taking_part() if (wanted := wanted_koordlet(each))}
        if not asking:
            return nothing_asked("koordlet")
        planned = calls(agreed(asking, "koordlet", RULE))
        # Whatever a later call would refuse is refused before the first has changed anything.
        for module, options in () if task.check_mode else planned:
            if options["state"] == "present" and module == "koordlet_threshold":
                checked = self.call(module, options, check_mode=True)
                if checked.get("failed"):
                    return {**checked, "changed": False}
        results: list[dict[str, Any]] = []
        for module, options in planned:
            results.append(self.call(module, options))
            if results[-1].get("failed"):
                break
        changed = any(each.get("changed") for each in results)
        self.note_changed(list(asking) if changed else [])
        return {
            **{key: value for key, value in results[-1].items() if results[-1].get("failed") or key == "cluster"},
            "changed": changed,
            "warnings": [warning for each in results for warning in each.pop("warnings", ())],
            "diff": [each.pop("diff") for each in results if each.get("changed") and "diff" in each],
            "calls": results,
        }
