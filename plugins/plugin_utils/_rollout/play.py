"""The play that a task belongs to, seen from an action that may run once for all of its hosts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from .._ansible import AnsibleAction
from .._policy.variables import HostVariables

_HOST_LISTS = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch")


class Play:
    """`host` is the one on which the task runs."""

    def __init__(self, action: AnsibleAction, task_vars: Mapping[str, Any]) -> None:
        self._action = action
        self.host = HostVariables(str(task_vars["inventory_hostname"]), task_vars, action.templar)
        self._hosts = {self.host.name: self.host}
        #: What tells this run's results from those of an earlier import of the same playbook.
        self.run: str | None = (task_vars.get("_eviction_run") or {}).get("run")

    @property
    def playbook(self) -> str | None:
        """Which of the collection's playbooks is running. None for a role in the user's own play."""
        name = self.host.raw("_eviction_playbook")
        return None if name is None else "revert" if "eviction_reverting" in self.host.variables else str(name)

    @cached_property
    def own(self) -> HostVariables:
        """The variables that were given for the run as a whole."""
        return HostVariables("The play", self._action.play_variables(), self._action.templar)

    def hosts(self, names: Iterable[str]) -> list[HostVariables]:
        return [self._host(str(name)) for name in names]

    def matching(self, patterns: list[str]) -> list[HostVariables]:
        """The hosts that patterns and --limit choose, whichever batch is running."""
        return self.hosts(self._action.hosts_matching(patterns))

    def empty_groups(self) -> dict[str, Mapping[str, Any]]:
        """The variables of the groups that have no host."""
        groups = self.host.raw("groups")
        return {name: values for name, values in self._action.group_variables().items() if not groups[name]}

    def _host(self, name: str) -> HostVariables:
        if name not in self._hosts:
            variables = self._action.host_variables(name) | {each: self.host.raw(each) for each in _HOST_LISTS}
            self._hosts[name] = HostVariables(name, variables, self._action.templar)
        return self._hosts[name]
