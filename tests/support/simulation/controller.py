"""Runs the real actions of the two kubelet modules in this process. Only Ansible's way to the node is replaced."""

import json
import time

from ansible_collections.headroom.eviction.plugins.action import kubelet_eviction, kubelet_eviction_info
from support.actions import action_of

ACTIONS = {"kubelet_eviction": kubelet_eviction, "kubelet_eviction_info": kubelet_eviction_info}


def run(module, options, check, host, send):
    """The task's result. `send` takes the request of `_node_step` to the node, and returns its reply.

    The result also has `last_step_began`, on the steady clock: a trial's time cannot start to run before it.
    """
    began = []

    def execute(name, arguments, **_options):
        began.append(time.monotonic())
        return {"reply": send(arguments["request"])}

    action = action_of(ACTIONS[module].ActionModule, options, check_mode=check, diff=True)
    action._execute_module = execute
    result = action.run(task_vars={"inventory_hostname": host})
    assert "exception" not in result, result["exception"]
    return {"failed": False, "warnings": [], "last_step_began": max(began, default=0), **json.loads(json.dumps(result))}
