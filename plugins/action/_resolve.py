"""The first task of a playbook or a role: check what was asked, and read each host's variables into its job."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._roles import audit, explain, jobs, preflight, recommend
from ..plugin_utils._roles.action import RoleAction
from ..plugin_utils._roles.patterns import check_pattern, chosen_hosts, parts_of
from ..plugin_utils._rollout.model.order import hosts_a_batch
from ..plugin_utils._rollout.model.run import READ_ONLY, Run, is_halted
from ..plugin_utils._values import lenient
from ..plugin_utils._values.errors import EvictionError

ARGUMENT_SPEC: dict[str, Any] = {
    "playbook": {"type": "str"},
    "role": {"type": "str"},
    "together": {"type": "bool", "default": False},
}
_READERS = {"audit": audit.hosts_to_read, "explain": explain.hosts_to_read, "recommend": recommend.hosts_to_read}


class ActionModule(WithoutConnection, RoleAction):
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
            chosen = set(chosen_hosts(parts_of(self.own.get("eviction_hosts")), self.host.raw("groups")))
            hosts = self.hosts(name for name in self.host.raw("ansible_play_hosts") if name in chosen)
            run["hosts"] = [host.name for host in hosts]
            preflight.check_run(playbook, self.own, hosts, self.group_variables(), task.warn)
            size = self.own.get("verify_batch_size" if playbook == "verify" else "eviction_batch_size")
            self._read(task, run, hosts, size)
        except EvictionError as error:
            run.update({"failure": {"code": error.code, "msg": error.message}, "jobs": {}, "visit": []})
        if playbook not in READ_ONLY:
            # Each host that may get a turn has to see the plan, and the plan needs one host to be made on.
            visit = {
                *run["visit"],
                *(name for name, job in run["jobs"].items() if jobs.needs_task(job, task.check_mode)),
            }
            stops = is_halted(run, run["outcomes"])
            run["visit"] = [name for name in run["jobs"] if name in visit and not stops] or [self.host.name]
        return {"run": run, "began": run["began"], "lead": self.host.name}

    def _for_role(self, task: Task) -> dict[str, Any]:
        role, batch = task.params["role"], self.hosts(self.host.raw("ansible_play_batch"))
        # A `when` or a `rescue` may keep hosts of the batch out of a role, whose first task marks those that enter.
        hosts = [
            each for each in batch if role in _READERS or each.raw("_eviction_joined") == self.host.raw("role_uuid")
        ]
        run = jobs.new_run(role, self.host, [host.name for host in preflight.of_one_cluster(hosts)])
        size = self.host.get("eviction_batch_size")
        self._read(task, run, hosts, len(hosts) if lenient.is_blank(size) and self.has_serial else size)
        if role == "maintenance":
            _fit_maintenance(run, task.params["together"])
        (first,) = self.hosts(self.host.raw("ansible_play_hosts")[:1])
        # A later batch takes the clock over from the first.
        earlier = None if first.name in run["hosts"] else first.raw("_eviction_resolved")
        return {"run": run, "began": (earlier or {}).get("began", run["began"])}

    def _read(self, task: Task, run: Run, hosts: list[HostVariables], batch_size: object) -> None:
        if run["playbook"] in _READERS:
            run["visit"] = _READERS[run["playbook"]](hosts)
        elif run["playbook"] != "check":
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
