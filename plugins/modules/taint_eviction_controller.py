#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: taint_eviction_controller
short_description: Switch taint eviction on or off, and set the default toleration seconds
description:
  - Edits flags in the static pod manifests of a control plane host and leaves every other byte of them.
  - Waits until the new processes are healthy and stay up. Otherwise it restores the manifests and waits for the old
    processes. The host restores them by itself if the run is cut off.
  - Run it as root on every control plane host. With cluster access, a Lease lets one host restart at a time.
  - An omitted or blank option leaves its setting as it is.
author: Headroom contributors (@headroom)
version_added: 0.1.0
extends_documentation_fragment:
  - headroom.eviction._attributes
  - headroom.eviction._cluster
attributes:
  check_mode:
    support: full
    details: Guards fire in check mode too.
  diff_mode:
    support: full
    details: The diff shows the settings and not the manifests, which may hold secrets.
options:
  enabled:
    description:
      - Whether kube-controller-manager deletes the pods that do not tolerate a NoExecute taint.
      - While it is off, pods also stay bound to nodes that are unreachable.
    type: bool
  default_not_ready_toleration_seconds:
    description: How long new pods tolerate a node that is not ready, such as V(60) or V(2m). Kubernetes uses 300.
    type: str
  default_unreachable_toleration_seconds:
    description: How long new pods tolerate a node that is unreachable. Kubernetes uses 300.
    type: str
  state:
    description: V(absent) restores the flags that this module changed, and takes no settings.
    type: str
    choices: [present, absent]
    default: present
  exclusive:
    description: Also restore what this module set earlier and the task no longer gives.
    type: bool
    default: false
  allow:
    description:
      - Codes of the guards to lift.
      - V(workload_at_risk) switches the controller on although existing taints will then evict pods.
      - V(evictions_unknown) switches it on without the cluster access that is needed to know that.
      - V(not_running) changes a control plane that is already failing.
    type: list
    elements: str
    choices: [workload_at_risk, evictions_unknown, not_running]
  manifests_dir:
    description: The kubelet's folder of static pods.
    type: str
    default: /etc/kubernetes/manifests
  timeout:
    description: How long the new processes may take to come up. After a rollback the old ones get as long again.
    type: str
    default: "180"
  lease_namespace:
    description: Where the Leases that limit restarts are kept, as for M(headroom.eviction.kubelet_eviction).
    type: str
    default: default
notes:
  - A restart of the controller manager starts every running toleration timer afresh.
  - A cluster with one API server is without it for the time of its restart.
  - C(kubeadm upgrade) writes the manifests anew. Run the task again afterwards.
seealso:
  - module: headroom.eviction.taint_eviction_controller_info
  - module: headroom.eviction.node_taint
"""

EXAMPLES = r"""
- name: Keep pods where they are during network maintenance
  headroom.eviction.taint_eviction_controller:
    enabled: false

- name: Move new pods off a failed node after one minute instead of five
  headroom.eviction.taint_eviction_controller:
    default_not_ready_toleration_seconds: 1m
    default_unreachable_toleration_seconds: 1m

- name: Restore the original flags
  headroom.eviction.taint_eviction_controller:
    state: absent
"""

RETURN = r"""
enabled:
  description: Whether this host's controller manager evicts for taints.
  returned: success
  type: bool
default_not_ready_toleration_seconds:
  description: The value of this host's API server.
  returned: success
  type: int
default_unreachable_toleration_seconds:
  description: The value of this host's API server.
  returned: success
  type: int
restarted:
  description: The programs whose flags changed, or would in check mode.
  returned: success
  type: list
  elements: str
  sample: [kube-controller-manager]
rolled_back:
  description: Whether the previous manifests are back.
  returned: when a change failed
  type: bool
recovered:
  description: Whether the control plane runs on the previous manifests again.
  returned: when a change was rolled back
  type: bool
"""
