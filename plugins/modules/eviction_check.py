#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: eviction_check
short_description: Prove on a live node that eviction happens, with probe pods
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Runs a probe pod that should be evicted beside a control pod that should stay, provokes the evictor, and judges
    by the cluster's record. An OOM kill, a crash, a restart or a plain deletion is not an eviction.
  - The task fails if the drill does not pass, with the same keys in its result and the reason in RV(code).
  - Refuses when a real pod would be hit. Removes everything it made, also on failure, and so reports no change.
  - Tests the kubelet's thresholds as they are. Role C(headroom.eviction.verify) can stage one that is out of reach.
  - After a pressure drill it waits until the node's condition and taint have cleared, which takes the kubelet's
    C(evictionPressureTransitionPeriod), by default 5 minutes. The role shortens that.
extends_documentation_fragment:
  - headroom.eviction._cluster
  - headroom.eviction._attributes
  - headroom.eviction._karmada
attributes:
  check_mode:
    support: partial
    details: Runs the checks and guards that come before a drill, and creates nothing.
  diff_mode:
    support: none
options:
  kind:
    description:
      - V(taint) sets a NoExecute taint. One probe must go at once and one after O(toleration_seconds).
      - V(api) asks the Eviction API, which must refuse while a PodDisruptionBudget is closed and evict once it opens.
      - V(memory), V(nodefs), V(imagefs), V(inodes) and V(pid) take the node past its first threshold for that signal,
        hard or soft.
      - V(allocatable) takes the pods together past the node's allocatable memory.
      - V(ranking) is V(memory) with a larger pod of higher priority beside the hog, which must be spared.
      - V(surge) lets a hog grow at O(rate) until the kubelet evicts it, and fails with V(oom_killed) if the kernel
        kills first. It tests the node's own thresholds, refuses a node that is not drained, and needs a O(max_memory)
        that could fill the node.
      - V(storage_limit) exceeds an emptyDir's, a pod's and a container's ephemeral storage limit.
      - V(koordlet) takes the node past koordlet's memory threshold with a BE pod, which must survive while its
        PodDisruptionBudget is closed and be evicted once it opens. A killed container fails the drill.
      - V(descheduler) makes the node unsuitable for a probe and waits for the descheduler's next cycle.
      - V(karmada) taints a made-up member cluster that holds only the drill's bindings. It needs no O(node), and the
        cluster options must point at Karmada's API server.
    type: str
    choices:
      - taint
      - api
      - memory
      - allocatable
      - nodefs
      - imagefs
      - inodes
      - pid
      - storage_limit
      - ranking
      - surge
      - koordlet
      - descheduler
      - karmada
    required: true
  node:
    description: The node to drill.
    type: str
  expect:
    description:
      - V(evicted), or V(survives) to prove that the same provocation evicts nothing.
      - A hog that has no threshold to pass takes its cap, or half of what is left if that is less.
    type: str
    choices: [evicted, survives]
    default: evicted
  image:
    description:
      - The probes' image. It needs only C(/bin/busybox).
      - Defaults to the environment variable E(LAB_PROBE_IMAGE), or else to V(busybox:1.37.0).
    type: str
  namespace:
    description:
      - An existing namespace for the probes.
      - Defaults to C(headroom-eviction-drills) if that exists, or else to a temporary one.
    type: str
  timeout:
    description:
      - How long to wait for the eviction, or how long the probe has to survive, in seconds or with a unit.
      - The default depends on the kind, and includes a soft threshold's grace period.
    type: str
  start_timeout:
    description: How long the probes may take to start, in seconds or with a unit.
    type: str
    default: "150"
    version_added: 0.2.0
  rate:
    description: For kind V(surge), by how much the hog grows each second, from 1Mi to 4Gi. V(20Mi/s) is understood too.
    type: str
    default: 20Mi
    version_added: 0.2.0
  toleration_seconds:
    description: For how long the timed probe of kinds V(taint) and V(karmada) tolerates the taint.
    type: str
    default: "5"
  max_memory:
    description: The most memory that a drill may take.
    type: str
    default: 1Gi
  max_disk:
    description: The most disk space that a drill may take.
    type: str
    default: 4Gi
  max_inodes:
    description: The most files that a drill may create.
    type: int
    default: 50000
  max_pids:
    description: The most processes that a drill may start.
    type: int
    default: 1000
  koordlet:
    description: For kind V(koordlet), where it is installed.
    type: dict
    suboptions:
      namespace:
        description: Koordinator's namespace.
        type: str
        default: koordinator-system
      name:
        description: The name of the DaemonSet.
        type: str
        default: koordlet
      config_map:
        description: The name of the ConfigMap with the thresholds.
        type: str
        default: slo-controller-config
      version:
        description: The koordlet release, for an image whose tag does not give it.
        type: str
  descheduler:
    description: For kind V(descheduler), where it is installed and what to test.
    type: dict
    suboptions:
      namespace:
        description: The descheduler's namespace.
        type: str
        default: kube-system
      name:
        description: The name of its Deployment, CronJob or ConfigMap, if the namespace has several.
        type: str
      plugin:
        description: V(node_affinity) or V(node_taints). The default is the first of these that would see the probe.
        type: str
      labels:
        description: Labels for the probes, if the plugin has a C(labelSelector).
        type: dict
  skip_control_plane:
    description: Skip the task if the node is labelled as a control plane node.
    type: bool
    default: false
  propose_staging:
    description:
      - Run no drill, but return in RV(staging) the trial settings that it needs.
      - V(auto) stages a threshold only if none is within reach of the hog, and V(always) in any case.
    type: str
    choices: [auto, always]
  allow:
    description:
      - Guards to lift. V(workload_at_risk) lets the drill evict real pods.
      - Without it, a pressure drill refuses a node that runs any pod but those of DaemonSets and static pods.
    type: list
    elements: str
    choices: [workload_at_risk]
    default: []
