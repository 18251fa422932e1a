# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""An inventory of a cluster's Nodes."""

from __future__ import annotations

DOCUMENTATION = r"""
name: nodes
short_description: Hosts from the Nodes of a Kubernetes cluster
version_added: 0.2.0
author: Headroom contributors (@headroom)
description:
  - Makes a host of each Node. The source is a YAML file of any name, and needs only the right to list Nodes.
  - Each host is in the group C(k8s_nodes), in C(control_plane) or C(workers), and as far as its labels tell in
    C(role_NAME), C(pool_NAME) and C(zone_NAME).
  - Each host has the variables C(ansible_host), C(eviction_node_name), C(eviction_capacity),
    C(eviction_kubelet_version), C(k8s_node_labels) and C(k8s_node_uid). The expressions of O(compose), O(groups) and
    O(keyed_groups) also see the whole Node as C(node). Text from the cluster is never templated.
  - The group C(k8s_nodes) sets C(audit_read_hosts), C(recommend_read_hosts) and C(explain_read_hosts) to false, so
    that those playbooks need no SSH.
  - Where the file chooses the cluster, the hosts carry that choice, without secrets, to this collection's roles in
    C(eviction_cluster). A relative path starts at the file.
  - The source fails, and adds no host, if it has an unknown option, cannot read the cluster or finds no Node. Ansible
    only warns of that unless you set C(any_unparsed_is_failed=true) in the section C(inventory) of C(ansible.cfg).
extends_documentation_fragment:
  - headroom.eviction._cluster
  - ansible.builtin.constructed
options:
  plugin:
    description: The name of this plugin.
    type: str
    required: true
    choices: [headroom.eviction.nodes]
  label_selectors:
    description: Label selectors that a Node must all match, such as V(pool=batch), or a mapping of labels.
    type: raw
  pool_labels:
    description: Labels that hold the name of a Node's pool. The first that the Node has gives its group C(pool_NAME).
    type: list
    elements: str
    default:
      - karpenter.sh/nodepool
      - eks.amazonaws.com/nodegroup
      - alpha.eksctl.io/nodegroup-name
      - cloud.google.com/gke-nodepool
      - kubernetes.azure.com/agentpool
      - doks.digitalocean.com/node-pool
      - kops.k8s.io/instancegroup
      - pool
  address_types:
    description:
      - The types of address to take for C(ansible_host), the preferred one first. They are V(InternalIP),
        V(ExternalIP), V(Hostname), V(InternalDNS) and V(ExternalDNS).
      - With an empty list, hosts are reached by their names. An C(ansible_host) that another source gives a host stays.
    type: list
    elements: str
    default: [InternalIP, ExternalIP, Hostname]
"""

