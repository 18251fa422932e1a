"""Role audit starts its clock, and refuses a wrong variable before it has spent time on the hosts."""

from __future__ import annotations

import time
from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.action import audit_seconds
from ..plugin_utils._report.hosts import accepted_by, earlier_audit, fail_on, is_read
from ..plugin_utils._rollout.action import RoleAction


class ActionModule(WithoutConnection, RoleAction):
    module = "eviction_report"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        for check in (is_read, accepted_by, fail_on, audit_seconds, earlier_audit):
            check(host)
        # A later batch takes the clock over from the first.
        first = host.raw("ansible_play_hosts")[0]
        earlier = None if first in host.raw("ansible_play_batch") else self.play.hosts([first])[0].raw("_audit_start")
        return {"started": (earlier or {}).get("started") or time.time()}
