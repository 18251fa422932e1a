"""The base of every action: checks options, runs the work, and turns its outcome into a task result."""

from __future__ import annotations

import json
import os
from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, ClassVar

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.errors import UnsupportedError
from ansible.plugins.action import ActionBase

from ._k8s.options import OPTIONS
from ._k8s.task import Task
from ._values.errors import EvictionError

SHORTEST_SECRET = 8  # masking anything shorter would garble ordinary words


class EvictionAction(ActionBase):
    """Subclasses give `argument_spec`, any `constraints` such as `mutually_exclusive`, and `execute`."""

    argument_spec: ClassVar[Mapping[str, Any]]
    constraints: ClassVar[Mapping[str, Any]] = {}

    _supports_check_mode = True
    _supports_async = False

    @abstractmethod
    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        """Do the work and return the result, or raise EvictionError."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        warnings: list[str] = []
        environ = self._environ()
        secrets = {environ.get("K8S_AUTH_API_KEY", ""), environ.get("K8S_AUTH_PASSWORD", "")}
        try:
            params = self._params(secrets)
            task = Task(params, bool(self._task.check_mode), environ, warnings.append)
            result = {"changed": False, **self.execute(task, task_vars or {})}
        except EvictionError as error:
            result = error.as_result()
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        if not self._task.diff:
            result.pop("diff", None)
        if warnings:
            result["warnings"] = list(dict.fromkeys(warnings))
        masked: dict[str, Any] = mask(result, [secret for secret in secrets if len(secret) >= SHORTEST_SECRET])
        return masked

    def _params(self, secrets: set[str]) -> dict[str, Any]:
        """The validated options; the values of `no_log` options are added to `secrets`."""
        validator = ArgumentSpecValidator({**OPTIONS, **self.argument_spec}, **self.constraints)
        checked = validator.validate(plain(self._task.args))
        secrets.update(map(str, checked._no_log_values))
        if checked.error_messages:
            reasons = [
                f"Unknown option: {error.msg}" if isinstance(error, UnsupportedError) else error.msg
                for error in checked.errors.errors
            ]
            raise EvictionError("invalid_option", " ".join(reasons))
        params: dict[str, Any] = plain(checked.validated_parameters)
        return params

    def _environ(self) -> dict[str, str]:
        from_task: dict[str, Any] = {}
        self._compute_environment_string(from_task)
        return {**os.environ, **{str(name): str(value) for name, value in from_task.items()}}


class ApiAction(EvictionAction):
    """A module that needs only the Kubernetes API.

    It runs inside the controller whatever the host: the credentials and the `kubernetes` client are there, and
    it spares each task a module transfer.
    """

    _requires_connection = False


def plain(value: Any) -> Any:
    """A copy in built-in types: Ansible's tagged and lazy values trip up other libraries."""
    return json.loads(json.dumps(value, default=lambda odd: dict(odd) if isinstance(odd, Mapping) else str(odd)))


def mask(value: Any, secrets: Collection[str]) -> Any:
    """The value with every secret in its text starred out."""
    if not secrets:
        return value
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, "********")
        return value
    if isinstance(value, Mapping):
        return {key: mask(item, secrets) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [mask(item, secrets) for item in value]
    return value