notes:
  - Under disk pressure the kubelet deletes unused images before it evicts. The node has to pull them again.
  - During a pressure drill, a NoSchedule taint keeps new pods off the node.
seealso:
  - module: headroom.eviction.eviction_cleanup
  - module: headroom.eviction.eviction_forecast_info
"""

EXAMPLES = r"""
- name: Prove that PodDisruptionBudgets hold and then let go
  headroom.eviction.eviction_check:
    kind: api
    node: "{{ inventory_hostname }}"

- name: Prove that a NoExecute taint evicts on time
  headroom.eviction.eviction_check:
    kind: taint
    node: "{{ inventory_hostname }}"
    toleration_seconds: 3

- name: Prove on a drained node that the kubelet is faster than a leak of 50Mi a second
  headroom.eviction.eviction_check:
    kind: surge
    node: "{{ inventory_hostname }}"
    rate: 50Mi
    max_memory: 32Gi

- name: Prove that a pod can take 256Mi without being evicted
  headroom.eviction.eviction_check:
    kind: memory
    node: "{{ inventory_hostname }}"
    expect: survives
    max_memory: 256Mi
"""

RETURN = r"""
passed:
  description: Whether everything happened as expected. Null in check mode.
  returned: unless the options are invalid, the node is left out, or staging is proposed
  type: bool
verdict:
  description:
    - What became of the probe. V(evicted), V(survived), V(oom_killed), V(crashed), V(restarted), V(preempted),
      V(deleted), V(expired), or V(killed) by koordlet; V(not_run) if the drill did not get that far.
  returned: with RV(passed)
  type: str
  sample: evicted
code:
  description: Why the drill failed.
  returned: failure
  type: str
  sample: threshold_disabled
seconds:
  description: Time from the provocation to the last eviction, or for which the probe survived.
  returned: with RV(passed)
  type: float
  sample: 9.4
kind:
  description: The kind of drill.
  returned: unless the options are invalid
  type: str
node:
  description: The node.
  returned: unless the options are invalid
  type: str
expect:
  description: What was expected.
  returned: unless the options are invalid
  type: str
