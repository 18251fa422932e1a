"""The action behind the module pod_evict."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._drain.drain import Drain
from ..plugin_utils._k8s.selection import SELECTION
from ..plugin_utils._k8s.task import Task

ARGUMENT_SPEC = {
    **SELECTION,
    "pod_selectors": {"type": "raw"},
    "namespaces": {"type": "raw"},
    "only": {"type": "str", "choices": ["all", "misplaced"], "default": "all"},
    "degradation_allowed": {"type": "bool", "default": False},
    "cordon": {"type": "bool"},
    "cordon_owner": {"type": "str"},
    "state": {"type": "str", "choices": ["evicted", "uncordoned"], "default": "evicted"},
    "max_evictions": {"type": "raw"},
    "grace_period": {"type": "raw"},
    "timeout": {"type": "raw"},
    "allow": {"type": "raw"},
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return Drain(task).run()
