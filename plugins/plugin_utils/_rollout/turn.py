"""One host's turn in a rollout: the change of its kubelet, inside a drain where that is asked for or needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .._drain.model import STAY_CORDONED
from .._k8s.waiting import Deadline
from .._values.listing import count

Result = dict[str, Any]
#: Runs a public module with these options, in check mode or not.
Call = Callable[[str, Mapping[str, Any], bool], Result]

#: Under this name a rollout records its cordons, so that a later one lifts what a cancelled one left.
CORDON_OWNER = "rollout"
#: How long a kubelet's figures and checkpoints get to show that its pods have gone, and its Node to be Ready.
SETTLE_SECONDS = 60.0
SETTLE_PAUSE = 3.0


@dataclass
class Turn:
    """`drain` is the value of eviction_drain. `options` are those of kubelet_eviction, `drain_options` of pod_evict."""

    call: Call
    options: Mapping[str, Any]
    drain: str
    drain_options: Mapping[str, Any]

    def rehearse(self) -> Result:
        """Check the change. The result's `drain` says whether the node has to be drained for it."""
        if self.drain == "always":
            return self._as_drained()
        result = self.call("kubelet_eviction", self.options, True)
        return self._as_drained() if self._may_be_cleared(result) else result

    def take(self, node: str | None, left_cordoned: bool) -> Result:
        """Make the change. The need for a drain is judged anew, as other drains have moved pods since the plan."""
        if self.drain == "always":
            result = self._as_drained()
            if not (result.get("failed") or result.get("drain")):
                result = self._change()
        elif self._may_be_cleared(result := self._change()):
            result = self._as_drained()
            if not result.get("failed"):
                result["drain"] = True
        if result.pop("drain", False):
            return self._reopened(result["node_name"], self._inside_a_drain(result["node_name"]))
        return self._reopened(node, result) if node and left_cordoned else result

    def _change(self) -> Result:
        return self.call("kubelet_eviction", self.options, False)

    def _may_be_cleared(self, result: Result) -> bool:
        return self.drain == "when_needed" and "guards" in result and not result.get("changed")

    def _as_drained(self) -> Result:
        result = self.call("kubelet_eviction", {**self.options, "assume_drained": True}, True)
        if "guards" in result:
            return {**result, "msg": f"{result['msg']} This is with the node drained, so a drain would not help."}
        return {**result, "drain": bool(result.get("restarted"))}

    def _inside_a_drain(self, node: str) -> Result:
        drained = self.call("pod_evict", {**self.drain_options, "nodes": [node], "cordon_owner": CORDON_OWNER}, False)
        evicted = [each["pod"] for each in drained.get("evicted", ())]
        if drained.get("failed"):
            cause = drained["msg"].removesuffix(STAY_CORDONED)
            message = f"{node}: the drain did not finish, so the kubelet was left alone. {cause}"
            return {**drained, "msg": message, "changed": bool(evicted), "drained": evicted, "only_drained": True}
        deadline = Deadline(SETTLE_SECONDS)
        while "guards" in (result := self._change()) and not deadline.expired:
            deadline.sleep(SETTLE_PAUSE)
        if result.get("failed"):
            result["msg"] += f" Before that, a drain had evicted {count(len(evicted), 'pod')}."
            if evicted and not result.get("changed"):
                result.update(changed=True, only_drained=True)
        warnings = [*drained.get("warnings", ()), *result.get("warnings", ())]
        return {**result, "drained": evicted, "warnings": warnings}

    def _reopened(self, node: str, result: Result) -> Result:
        """Lift the rollout's own cordon, whatever became of the change."""
        options = {"nodes": [node], "state": "uncordoned", "cordon_owner": CORDON_OWNER, "timeout": SETTLE_SECONDS}
        opened = self.call("pod_evict", options, False)
        if not opened.get("failed"):
            lifted = bool(opened["uncordoned"]) and not result.get("failed")
            return {**result, "changed": result.get("changed") or lifted}
        message = f"{result.get('msg', '')} {node} is still cordoned, until the next run. {opened['msg']}".strip()
        return {"code": opened["code"], **result, "failed": True, "msg": message}
