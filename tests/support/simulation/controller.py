"""Runs the real actions of the two kubelet modules in this process. Only Ansible's way to the node is replaced."""

import json

from ansible_collections.headroom.eviction.plugins.action import kubelet_eviction, kubelet_eviction_info
from support.actions import action_of

ACTIONS = {"kubelet_eviction": kubelet_eviction, "kubelet_eviction_info": kubelet_eviction_info}


def run(module, options, check, host, send):
    """The task's result. `send` takes the request of `_node_step` to the node, and returns its reply."""
    action = action_of(ACTIONS[module].ActionModule, options, check_mode=check, diff=True)
    action._execute_module = lambda name, arguments, **_options: {"reply": send(arguments["request"])}
    result = action.run(task_vars={"inventory_hostname": host})
    assert "exception" not in result, result["exception"]
    return {"failed": False, "warnings": [], **json.loads(json.dumps(result))}
