"""The action behind the module koordlet_info."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import _option_types as option_types
from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.selection import SELECTION, list_nodes, select_nodes
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._koordlet.info import observe
from ..plugin_utils._values import lenient

ARGUMENT_SPEC: dict[str, Any] = {
    **SELECTION,
    "namespace": {"type": "str", "default": "koordinator-system"},
    "name": {"type": "str", "default": "koordlet"},
    "config_map": {"type": "str", "default": "slo-controller-config"},
    "timeout": option_types.text(default="5m"),
    "version": {"type": "str"},
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        task.limit(lenient.seconds(task.params["timeout"], "timeout"))
        chosen = task.params["nodes"] or task.params["label_selectors"]
        return observe(
            task.api, task.params, lambda: select_nodes(task.api, task.params) if chosen else list_nodes(task.api)
        )
