#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: eviction_sizing_info
short_description: Recommend thresholds and reservations from what the nodes really use
version_added: 0.2.0
author: Headroom contributors (@headroom)
description:
  - Samples the kubelets through the API for O(period), or asks O(prometheus) about it. It changes nothing.
  - Gives each pool a complete C(eviction_policy), with the measurement and the margin behind each value.
  - A node that stands far above the rest of its pool is named, and does not set the pool's value.
  - Role C(recommend) does the same and reads the hosts too, which adds the kernel's own figures and earlier peaks.
    It also keeps the rest of each host's C(eviction_policy), where this module knows only the taints that the
    collection has set.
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
  period:
    description:
      - How long to sample, up to 24 hours. Defaults to 10 minutes, and a shorter sample is not trusted.
      - With O(prometheus) it is the time before now, up to 90 days, and defaults to 14 days.
    type: str
  interval:
    description: The time between two readings of a kubelet. Defaults to 10 seconds.
    type: str
  since:
    description: From when evictions and OOM kills count, as a length of time or a moment in UTC. Defaults to 24 hours.
    type: str
  surge_rate:
    description:
      - The growth of memory that the kubelet must stop before the kernel does, as a quantity a second such as V(20Mi).
      - By default it comes from the sample.
    type: str
  margin:
    description: The percentage that is added to each measurement. Defaults to 20.
    type: str
  min_allocatable:
    description: The least percentage of each node's memory that must stay allocatable. Defaults to 50.
    type: str
  pool:
    description: Size all the chosen nodes as one pool of this name, whatever their labels.
    type: str
  pool_labels:
    description: Labels that hold the name of a Node's pool. Defaults to those of the inventory plugin C(nodes).
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Size the batch pool for memory that grows by 50Mi a second
  headroom.eviction.eviction_sizing_info:
    label_selectors: [pool=batch]
    surge_rate: 50Mi
  run_once: true
  register: sizing

- name: Show its policy
  ansible.builtin.debug:
    var: sizing.pools.pool_batch.policy
"""

RETURN = r"""
pools:
  description:
    - By pool, its recommendation. Amounts are bytes and millicores, and rates are bytes a second.
    - A pool is named as its group of the inventory plugin. Nodes without one form C(control_plane) and C(no_pool).
  returned: success
  type: dict
  contains:
    name:
      description: The pool's name.
      type: str
    nodes:
      description: The nodes that were sampled.
      type: list
      elements: str
    capacity:
      description: The C(status.capacity) of the node with the least memory.
      type: dict
    kubelet_version:
      description: The version of that node's kubelet.
      type: str
    policy:
      description: The value for C(eviction_policy). Null if none fits, and the first finding then says why.
      type: dict
    trusted:
      description: Whether the sample was long, busy and complete enough. If not, no present value is lowered.
      type: bool
    history:
      description:
        - The seconds that were C(asked) of Prometheus, C(covered) by it, and C(missing) in gaps, for the middle node.
        - Null for a live sample.
      type: dict
    surge:
      description:
        - The C(rate) that is sized for, and the fastest growth that was C(measured), outliers aside.
        - C(basis) says where the rate came from, and is V(given), V(measured), V(history) or V(floor).
      type: dict
    values:
      description: Each value of the policy, with C(option), C(key), C(value), C(measured), C(margin) and C(reason).
      type: list
      elements: dict
    comparison:
      description:
        - The recommended policy, the present one and each vendor's formula, by C(name).
        - Each has C(reserved_memory) and C(hard_memory) on the smallest node, the pool's C(allocatable) and its
          C(change), the lowest C(allocatable_percent), the C(surge_rate) that it withstands, the number of nodes that
          are C(under_reserved), and the number of pods C(rejected), of which C(rejected_pods) names ten.
      type: list
      elements: dict
    usage:
      description: What was measured on each node.
      type: list
      elements: dict
    findings:
      description: What to know before trusting or applying the policy, each with C(code) and C(message).
      type: list
      elements: dict
unread:
  description: By node, why it was not sampled.
  returned: success
  type: dict
"""
