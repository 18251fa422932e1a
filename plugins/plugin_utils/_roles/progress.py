"""What the tasks of the present run have returned so far, for a play that has to choose its hosts and tasks by that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from .._action import plain
from .._rollout.model import rollback
from .._rollout.model.run import Outcomes, Plan, Run, failure_of, merged, outcome_in


class Progress:
    """`variables` are a task's, or a play's before it has hosts. Those hold `hostvars` only once some play has run."""

    def __init__(self, variables: Mapping[str, Any], candidates: list[str]) -> None:
        self._variables, self._candidates = variables, candidates if "hostvars" in variables else []
        self._known: dict[str, Mapping[str, Any]] = {}

    @cached_property
    def resolved(self) -> Mapping[str, Any]:
        """It has no `lead` if tags or a condition have kept the playbook from running, and no `run` in a report."""
        return self._latest(self._candidates, "_eviction_resolved")

    @cached_property
    def planned(self) -> Mapping[str, Any]:
        return self._registered(self.resolved["lead"], "_eviction_planned")

    def visit(self) -> list[str]:
        """The hosts of the second play. Those of a rollout include all that have to see the plan."""
        return [*self.resolved.get("run", self.resolved)["visit"]]

    @cached_property
    def batches(self) -> list[list[str]]:
        return [batch["hosts"] for batch in self._plan["batches"]] if self.planned["turns"] else []

    @cached_property
    def after_turns(self) -> Outcomes:
        return merged(self._plan, *self._closed())

    @cached_property
    def taken_back(self) -> list[list[str]]:
        run: Run = plain(self.resolved["run"])
        return [] if self._variables["ansible_check_mode"] else rollback.batches(run, self._plan, self.after_turns)

    def take_back(self, host: str) -> dict[str, Any]:
        is_due = any(host in batch for batch in self.taken_back)
        return {"turn": self._plan["turns"][host], "before": self.after_turns[host]} if is_due else {}

    def outcomes(self) -> Outcomes:
        hosts = (host for batch in self.taken_back for host in batch)
        back = {host: outcome_in(plain(self._registered(host, "_eviction_taken_back"))) for host in hosts}
        return merged(self._plan, self.after_turns, back)

    def finisher(self) -> str:
        """The host of the last task. Ansible shows diffs only for a change, so one that has changed is preferred."""
        changed = (host for host, outcome in self.after_turns.items() if outcome.get("diffs"))
        return self.taken_back[-1][0] if self.taken_back else next(changed, self.resolved["lead"])

    def finished(self) -> Mapping[str, Any]:
        """The result of the last task, which only the hosts of its play have."""
        for hosts in self._finishers():
            if (found := self._latest(hosts, "_eviction_finished")).get("began", -1) >= self.resolved.get("began", 0):
                return found
        return {}

    def _finishers(self) -> Iterator[list[str]]:
        yield self._candidates
        if "lead" in self.resolved:
            yield [self.resolved["lead"]]
        if "run" in self.resolved:
            yield [self.finisher()]

    @cached_property
    def _plan(self) -> Plan:
        plan: Plan = plain(self.planned["plan"])
        return plan

    def _closed(self) -> Iterator[Outcomes]:
        for first, *_others in self.batches:
            result = self._registered(first, "_eviction_turn" if self.planned["one_by_one"] else "_eviction_batch")
            if result.get("began") == self.resolved["began"]:
                yield plain(result["outcomes"])
            elif result.get("failed") or result.get("unreachable"):
                yield {first: failure_of(plain(result))}

    def _latest(self, hosts: Iterable[str], name: str) -> Mapping[str, Any]:
        """A host that was not chosen, or has failed since an earlier import, still holds that one's result."""
        return max((self._registered(host, name) for host in hosts), key=lambda it: it.get("began", 0), default={})

    def _registered(self, host: str, name: str) -> Mapping[str, Any]:
        if host not in self._known:
            self._known[host] = self._variables["hostvars"].raw_get(host)
        return self._known[host].get(name) or {}
