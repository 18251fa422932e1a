"""After a batch, a rollout watches all nodes that it has changed so far. Trouble fails no task, but halts the play."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible import WithoutConnection
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.words import printable
from ..plugin_utils._rollout import soak
from ..plugin_utils._rollout.action import RoleAction
from ..plugin_utils._rollout.care import Care
from ..plugin_utils._rollout.model.trouble import Trouble
from ..plugin_utils._values.duration import format_duration
from ..plugin_utils._values.errors import EvictionError
from ..plugin_utils._values.listing import count, some


class ActionModule(WithoutConnection, RoleAction):
    module = "kubelet_eviction"
    aside = True

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        everyone = self.play.hosts(host.raw("ansible_play_hosts_all"))
        changed = [each for each in everyone if "trouble_before" in each.raw("kubelet_result")]
        seconds = max(Care.of(each).soak for each in self.batch())
        if not (changed and seconds):
            return {"troubled": []}
        hosts = {str(each.raw("kubelet_result")["node_name"]): each for each in changed}
        known = {key for each in changed for key in each.raw("kubelet_result")["trouble_before"]}

        def counts(node: str, trouble: Trouble) -> bool:
            return trouble.key not in known and trouble.kind not in Care.of(hosts[node]).ignored

        self.show(f"Watching {count(len(hosts), 'changed node')} for {format_duration(seconds)}.")
        try:
            found = soak.watch(task, list(hosts), seconds, counts)
        except EvictionError as error:
            batch = [each.name for each in self.batch()]
            self._halt(batch, "soak_unverified", f"The changed nodes could not be watched. {error.message}")
            return {"troubled": batch}
        for node, troubles in found.items():
            evidence = [f"{each.kind}: {each.evidence}" for each in troubles]
            self.show(printable("\n  ".join([f"New on {node}:", *evidence])))
            self._halt([hosts[node].name], "soak_failed", f"New since the change: {some(evidence, 3)}.")
        return {"troubled": [hosts[node].name for node in found]}

    def _halt(self, hosts: list[str], code: str, message: str) -> None:
        self.pass_on(hosts, {"failed": True, "changed": True, "code": code, "msg": message}, "soak")
