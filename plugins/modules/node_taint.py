#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_taint
short_description: Add and remove taints on many nodes, without losing other writers' taints
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Each node is written only at the version that was read, and planned again after a conflict, so that
    concurrent changes and their C(timeAdded) are kept.
  - A C(NoExecute) taint deletes pods without asking their PodDisruptionBudgets. Its effect is therefore
    forecast over all chosen nodes, and judged, before any node is written. The task warns when a pod's
    replacement will land on the same node again or fit nowhere.
  - Taints on devices (Dynamic Resource Allocation) are neither set nor forecast.
extends_documentation_fragment:
  - headroom.eviction._attributes
  - headroom.eviction._cluster
  - headroom.eviction._selection
attributes:
  check_mode:
    support: full
    details: The guards fire as in a real run. O(wait) does not wait.
  diff_mode:
    support: full
options:
  taints:
    description:
      - A list of C(key=value:Effect) strings or of mappings with C(key), C(value) and C(effect),
        or text with one taint per line or comma.
      - A taint with the same key and effect as an existing one replaces its value.
      - With O(state=absent), a value or effect that is left out matches any.
      - An empty list or text names no taint, so V(absent) removes nothing with it, and the task warns.
    type: raw
  per_node:
    description:
      - A mapping from node names to their own O(taints), for nodes that differ but must be judged together.
      - Replaces O(nodes), O(label_selectors) and O(taints).
    type: dict
  state:
    description:
      - Whether the listed taints should be there.
      - V(absent) with O(taints) left out or null removes every taint that this collection set, and restores the
        values they replaced.
    type: str
    choices: [present, absent]
    default: present
  exclusive:
    description: Also remove the taints that this collection set earlier and that are not listed, but no others.
    type: bool
    default: false
  max_evictions:
    description: Refuse if the new taints would delete more running pods than this, now or later, over all nodes.
    type: int
  wait:
    description: Return only when the pods that the listed C(NoExecute) taints evict are gone.
    type: bool
    default: false
  timeout:
    description: How long the task may take, O(wait) included, such as V(90) or V(10m). Defaults to 5 minutes.
    type: str
  allow:
    description: The guards to lift.
    type: list
    elements: str
    choices: [pdb, max_evictions, system_taint, out_of_service]
seealso:
  - module: headroom.eviction.eviction_forecast_info
  - module: headroom.eviction.pod_evict
"""

EXAMPLES = r"""
- name: Keep new pods off the workers unless they ask for the batch pool
  headroom.eviction.node_taint:
    label_selectors: ["!node-role.kubernetes.io/control-plane"]
    taints: ["pool=batch:NoSchedule"]

- name: Clear a node, unless that breaks a budget or costs more than 20 pods
  headroom.eviction.node_taint:
    nodes: ["{{ inventory_hostname }}"]
    taints:
      - key: example.com/maintenance
        effect: NoExecute
    max_evictions: 20
    wait: true

- name: Remove every taint that this collection has set
  headroom.eviction.node_taint:
    label_selectors: [kubernetes.io/hostname]
    state: absent
"""

RETURN = r"""
changed_nodes:
  description: The nodes that were written, or would be in check mode.
  returned: unless refused before any write
  type: list
  elements: str
forecast:
  description:
    - For the nodes whose C(NoExecute) taints matter to the task, what
      M(headroom.eviction.eviction_forecast_info) returns. Only the victims of new taints count towards
      its C(violated_budgets) and C(replacements).
  returned: success, and when a guard refuses
  type: dict
evictions:
  description:
    - For each awaited pod, its C(pod), C(uid), C(expected_seconds), the C(seconds) until its deletion was
      seen, and its C(timing), which is V(early), V(on_time), V(late) or V(never).
  returned: with O(wait), except in check mode
  type: list
  elements: dict
remaining:
  description: The awaited pods that were still there at the deadline.
  returned: with O(wait), except in check mode
  type: list
  elements: str
blockers:
  description: Why pods are still there, each time as a C(cause), its C(pods) and a C(message) with the remedy.
  returned: when O(wait) runs out
  type: list
  elements: dict
  version_added: 0.2.0
failed_nodes:
  description: The C(node), C(code) and C(message) of each write that failed.
  returned: when a write fails
  type: list
  elements: dict
untried_nodes:
  description: The nodes left alone because too many writes had failed.
  returned: when a write fails
  type: list
  elements: str
code:
  description: A stable name for the cause.
  returned: failure
  type: str
  sample: pdb
"""
