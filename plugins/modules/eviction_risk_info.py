#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: eviction_risk_info
short_description: Tell which workloads go first under memory or disk pressure, and how near that is
version_added: 0.4.0
author: Headroom contributors (@headroom)
description:
  - Ranks each node's pods as its kubelet does, and rolls them up by workload and by namespace. It changes nothing.
  - Without O(nodes) and O(label_selectors), it takes every node.
extends_documentation_fragment:
  - headroom.eviction._attributes
  - headroom.eviction._cluster
  - headroom.eviction._selection
  - headroom.eviction._prometheus
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
    details: This module changes nothing.
options:
  namespaces:
    description: Show only the workloads of these namespaces. The other pods still count for the order.
    type: list
    elements: str
  period:
    description: How far back O(prometheus) is asked for peaks of memory. Defaults to 14 days.
    type: str
  timeout:
    description: The time for reading the cluster. Defaults to 5 minutes.
    type: str
  limit:
    description: The most workloads that RV(memory) and RV(disk) each list. With V(0), they list all.
    type: int
    default: 100
"""

EXAMPLES = r"""
- name: See which of the shop's workloads go first
  headroom.eviction.eviction_risk_info:
    namespaces: [shop]
    prometheus:
      url: https://prometheus.example.com
  run_once: true
  register: risk

- name: Stop a release while any is near eviction
  ansible.builtin.assert:
    that: risk.memory | selectattr('level', 'in', ['past_threshold', 'near_threshold']) | list == []
"""

RETURN = r"""
memory:
  description:
    - The workloads, with the first to go under memory pressure first. Amounts are bytes.
    - The fields from C(level) to C(margin) are those of the replica that would go first.
  returned: success
  type: list
  elements: dict
  contains:
    namespace:
      description: The workload's namespace.
      type: str
    workload:
      description: Its kind and name, such as V(Deployment/web), or V(Pod/NAME) for a pod without an owner.
      type: str
    level:
      description:
        - V(past_threshold), V(near_threshold), V(no_statistics) and V(over_request) are at risk.
        - V(within_request) and V(exempt) are not.
      type: str
    pod:
      description: The replica's name.
      type: str
    node:
      description: Its node.
      type: str
    signal:
      description: The signal that is nearest to its threshold there.
      type: str
    place:
      description: Its place in the kubelet's order, from 1. Null for a pod that is never evicted.
      type: int
    places:
      description: The number of the node's pods that may be evicted.
      type: int
    usage:
      description: What it uses now. Null while the kubelet has no statistics of it.
      type: int
    peak:
      description: The most that any of the workload's pods has used. Null where Prometheus has nothing of them.
      type: int
    request:
      description: What it requests.
      type: int
    priority:
      description: Its priority.
      type: int
    headroom:
      description: How far the node is from its first threshold. Null if it has none.
      type: int
    margin:
      description: The node's headroom, at its least if there is history, and what the pods ahead would free.
      type: int
    replicas:
      description: The workload's pods in the whole cluster.
      type: int
    replicas_at_risk:
      description: How many of them are at risk.
      type: int
    all_replicas:
      description: Whether all are.
      type: bool
    nodes_at_risk:
      description: The number of nodes on which those run.
      type: int
    request_to_set:
      description: A request for each pod that puts the workload behind all that are over theirs, or null.
      type: str
    priority_to_set:
      description: A priority that puts it behind the others on the same side of their requests, or null.
      type: int
disk:
  description: The same under disk pressure, for the workloads that are near a threshold or among a node's first three.
  returned: success
  type: list
  elements: dict
summary:
  description: The number of C(nodes) and C(pods), and under C(memory) and C(disk) that of the workloads at each level.
  returned: success
  type: dict
namespaces:
  description: By namespace, the number of workloads at each level, under C(memory) and C(disk).
  returned: success
  type: dict
history:
  description: The seconds that were C(asked) of Prometheus, C(covered) by it, and C(missing) in gaps. Null without it.
  returned: success
  type: dict
truncated:
  description: By list, the number of entries that O(limit) left out.
  returned: success
  type: dict
unread:
  description: By node, why its kubelet could not be read.
  returned: success
  type: dict
without_history:
  description: The nodes of which O(prometheus) has no peak, so that their present headroom counts.
  returned: success
  type: list
  elements: str
not_ready:
  description: The nodes that are left out because they are not Ready.
  returned: success
  type: list
  elements: str
"""