EXAMPLES = r"""
# Every Node of the cluster that kubectl would use, or that of an AWX credential.
plugin: headroom.eviction.nodes

---
# The Linux workers of one context, with groups and a variable of your own.
plugin: headroom.eviction.nodes
context: production
label_selectors:
  - kubernetes.io/os=linux
  - "!node-role.kubernetes.io/control-plane"
pool_labels: [example.com/pool]
strict: true
compose:
  ansible_user: "'ubuntu' if 'Ubuntu' in node.status.nodeInfo.osImage else 'core'"
groups:
  cordoned: node.spec.unschedulable | default(false)
keyed_groups:
  - key: node.status.nodeInfo.architecture
    prefix: arch
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ansible.errors import AnsibleError, AnsibleParserError
from ansible.inventory.data import InventoryData
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable
from ansible.utils.unsafe_proxy import wrap_var

from ..plugin_utils._action import DEFAULT_SECONDS, plain
from ..plugin_utils._k8s.api import Object
from ..plugin_utils._k8s.model.selectors import label_query
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._node_inventory.model import ADDRESS_TYPES, NODES, host_of
from ..plugin_utils._node_inventory.source import check_file, cluster_options, for_roles, read_nodes
from ..plugin_utils._values import lenient
from ..plugin_utils._values.errors import EvictionError, unexpected
from ..plugin_utils._values.masking import hide_named, mask

_ONLY_A_WARNING = (
    "Ansible goes on without these hosts unless ansible.cfg has any_unparsed_is_failed = true under [inventory], "
    "or ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED is true."
)


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "headroom.eviction.nodes"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith((".yml", ".yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        # Ansible keeps what a failed source has added, so the hosts are built apart and handed over at the end.
        built = InventoryData()
        super().parse(built, loader, path, cache)
        try:
            self._build(built, plain(self._read_config_data(path)), os.path.dirname(os.path.abspath(path)))
            _hand_over(built, inventory)
            return
        except EvictionError as error:
            failure = error
        except AnsibleError as error:
            failure = EvictionError("invalid_option", str(error))
        except Exception as error:
            failure = unexpected(error)
        raise AnsibleParserError(mask(f"{failure.message.rstrip('.')} ({failure.code}). {_ONLY_A_WARNING}"))

    def _build(self, built: InventoryData, written: Mapping[str, Any], folder: str) -> None:
        hide_named({name: value for name, value in os.environ.items() if name.startswith("K8S_AUTH_")})
        check_file(written, list(self.get_options()))
        selector = label_query(written.get("label_selectors"), "label_selectors")
        pool_labels = lenient.string_list(self.get_option("pool_labels"), "pool_labels")
        address_types = lenient.codes(self.get_option("address_types"), "address_types", ADDRESS_TYPES)
        options = cluster_options(written, folder)
        task = Task(options, check_mode=True, environ=os.environ, warn=self._warn)
        task.limit(DEFAULT_SECONDS)

        nodes: dict[str, Object] = {}
        cluster = {"eviction_cluster": for_roles(options, task.api.host)} if options else {}
        for node in read_nodes(task.api, selector):
            host = host_of(node, pool_labels, address_types)
            for group in host.groups:
                built.add_host(host.name, built.add_group(group))
            for name, value in wrap_var({**host.variables, **cluster}).items():
                built.set_variable(host.name, name, value)
            nodes[host.name] = wrap_var(node)
        built.set_variable(NODES, "audit_read_hosts", False)
        built.set_variable(NODES, "recommend_read_hosts", False)
        built.set_variable(NODES, "explain_read_hosts", False)

        if written.get("pool_labels") and not any(name.startswith("pool_") for name in built.groups):
            self._warn(f"No Node has any of the pool_labels {', '.join(pool_labels)}, so there are no pools.")
        for entry, apply in self._constructed():
            self._for_each_host(entry, apply, built, nodes)

    def _constructed(self) -> Iterator[tuple[str, Callable[..., None]]]:
        """Each entry of Ansible's constructed options, as a function of a host and its variables."""
        for name, expression in self.get_option("compose").items():
            yield f"compose.{name}", partial(self._set_composite_vars, {name: expression})
        for name, condition in self.get_option("groups").items():
            yield f"groups.{name}", partial(self._add_host_to_composed_groups, {name: condition})
        for index, keyed in enumerate(self.get_option("keyed_groups")):
            yield f"keyed_groups[{index}]", partial(self._add_host_to_keyed_groups, [keyed])

    def _for_each_host(
        self, entry: str, apply: Callable[..., None], built: InventoryData, nodes: Mapping[str, Object]
    ) -> None:
        """Without `strict` a host is passed over where the entry fails. To fail on all is most likely a typo."""
        failures: list[AnsibleError] = []
        for name, node in nodes.items():
            try:
                apply({**built.hosts[name].get_vars(), "node": node}, name, strict=True)
            except AnsibleError as error:
                if self.get_option("strict"):
                    raise
                failures.append(error)
        if len(failures) == len(nodes):
            self._warn(f"{entry} works for no Node. With strict: true this is an error. {failures[0]}")

    def _warn(self, message: str) -> None:
        self.display.warning(mask(f"{self.NAME}: {message}"))


def _hand_over(built: InventoryData, inventory: Any) -> None:
    _refuse_namesakes([host for host in built.hosts.values() if host.name in inventory.hosts], inventory)
    for host in built.hosts.values():
        inventory.add_host(host.name)
        kept = {"inventory_file", "inventory_dir", *({"ansible_host"} & inventory.hosts[host.name].vars.keys())}
        for name in host.vars.keys() - kept:
            inventory.set_variable(host.name, name, wrap_var(host.vars[name]))
    for group in built.groups.values():
        inventory.add_group(group.name)
        for name in group.vars.keys() - inventory.groups[group.name].vars.keys():
            inventory.set_variable(group.name, name, group.vars[name])
        for host in group.hosts:
            inventory.add_host(host.name, group.name)
        for child in group.child_groups:
            inventory.add_child(group.name, inventory.add_group(child.name))


def _refuse_namesakes(hosts: Sequence[Any], inventory: Any) -> None:
    """Ansible would merge two clusters' Nodes of one name into one host."""
    for host in hosts:
        uid = host.vars.get("k8s_node_uid")
        if inventory.hosts[host.name].vars.get("k8s_node_uid", uid) != uid:
            message = f"Another source has another Node named {host.name}. Give each cluster an inventory of its own."
            raise EvictionError("duplicate_node", message)
