#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _node_step
short_description: One step of a change on a node (internal)
description:
  - The node's half of the modules that change a node. It is no public interface; do not call it from a playbook.
author: Headroom contributors (@headroom)
version_added: 0.1.0
options:
  request:
    description: The step and its arguments, as JSON.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: The public module takes these steps for you
  headroom.eviction.kubelet_eviction_info:
"""

RETURN = r"""
reply:
  description: What the step returned, or its error, as JSON.
  returned: always
  type: str
"""

import json
import os
import traceback
from collections.abc import Callable
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._node import cgroups, daemons, discovery, logs, pending, pod_needs, static_pods, transaction
from ..module_utils._node.errors import EvictionError

STEPS: dict[str, Callable[..., Any]] = {
    "survey": discovery.survey,
    "cgroups": cgroups.inspect,
    "daemons": daemons.measure,
    "logs": logs.read,
    "pod_needs": pod_needs.check,
    "apply": transaction.apply,
    "confirm": transaction.confirm,
    "roll_back": transaction.roll_back,
    "rearm": transaction.rearm,
    "versions": pending.versions,
    "static_pods": static_pods.survey,
    "static_pods_down": static_pods.not_running,
    "static_pods_stable": static_pods.await_stable,
}


def answer(step: str, arguments: dict[str, Any]) -> Any:
    if os.geteuid() != 0:
        raise EvictionError("permission_denied", "The kubelet's files need root on the node. Set become: true.")
    try:
        return STEPS[step](**arguments)
    except OSError as error:
        raise EvictionError("node_error", f"On the node, {error.filename or step}: {error.strerror}.") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # Ansible would hide the cause, as the request is secret.
        where = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} at {os.path.basename(where.filename)}:{where.lineno}"
        raise EvictionError("node_error", f"On the node, the step {step} failed with a {cause}.") from None


def main() -> None:
    module = AnsibleModule({"request": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True)
    try:
        reply = {"value": answer(**json.loads(module.params["request"]))}
    except EvictionError as error:
        reply = {"error": {"code": error.code, "message": error.message, "details": error.details}}
    module.exit_json(reply=json.dumps(reply))


if __name__ == "__main__":
    main()
