"""The first task of a rollout: check what was asked, and read each host's variables into its job."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._roles import jobs, preflight
from ..plugin_utils._roles.feature_action import FeatureAction
from ..plugin_utils._roles.patterns import check_pattern, play_hosts_chosen
from ..plugin_utils._rollout.model.order import hosts_a_batch
from ..plugin_utils._rollout.model.run import Run, is_halted
from ..plugin_utils._values import lenient
from ..plugin_utils._values.errors import EvictionError

ARGUMENT_SPEC: dict[str, Any] = {
    "playbook": {"type": "str"},
    "role": {"type": "str"},
    "together": {"type": "bool", "default": False},
}


class ActionModule(WithoutConnection, FeatureAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return self._for_playbook(task) if task.params["playbook"] else self._for_role(task)

    def _for_playbook(self, task: Task) -> dict[str, Any]:
        """A failure goes into the run, so that the playbook still gets to its summary."""
        playbook = task.params["playbook"]
        run = jobs.new_run(playbook, self.host, [])
        try:
            if not preflight.is_selected(self.tags, self.host):
                return {"skipped": True, "began": run["began"]}
            check_pattern(self.own.get("eviction_hosts"), self.host.variables)
            run["hosts"] = play_hosts_chosen(self.own, self.host)
            hosts = self.hosts(run["hosts"])
            preflight.check_run(playbook, self.own, hosts, self.group_variables(), task.warn)
            size = self.own.get("verify_batch_size" if playbook == "verify" else "eviction_batch_size")
            self._read(task, run, hosts, size)
        except EvictionError as error:
            run.update({"failure": {"code": error.code, "msg": error.message}, "jobs": {}, "visit": []})
        # Each host that may get a turn has to see the plan, and the plan needs one host to be made on.
        working = {name for name, job in run["jobs"].items() if jobs.needs_task(job, task.check_mode)}
        needs_check, visit = run["visit"] or (task.check_mode and working), {*run["visit"], *working}
        found = [] if is_halted(run, run["outcomes"]) else [name for name in run["jobs"] if name in visit]
        run["visit"] = found or [self.host.name]
        return {"run": run, "began": run["began"], "lead": run["visit"][0], "visit": found if needs_check else []}

    def _for_role(self, task: Task) -> dict[str, Any]:
        role, batch = task.params["role"], self.hosts(self.host.raw("ansible_play_batch"))
        # A `when` or a `rescue` may keep hosts of the batch out of a role, whose first task marks those that enter.
        hosts = [each for each in batch if each.raw("_eviction_joined") == self.host.raw("role_uuid")]
        run = jobs.new_run(role, self.host, [host.name for host in preflight.of_one_cluster(hosts)])
        size = self.host.get("eviction_batch_size")
        self._read(task, run, hosts, len(hosts) if lenient.is_blank(size) and self.has_serial else size)
        if role == "maintenance":
            _fit_maintenance(run, task.params["together"])
        return {"run": run}

    def _read(self, task: Task, run: Run, hosts: list[HostVariables], batch_size: object) -> None:
        if not lenient.is_blank(batch_size):
            hosts_a_batch(batch_size, len(hosts))
            run["batch_size"] = lenient.text(batch_size, "eviction_batch_size")
        jobs.add_jobs(run, self.features(task, run["playbook"]).task, hosts)


def _fit_maintenance(run: Run, together: bool) -> None:
    """All nodes of a batch are in flight until the user's tasks have run on all, so none can wait for another."""
    size = hosts_a_batch(run["batch_size"] or 1, len(run["jobs"]))
    size = min([size, *(job["options"]["limit"] for job in run["jobs"].values() if job["options"]["limit"])])
    if together and len(run["jobs"]) > size:
        raise EvictionError(
            "invalid_option",
            f"tasks_from: begin would drain {len(run['jobs'])} nodes at once. Give the play a serial, of no more than "
            "kubelet_max_concurrent_restarts, or name your tasks in maintenance_tasks.",
        )
    run.update({"batch_size": str(size), "together": together})
