#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: eviction_forecast_info
short_description: Tell which pods a taint, a signal, new kubelet settings or a restart would evict
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Reads the cluster and changes nothing. Give exactly one of O(taints), O(signal), O(kubelet) and O(restart).
extends_documentation_fragment:
  - headroom.eviction._attributes
  - headroom.eviction._cluster
  - headroom.eviction._selection
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
    details: This module changes nothing.
options:
  taints:
    description:
      - Taints to lay over those that the nodes have, written as for M(headroom.eviction.node_taint).
      - An empty list forecasts the present taints alone.
    type: raw
  signal:
    description: An eviction signal, such as V(memory.available), for which to rank each node's pods by live usage.
    type: str
    choices:
      - memory.available
      - allocatableMemory.available
      - nodefs.available
      - nodefs.inodesFree
      - imagefs.available
      - imagefs.inodesFree
      - containerfs.available
      - containerfs.inodesFree
      - pid.available
  kubelet:
    description: Settings to lay over the running ones, named as the options of M(headroom.eviction.kubelet_eviction).
    type: dict
  restart:
    description:
      - Tell which pods would not survive a restart of the kubelet on its running settings, whoever makes it.
      - The result is that of O(kubelet) with nothing changed.
    type: bool
    default: false
    version_added: 0.2.0
  timeout:
    description:
      - How long the task may take. Defaults to 300 seconds.
      - A kubelet that has not answered by then is listed in RV(unread).
    type: str
    version_added: 0.2.0
  limit:
    description: The most entries that a list may have, or V(0) for all. Defaults to 100. RV(summary) counts everything.
    type: int
"""

EXAMPLES = r"""
- name: See what a maintenance taint would cost
  headroom.eviction.eviction_forecast_info:
    label_selectors: ["!node-role.kubernetes.io/control-plane"]
    taints: ["example.com/maintenance:NoExecute"]
  register: forecast

- name: See who goes first when memory runs out
  headroom.eviction.eviction_forecast_info:
    nodes: ["{{ inventory_hostname }}"]
    signal: memory.available

- name: See whether the pods still fit beside a larger reservation
  headroom.eviction.eviction_forecast_info:
    nodes: ["{{ inventory_hostname }}"]
    kubelet:
      system_reserved: {memory: 2Gi}
      hard: {memory.available: 500Mi}

- name: See which pods a package upgrade would cost, since it restarts every kubelet
  headroom.eviction.eviction_forecast_info:
    label_selectors: [kubernetes.io/os=linux]
    restart: true
"""

RETURN = r"""
summary:
  description:
    - Counts over all chosen C(nodes).
    - For O(taints), C(pods), C(now), C(later), C(never), C(disrupted), C(violated_budgets),
      C(unmanaged), C(unplaceable), and the number of RV(replacements) with each outcome.
    - For O(signal), C(pods), C(exempt), C(first_victim), C(breached), C(without_threshold), C(unreachable),
      C(unread).
    - For O(kubelet) and O(restart), C(rejected), C(would_not_start), C(guarded), C(unread).
  returned: success
  type: dict
truncated:
  description: By list, the number of entries that O(limit) left out.
  returned: success
  type: dict
  sample: {workloads: 29900}
workloads:
  description: Each pod on the nodes that is not being deleted already, the first to go first.
  returned: with O(taints)
  type: list
  elements: dict
  contains:
    pod: {description: Namespace and name., type: str}
    uid: {description: The pod's UID., type: str}
    node: {description: Its node., type: str}
    controller: {description: "The kind of its controller, if it has one.", type: str}
    fate: {description: "V(now), V(later) or V(never).", type: str}
    seconds: {description: "The time from the taint to the deletion, or null.", type: int}
    taint: {description: The taint that decides., type: str}
    toleration: {description: "The toleration that decides, or null if none matches.", type: dict}
    timer_running: {description: An earlier taint has started the count; less time is left., type: bool}
violated_budgets:
  description: Each PodDisruptionBudget that would break, with C(name), C(allowed), C(lost) and C(pods).
  returned: with O(taints)
  type: list
  elements: dict
unmanaged:
  description: The victims that no controller will recreate.
  returned: with O(taints)
  type: list
  elements: str
unplaceable:
  description: The victims for whose replacements no other node suits.
  returned: with O(taints)
  type: list
  elements: str
replacements:
  description:
    - The C(pod), C(uid), C(node), C(outcome) and C(reason) of each victim whose replacement will not simply move.
    - The C(outcome) is V(same_node), V(may_return) or V(nowhere).
  returned: with O(taints)
  type: list
  elements: dict
  version_added: 0.2.0
victim_order:
  description:
    - Per C(node), least C(headroom) first, the signal's C(available) and C(capacity), its C(hard) and C(soft)
      thresholds and the C(pods) in the kubelet's order.
    - C(supply) is what pods can take before the kernel steps in. C(can_fire) is false if no threshold comes sooner.
    - A pod has C(pod), C(uid), C(rank), C(exempt), C(usage), C(request), C(exceeds_request), C(priority) and C(qos).
  returned: with O(signal)
  type: list
  elements: dict
verdicts:
  description:
    - Per C(node), whether the kubelet C(starts), its C(errors) and C(findings), C(allocatable_before), C(allocatable)
      and C(requested) in millicores and bytes.
    - C(rejected) lists each C(pod) that the restarted kubelet would turn away, with the kubelet's C(reason) and a
      C(message). A shortage also has its C(resource) and the pod's C(request), which are otherwise null and 0.
    - C(guards) has the C(code) and C(message) of each guard that would refuse the restart, as far as the API shows.
  returned: with O(kubelet) or O(restart)
  type: list
  elements: dict
unread:
  description: The C(node) and C(message) for each kubelet that did not answer.
  returned: with O(signal), O(kubelet) or O(restart)
  type: list
  elements: dict
code:
  description: A stable name for the cause.
  returned: failure
  type: str
  sample: node_not_found
"""
