"""What the roles kubelet, verify and maintenance do on one host of the user's own play."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import asks_of_kubelet
from ..plugin_utils._roles import jobs
from ..plugin_utils._roles.earlier_policy import narrow_to_nodes
from ..plugin_utils._roles.feature_action import FeatureAction, combined, nothing_asked
from ..plugin_utils._rollout import policy_records
from ..plugin_utils._rollout.checks import check_host
from ..plugin_utils._rollout.drilling import drill_results
from ..plugin_utils._rollout.engine import drive
from ..plugin_utils._rollout.features import Features
from ..plugin_utils._rollout.model.run import HostOutcome, Run, Turn
from ..plugin_utils._rollout.model.summary import verdict
from ..plugin_utils._rollout.node_update import NodeUpdate
from ..plugin_utils._values.errors import EvictionError

ARGUMENT_SPEC: dict[str, Any] = {
    "work": {"type": "str", "required": True, "choices": ["kubelet", "verify", "cleanup", "begin", "end"]},
    "turn": {"type": "dict"},
}


class ActionModule(FeatureAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        work = task.params["work"]
        features = self.features(task, "maintenance" if work in ("begin", "end") else work)
        if work == "kubelet":
            result = self._change_kubelet(features)
            return {
                **result,
                **({"unreachable": True, "failed": False} if result.get("code") == "host_unreachable" else {}),
            }
        if work in ("begin", "end"):
            return self._maintain(features, work, task.params["turn"] or self._lone_turn(features))
        run, checked = self._lone_run(features, work)
        plan, outcomes = drive(lambda _host: features, run, {self.host.name: checked})
        if plan["failure"]:
            raise EvictionError(plan["failure"]["code"], plan["failure"]["msg"])
        outcome = outcomes[self.host.name]
        if work == "verify":  # A drill that fails is a result, and fails no task.
            return {"drills": drill_results(run["jobs"][self.host.name], outcome)}
        return {**combined(features.results), **verdict(outcome)}

    def _change_kubelet(self, features: Features) -> Mapping[str, Any]:
        task, host, job = features.task, self.host.name, jobs.job_of(self.host, "kubelet")
        if job["by"] == "policy" and task.cluster:
            narrow_to_nodes(task, {host: job})
        elif not asks_of_kubelet(job["kubelet"] or {}):
            job["kubelet"] = None
        if job["kubelet"] is None:
            return nothing_asked("kubelet")
        result = features.call("kubelet_eviction", job["kubelet"], job)
        if job["settings"] is not None and task.cluster and not (task.check_mode or result.get("failed")):
            policy_records.settle_node(task, host, result["node_name"], job["settings"])
        return result

    def _maintain(self, features: Features, half: str, turn: Turn) -> dict[str, Any]:
        if features.task.check_mode:
            state = {"state": "evicted" if half == "begin" else "uncordoned", "nodes": [turn["node"]]}
            return features.call("pod_evict", {**(turn["job"]["drain"] or {}), **state}, turn["job"])
        outcome = NodeUpdate(features, turn).begin() if half == "begin" else NodeUpdate(features, turn).end()
        is_explained = len(self.host.raw("ansible_play_hosts")) < len(self.host.raw("ansible_play_hosts_all"))
        if outcome.get("is_halted") and is_explained:  # The host that is to blame has failed the run.
            return {"halted": True, "msg": outcome["msg"]}
        if "code" in outcome and (half == "end" or outcome["done"]):
            outcome["note"] = "The node stays cordoned, until the role has run to its end."
        return {"uncordoned": [], **combined(features.results), **verdict(outcome)}

    def _lone_run(self, features: Features, playbook: str) -> tuple[Run, HostOutcome]:
        run = jobs.new_run(playbook, self.host, [self.host.name])
        jobs.add_jobs(run, features.task, [self.host])
        for refused in run["outcomes"].values():
            raise EvictionError(refused["code"], refused["msg"])
        return run, check_host(features, run["jobs"][self.host.name])

    def _lone_turn(self, features: Features) -> Turn:
        """The second half of role maintenance, in a run that has not had the first."""
        run, checked = self._lone_run(features, "maintenance")
        if "code" in checked:
            raise EvictionError(checked["code"], checked["msg"])
        return Turn(
            job=run["jobs"][self.host.name],
            node=checked["node"],
            holder=run["holder"],
            launch=run["launch"],
            zone="",
            control_plane=False,
            canary=False,
            batch="",
            progress="",
            spare="",
            has_cluster=True,
        )
