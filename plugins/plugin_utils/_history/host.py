"""Reads the journals of the task's host."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from ...module_utils._node.kubelet_facts import LOCATION_OPTIONS
from ...module_utils._node.log_records import NodeLogs
from .._cut_off import cut_off_after
from .._k8s.task import Task
from .._kubelet.distributions import discover
from .._kubelet.observation import identify
from .._node_action import Step

#: How long a node may wait for another run's change, and how long it may read.
SURVEY_SECONDS, READ_SECONDS = 30, 60


def role_on_host(task: Task, access: Mapping[str, Any]) -> AbstractContextManager[None]:
    """Give a role's task the options that locate the kubelet, and return the deadline for its work on the host."""
    task.params.update({name: access.get(name) for name in LOCATION_OPTIONS})
    return cut_off_after(2 * (SURVEY_SECONDS + READ_SECONDS))


def read_logs(task: Task, step: Step, inventory_name: str, since: float) -> tuple[str, NodeLogs]:
    """Return the name of the host's Node, and what its logs hold. The task has the options that locate a kubelet."""
    replies: dict[str, Any] = {}

    def once(step_name: str, /, **arguments: Any) -> Any:
        """The name and the unit come from the same survey."""
        key = json.dumps(arguments)
        if key not in replies:
            replies[key] = step(step_name, **arguments)
        return replies[key]

    node = identify(task, once, inventory_name, SURVEY_SECONDS)
    given = {option: task.params[option] for option in ("config_file", "config_dir") if task.params[option]}
    facts = discover(once, SURVEY_SECONDS, task.params["service"] or None, given)
    return node, step("logs", unit=facts.unit, log_file=facts.log_file, since=since, seconds=READ_SECONDS)
