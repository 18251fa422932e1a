#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: karmada_cluster_taint
short_description: Taint Karmada member clusters, knowing which workloads will leave
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Adds and removes taints on Karmada's Cluster objects as M(headroom.eviction.node_taint) does on nodes. Other
    taints, and every C(timeAdded), are kept, also under concurrent writes.
  - Forecasts, in check mode too, which bindings leave the clusters and when, from their applied tolerations.
  - The cluster options must point at Karmada's API server.
extends_documentation_fragment:
  - headroom.eviction._cluster
  - headroom.eviction._attributes
  - headroom.eviction._karmada
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  clusters:
    description: The names of the member clusters. An unknown one is an error.
    type: list
    elements: str
  label_selectors:
    description: Instead of O(clusters), the clusters that match all of these. Matching none is an error.
    type: list
    elements: str
  taints:
    description:
      - Mappings of C(key), C(value) and C(effect), or text such as V(maintenance=true:NoExecute).
      - The effects are V(NoSchedule) and V(NoExecute). To remove a taint, its key is enough.
    type: raw
  state:
    description: V(absent) removes the listed taints or, if none is listed, all that this collection set.
    type: str
    choices: [present, absent]
    default: present
  exclusive:
    description: Also remove the taints that this collection set earlier and that are no longer listed.
    type: bool
    default: false
  max_evictions:
    description: Refuse if the change would take more bindings than this off their clusters.
    type: int
  wait:
    description:
      - Wait until the forecast bindings no longer list the clusters. Karmada may keep a workload running there
        until its replacement is healthy.
    type: bool
    default: false
  timeout:
    description:
      - How long the whole task may take, the wait included, in seconds or with a unit. The default is 5 minutes.
    type: str
  allow:
    description: The guards to lift.
    type: list
    elements: str
    choices: [max_evictions, no_cluster_left, system_taint, controller_off]
seealso:
  - module: headroom.eviction.node_taint
"""

EXAMPLES = r"""
- name: See what would leave member1
  headroom.eviction.karmada_cluster_taint:
    clusters: [member1]
    taints: [maintenance:NoExecute]
  check_mode: true
  register: plan

- name: Empty it, unless that moves more than 20 workloads
  headroom.eviction.karmada_cluster_taint:
    clusters: [member1]
    taints: [maintenance:NoExecute]
    max_evictions: 20
    wait: true

- name: Let workloads back
  headroom.eviction.karmada_cluster_taint:
    clusters: [member1]
    state: absent
"""

RETURN = r"""
changed_clusters:
  description: The clusters that were written, or would be in check mode.
  returned: unless refused before any write
  type: list
  elements: str
forecast:
  description: What the taint manager does with the bindings of the chosen clusters, if it is switched on.
  returned: success, and when a guard refuses
  type: dict
  contains:
    summary:
      description: How many leave C(now), C(later) and C(never).
      type: dict
    bindings:
      description:
        - The first 100, soonest first, each with C(binding), C(workload), C(cluster), C(when), C(seconds), C(reason),
          and C(last_cluster), which is true if it has no other cluster until it is scheduled again.
      type: list
      elements: dict
    omitted:
      description: How many entries were left out of the list.
      type: dict
controller:
  description: The controller manager's C(version), whether it C(evicts), and in C(off) what it lacks for that.
  returned: success, and when a guard refuses; null without O(host_cluster)
  type: dict
  sample: {version: 1.18.2, evicts: false, "off": [--enable-no-execute-taint-eviction=true]}
evictions:
  description: For each awaited C(binding) and C(cluster), its C(expected_seconds) and the C(seconds) until it left.
  returned: with O(wait), when there was something to wait for
  type: list
  elements: dict
remaining:
  description: The awaited bindings that were still there at the deadline.
  returned: with RV(evictions)
  type: list
  elements: str
failed_clusters:
  description: The clusters that could not be written.
  returned: when a write fails
  type: list
  elements: str
findings:
  description: Warnings and lifted guards, each with C(code) and C(message).
  returned: unless refused before any write
  type: list
  elements: dict
code:
  description: The stable code of the failure.
  returned: failure
  type: str
  sample: max_evictions
"""
