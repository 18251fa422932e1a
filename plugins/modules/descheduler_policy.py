#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: descheduler_policy
short_description: Set the eviction plugins, protections and limits of a descheduler policy
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Edits an existing C(descheduler/v1alpha2) policy in its ConfigMap. Other plugins, and comments, are kept.
  - Refuses a policy with which the descheduler of that release would not start.
  - Warns of every key that the descheduler would silently ignore, and of settings that stop all evictions or
    empty cordoned nodes.
  - Restarts a Deployment, which reads its policy only once. If the new pod fails, the old policy is put back.
    A CronJob reads the policy at its next run.
  - Arguments go by the descheduler's names or in snake_case. A null value removes one.
extends_documentation_fragment:
  - headroom.eviction._cluster
  - headroom.eviction._attributes
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  node_taints:
    description:
      - C(RemovePodsViolatingNodeTaints), which evicts pods that do not tolerate a NoSchedule taint of their node.
      - V(true), V(false), or a mapping of C(enabled), C(included_taints) or C(excluded_taints) (items are C(key) or
        C(key=value)), C(include_prefer_no_schedule), C(include_cordon), C(label_selector),
        and C(namespaces) with C(include) or C(exclude).
      - The taint of a cordon is added to the excluded ones, unless there are C(included_taints) or C(include_cordon)
        is true.
    type: raw
  node_affinity:
    description:
      - C(RemovePodsViolatingNodeAffinity), which evicts pods whose node no longer matches, if another node does.
      - V(true), V(false), or a mapping of C(enabled), C(node_affinity_type) (V(required), the default, and
        V(preferred)), C(label_selector) and C(namespaces).
    type: raw
  protections:
    description:
      - For each kind of pod, whether it is spared. Written as C(podProtections) or as the older booleans,
        whichever the policy and its release use.
      - Spared by default are C(PodsWithLocalStorage), C(DaemonSetPods), C(SystemCriticalPods) and
        C(FailedBarePods). Not spared by default are C(PodsWithPVC), C(PodsWithoutPDB) and C(PodsWithResourceClaims).
    type: dict
  default_evictor:
    description:
      - Further arguments of C(DefaultEvictor), out of C(node_fit), C(min_replicas), C(min_pod_age),
        C(label_selector), C(namespace_label_selector), C(no_eviction_policy), and C(priority_threshold)
        (a number or the name of a PriorityClass).
    type: dict
  max_evictions_per_node:
    description: The most evictions from one node in a cycle, or V(unlimited). V(0) allows none.
    type: str
  max_evictions_per_namespace:
    description: The most evictions from one namespace in a cycle, or V(unlimited).
    type: str
  max_evictions_total:
    description: The most evictions in a cycle, or V(unlimited).
    type: str
  profile:
    description: The profile to edit. Needed if the policy has several.
    type: str
  namespace:
    description: The descheduler's namespace.
    type: str
    default: kube-system
  name:
    description:
      - The name of its Deployment, CronJob or ConfigMap. Needed if the namespace has several deschedulers.
    type: str
  version:
    description: The descheduler's release, for an image whose tag does not give it.
    type: str
  state:
    description:
      - V(absent) gives each setting that this module changed its earlier value, unless it was edited since.
      - The policy gets its original text back too, with whatever others have changed in other lines.
    type: str
    choices: [present, absent]
    default: present
  exclusive:
    description: Also restore the settings that this module changed earlier and that are not listed now.
    type: bool
    default: false
  wait:
    description: Wait for a restarted Deployment. Without it, a policy that breaks the descheduler is not undone.
    type: bool
    default: true
  timeout:
    description: How long the restart may take, and as long again for undoing it.
    type: str
    default: 5m
  allow:
    description: Guards to lift. V(unknown_plugin) accepts a policy for a build with plugins of its own.
    type: list
    elements: str
    choices: [unknown_plugin]
notes:
  - The descheduler never evicts for affinity when no other node suits the pod, and overlooks a pod that has only
    a nodeSelector. For those, use M(headroom.eviction.pod_evict) with C(only=misplaced) and C(degradation_allowed).
seealso:
  - module: headroom.eviction.pod_evict
  - module: headroom.eviction.node_taint
"""

EXAMPLES = r"""
- name: Move pods off nodes tainted for maintenance, two at a time, but not those with volumes
  headroom.eviction.descheduler_policy:
    node_taints:
      enabled: true
      included_taints: [maintenance]
    protections:
      PodsWithPVC: true
    max_evictions_per_node: 2

- name: Evict pods whose required node affinity no longer holds
  headroom.eviction.descheduler_policy:
    node_affinity: true

- name: Put the original policy back
  headroom.eviction.descheduler_policy:
    state: absent
"""

RETURN = r"""
policy:
  description: The whole policy after the task.
  returned: when a descheduler is installed
  type: dict
config_map:
  description: The name of the ConfigMap that holds it.
  returned: when a descheduler is installed
  type: str
restarted:
  description: The Deployments that were restarted, or would be.
  returned: when a descheduler is installed
  type: list
  elements: str
version:
  description: The descheduler's release, or null if the image does not give it.
  returned: when a descheduler is installed
  type: str
findings:
  description: Warnings and lifted guards, each with C(code) and C(message).
  returned: when a descheduler is installed
  type: list
  elements: dict
restored:
  description: Whether the previous policy was put back.
  returned: when the restart fails
  type: bool
code:
  description: The stable code of the failure.
  returned: failure
  type: str
  sample: invalid_policy
"""
