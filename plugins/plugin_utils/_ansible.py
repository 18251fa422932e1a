"""All that the actions take from ansible-core under a name with an underscore, for which it has no public way."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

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


class WithoutConnection:
    """Marks an action for which Ansible need not reach the host."""

    _requires_connection = False
