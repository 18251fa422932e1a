"""The hosts of each play of a playbook, worked out from what the plays before it registered."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from .._values.errors import EvictionError
from .model.progress import Progress, Result
from .patterns import check_pattern, chosen_hosts, parts_of


class Queue:
    """`variables` are a play's before it has hosts. They hold `hostvars` only once some play has run."""

    def __init__(self, variables: Mapping[str, Any], pattern: object) -> None:
        self._variables, self._pattern = variables, pattern
        self._limited = list(variables["ansible_play_batch"])

    def visited(self) -> list[str]:
        """The hosts on which the opening task found something to do."""
        return list(self._run.get("visit", ()))

    def kubelets(self) -> list[list[str]]:
        return [] if self._variables["ansible_check_mode"] else self._progress.batches()

    def taken_back(self) -> list[list[str]]:
        return self._progress.taken_back()

    def failed_drills(self) -> list[str]:
        for host in self._chosen if self._run else ():
            if report := self._progress.current(self._variables["hostvars"][host].get("verify_report")):
                return list(report.get("failures", ()))
        return []

    def summary(self) -> list[str]:
        """The hosts of the last play, led by those to blame. If none was chosen, any on which its task can run."""
        blamed = self._progress.blamed() if self._variables.get("_eviction_playbook") == "configure" else []
        return list(dict.fromkeys((*blamed, *self._chosen))) or self._limited or ["localhost"]

    @cached_property
    def _chosen(self) -> list[str]:
        try:
            check_pattern(self._pattern, self._variables)
        except EvictionError:  # the summary tells of it
            return []
        within = set(self._limited) | {"localhost"}
        return [host for host in chosen_hosts(parts_of(self._pattern), self._variables["groups"]) if host in within]

    @cached_property
    def _run(self) -> Result:
        """The opening task's result. A host that has failed since an earlier import still holds that one's."""
        hostvars = self._variables.get("hostvars")
        found = (hostvars[host].get("_eviction_run") for host in self._chosen) if hostvars else ()
        return max(filter(None, found), key=lambda run: run.get("began", 0), default={})

    @property
    def _progress(self) -> Progress:
        return Progress(self._run, self._variables.get("hostvars") or {})
