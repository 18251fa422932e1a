"""What role recommend takes from each host's variables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from .._check.hosts import stated_policy
from .._k8s.api import Api
from .._k8s.selection import named_nodes
from .._node_inventory.model import pool_among, pool_of
from .._policy.host import node_name
from .._policy.model.document import Policy
from .._policy.variables import HostVariables
from .._prometheus.model.source import VARIABLE, read_source
from .._values import lenient
from .._values.listing import some
from .info import Member
from .options import NAMES, Options, read_options
from .policy_file import with_file


def options_of(host: HostVariables) -> Options:
    """Without the run's period and its Prometheus, whose token may cost a look-up in a vault each time it is read."""
    return read_options(host.options("recommend", but=["period"], only=NAMES), "recommend_")


def run_options(host: HostVariables) -> Options:
    return read_options(host.options("recommend", only=NAMES), "recommend_", read_source(host.get(VARIABLE), VARIABLE))


def reads_host(host: HostVariables) -> bool:
    """Tell whether the host itself is read, and not only what the API says of it."""
    return lenient.boolean(host.get("recommend_read_hosts", True), "recommend_read_hosts")


def members_of(
    api: Api, hosts: Sequence[HostVariables], warn: Callable[[str], None], directory: Path | None = None
) -> tuple[dict[str, Member], dict[str, str]]:
    """Return the members by Node, and the Node of each host. ``directory`` may hold the files of an earlier run."""
    read = {host.name: host.reading() if reads_host(host) else {} for host in hosts}
    names = {host.name: node_name(host, "recommend") or read[host.name].get("node_name") or host.name for host in hosts}
    if unread := [name for name, result in read.items() if "code" in result]:
        warn(f"host_unreadable: {some(unread)} could not be read in full. {read[unread[0]]['msg']}")
    nodes = named_nodes(api, list(names.values()))
    members = {}
    labels = options_of(hosts[0]).pool_labels
    merged: dict[tuple[str, str], Policy] = {}
    for host in hosts:
        name, found = names[host.name], read[host.name]
        pool, policy = pool_of(nodes[name], labels, _pool(host)), stated_policy(host)
        if (case := (pool, policy.key)) not in merged:
            merged[case] = with_file(policy, directory / f"{pool}.yml") if directory else policy
        goal = options_of(host).goal
        members[name] = Member(nodes[name], goal, pool, found.get("daemons"), found.get("logs"), merged[case])
    return members, names


def _pool(host: HostVariables) -> str | None:
    given = host.get("recommend_pool")
    return (
        pool_among(host.raw("group_names") or ()) if lenient.is_blank(given) else lenient.text(given, "recommend_pool")
    )
