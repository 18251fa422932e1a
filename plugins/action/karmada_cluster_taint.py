"""The action behind the module karmada_cluster_taint."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import _option_types as option_types
from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.selection import SELECTORS
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._karmada.resources import HOST_CLUSTER
from ..plugin_utils._karmada.tainting import GUARDS, converge

ARGUMENT_SPEC: dict[str, Any] = {
    "clusters": option_types.names(),
    "label_selectors": SELECTORS,
    "taints": {"type": "raw"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "max_evictions": option_types.integer(),
    "wait": {"type": "bool", "default": False},
    "timeout": option_types.text(),
    "allow": option_types.some_of(GUARDS),
    "host_cluster": HOST_CLUSTER,
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return converge(task)
