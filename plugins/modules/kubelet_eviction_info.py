#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: kubelet_eviction_info
short_description: Show the eviction settings in force on a node, their sources and the headroom left
description:
  - Reads the kubelet's command line and files on the node, and its /configz and live figures through the API server.
  - Without cluster access it reports the files, and figures measured on the node. It changes nothing.
author: Headroom contributors (@headroom)
version_added: 0.1.0
extends_documentation_fragment:
  - headroom.eviction._attributes
  - headroom.eviction._cluster
  - headroom.eviction._kubelet
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
    details: It changes nothing.
options:
  policy:
    description: The wanted settings, as the options of M(headroom.eviction.kubelet_eviction), to report drift from.
    type: dict
  exclusive:
    description: Whether what this collection set earlier, and O(policy) does not list, is drift too.
    type: bool
    default: false
    version_added: 0.2.0
  write_to:
    description: Where M(headroom.eviction.kubelet_eviction) would write O(policy).
    type: str
    choices: [auto, drop_in, config_file]
    default: auto
    version_added: 0.2.0
  timeout:
    description: How long to wait beyond its deadline for another run's change to end.
    type: str
    default: "90"
"""

EXAMPLES = r"""
- name: Compare a node with the policy
  headroom.eviction.kubelet_eviction_info:
    policy:
      hard:
        memory.available: 500Mi
  register: kubelet

- name: Show how much more memory it can use
  ansible.builtin.debug:
    var: kubelet.headroom['memory.available']
"""

RETURN = r"""
node_name:
  description: The node's name in the cluster.
  returned: success
  type: str
version:
  description: The version of the kubelet that the next start runs.
  returned: success
  type: str
layout:
  description: The distribution's layout, as M(headroom.eviction.kubelet_eviction) names it.
  returned: success
  type: str
service:
  description: The unit that runs the kubelet.
  returned: success
  type: str
control_plane:
  description: Whether the node is a control plane.
  returned: success
  type: bool
running:
  description: Whether the kubelet is running.
  returned: success
  type: bool
verified:
  description: C(api) if the values are those of /configz; C(none) if they are worked out from the files.
  returned: success
  type: str
effective:
  description: The eviction and reservation fields, as /configz shows them.
  returned: success
  type: dict
settings:
  description: Every field that M(headroom.eviction.kubelet_eviction) can set, empty ones included.
  returned: success
  type: dict
sources:
  description: For each value, the default, file, drop-in or flag that sets it, with the path.
  returned: success
  type: dict
owned:
  description: The settings that this collection has put on the node.
  returned: success
  type: dict
capacity:
  description: The node's capacity, as in a Node's status.
  returned: success
  type: dict
allocatable:
  description: Allocatable, with C(cpu) in millicores and the rest in bytes.
  returned: success
  type: dict
capacity_split:
  description:
    - By resource, C(capacity), C(kube_reserved), C(system_reserved), C(eviction), C(hugepages) and C(allocatable).
  returned: success
  type: dict
headroom:
  description:
    - By signal, C(available), C(capacity), the C(hard) and C(soft) thresholds as amounts, and the C(headroom) until
      the first fires. The last three are null without a threshold.
    - C(supply) is how much more pods can take before the kernel steps in. It is also the C(headroom) if no threshold
      can fire before that.
    - C(withheld) gives, by cause, what the kubelet counts as available although no pod can have it, and C(estimated)
      whether the kernel's part of that could not be measured.
  returned: success
  type: dict
machine:
  description: What kind of machine the node is. Sizes are in bytes, and what could not be told is null.
  returned: success
  type: dict
  version_added: 0.2.0
  contains:
    cgroup_version: {description: V(1) or V(2)., type: int}
    memory: {description: "All memory, huge pages included.", type: int}
    huge_pages: {description: The memory that is set aside as huge pages., type: int}
    memory_limit: {description: The limit of the container in which the node runs., type: int}
    kernel_memory: {description: "The kernel's C(unreclaimable), C(min_free) and C(active_cache).", type: dict}
    daemon_memory:
      description: The anonymous memory outside the pods, in C(total) and that of the C(kubernetes) daemons.
      type: dict
    swap: {description: "C(capacity), C(used), the kubelet's C(behavior), and whether it is C(for_pods).", type: dict}
    psi:
      description: By resource, C(some) or C(full), and window, the percentage of the time in which tasks were stalled.
      type: dict
    pod_tasks: {description: The processes and threads in pods., type: int}
pending_restart:
  description: Whether the files hold edits that the running kubelet has not read; without /configz, by date.
  returned: success
  type: bool
pending_changes:
  description: The eviction settings among those edits, as C(setting), C(before) and C(after).
  returned: success
  type: list
  elements: dict
drift:
  description:
    - Where the node differs from O(policy), as C(setting), C(wanted) and C(running).
    - It is empty exactly when M(headroom.eviction.kubelet_eviction) would change nothing for that policy.
    - An entry has the C(cause) V(unlisted) if O(exclusive) would remove it, V(files) if only the files differ, and
      V(trial) if it is in force only as a trial.
  returned: success
  type: list
  elements: dict
trial_seconds_left:
  description: The time until the node ends a trial; null without one.
  returned: success
  type: float
next_restart:
  description: What a restart on the node's present files would cost, whoever makes it.
  returned: success
  type: dict
  version_added: 0.2.0
  contains:
    starts: {description: Whether the installed kubelet would start., type: bool}
    pods_checked: {description: Whether the node's pods could be read from the cluster., type: bool}
    rejected:
      description: The pods that it would turn away, as M(headroom.eviction.eviction_forecast_info) lists them.
      type: list
      elements: dict
    guards:
      description: The C(code) and C(message) of each danger. They are among RV(findings) too.
      type: list
      elements: dict
    next_release:
      description: What else would stop the next minor release of the kubelet on this host with these files.
      type: list
      elements: dict
findings:
  description:
    - What is wrong or unwise, gravest first, each with C(code) and C(message).
    - What a restart would cost appears under the code of its guard, such as V(node_affinity_mismatch).
    - A way back that the node has not completed appears as V(trial_overdue), V(undo_stopped) or V(undo_unfinished).
  returned: success
  type: list
  elements: dict
"""
