"""`eviction_cluster`: the cluster that a host's Node belongs to, as the inventory names it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._k8s.options import OPTIONS
from .._policy.variables import HostVariables
from .._values import lenient
from .._values.errors import EvictionError

VARIABLE = "eviction_cluster"


def cluster_of(host: HostVariables) -> dict[str, Any]:
    """The options that choose the host's cluster. Without any, the environment chooses it."""
    given = lenient.mapping(host.get(VARIABLE), VARIABLE)
    return {lenient.known_name(name, VARIABLE, OPTIONS): value for name, value in given.items()}


def of_one_cluster(hosts: Sequence[HostVariables]) -> list[HostVariables]:
    """Return hosts that one task may serve together: it asks only the cluster of the first."""
    first = cluster_of(hosts[0]) if hosts else {}
    for host in hosts[1:]:
        if cluster_of(host) != first:
            raise EvictionError(
                "several_clusters",
                f"{hosts[0].name} and {host.name} differ in {VARIABLE}, and a run works on one cluster. "
                "Choose the hosts of one with --limit, or give all of them the same value.",
            )
    return list(hosts)
