"""The work of role kubelet."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import wanted_kubelet
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.model.findings import accepted_codes
from ..plugin_utils._rollout.action import RoleAction, nothing_asked


class ActionModule(RoleAction):
    subject = "kubelet"
    module = "kubelet_eviction"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        options = wanted_kubelet(host)
        if options is None:
            return nothing_asked("kubelet")
        accepted = tuple(f"[{code}]" for code in accepted_codes(host.get("eviction_accept"), "eviction_accept"))
        result = self.call(self.module, options)
        return {**result, "warnings": [each for each in result.get("warnings", ()) if not each.endswith(accepted)]}
