#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: kubelet_eviction
short_description: Set a kubelet's eviction thresholds, reservations and enforcement
description:
  - Checks the new settings against a model of the kubelet and against the live node, writes them where they take
    effect, restarts the kubelet once, and verifies it.
  - It then waits until each pod is supervised and Ready as before. If the restart has cost one, the task fails with
    C(pods_lost) and the change stays.
  - The node undoes the change by itself unless it is confirmed, so a lost controller or a reboot ends in a working
    kubelet.
  - An omitted option or key keeps its effective value, implicit defaults included.
  - Values are accepted as people type them, such as V(500 MiB), V(5 %) or V(90). A mapping may also be given as
    text, such as V(memory.available<500Mi,nodefs.available<10%).
author: Headroom contributors (@headroom)
version_added: 0.1.0
extends_documentation_fragment:
  - headroom.eviction._attributes
  - headroom.eviction._cluster
  - headroom.eviction._kubelet
attributes:
  check_mode:
    support: full
    details: Guards fire in check mode too.
  diff_mode:
    support: full
options:
  hard:
    description: Hard thresholds by signal, each a quantity or a percentage. V(0%) switches one off.
    type: dict
  soft:
    description: Soft thresholds by signal. Each needs a grace period.
    type: dict
  soft_grace_period:
    description: How long each soft threshold must be breached, by signal; or one time for all that O(soft) names.
    type: raw
  minimum_reclaim:
    description: By signal, how much more than the threshold an eviction must free.
    type: dict
  max_pod_grace_period:
    description: The most seconds that a pod gets to stop in a soft eviction. The kubelet's default is none.
    type: int
  pressure_transition_period:
    description: How long a pressure condition outlasts the pressure.
    type: str
  kernel_memcg_notification:
    description: Whether the kernel tells the kubelet of a crossed memory threshold, ahead of its next poll.
    type: bool
  enforce_node_allocatable:
    description:
      - Whose use the kubelet limits. V(pods) holds the pods to allocatable, and V(kube-reserved) and V(system-reserved)
        hold the daemons to their reservation. V(none) stands alone.
      - From kubelet 1.32, V(kube-reserved-compressible) and V(system-reserved-compressible) limit only the CPU.
    type: list
    elements: str
    choices: [pods, none, system-reserved, kube-reserved, system-reserved-compressible, kube-reserved-compressible]
  kube_reserved:
    description:
      - What is set aside for Kubernetes' daemons, by C(cpu), C(memory), C(ephemeral-storage) and C(pid).
      - It may instead name a formula of P(headroom.eviction.reservation#filter), which is V(gke), V(eks), V(aks) or
        V(openshift). The amounts are then worked out from the node's own size.
    type: raw
  system_reserved:
    description: What is set aside for the system's daemons, in the same form.
    type: raw
  kube_reserved_cgroup:
    description: The cgroup on which O(kube_reserved) is enforced.
    type: str
  system_reserved_cgroup:
    description: The cgroup on which O(system_reserved) is enforced.
    type: str
  reserved_memory:
    description: For the static memory manager, the memory reserved by NUMA node, such as V(0:memory=1124Mi).
    type: list
    elements: dict
  image_gc_high_threshold:
    description: The percentage of disk use at which image garbage collection starts.
    type: int
  image_gc_low_threshold:
    description: The percentage of disk use at which it stops.
    type: int
  state:
    description:
      - V(present) applies the settings.
      - V(absent) removes all that this collection has set, a trial included, and ignores the settings.
      - V(no_trial) ends a trial now, if there is one, and ignores the settings.
      - Each restarts the kubelet once at most, under the same guards. Each also finishes an undo that the node could
        not finish alone.
    type: str
    choices: [present, absent, no_trial]
    default: present
  exclusive:
    description: Also remove what this collection set earlier and this task does not list.
    type: bool
    default: false
  revert_after:
    description:
      - Makes the change a trial, which the node undoes after this time or at its next boot. If the node sees that
        a restart would do harm by then, it restores its files and leaves the kubelet running.
      - To keep the settings, repeat the task without this option. Other changes are refused during a trial.
    type: str
  allow:
    description:
      - The guards to lift, by code. C(docs/reference/codes.md) explains each.
    type: list
    elements: str
    choices:
      - allocatable_below_requests
      - allocatable_below_usage
      - already_breached
      - cgroup_missing
      - cgroup_usage_above_reservation
      - cgroup_version
      - cpu_manager_checkpoint
      - device_unavailable
      - extended_resource_shortage
      - feature_gate_missing
      - flag_removed
      - host_port_conflict
      - kernel_tunables
      - kubelet_stopped
      - memory_manager_checkpoint
      - node_affinity_mismatch
      - not_drained
      - os_mismatch
      - pods_lost
      - pods_unchecked
      - readiness_over_budget
      - startup_probe_fails
      - startup_probe_unproven
      - swap_enabled
      - unapplied_changes
      - untolerated_taint
      - unverified_shrink
      - volume_unavailable
  assume_drained:
    description:
      - In check mode, judge the restart as if the node had been drained, with only its DaemonSet and static pods left.
      - Outside check mode it is an error, so give it as C({{ ansible_check_mode }}) in a play that drains first.
    type: bool
    default: false
    version_added: 0.2.0
  write_to:
    description:
      - V(auto) takes the place where the settings last the longest on this distribution and version.
      - V(drop_in) and V(config_file) insist on one.
    type: str
    choices: [auto, drop_in, config_file]
    default: auto
  timeout:
    description:
      - How long the kubelet may take to come up, then to be verified, and then to take up its pods.
      - The pods get this long to be Ready again, beyond the periods of their probes.
    type: str
    default: "90"
  max_concurrent_restarts:
    description:
      - The most kubelets of the cluster that restart at once, over all runs. Control planes go one at a time.
      - V(0) takes no Lease, and so sets no limit.
    type: int
    default: 5
  queue_timeout:
    description: How long to wait for a turn to restart.
    type: str
    default: "600"
  lease_namespace:
    description: Where the Leases of O(max_concurrent_restarts) are kept. All runs must use the same.
    type: str
    default: default
seealso:
  - module: headroom.eviction.kubelet_eviction_info
  - module: headroom.eviction.eviction_check
"""

EXAMPLES = r"""
- name: Evict before the node runs out of memory
  headroom.eviction.kubelet_eviction:
    hard:
      memory.available: 500Mi
    soft:
      memory.available: 1Gi
    soft_grace_period: 90s
    max_pod_grace_period: 60

- name: Try a reservation for ten minutes
  headroom.eviction.kubelet_eviction:
    system_reserved: cpu=200m,memory=1Gi
    revert_after: 10m

- name: Restore what the node had before
  headroom.eviction.kubelet_eviction:
    state: absent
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
  description: One of C(kubeadm), C(kubespray), C(eks), C(k3s), C(rke2), C(microk8s), C(k0s), C(systemd), C(wrapper).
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
restarted:
  description: Whether the kubelet was restarted, or in check mode would be.
  returned: success
  type: bool
verified:
  description:
    - C(api) if /configz shows the settings; after a restart also the Node's allocatable and a fresh Ready condition.
    - C(process) if, without cluster access, the new kubelet stayed up and healthy.
    - C(none) if nothing was verified, as in check mode.
  returned: success
  type: str
changes:
  description: Each effective value that changes, as C(setting), C(before) and C(after).
  returned: success
  type: list
  elements: dict
files:
  description: The files that are written or removed.
  returned: success
  type: list
  elements: str
effective:
  description: The eviction and reservation fields in force afterwards, as /configz shows them.
  returned: success
  type: dict
sources:
  description: For each value, the default, file, drop-in or flag that sets it.
  returned: success
  type: dict
allocatable:
  description: Allocatable afterwards, with C(cpu) in millicores and the rest in bytes.
  returned: success
  type: dict
allocatable_before:
  description: Allocatable before.
  returned: success
  type: dict
pending_restart:
  description: The fields that others have edited and that the next restart will change.
  returned: success
  type: list
  elements: str
trial_seconds_left:
  description: The time until the node ends a trial; null without one.
  returned: success
  type: float
findings:
  description: What starts but is unwise, each with C(code) and C(message).
  returned: success
  type: list
  elements: dict
allowed:
  description: The guards that fired and were lifted, each with C(code) and C(message).
  returned: success
  type: list
  elements: dict
owned_before:
  description:
    - What this collection had set on the node before, as options of this module. With O(exclusive=true) they take the
      change back. It is null where the task ends a trial.
  returned: when the files change or the kubelet restarts
  type: dict
  version_added: 0.2.0
unready_workloads:
  description: The workloads, as namespace and name, of which the restart makes a pod unready for a period of its probe.
  returned: when the files change or the kubelet restarts
  type: list
  elements: str
  version_added: 0.3.0
claims_before:
  description: For each of those settings, whether a policy or a task had asked for it, where that is on record.
  returned: when the files change or the kubelet restarts
  type: dict
  version_added: 0.3.0
owned_after:
  description: What this collection has set on the node once the change is made, in the same form.
  returned: when the files change or the kubelet restarts
  type: dict
  version_added: 0.3.0
cause:
  description: The failure alone, without the node's name or whether the change stays in force.
  returned: on a failure that concerns the node
  type: str
  version_added: 0.3.0
lost_pods:
  description: The pods that the restart cost, each with C(pod), C(uid), C(container), C(reason) and C(message).
  returned: after a restart or a rollback, with cluster access
  type: list
  elements: dict
  version_added: 0.2.0
code:
  description: The stable name of the failure.
  returned: failure
  type: str
guards:
  description: Every guard that stands in the way, each with C(code) and C(message).
  returned: when a guard refuses
  type: list
  elements: dict
rolled_back:
  description: Whether the previous files are back.
  returned: when a change failed after it began
  type: bool
recovered:
  description: Whether the kubelet runs on the previous files.
  returned: when this task rolled a change back
  type: bool
"""
