"""Once the kubelets are checked, a rollout checks the taints, koordlet and the drains, and lays out its batches."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import WHOLE_DRAIN, drain_options
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.words import printable
from ..plugin_utils._rollout.action import COLLECTION, RoleAction
from ..plugin_utils._rollout.model.order import Batch, plan_lines, progress
from ..plugin_utils._rollout.model.summary import is_failure
from ..plugin_utils._rollout.planning import Planner

#: A longer rollout shows its plan and its progress.
SHORT = 2


class ActionModule(WithoutConnection, RoleAction):
    module = "kubelet_eviction"
    aside = True

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        self._refused: list[str] = []
        run, previewing = host.raw("_eviction_run"), host.raw("ansible_check_mode")
        checked = [(each, each.raw("kubelet_result")) for each in self.play.hosts(run["visit"])]
        self._refused += [each.name for each, result in checked if is_failure(result)]
        passed = [each for each, result in checked if not (is_failure(result) or result.get("skipped"))]
        planner = Planner(task, passed)
        batches = planner.batches(self.play.own.get("eviction_batch_size"))
        for batch in batches:
            self._check_drains(task, batch, planner.node_names)
        # In check mode the last play does this, and shows its diff.
        for role in () if previewing else run["roles"]:
            self._check_role(task, role, run["hosts"])
        self.pass_on(planner.left_cordoned, {"changed": True}, "kubelet")
        is_long = len(batches) > SHORT or any(batch["drains"] for batch in batches)
        if batches and (previewing or is_long):
            as_wanted = len(passed) - sum(len(batch["hosts"]) for batch in batches)
            self.show(printable("\n".join(plan_lines(batches, as_wanted))))
        return {
            "batches": batches,
            "refused": self._refused,
            "left_cordoned": planner.left_cordoned,
            "progress": progress(batches) if is_long else {},
            "handlers": ["Soak"] if planner.soaks else [],
        }

    def _check_drains(self, task: Task, batch: Batch, nodes: dict[str, str]) -> None:
        """Those of a batch overlap, so none of its nodes can be counted on to take another's pods."""
        if not batch["drains"]:
            return
        options = drain_options(self.play.hosts(batch["drains"])[0], WHOLE_DRAIN)
        if batch["drains"][1:]:  # The limit is for one node, and its own drain applies it.
            options.pop("max_evictions", None)
        result = self.call("pod_evict", {**options, "nodes": [nodes[name] for name in batch["drains"]]}, True)
        batch["nowhere"] = [each["pod"] for each in result.get("replacements", ()) if each["outcome"] == "nowhere"]
        for warning in result.get("warnings", ()):
            task.warn(warning)
        if result.get("failed"):
            message = f"The drain is refused. {result['msg'].replace('set allow:', 'set drain_allow:')}"
            self._refuse(batch["drains"], result["code"], message, "drain")

    def _check_role(self, task: Task, role: str, hosts: list[str]) -> None:
        result = self.run_action(f"{COLLECTION}._role_{role}", {}, self._task_vars, True)
        for warning in result.get("warnings", ()):
            task.warn(warning)
        if result.get("failed"):
            self._refuse(hosts, result["code"], result["msg"], role)
        else:
            self.pass_on(result["rollout"].get("changed", []), {"changed": True}, role)

    def _refuse(self, hosts: list[str], code: str, message: str, subject: str) -> None:
        self._refused += hosts
        self.pass_on(hosts, {"failed": True, "changed": False, "code": code, "msg": message}, subject)
