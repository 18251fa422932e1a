"""The first task of every playbook."""

from __future__ import annotations

import time
import uuid
from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._history.variables import Asked
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import wanted_koordlet, wanted_kubelet, wanted_taints
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.hosts import is_read
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._rollout.care import Care
from ..plugin_utils._rollout.finding_nodes import without_node
from ..plugin_utils._rollout.opening import check_run
from ..plugin_utils._sizing.hosts import options_of, reads_host


class ActionModule(WithoutConnection, RoleAction):
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        self.play.run = uuid.uuid4().hex[:8]
        hosts = self.play_hosts()
        check_run(self.play, hosts, task.warn)
        result = {"run": self.play.run, "began": time.time()}
        if self.play.playbook == "audit":
            return {**result, "visit": [each.name for each in hosts if is_read(each)]}
        if self.play.playbook == "explain":
            return {**result, "visit": [each.name for each in hosts if Asked.of(each).reads_host]}
        if self.play.playbook == "recommend":
            for each in hosts:
                options_of(each)
            return {**result, "visit": [each.name for each in hosts if reads_host(each)]}
        return {**result, **_work_of(task, hosts)} if self.play.playbook in ("configure", "revert") else result


def _work_of(task: Task, hosts: list[HostVariables]) -> dict[str, Any]:
    """Which hosts need a task of their own, and which roles have anything to do. The plan needs one host to run on."""
    with_kubelet = [host for host in hosts if wanted_kubelet(host) is not None]
    for host in with_kubelet:
        Care.of(host)
    visit = {host.name for host in with_kubelet}
    tainted = [host for host in hosts if wanted_taints(host)]
    visit.update(without_node(task, [host for host in tainted if host.name not in visit], "taints"))
    roles = {"taints": bool(tainted), "koordlet": any(map(wanted_koordlet, hosts))}
    return {
        "hosts": [host.name for host in hosts],
        "visit": [host.name for host in hosts if host.name in visit] or [hosts[0].name],
        "roles": [role for role, asked in roles.items() if asked],
    }
