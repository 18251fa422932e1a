#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: koordlet_evictor
short_description: Choose whether koordlet kills containers or evicts pods, and which of its evictors run
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Edits the eviction flags of the koordlet DaemonSet where they stand, in C(command) or C(args), with one dash
    or two. Every other word stays as it is. An omitted option changes nothing.
  - Refuses a flag or gate that the image's release lacks, since koordlet would not start.
  - Waits for the new pods. If they crash or miss the deadline, the previous command line is put back.
extends_documentation_fragment:
  - headroom.eviction._cluster
  - headroom.eviction._attributes
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  mode:
    description:
      - V(api) evicts pods through the Eviction API, which honours PodDisruptionBudgets. It needs koordlet 1.5.
      - V(kill), koordlet's default, stops containers at once. The pod stays, and budgets are ignored.
    type: str
    choices: [api, kill]
  feature_gates:
    description:
      - Eviction gates to merge into the existing list, as a mapping or as text such as V(BEMemoryEvict=true).
      - The gates are C(BEMemoryEvict) and C(BECPUEvict), from 1.7 C(MemoryEvict) and C(CPUEvict), and from 1.8
        C(MemoryAllocatableEvict) and C(CPUAllocatableEvict).
    type: dict
  memory_evict_interval:
    description: Time between memory checks, in seconds or with a unit. V(0) switches memory eviction off.
    type: str
  cpu_evict_interval:
    description: Time between CPU checks. V(0) switches CPU eviction off.
    type: str
  memory_evict_cool_time:
    description: Pause after an eviction for memory.
    type: str
  cpu_evict_cool_time:
    description: Pause after an eviction for CPU.
    type: str
  namespace:
    description: Namespace of the DaemonSet.
    type: str
    default: koordinator-system
  name:
    description: Name of the DaemonSet.
    type: str
    default: koordlet
  version:
    description: The koordlet release, for an image whose tag does not give it.
    type: str
  state:
    description: V(absent) gives each flag that this module changed its earlier value, unless it was edited since.
    type: str
    choices: [present, absent]
    default: present
  exclusive:
    description: Also restore the flags that this module changed earlier and that are not listed now.
    type: bool
    default: false
  wait:
    description: Wait for the rollout. Without it, a change that breaks koordlet is not undone.
    type: bool
    default: true
  timeout:
    description: How long the rollout may take. Undoing a failed one may take as long again.
    type: str
    default: 10m
  allow:
    description: The guards to lift. Those of this module are V(eviction_not_permitted) and V(permission_unverified).
    type: list
    elements: str
    choices: [eviction_not_permitted, permission_unverified, webhook_rule, already_breached]
notes:
  - Koordinator's chart has no value for the mode or the intervals, so C(helm upgrade) may undo them.
seealso:
  - module: headroom.eviction.koordlet_threshold
  - module: headroom.eviction.koordlet_info
"""

EXAMPLES = r"""
- name: Make koordlet respect PodDisruptionBudgets
  headroom.eviction.koordlet_evictor:
    mode: api

- name: Evict for memory only, with a longer pause between victims
  headroom.eviction.koordlet_evictor:
    feature_gates:
      BEMemoryEvict: true
      BECPUEvict: false
    memory_evict_cool_time: 10s

- name: Put the original flags back
  headroom.eviction.koordlet_evictor:
    state: absent
"""

RETURN = r"""
mode:
  description: The mode after the task, V(api) or V(kill).
  returned: when koordlet is installed
  type: str
feature_gates:
  description: Each eviction gate of this release, and whether it is on.
  returned: when koordlet is installed
  type: dict
  sample: {BEMemoryEvict: true, BECPUEvict: false}
memory_evict_interval:
  description: Seconds between memory checks.
  returned: when koordlet is installed
  type: int
cpu_evict_interval:
  description: Seconds between CPU checks.
  returned: when koordlet is installed
  type: int
memory_evict_cool_time:
  description: Seconds of pause after an eviction for memory.
  returned: when koordlet is installed
  type: int
cpu_evict_cool_time:
  description: Seconds of pause after an eviction for CPU.
  returned: when koordlet is installed
  type: int
version:
  description: The koordlet release, or null if the image does not give it.
  returned: when koordlet is installed
  type: str
  sample: 1.8.0
findings:
  description: Warnings and lifted guards, each with C(code) and C(message).
  returned: when koordlet is installed
  type: list
  elements: dict
restored:
  description: Whether the previous command line was put back.
  returned: when the rollout fails
  type: bool
code:
  description: The stable code of the failure.
  returned: failure
  type: str
  sample: rollout_failed
"""
