"""The hosts of a playbook that only reads and was given no inventory: the cluster's own Nodes."""

from __future__ import annotations

from .._k8s.selection import list_nodes
from .._node_inventory.model import POOL_LABELS, host_of
from .._policy.variables import HostVariables
from .._values.errors import EvictionError
from .._values.listing import count
from .patterns import check_pattern, chosen_hosts, parts_of
from .reporting import Reporting


def take_nodes(out: Reporting, needs_cluster: bool) -> None:
    """They have the variables and groups that the inventory plugin would give them, under those of the run."""
    if not (needs_cluster or out.task.cluster):
        out.hosts = [out.host]
        out.notes.append("There is no inventory and no cluster, so the run's own variables stand for one host.")
        return
    found = {host.name: host for node in list_nodes(out.task.api).values() for host in [host_of(node, POOL_LABELS, ())]}
    if not found:
        raise EvictionError("no_nodes_matched", f"There is no inventory, and {out.task.api.host} has no Node.")
    groups: dict[str, list[str]] = {"all": [*found]}
    for host in found.values():
        for group in host.groups:
            groups.setdefault(group, []).append(host.name)
    pattern = out.host.get("eviction_hosts")
    check_pattern(pattern, {"groups": groups}, "cluster's Nodes")

    def variables(name: str) -> HostVariables:
        own: dict[str, object] = {"inventory_hostname": name, "group_names": [*found[name].groups], "groups": groups}
        node = found[name].variables
        own |= {"eviction_node_name": node["eviction_node_name"], f"{out.name}_read_hosts": False}
        return out.host.changed(node, own, name)

    out.hosts = [*map(variables, chosen_hosts(parts_of(pattern), groups))]
    out.host = out.hosts[0]
    share = f"{len(out.hosts)} of " * (len(out.hosts) < len(found))
    out.notes.append(f"Without an inventory, this takes {share}the cluster's {count(len(found), 'Node')} from the API.")
