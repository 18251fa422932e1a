"""Role verify runs each kind of drill on one host's node. A drill that fails is a result, and fails no task."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils._action import DEFAULT_SECONDS
from ..plugin_utils._drills import variables
from ..plugin_utils._drills.losses import WorkloadWatch
from ..plugin_utils._drills.model.results import story
from ..plugin_utils._drills.staging import NodeDrills
from ..plugin_utils._k8s.model.pod_losses import Loss
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.hosts import accepted_by, without_accepted
from ..plugin_utils._report.words import printable
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._rollout.preload import preload
from ..plugin_utils._values import lenient

preload("_find_node", "eviction_check", "kubelet_eviction")


class ActionModule(RoleAction):
    module = "eviction_check"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        accepted_by(host)  # A wrong code fails here, and not in the middle of a drill.
        kinds = variables.kinds(host)
        if host.name in host.raw("_eviction_unnamed").get("hosts", [host.name]):
            host = self.with_node(task, host)
        options = variables.check_options(host)
        task.params.update(variables.cluster_options(host))

        def call(module: str, arguments: dict[str, Any]) -> dict[str, Any]:
            result = self.call(module, arguments)
            for warning in without_accepted(host, result)["warnings"]:
                task.warn(warning)
            return result

        def watch() -> Callable[[], list[Loss]]:
            task.limit(DEFAULT_SECONDS)
            workload = WorkloadWatch(task.api, options["node"])

            def losses() -> list[Loss]:
                task.limit(DEFAULT_SECONDS)
                return workload.losses()

            return losses

        staging = lenient.choice(host.get("verify_staging"), "verify_staging", ("auto", "always", "never"))
        drills = NodeDrills(call, watch, options, variables.restart_options(host), staging, task.check_mode)
        results = []
        for kind in kinds:
            results.append(drills.run(kind))
            self.show(printable("\n  ".join(story(results[-1]))))
        outcome = ", ".join(f"{each['kind']} {'passed' if each['passed'] else 'not run'}" for each in results)
        if not any("code" in each for each in results):
            self.note(host.name, "unchanged", outcome if any(each["passed"] for each in results) else "not drilled")
        return {"drills": results, "node_name": options["node"]}
