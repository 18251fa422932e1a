"""The action behind the module eviction_sizing_info."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import _option_types as option_types
from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.selection import SELECTION, select_nodes
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._prometheus.options import PROMETHEUS, source_of
from ..plugin_utils._sizing.info import Member, size
from ..plugin_utils._sizing.options import NAMES, read_options

ARGUMENT_SPEC = {
    **SELECTION,
    **PROMETHEUS,
    **{name: option_types.text() for name in (*NAMES, "pool")},
    "pool_labels": option_types.names(),
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        options, nodes = read_options(task.params, "", source_of(task.params)), select_nodes(task.api, task.params)
        members = {name: Member(node, options.goal, task.params["pool"]) for name, node in nodes.items()}
        return {**size(task, members, options)}
