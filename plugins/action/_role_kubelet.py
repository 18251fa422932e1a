"""The work of role kubelet."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import wanted_kubelet
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.action import RoleAction, nothing_asked


class ActionModule(RoleAction):
    subject = "kubelet"
    module = "kubelet_eviction"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        options = wanted_kubelet(host)
        return nothing_asked("kubelet") if options is None else self.call(self.module, options)
