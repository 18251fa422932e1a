"""All that the actions take from ansible-core under a name with an underscore, for which it has no public way."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase


class AnsibleAction(ActionBase):
    """Gives those parts plain names. tests/unit/plugin_utils/test_ansible.py fails if one stops working."""

    _supports_check_mode = True
    _supports_async = False

    @property
    def arguments(self) -> Mapping[str, Any]:
        return dict(self._task.args)

    @property
    def in_check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def wants_diff(self) -> bool:
        return bool(self._task.diff)

    @property
    def no_log(self) -> bool:
        return bool(self._task.no_log)

    def environment(self) -> dict[str, str]:
        """The controller's environment under the task's `environment`."""
        from_task: dict[str, Any] = {}
        self._compute_environment_string(from_task)
        return {**os.environ, **{str(name): str(value) for name, value in from_task.items()}}

    def template(self, value: Any) -> Any:
        """A variable's value with its templates filled in."""
        return self._templar.template(value)

    def run_module(self, name: str, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        """Run a module on the task's host. Whole files may travel here, so ssh is kept from printing them at -vvv."""
        context = self._connection._play_context
        quiet, context.no_log = context.no_log, True
        try:
            return dict(self._execute_module(name, arguments, task_vars=task_vars))
        finally:
            context.no_log = quiet

    def run_action(self, name: str, arguments: dict[str, Any], task_vars: dict[str, Any], check_mode: bool) -> Any:
        """Run another action as if the task had named it."""
        task = self._task.copy(exclude_tasks=True)
        task.action, task.args, task.check_mode, task.run_once = name, arguments, check_mode, False
        action = self._shared_loader_obj.action_loader.get(
            name,
            task=task,
            connection=self._connection,
            play_context=self._play_context,
            loader=self._loader,
            templar=self._templar,
            shared_loader_obj=self._shared_loader_obj,
        )
        try:
            return action.run(task_vars=task_vars)
        finally:
            # Only the action that made a temporary directory on the host removes it.
            with suppress(AnsibleConnectionFailure):
                action.cleanup()

    @property
    def connects_locally(self) -> bool:
        return bool(self._connection.transport == "local")

    @property
    def runs_once(self) -> bool:
        return bool(self._task.run_once)

    @property
    def module_defaults(self) -> dict[str, Any]:
        """The module_defaults in force, by module or group, and not yet templated."""
        return {name: values for level in self._task.module_defaults or () for name, values in level.items()}

    @property
    def templar(self) -> Any:
        return self._templar

    def play_variables(self) -> dict[str, Any]:
        """The variables that do not depend on the host: extra variables, and those of the play and its import."""
        return dict(self._task.get_variable_manager().get_vars(play=self._task.get_play()))

    def host_variables(self, name: str) -> dict[str, Any]:
        """What this task would see on another host. `hostvars` lacks what the play, an import or a role defines."""
        manager = self._task.get_variable_manager()
        host = manager._inventory.get_host(name)
        # Given the lists of the play's hosts, Ansible does not work them out anew for each host.
        lists = {"_hosts": [name], "_hosts_all": [name]}
        return dict(manager.get_vars(play=self._task.get_play(), host=host, task=self._task, **lists))

    def group_variables(self) -> dict[str, Mapping[str, Any]]:
        """What the inventory's own sources set for each group."""
        return {name: group.get_vars() for name, group in self._task.get_variable_manager()._inventory.groups.items()}

    def hosts_matching(self, patterns: list[str]) -> list[str]:
        """The hosts that patterns and --limit choose, whichever batch is running."""
        inventory = self._task.get_variable_manager()._inventory
        return [host.name for host in inventory.get_hosts(patterns, ignore_restrictions=True)]


class WithoutConnection:
    """Marks an action for which Ansible need not reach the host."""

    _requires_connection = False