drill:
  description: The value of the mark C(headroom.eviction/drill) on what this drill made.
  returned: with RV(passed)
  type: str
  sample: 5f3a9c01
staged:
  description: Whether the threshold was staged for the drill, rather than the node's own.
  returned: with RV(passed) or RV(staging)
  type: bool
threshold:
  description: The threshold under test, or null. C(amount) and C(available) are in the signal's unit.
  returned: with RV(passed)
  type: dict
  sample: {signal: memory.available, type: hard, value: 500Mi, amount: 524288000, available: 901775360, grace_period: 0}
evidence:
  description: What the verdict rests on.
  returned: with RV(passed)
  type: dict
  contains:
    pods:
      description:
        - Each probe's C(role), C(namespace), C(name), C(uid), C(outcome) and C(seconds), its status C(reason) and
          C(message), and in C(disruption) the reason of its DisruptionTarget condition.
      type: list
      elements: dict
    events:
      description: The cluster's events about the probes, each with C(pod), C(reason) and C(message).
      type: list
      elements: dict
    condition:
      description: The node condition's C(type), whether it was C(seen), and whether it C(tainted) the node.
      returned: for pressure drills
      type: dict
    taken:
      description: How much the hog was seen to hold, or 0 if it was evicted before that was seen.
      returned: for pressure drills
      type: int
    lowest_available:
      description: The signal's lowest reading.
      returned: for pressure drills
      type: int
    kubelet_evictions:
      description: By signal, how far the kubelet's own eviction counter rose.
      returned: for pressure drills that evict
      type: dict
    recovered:
      description: Whether the condition and its taint have gone.
      returned: for pressure drills
      type: bool
    surge:
      description:
        - In bytes a second, the C(rate) that was asked for, the C(rate_reached), and the C(rate_withstood) by
          calculation. In bytes, the C(margin) between the threshold and the end of the memory.
        - C(kernel_kills) has the kubelet's reports of processes that the kernel killed.
      returned: for kind V(surge)
      type: dict
      version_added: 0.2.0
    taint:
      description: The drill's taint.
      returned: for kind V(taint)
      type: str
    koordlet:
      description: The C(mode), C(version), C(active) gates and C(strategy) on the node.
      returned: for kind V(koordlet)
      type: dict
    pdb:
      description: V(held) if the budget stopped koordlet, V(bypassed) if not, or V(untested) if it never tried.
      returned: for kind V(koordlet)
      type: str
    plugin:
      description: The plugin under test.
      returned: for kind V(descheduler)
      type: str
    bindings:
      description: Each binding's C(role), C(name), C(uid), C(outcome), C(reason) and C(seconds).
      returned: for kind V(karmada)
      type: list
      elements: dict
    controller:
      description: The switches of Karmada's controller manager, or null without O(host_cluster).
      returned: for kind V(karmada)
      type: dict
    responses:
      description: The Eviction API's answers, each with C(status) and C(message).
      returned: for kind V(api)
      type: list
      elements: dict
timeline:
  description: What happened, each step with C(seconds) since the task began and C(event).
  returned: with RV(passed)
  type: list
  elements: dict
lost_pods:
  description:
    - The real pods that were lost during the drill, with C(pod), C(uid), C(container), C(reason) and C(message).
    - Any of them fails the drill with C(workload_disturbed), except an eviction that O(allow) has permitted.
  returned: when the drill was planned
  type: list
  elements: dict
  version_added: 0.2.0
findings:
  description: Warnings and lifted guards, each with C(code) and C(message).
  returned: with RV(passed) or RV(staging)
  type: list
  elements: dict
staging:
  description: Options for M(headroom.eviction.kubelet_eviction), with C(revert_after). Empty if none are needed.
  returned: with O(propose_staging)
  type: dict
staging_needed:
  description: Whether the drill cannot run without RV(staging). Otherwise that only makes it quicker or surer.
  returned: with O(propose_staging)
  type: bool
  version_added: 0.2.0
"""
