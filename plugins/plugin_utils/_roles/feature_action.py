"""The base of the private actions that call the features: those of a rollout, and the one that reads a host."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from .._k8s.task import Task
from .._rollout.features import Features
from .._rollout.model import diffs
from .._rollout.model.run import HostOutcome, Result
from . import heartbeat
from .action import RoleAction
from .reporting import reporting_role

#: By playbook or role, the module whose module_defaults say which cluster it works on. A reporting role names its own.
_MODULES = {
    **dict.fromkeys(("configure", "revert", "kubelet"), "kubelet_eviction"),
    **dict.fromkeys(("drain", "maintenance"), "pod_evict"),
    "taints": "node_taint",
    "koordlet": "koordlet_evictor",
    "verify": "eviction_check",
    "cleanup": "eviction_cleanup",
}


class FeatureAction(RoleAction):
    def features(self, task: Task, playbook: str) -> Features:
        """Point the task at the cluster of this playbook or role. The engine's waits have deadlines of their own."""
        self.aim(task, playbook, _MODULES.get(playbook) or reporting_role(playbook).module)
        task.state.deadline = None
        is_remote = not (self.connects_locally or self.host.raw("ansible_delegated_vars"))
        step, keep_alive = self.stepper(self._task_vars), partial(heartbeat.start, task)
        return Features(task, self.host.name, step, is_remote, partial(self.defaults, playbook), self.say, keep_alive)

    def told(self, features: Features, outcome: HostOutcome, before: HostOutcome | None = None) -> dict[str, Any]:
        """The result of a playbook's task. A failure is only told here, as it has to wait for the summary."""
        if "code" in outcome:
            self.say(f"{outcome['state']}: [{self.host.name}] {outcome['code']}")
        results = [each for each in features.results if not each.get("failed")]
        kubelets = [each for each in results if "restarted" in each and each["changed"] and "diff" in each]
        if kubelets and self.wants_diff:
            outcome["diffs"] = [*(before or {}).get("diffs", ()), *map(diffs.kubelet_diff, kubelets)]
        others = combined(each for each in results if each not in kubelets)
        return {**combined(results), "diff": others["diff"], "outcome": outcome}


def combined(results: Iterable[Result]) -> dict[str, Any]:
    """Several results of a module as one."""
    found: dict[str, Any] = {"changed": False, "diff": []}
    for result in results:
        for key, value in result.items():
            if key == "diff":
                is_taints = "changed_nodes" in result and "forecast" in result
                found[key] += [diffs.of_taints(result) if is_taints else value] if result["changed"] else []
            elif key == "changed":
                found[key] |= bool(value)
            elif key in found and key == "msg":
                found[key] += f" {value}"
            elif key in found and isinstance(value, list):
                found[key] = [*found[key], *value]
            elif key not in ("failed", "skipped", "code"):
                found.setdefault(key, value)
    return found


def nothing_asked(role: str) -> Mapping[str, Any]:
    return {"skipped": True, "skip_reason": f"No variable of role {role} asks for anything."}
