"""The base of the two tasks with which a role that works through the API finds the Node of each host.

A host that no variable names a Node for, and that is not named after one, is asked as role kubelet asks it.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .._k8s.options import OPTIONS
from .._k8s.selection import existing_nodes
from .._k8s.task import Task
from .._policy.host import known_node, wanted_taints
from .._policy.variables import HostVariables
from .._values import lenient
from .._values.errors import EvictionError
from .action import RoleAction

#: How long the API may take to say which Nodes exist.
LOOKUP_SECONDS = 15
#: The module whose module_defaults say which cluster a role works on.
_MODULES = {"taints": "node_taint", "drain": "pod_evict", "verify": "eviction_check"}
#: A rollout asks in role kubelet for the hosts that have only taints.
_ON_BEHALF_OF = {"kubelet": "taints", "maintenance": "drain"}


class FindingNodes(RoleAction):
    """It never fails. Where it finds nothing, the role goes on with the host's name, and its module says the rest."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        role = str((task_vars or {})["ansible_role_name"]).rpartition(".")[2]
        self._role = _ON_BEHALF_OF.get(role, role)
        result = super().run(tmp, task_vars)
        result.pop("rollout", None)  # The summary has nothing to say of it.
        return result

    def _defaults(self, module: str) -> dict[str, Any]:
        return super()._defaults(_MODULES[self._role])

    def unnamed(self, task: Task, hosts: Sequence[HostVariables]) -> list[str]:
        """The hosts that have to be asked."""
        with suppress(EvictionError):
            if self._role == "verify":
                given = lenient.mapping(self.play.host.get("verify_options"), "verify_options")
                task.params.update({name: value for name, value in given.items() if name in OPTIONS})
            return without_node(task, list(filter(self._needs_node, hosts)), self._role)
        return []

    def _needs_node(self, host: HostVariables) -> bool:
        return self._role != "taints" or wanted_taints(host) is not None


def without_node(task: Task, hosts: Sequence[HostVariables], role: str) -> list[str]:
    """The hosts for which no variable names a Node and which are not named after one, as far as the API tells."""
    with suppress(EvictionError):
        if names := [each.name for each in hosts if not known_node(each, role)]:
            task.limit(LOOKUP_SECONDS)
            nodes = existing_nodes(task.api, names)
            return [name for name in names if name not in nodes]
    return []
