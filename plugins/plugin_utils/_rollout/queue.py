"""The hosts of each play of a rollout, worked out from what the plays before it registered."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._values.errors import EvictionError
from .model.order import Pending, batches
from .model.summary import is_failure
from .patterns import check_pattern, chosen_hosts, parts_of


class Queue:
    """`variables` are a play's before it has hosts. They hold `hostvars` only once some play has run."""

    def __init__(self, variables: Mapping[str, Any], pattern: object, batch_size: object) -> None:
        self._variables, self._batch_size = variables, batch_size
        self._limited = list(variables["ansible_play_batch"])
        try:
            check_pattern(pattern, variables)
            within = set(self._limited) | {"localhost"}
            self._chosen = [host for host in chosen_hosts(parts_of(pattern), variables["groups"]) if host in within]
        except EvictionError:  # the summary tells of it
            self._chosen = []
        hostvars = variables.get("hostvars")
        self._kubelets = {host: hostvars[host].get("kubelet_result") or {} for host in self._chosen} if hostvars else {}
        self._failed = [host for host, result in self._kubelets.items() if is_failure(result)]

    def kubelets(self) -> list[list[str]]:
        """The batches of hosts whose kubelets are to change. There are none unless every host passed its check."""
        pending = [
            Pending(host, bool(result.get("control_plane")))
            for host, result in self._kubelets.items()
            if result.get("changed") and result.get("rollout", {}).get("rehearsal")
        ]
        return [] if self._failed else batches(pending, self._batch_size)

    def cluster(self) -> list[str]:
        """The hosts whose taints and koordlet settings are to be applied: all that took part, if none has failed."""
        if self._failed or self._variables["ansible_check_mode"]:
            return []
        hosts = [host for host, result in self._kubelets.items() if "rollout" in result]
        first = self._variables["hostvars"][hosts[0]] if hosts else {}
        asked = any(not first.get(name, {}).get("skipped") for name in ("taints_result", "koordlet_result"))
        return hosts if asked else []

    def summary(self) -> list[str]:
        """The hosts of the last play: those to blame, else the chosen ones, else any on which its task can run."""
        blamed = [host for host in self._failed if self._variables.get("_eviction_playbook") == "configure"]
        return blamed or self._chosen or self._limited or ["localhost"]
