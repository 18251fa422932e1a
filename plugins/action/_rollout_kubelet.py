"""A rollout checks or changes one host's kubelet."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import wanted_kubelet
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.hosts import without_accepted
from ..plugin_utils._report.words import printable
from ..plugin_utils._rollout import soak
from ..plugin_utils._rollout.action import nothing_asked
from ..plugin_utils._rollout.care import Care
from ..plugin_utils._rollout.kubelet_action import KubeletAction
from ..plugin_utils._rollout.preload import preload

preload("kubelet_eviction")


class ActionModule(KubeletAction):
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        options = wanted_kubelet(host)
        if options is None:
            return {
                "node_name": self.with_node(task, host).raw("_eviction_node")["node_name"],
                **nothing_asked("kubelet"),
            }
        if task.check_mode:
            return without_accepted(host, self.turn(host, options).rehearse())
        care, checked, plan = Care.of(host), host.raw("kubelet_result"), host.raw("_eviction_plan")
        if host.name in plan["progress"]:
            self.show(printable(plan["progress"][host.name]))
        before = soak.keys(task.api, checked["node_name"]) if care.soak else ()
        result = self.turn(host, options).take(checked["node_name"], host.name in plan["left_cordoned"])
        in_force = result.get("changed") and not (result.get("rolled_back") or result.get("only_drained"))
        more = {"trouble_before": before} if care.soak else {}
        if care.rollback and in_force and checked["changed"]:
            known = {**checked, **result}
            more["take_back"] = {"to": known.get("owned_before"), "changes": known.get("changes", [])}
        if "drained" in result and not result.get("failed"):
            self.note(host.name, "changed", "kubelet, after a drain")
        return without_accepted(host, {"node_name": checked["node_name"], **result, **more})
