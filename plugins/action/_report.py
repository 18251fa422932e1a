"""Makes a role's report on all hosts. It fails no task, so that the artifact and the summary still follow."""

from __future__ import annotations

import time
from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles import preflight
from ..plugin_utils._roles.action import RoleAction
from ..plugin_utils._roles.cluster_hosts import take_nodes
from ..plugin_utils._roles.patterns import NOTHING_DONE, check_pattern, has_inventory, play_hosts_chosen
from ..plugin_utils._roles.reporting import Reporting, ReportingRole, reporting_role
from ..plugin_utils._values.errors import EvictionError

#: With `prepare` it only checks the variables and chooses the hosts to read. A playbook hands that back as `prepared`.
ARGUMENT_SPEC: dict[str, Any] = {
    **{name: {"type": "str"} for name in ("role", "playbook")},
    "prepare": {"type": "bool", "default": False},
    "prepared": {"type": "dict"},
}


class ActionModule(WithoutConnection, RoleAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        name = task.params["playbook"] or task.params["role"]
        work = self._for_playbook if task.params["playbook"] else self._for_role
        return work(task, name, reporting_role(name))

    def _for_role(self, task: Task, name: str, role: ReportingRole) -> dict[str, Any]:
        hosts = self.hosts(self.host.raw("ansible_play_batch" if task.params["prepare"] else "ansible_play_hosts"))
        out = self.reporting(task, name, hosts)
        out.is_narrowed = out.is_narrowed or len(hosts) < len(self.host.raw("groups")["all"])
        self.aim(task, name, role.module)
        if role.needs_cluster:
            preflight.of_one_cluster(hosts)
        if task.params["prepare"]:  # A later batch takes the clock over from the first.
            (first,) = self.hosts(self.host.raw("ansible_play_hosts")[:1])
            earlier = {} if first.name == hosts[0].name else first.raw("_eviction_resolved") or {}
            return {"visit": role.hosts_to_read(out), "began": earlier.get("began", time.time())}
        result = self._report(role, out)
        self.say(out.as_text())
        failures = {"failures": {each.name: out.error for each in hosts}} if out.error else {}
        return {**result, "failure": out.error or result["failure"], **failures, **out.artifact}

    def _for_playbook(self, task: Task, name: str, role: ReportingRole) -> dict[str, Any]:
        if not (prepared := task.params["prepared"]):
            prepared = self._prepare(task, name, role)
            if task.params["prepare"] or "skipped" in prepared:
                return prepared
        # A host that was not read may hold the reading of an earlier import.
        read, unread = set(prepared["visit"]), {"_eviction_read": None, f"{name}_read_hosts": False}
        hosts = [each if each.name in read else each.changed({}, unread) for each in self.hosts(prepared["hosts"])]
        out, result = self.reporting(task, name, hosts), {"failure": None}
        out.error, out.has_inventory = prepared["failure"], has_inventory(self.own)
        try:
            self.aim(task, name, role.module)
            if not (out.error or out.has_inventory) and role.needs_hosts(out.host):
                take_nodes(out, role.needs_cluster)
        except EvictionError as error:
            out.fail(error)
        if not out.error and (hosts or not out.has_inventory):
            result = self._report(role, out)
        elif not out.error:
            out.notes.append(NOTHING_DONE)
        failure = out.error or result["failure"]
        for outcome in [each for each in out.outcomes.values() if "code" in each][:1]:
            failure = failure or {"code": outcome["code"], "msg": outcome["msg"]}
        ended = self.conclude(prepared["hosts"], out.outcomes if out.has_inventory else {}, failure, out.as_text())
        return {"began": prepared["began"], **ended, **out.artifact}

    def _prepare(self, task: Task, name: str, role: ReportingRole) -> dict[str, Any]:
        """A failure is passed on, so that the playbook still gets to its summary."""
        prepared: dict[str, Any] = {"began": time.time(), "hosts": [], "visit": [], "failure": None}
        try:
            if not preflight.is_selected(self.tags, self.host):
                return {"skipped": True, "began": prepared["began"]}
            hosts = [self.host]
            if has_inventory(self.own):
                check_pattern(self.own.get("eviction_hosts"), self.host.variables)
                prepared["hosts"] = play_hosts_chosen(self.own, self.host)
                hosts = self.hosts(prepared["hosts"])
            preflight.check_run(name, self.own, hosts, self.group_variables(), task.warn)
            if task.params["prepare"] and prepared["hosts"]:
                self.aim(task, name, role.module)
                prepared["visit"] = role.hosts_to_read(self.reporting(task, name, hosts))
        except EvictionError as error:
            prepared["failure"] = {"code": error.code, "msg": error.message}
        return {**prepared, "lead": [*prepared["visit"], self.host.name][0]}

    def _report(self, role: ReportingRole, out: Reporting) -> dict[str, Any]:
        try:
            result = role.report(out)
        except EvictionError as error:
            out.fail(error)
            return {"failure": None}
        out.outcomes = {each.name: out.outcomes[each.name] for each in out.hosts if each.name in out.outcomes}
        return result
