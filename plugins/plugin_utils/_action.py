"""The base of every action: checks options, runs the work, and turns its outcome into a task result."""

from __future__ import annotations

import contextlib
import io
import json
import traceback
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.errors import UnsupportedError
from ansible.utils.display import Display

from ._ansible import AnsibleAction, WithoutConnection
from ._k8s.options import OPTIONS
from ._k8s.task import Task
from ._option_types import read_arguments
from ._values.errors import EvictionError, unexpected
from ._values.masking import hide_named, mask

#: The deadline of a module that has no option `timeout`.
DEFAULT_SECONDS = 300


class EvictionAction(AnsibleAction):
    """Subclasses give `argument_spec`, any `constraints` such as `mutually_exclusive`, and `execute`."""

    argument_spec: ClassVar[Mapping[str, Any]]
    constraints: ClassVar[Mapping[str, Any]] = {}

    @abstractmethod
    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        """Do the work and return the result, or raise EvictionError."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        warnings: list[str] = []
        task = Task({}, self.in_check_mode, self.environment(), warnings.append)
        result = perform(
            task, self.arguments, self.argument_spec, lambda: self.execute(task, task_vars or {}), **self.constraints
        )
        if not self.wants_diff:
            result.pop("diff", None)
        if warnings:
            result["warnings"] = list(dict.fromkeys(warnings))
        masked: dict[str, Any] = mask(result)
        return masked

    def show(self, text: str) -> None:
        """Print text for the operator, without secrets, unless the task has `no_log`."""
        if not self.no_log:
            # ansible-runner adds markers on the worker's own stdout, of which Ansible would warn.
            with contextlib.redirect_stdout(io.StringIO()):
                Display().display(mask(text))


class ApiAction(WithoutConnection, EvictionAction):
    """A module that needs only the Kubernetes API.

    It runs inside the controller whatever the host: the credentials and the `kubernetes` client are there, and
    it spares each task a module transfer.
    """


def perform(
    task: Task,
    given: Mapping[str, Any],
    spec: Mapping[str, Any],
    work: Callable[[], dict[str, Any]],
    **constraints: Any,
) -> dict[str, Any]:
    """Give the task its options, do the work, and return the result. Only a host that cannot be reached raises."""
    try:
        arguments = plain(given)
        hide_named({name: value for name, value in task.environ.items() if name.startswith("K8S_AUTH_")})
        hide_named({name: arguments.get(name) for name in (*OPTIONS, "host_cluster")})
        task.params = validated(arguments, {**OPTIONS, **spec}, **constraints)
        if "timeout" not in spec:
            task.limit(DEFAULT_SECONDS)
        result = {"changed": False, **work()}
    except AnsibleConnectionFailure:
        raise  # Ansible reports the host as unreachable.
    except Exception as error:
        failure = as_failure(error)
        # A failure that states `changed` knows better, for instance because it has rolled back.
        result = {**failure.as_result(), "changed": failure.details.get("changed", task.changed)}
        if not isinstance(error, (EvictionError, AnsibleError)):
            result["exception"] = traceback.format_exc()
    if task.state.uncertain:
        result["changed"] = True
    if task.used:
        result.setdefault("cluster", task.used.as_dict())
    return result


def as_failure(error: Exception) -> EvictionError:
    """Give any exception a code."""
    if isinstance(error, AnsibleConnectionFailure):
        return EvictionError("host_unreachable", error.message.strip())
    if isinstance(error, AnsibleError):
        return EvictionError("ansible_error", str(error))
    return error if isinstance(error, EvictionError) else unexpected(error)


def validated(arguments: dict[str, Any], spec: Mapping[str, Any], **constraints: Any) -> dict[str, Any]:
    """The arguments with their defaults and in their types, as an argument spec gives them."""
    checked = ArgumentSpecValidator(dict(spec), **constraints).validate(read_arguments(arguments, spec))
    if checked.error_messages:
        reasons = [
            f"Unknown option: {error.msg}" if isinstance(error, UnsupportedError) else error.msg
            for error in checked.errors.errors
        ]
        raise EvictionError("invalid_option", " ".join(reasons))
    params: dict[str, Any] = plain(checked.validated_parameters)
    return params


def plain(value: Any) -> Any:
    """A copy in built-in types: Ansible's tagged and lazy values trip up other libraries."""
    return json.loads(json.dumps(value, default=lambda odd: dict(odd) if isinstance(odd, Mapping) else str(odd)))
