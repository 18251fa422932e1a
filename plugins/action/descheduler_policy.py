"""The action behind the module descheduler_policy."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import _option_types as option_types
from ..plugin_utils._action import ApiAction
from ..plugin_utils._descheduler.policy import GUARDS, configure
from ..plugin_utils._k8s.task import Task

ARGUMENT_SPEC: dict[str, Any] = {
    "node_taints": {"type": "raw"},
    "node_affinity": {"type": "raw"},
    "protections": option_types.mapping(),
    "default_evictor": option_types.mapping(),
    "max_evictions_per_node": option_types.text(),
    "max_evictions_per_namespace": option_types.text(),
    "max_evictions_total": option_types.text(),
    "profile": {"type": "str"},
    "namespace": {"type": "str", "default": "kube-system"},
    "name": {"type": "str"},
    "version": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "wait": {"type": "bool", "default": True},
    "timeout": option_types.text(default="5m"),
    "allow": option_types.some_of(GUARDS),
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return configure(task)
