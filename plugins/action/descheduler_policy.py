"""The action behind the module descheduler_policy."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._descheduler.policy import configure
from ..plugin_utils._k8s.task import Task

ARGUMENT_SPEC: dict[str, Any] = {
    "node_taints": {"type": "raw"},
    "node_affinity": {"type": "raw"},
    "protections": {"type": "raw"},
    "default_evictor": {"type": "raw"},
    "max_evictions_per_node": {"type": "raw"},
    "max_evictions_per_namespace": {"type": "raw"},
    "max_evictions_total": {"type": "raw"},
    "profile": {"type": "str"},
    "namespace": {"type": "str", "default": "kube-system"},
    "name": {"type": "str"},
    "version": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "wait": {"type": "bool", "default": True},
    "timeout": {"type": "raw", "default": "5m"},
    "allow": {"type": "raw"},
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return configure(task)
