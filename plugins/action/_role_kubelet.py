"""The work of role kubelet."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import wanted_kubelet
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.hosts import accepted_by, without_accepted
from ..plugin_utils._rollout.action import nothing_asked
from ..plugin_utils._rollout.kubelet_action import KubeletAction
from ..plugin_utils._rollout.preload import preload

preload("kubelet_eviction")


class ActionModule(KubeletAction):
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        options = wanted_kubelet(host)
        if options is None:
            return nothing_asked("kubelet")
        accepted_by(host)  # A wrong code fails before the change.
        return without_accepted(host, self.call(self.module, options))
