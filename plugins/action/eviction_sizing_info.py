"""The action behind the module eviction_sizing_info."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.selection import SELECTION, select_nodes
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._sizing.info import Member, size
from ..plugin_utils._sizing.options import NAMES, read_options
from ..plugin_utils._values import lenient

ARGUMENT_SPEC = {**SELECTION, **{name: {"type": "raw"} for name in NAMES}, "pool": {"type": "str"}}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        options = read_options(task.params)
        pool = None if lenient.is_blank(task.params["pool"]) else lenient.text(task.params["pool"], "pool")
        members = {name: Member(node, options.goal, pool) for name, node in select_nodes(task.api, task.params).items()}
        return {**size(task, members, options)}
