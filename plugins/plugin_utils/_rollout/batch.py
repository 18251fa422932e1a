"""The base of the roles that make one call for all hosts of a batch."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from .._ansible import WithoutConnection
from .._policy.names import role_defaults
from .._policy.variables import HostVariables
from .._values.errors import EvictionError
from .action import RoleAction
from .closing import chosen
from .model.progress import Progress


class BatchAction(WithoutConnection, RoleAction):
    def taking_part(self) -> list[HostVariables]:
        """In configure they are the run's hosts, which spares each the task of joining; after a halt, none."""
        if self.play.playbook not in ("configure", "revert"):
            return self.joined()
        run = self.play.host.raw("_eviction_run")
        if not run or self.subject not in run["roles"]:
            return []
        # An import that chose no host sums up on others, which hold the results of the import before it.
        if not chosen(self.play):
            return []
        visited = {host.name: host.variables for host in self.play.hosts(run["visit"])}
        return [] if not self.in_check_mode and Progress(run, visited).halted() else self.play.hosts(run["hosts"])


def agreed(requests: Mapping[str, Mapping[str, Any]], role: str, rule: str) -> dict[str, Any]:
    """What all hosts ask for. If they differ, the error names two of them, the variable and `rule`."""
    (first, wanted), *others = requests.items()
    for host, request in others:
        for option in sorted({*wanted, *request}):
            if wanted.get(option) == request.get(option):
                continue
            values = [json.dumps(each.get(option, role_defaults(role).get(option, ""))) for each in (wanted, request)]
            if values[0] != values[1]:
                message = f"{role}_{option} is {values[0]} for {first}, but {values[1]} for {host}. {rule}"
                raise EvictionError("hosts_disagree", message)
    return dict(wanted)
