"""The action behind the module eviction_history_info."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..module_utils._node.kubelet_facts import LOCATION_OPTIONS
from ..plugin_utils import _option_types as types
from ..plugin_utils._history import info
from ..plugin_utils._history.host import read_logs
from ..plugin_utils._k8s.selection import SELECTION
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._node_action import NodeAction

ARGUMENT_SPEC: dict[str, Any] = {
    **SELECTION,
    **LOCATION_OPTIONS,
    **{name: types.names() for name in ("namespaces", "pods")},
    **{name: types.text() for name in ("since", "timeout")},
    "limit": types.integer(),
    "read_host": types.boolean(default=False),
}


class ActionModule(NodeAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return info.run(task, partial(read_logs, task, self.stepper(task_vars), str(task_vars["inventory_hostname"])))
