"""How far a rollout has got, read from what its tasks have registered on the hosts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .summary import is_failure

Result = Mapping[str, Any]


@dataclass(frozen=True)
class Progress:
    """`run` is the result of the opening task, and `hostvars` has the variables of each host that it chose to visit."""

    run: Result
    hostvars: Mapping[str, Mapping[str, Any]]

    def batches(self) -> list[list[str]]:
        """The hosts whose kubelets are to change. There are none unless every check was passed."""
        plan = self._plan()
        return [] if plan.get("refused") else [list(batch["hosts"]) for batch in plan.get("batches", ())]

    def blamed(self) -> list[str]:
        """The hosts that have halted the rollout."""
        found = list(self._plan().get("refused", ()))
        for host in self.run.get("visit", ()):
            variables = self.hostvars[host]
            found += [host] if is_failure(variables.get("kubelet_result") or {}) else []
            found += self.current(variables.get("_eviction_soak")).get("troubled", ())
        return list(dict.fromkeys(found))

    def halted(self) -> bool:
        return not self._plan() or bool(self.blamed())

    def taken_back(self) -> list[list[str]]:
        """After a halt, the batches of changed hosts that ask to go back, the last one first."""
        found = [
            [host for host in batch if "take_back" in self.current(self.hostvars[host].get("kubelet_result"))]
            for batch in (reversed(self.batches()) if self.blamed() else ())
        ]
        return list(filter(None, found))

    def current(self, result: Result | None) -> Result:
        """A registered result, unless an earlier import of the playbook has left it."""
        return result if result and result.get("rollout", {}).get("run") == self.run["run"] else {}

    def _plan(self) -> Result:
        visit = self.run.get("visit")
        return self.current(self.hostvars[visit[0]].get("_eviction_plan")) if visit else {}
