#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: koordlet_threshold
short_description: Set the memory and CPU use at which koordlet evicts
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Edits C(resource-threshold-config) in Koordinator's ConfigMap, for the whole cluster or for one named node
    strategy. Other fields, strategies and keys are kept, and so is a concurrent edit.
  - Applies the rules of Koordinator's webhook, which a default install lacks, and those of koordlet, which only
    logs a value that it rejects. Stored JSON that cannot be parsed is an error and is never overwritten.
extends_documentation_fragment:
  - headroom.eviction._cluster
  - headroom.eviction._attributes
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  settings:
    description:
      - Fields by Koordinator's names or in snake_case, as a mapping or as text such as
        V(enable=true,memoryEvictThresholdPercent=80%). A null value removes the field.
      - C(enable) must be true for any eviction. It switches CPU suppression on as well.
      - For memory, C(memoryEvictThresholdPercent) and C(memoryEvictLowerPercent), and from 1.8
        C(memoryAllocatableEvictThresholdPercent) and C(memoryAllocatableEvictLowerPercent).
      - For the CPU of BE pods, C(cpuEvictBESatisfactionUpperPercent), C(cpuEvictBESatisfactionLowerPercent),
        C(cpuEvictBEUsageThresholdPercent), C(cpuEvictTimeWindowSeconds) and C(cpuEvictPolicy).
      - For the CPU of other pods, from 1.7 C(cpuEvictThresholdPercent) and C(cpuEvictLowerPercent), and from 1.8
        C(cpuAllocatableEvictThresholdPercent) and C(cpuAllocatableEvictLowerPercent).
      - For the choice of victims, C(evictEnabledPriorityThreshold) (1.7) and
        C(allocatableEvictPriorityThreshold) (1.8).
      - For suppression, C(cpuSuppressThresholdPercent), C(cpuSuppressMinPercent) (1.7) and C(cpuSuppressPolicy).
    type: dict
  strategy:
    description: The name of a node strategy. Without it, the settings are for the whole cluster.
    type: str
  node_selector:
    description:
      - The nodes of O(strategy), as a LabelSelector, a mapping of labels, or text such as V(pool=batch).
      - Needed to create the strategy, which is added after the existing ones.
    type: raw
  namespace:
    description: Koordinator's namespace.
    type: str
    default: koordinator-system
  name:
    description: Name of the ConfigMap.
    type: str
    default: slo-controller-config
  daemonset:
    description: Name of the koordlet DaemonSet, which is read for its release, mode and gates.
    type: str
    default: koordlet
  version:
    description: The koordlet release, for an image whose tag does not give it.
    type: str
  state:
    description:
      - V(absent) gives each field that this module changed its earlier value, unless it was edited since, and
        removes a strategy that this module created. It applies to O(strategy), or without that to all.
    type: str
    choices: [present, absent]
    default: present
  exclusive:
    description: Also restore the fields of this strategy that this module changed earlier and that are not listed now.
    type: bool
    default: false
  timeout:
    description: How long the whole task may take, in seconds or with a unit.
    type: str
    default: 5m
    version_added: 0.2.0
  allow:
    description: The guards to lift. Those of this module are V(webhook_rule) and V(already_breached).
    type: list
    elements: str
    choices: [eviction_not_permitted, permission_unverified, webhook_rule, already_breached]
notes:
  - koord-manager copies the result into each node's NodeSLO. M(headroom.eviction.koordlet_info) shows whether it has.
seealso:
  - module: headroom.eviction.koordlet_evictor
"""

EXAMPLES = r"""
- name: Evict BE pods at 80% of memory, until use is back at 75%
  headroom.eviction.koordlet_threshold:
    settings:
      enable: true
      memoryEvictThresholdPercent: 80
      memoryEvictLowerPercent: 75

- name: Let the batch pool run fuller
  headroom.eviction.koordlet_threshold:
    strategy: batch
    node_selector: pool=batch
    settings:
      memoryEvictThresholdPercent: 90
      memoryEvictLowerPercent: 85

- name: Undo both
  headroom.eviction.koordlet_threshold:
    state: absent
"""

RETURN = r"""
thresholds:
  description: The strategy's fields after merging with the cluster's and with the defaults.
  returned: when the ConfigMap exists
  type: dict
  sample: {enable: true, memoryEvictThresholdPercent: 80, memoryEvictLowerPercent: 75}
findings:
  description: Warnings and lifted guards, each with C(code) and C(message).
  returned: when the ConfigMap exists
  type: list
  elements: dict
code:
  description: The stable code of the failure.
  returned: failure
  type: str
  sample: unparsable_config
"""
