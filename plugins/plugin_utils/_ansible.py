"""All that the actions take from ansible-core under a name with an underscore, for which it has no public way."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display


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
        """Run a module on the task's host. Whole files may travel here, and from -vvv on ssh prints all that passes."""
        # Our module runs on any Python, so it does not matter that a later run could discover another.
        if constants.config.get_config_value("INTERPRETER_PYTHON", variables=task_vars) == "auto":
            task_vars["ansible_python_interpreter"] = "auto_silent"
        display = Display()
        levels = {level: getattr(display, level) for level in ("verbosity", "log_verbosity") if hasattr(display, level)}
        try:
            for level, value in levels.items():
                setattr(display, level, min(value, 2))
            return dict(self._execute_module(name, arguments, task_vars=task_vars))
        finally:
            for level, value in levels.items():
                setattr(display, level, value)

    def put_file(self, name: str, text: str, directory: str, backup: bool, task_vars: dict[str, Any]) -> dict[str, Any]:
        """Replace a file on the task's host in one step. `directory` ends in a slash, and is made if it is missing."""
        folder = self._connection._shell.tmpdir or self._make_tmp_path()
        source = self._transfer_data(self._connection._shell.join_path(folder, "source"), text)
        self._fixup_perms2((folder, source), execute=False)
        arguments = {"src": source, "dest": directory, "_original_basename": name, "mode": "0644", "backup": backup}
        return self.run_module("ansible.builtin.copy", arguments, task_vars)

    def notify_no_handler(self) -> None:
        """Let this result be a change without notifying the task's handlers."""
        self._task.notify = None

    @property
    def runs_once(self) -> bool:
        return bool(self._task.run_once)

    @property
    def connects_locally(self) -> bool:
        return bool(self._connection.transport == "local")

    @property
    def tags(self) -> set[str]:
        """The task's tags, with those of the play and of its import."""
        return set(map(str, self._task.tags))

    @property
    def has_serial(self) -> bool:
        return bool(self._task.get_play().serial)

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
        return dict(manager.get_vars(play=self._task.get_play(), host=host, task=self._task))

    def group_variables(self) -> dict[str, Mapping[str, Any]]:
        """What the inventory's own sources set for each group."""
        return {name: group.get_vars() for name, group in self._task.get_variable_manager()._inventory.groups.items()}


class WithoutConnection:
    """Marks an action for which Ansible need not reach the host."""

    _requires_connection = False
