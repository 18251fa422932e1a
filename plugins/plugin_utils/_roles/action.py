"""The base of the private actions to which roles and playbooks hand their work."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from ansible.errors import AnsibleError

from .._action import as_failure, validated
from .._document.model.document import File, printable
from .._k8s.options import OPTIONS
from .._k8s.task import Task
from .._node_action import NodeAction
from .._policy.names import role_defaults
from .._policy.variables import HostVariables
from .._rollout.model.run import Failure, Outcomes
from .._rollout.model.summary import verdict
from .._values import lenient
from .._values.errors import EvictionError
from .patterns import is_narrowed
from .preflight import cluster_of
from .pulse import Pulse
from .reporting import Reporting, text_variable

# Ansible loads an action in its main process. What only a worker imports is compiled again for every host.
with suppress(ImportError):  # The first request says what to install.
    import urllib3  # noqa: F401

COLLECTION = "headroom.eviction"


class RoleAction(NodeAction):
    """`host` is the one on which the task runs, though the task may serve all hosts of the play."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._task_vars = task_vars or {}
        self.host = HostVariables(str(self._task_vars["inventory_hostname"]), self._task_vars, self.templar)
        with Pulse(self.show, "" if self.runs_once else self.host.name) as self._pulse:
            return super().run(tmp, task_vars)

    @cached_property
    def own(self) -> HostVariables:
        """The variables that were given for the run as a whole."""
        return HostVariables("The play", self.play_variables(), self.templar)

    def hosts(self, names: Iterable[str]) -> list[HostVariables]:
        def of(name: str) -> HostVariables:
            return self.host if name == self.host.name else HostVariables(name, self.host_variables(name), self.templar)

        return [of(str(name)) for name in names]

    def say(self, text: str) -> None:
        self._pulse.restart()
        self.show(printable(text))

    def aim(self, task: Task, name: str, module: str) -> None:
        """Point the task of this playbook or role at the cluster that the module would work on."""
        access = {option: value for option, value in self.defaults(name, module).items() if option in OPTIONS}
        task.params.update(validated(access, OPTIONS))

    def defaults(self, name: str, module: str) -> dict[str, Any]:
        """Ansible applies module_defaults to the action that a task names, which here is not the user's."""
        stated, keys = self.module_defaults, (f"group/{COLLECTION}.all", f"{COLLECTION}.{module}")
        levels = self.host.render({key: stated[key] for key in keys if key in stated})
        options = {option: value for values in levels.values() for option, value in (values or {}).items()}
        if name in ("verify", "cleanup"):  # These may hold secrets, so they are no part of the job.
            given = lenient.mapping(self.host.get("verify_options"), "verify_options")
            secret = (*OPTIONS, *(["host_cluster"] if module == "eviction_check" else []))
            options |= {option: value for option, value in given.items() if option in secret}
        return {**cluster_of(self.host), **options}

    def reporting(self, task: Task, name: str, hosts: Sequence[HostVariables]) -> Reporting:
        """A playbook runs outside the role, so the hosts get its defaults here."""
        defaults = {f"{name}_{option}": value for option, value in role_defaults(name).items() if value is not None}
        first, *filled = (each.changed(defaults) for each in [(hosts or [self.host])[0], *hosts])
        # The task is delegated to this host.
        remote = text_variable(self.host, "eviction_report_host")
        return Reporting(task, name, first, filled, self.say, remote, self._copy, is_narrowed(self.own))

    def conclude(
        self, hosts: Sequence[str], outcomes: Outcomes, failure: Failure | None, summary: str, later: bool = False
    ) -> dict[str, Any]:
        """End a playbook. Its summary comes last, so it waits for the hosts that have to be marked."""
        verdicts = {host: verdict(outcome) for host, outcome in outcomes.items() if "code" in outcome}
        if failure and not verdicts:  # It is the controller's. A limit hides that, so there it is every host's.
            blamed = (hosts or [self.host.name]) if self.host.raw("ansible_limit") else ["localhost"]
            verdicts = {host: {"failed": True, **failure} for host in blamed}
        if verdicts or later:
            verdicts.setdefault([self.host.name, *verdicts][-1], {})["summary"] = summary
        else:
            self.say(summary)
        return {"verdicts": verdicts, "host": self.host.name, "summary": summary.splitlines()}

    def _copy(self, file: File, directory: str) -> None:
        try:
            result: Mapping[str, Any] = self.put_file(
                file.name, file.text, directory, file.may_be_edited, self._task_vars
            )
        except AnsibleError as error:
            result = as_failure(error).as_result()
        if result.get("failed"):
            cause = " ".join(str(result.get("module_stderr") or result.get("msg")).split())
            raise EvictionError("report_not_copied", f"The files did not reach eviction_report_host: {cause}")
