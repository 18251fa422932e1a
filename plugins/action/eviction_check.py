"""The action behind the module eviction_check."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._drills.kinds import descheduler, koordlet
from ..plugin_utils._drills.runner import check
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._karmada.resources import HOST_CLUSTER

ARGUMENT_SPEC: dict[str, Any] = {
    "kind": {"type": "str", "required": True},
    "node": {"type": "str"},
    "expect": {"type": "str", "default": "evicted"},
    "image": {"type": "str"},
    "namespace": {"type": "str"},
    "timeout": {"type": "raw"},
    "start_timeout": {"type": "raw", "default": 150},
    "rate": {"type": "raw", "default": "20Mi"},
    "toleration_seconds": {"type": "raw", "default": 5},
    "max_memory": {"type": "raw", "default": "1Gi"},
    "max_disk": {"type": "raw", "default": "4Gi"},
    "max_inodes": {"type": "raw", "default": 50000},
    "max_pids": {"type": "raw", "default": 1000},
    "koordlet": koordlet.OPTION,
    "descheduler": descheduler.OPTION,
    "host_cluster": HOST_CLUSTER,
    "skip_control_plane": {"type": "bool", "default": False},
    "propose_staging": {"type": "str", "choices": ["auto", "always"]},
    "allow": {"type": "list", "elements": "str", "default": []},
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        return check(task)
