"""The base of the roles that make one call for all hosts of a batch."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from .._ansible import WithoutConnection
from .._policy.variables import HostVariables
from .._values.errors import EvictionError
from .action import RoleAction


class BatchAction(WithoutConnection, RoleAction):
    def taking_part(self) -> list[HostVariables]:
        """In configure the play's hosts are chosen for the purpose, which spares each host the task of joining."""
        return self.batch() if self.play.playbook in ("configure", "revert") else self.joined()


def agreed(requests: Mapping[str, Mapping[str, Any]], role: str, rule: str) -> dict[str, Any]:
    """What all hosts ask for. If they differ, the error names two of them, the variable and `rule`."""
    (first, wanted), *others = requests.items()
    for host, request in others:
        for option in sorted({*wanted, *request}):
            if wanted.get(option) != request.get(option):
                values = [json.dumps(each.get(option, "")) for each in (wanted, request)]
                message = f"{role}_{option} is {values[0]} for {first}, but {values[1]} for {host}. {rule}"
                raise EvictionError("hosts_disagree", message)
    return dict(wanted)
