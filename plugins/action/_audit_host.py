"""Role audit reads one host. Whatever happens there, the host stays in the report."""

from __future__ import annotations

import contextlib
from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import kubelet_access, node_name
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.action import API_SHARE, audit_seconds
from ..plugin_utils._report.hosts import policy_options
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._rollout.cut_off import cut_off_after
from ..plugin_utils._rollout.preload import preload
from ..plugin_utils._values.errors import EvictionError

preload("kubelet_eviction_info")

#: One host holds a fork for no longer than this.
HOST_SECONDS = 120


class ActionModule(RoleAction):
    module = "kubelet_eviction_info"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        try:
            info = self._read(host)
        except EvictionError as error:
            info = error.as_result()
        return {"info": info, "node_name": info.get("node_name"), "warnings": info.pop("warnings", ())}

    def _read(self, host: HostVariables) -> dict[str, Any]:
        whole, left = audit_seconds(host)
        seconds = min(HOST_SECONDS, left - whole * API_SHARE)
        if seconds < 1:
            raise EvictionError("timeout", "The time for reading hosts was used up. Raise audit_timeout or --forks.")
        given = kubelet_access(host)
        options: dict[str, Any] = {
            name: given[name] for name in ("service", "config_file", "config_dir") if name in given
        }
        with contextlib.suppress(EvictionError):  # The report says what is wrong with the policy.
            options.update(policy_options(host))
        with cut_off_after(seconds):
            return self.call(self.module, {**options, "node_name": node_name(host, "audit")})
