"""A halted rollout gives one host the kubelet settings that it had before."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import plain
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._kubelet.model.fields import OPTIONS
from ..plugin_utils._policy.host import kubelet_access
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.hosts import without_accepted
from ..plugin_utils._rollout.kubelet_action import KubeletAction
from ..plugin_utils._values import lenient
from ..plugin_utils._values.errors import EvictionError
from ..plugin_utils._values.listing import some


class ActionModule(KubeletAction):
    subject = "taken back"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        try:
            result = self._go_back(host, plain(host.raw("kubelet_result")["take_back"]))
        except EvictionError as error:
            result = error.as_result()
        if result.get("failed"):
            self.say(f"Taking {host.name} back failed with {result['code']}: {result['msg']}")
        return result

    def _go_back(self, host: HostVariables, way: dict[str, Any]) -> dict[str, Any]:
        access = kubelet_access(host)
        if not lenient.is_blank(access.pop("revert_after", None)) and "eviction_reverting" not in host.variables:
            target: dict[str, Any] = {"state": "no_trial"}
        elif way["to"] is None:
            raise EvictionError("not_taken_back", "Its previous settings were those of a trial, which has ended.")
        else:
            target = {**way["to"], "state": "present" if way["to"] else "absent", "exclusive": True}
        result = self.turn(host, {**access, **dict.fromkeys(OPTIONS, ""), **target}).take(None, left_cordoned=False)
        restored = {each["setting"]: each["after"] for each in result.get("changes", ())}
        kept = [each["setting"] for each in way["changes"] if restored.get(each["setting"], each) != each["before"]]
        if kept and not result.get("failed"):
            message = f"The collection's own settings are as they were, yet {some(kept)} did not go back."
            raise EvictionError("not_taken_back", f"{message} Run the playbook audit.", changed=result["changed"])
        return without_accepted(host, result)
