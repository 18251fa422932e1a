"""What the tasks of the present run have returned so far, for a play that has to choose its hosts by that."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from .._action import plain
from .._rollout.engine import merged
from .._rollout.model import rollback
from .._rollout.model.run import Outcomes, Plan, Run, outcome_in


class Progress:
    """`variables` are a task's, or a play's before it has hosts. Those hold `hostvars` only once some play has run."""

    def __init__(self, variables: Mapping[str, Any], candidates: list[str]) -> None:
        self._variables, self._candidates = variables, candidates

    @cached_property
    def _resolved(self) -> Mapping[str, Any]:
        """A host that was not chosen, or has failed since an earlier import, still holds that one's result."""
        found = [
            self._registered(host, "_eviction_resolved") for host in self._candidates if "hostvars" in self._variables
        ]
        return max(found, key=lambda result: result.get("began", 0), default={})

    @cached_property
    def run(self) -> Run | None:
        """None if tags or a condition have kept the playbook from running."""
        run: Run | None = plain(self._resolved.get("run"))
        return run

    @cached_property
    def plan(self) -> Plan:
        plan: Plan = plain(self._registered(self.run["visit"][0] if self.run else "", "_eviction_planned")["plan"])
        return plan

    def batches(self) -> list[list[str]]:
        return [] if self._variables["ansible_check_mode"] else [batch["hosts"] for batch in self.plan["batches"]]

    @cached_property
    def after_turns(self) -> Outcomes:
        closed = (self._registered(hosts[0], "_eviction_batch") for hosts in self.batches())
        own = [plain(each["outcomes"]) for each in closed if each.get("began") == self._resolved["began"]]
        return merged(self.plan, *own)

    def taken_back(self) -> list[list[str]]:
        is_real = not self._variables["ansible_check_mode"]
        return rollback.batches(self.run, self.plan, self.after_turns) if self.run and is_real else []

    def outcomes(self) -> Outcomes:
        hosts = (host for batch in self.taken_back() for host in batch)
        back = {host: outcome_in(plain(self._registered(host, "_eviction_taken_back"))) for host in hosts}
        return merged(self.plan, self.after_turns, back)

    def marked(self) -> list[str]:
        """The hosts that get a verdict."""
        return list(self._registered(self._resolved["lead"], "_eviction_finished").get("verdicts", ()))

    def _registered(self, host: str, name: str) -> Mapping[str, Any]:
        found: Mapping[str, Any] = self._variables["hostvars"].raw_get(host).get(name) or {}
        return found
