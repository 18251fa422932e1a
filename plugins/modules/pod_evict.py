#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pod_evict
short_description: Drain nodes, or evict the pods whose node no longer suits them
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Evicts in parallel through the Eviction API, so PodDisruptionBudgets always hold. A refused eviction is
    retried until O(timeout), and the task succeeds only when every pod's UID is gone.
  - The guards and a dry run of every eviction come before any node is cordoned.
  - Mirror and DaemonSet pods stay, as with C(kubectl drain --ignore-daemonsets). Only a DaemonSet of C(apps/v1)
    counts as one.
  - The task warns when a pod's replacement will land on the same node again or fit nowhere.
extends_documentation_fragment:
  - headroom.eviction._attributes
  - headroom.eviction._cluster
  - headroom.eviction._selection
attributes:
  check_mode:
    support: full
    details:
      - Sends dry-run evictions, which need the same permission as real ones and reach admission webhooks as dry runs.
      - Fails on what a real run would fail on at once, and warns of what it would have to wait for.
  diff_mode:
    support: full
options:
  pod_selectors:
    description: Label selectors that a pod must all match, or a mapping of labels.
    type: list
    elements: str
  namespaces:
    description: Evict only pods of these namespaces.
    type: list
    elements: str
  only:
    description: Which of the pods to evict.
    type: str
    choices:
      all: Every pod that a drain moves.
      misplaced:
        - Pods whose C(nodeSelector) or required node affinity no longer matches their node.
        - The annotation C(descheduler.alpha.kubernetes.io/evict) admits a DaemonSet, critical, bare or C(emptyDir) pod.
    default: all
  degradation_allowed:
    description: With O(only=misplaced), evict a pod even if no other node suits it; its replacement stays Pending.
    type: bool
    default: false
  cordon:
    description: Mark the nodes unschedulable first. Defaults to V(true) for O(only=all) and to V(false) otherwise.
    type: bool
  cordon_owner:
    description:
      - The name under which this task records its cordon on the Node. A cordon that was there is not claimed.
      - With O(state=uncordoned), only the cordons recorded under this name are lifted, once their nodes are Ready.
      - A drain without this option takes such a cordon over, so that its owner no longer lifts it.
    type: str
    version_added: 0.2.0
  state:
    description: V(uncordoned) evicts nothing and makes the nodes schedulable again.
    type: str
    choices: [evicted, uncordoned]
    default: evicted
  max_evictions:
    description: Refuse if more running pods than this would be evicted, over all nodes.
    type: int
  grace_period:
    description: The time each pod gets to stop, at least one second. Defaults to the pod's own.
    type: str
  timeout:
    description: How long the whole task may take, such as V(90) or V(10m). Defaults to 5 minutes.
    type: str
  allow:
    description: The guards to lift.
    type: list
    elements: str
    choices: [unmanaged_pods, emptydir_data, max_evictions]
seealso:
  - module: headroom.eviction.node_taint
"""

EXAMPLES = r"""
- name: Drain a node, scratch data and all
  headroom.eviction.pod_evict:
    nodes: ["{{ inventory_hostname }}"]
    allow: [emptydir_data]
    timeout: 10m

- name: Open it again
  headroom.eviction.pod_evict:
    nodes: ["{{ inventory_hostname }}"]
    state: uncordoned

- name: Evict pods whose node has lost the label they need, even if they then stay Pending
  headroom.eviction.pod_evict:
    label_selectors: [kubernetes.io/hostname]
    only: misplaced
    degradation_allowed: true
"""

RETURN = r"""
evicted:
  description: The C(pod), C(uid), C(node) and C(reason) of each accepted eviction.
  returned: once the nodes are found
  type: list
  elements: dict
left:
  description:
    - The pods left in place on purpose, likewise.
    - The C(reason) is V(mirror), V(daemonset), V(critical) or V(no_other_node).
  returned: once the nodes are found
  type: list
  elements: dict
cordoned:
  description: The nodes that this run cordoned.
  returned: once the nodes are found
  type: list
  elements: str
uncordoned:
  description: The nodes that this run uncordoned.
  returned: once the nodes are found
  type: list
  elements: str
replacements:
  description:
    - The C(pod), C(uid), C(node), C(outcome) and C(reason) of each pod whose replacement will not simply move.
    - The C(outcome) is V(same_node), V(may_return) or V(nowhere). It is an estimate, made before the evictions.
  returned: once the nodes are found
  type: list
  elements: dict
  version_added: 0.2.0
arrived:
  description: The new pods found on the nodes at the end of a drain with O(only=all), in the form of RV(evicted).
  returned: once the nodes are found
  type: list
  elements: dict
  version_added: 0.2.0
blockers:
  description: What holds pods back, in check mode too, as a C(cause), its C(pods) and a C(message) with the remedy.
  returned: once the nodes are found
  type: list
  elements: dict
  version_added: 0.2.0
remaining:
  description: The pods that should have gone and are still there.
  returned: when an eviction fails or times out
  type: list
  elements: str
blocking_budgets:
  description: The PodDisruptionBudgets that were still closed at the deadline, as C(namespace/name).
  returned: with code V(pdb)
  type: list
  elements: str
code:
  description: A stable name for the cause.
  returned: failure
  type: str
  sample: pdb
"""
