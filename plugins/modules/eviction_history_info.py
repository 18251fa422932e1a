#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: eviction_history_info
short_description: Tell which pods stopped, why, and what to change
version_added: 0.2.0
author: Headroom contributors (@headroom)
description:
  - Accounts for each pod and container that stopped in a period, from pods, events and a host's journals.
  - It changes nothing.
  - Without O(nodes) and O(label_selectors) it covers the whole cluster. Only O(nodes) leaves out those that have gone.
  - Playbook C(explain) reads the journals of many hosts, and writes reports.
extends_documentation_fragment:
  - headroom.eviction._attributes
  - headroom.eviction._cluster
  - headroom.eviction._selection
  - headroom.eviction._kubelet
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
    details: This module changes nothing.
options:
  since:
    description:
      - The start of the period, as a length of time such as V(12h) or a moment such as V(2030-01-31 22:00).
      - A moment is in UTC unless it names an offset. Defaults to 24 hours.
    type: str
  namespaces:
    description: Names of namespaces, as a list or as text with one per line or comma. By default all.
    type: list
    elements: str
  pods:
    description:
      - Names of pods or workloads, such as V(db-0), V(shop/web) or V(deploy/web). By default all.
      - Each gets an entry in RV(answers), and the other lists hold only their terminations.
    type: list
    elements: str
    version_added: 0.4.0
  read_host:
    description:
      - Also read the kubelet's and the kernel's journal on the task's host, which outlive events and pods.
      - Without O(nodes) and O(label_selectors), the history is then that of the host's Node.
      - Only with this does the module log in to the host, and only then do the requirements on a node apply.
    type: bool
    default: false
  limit:
    description: The most entries that a list may have, or V(0) for all. Defaults to 100. RV(summary) counts everything.
    type: int
  timeout:
    description: How long the task may take to read the API. Defaults to 300 seconds.
    type: str
"""

EXAMPLES = r"""
- name: See what a team lost last night
  headroom.eviction.eviction_history_info:
    namespaces: [shop]
    since: 12h
  run_once: true
  register: history

- name: Ask what became of one pod
  headroom.eviction.eviction_history_info:
    pods: [shop/db-0]
  run_once: true

- name: Read a node's journals too, which go back further
  headroom.eviction.eviction_history_info:
    read_host: true
    since: 7d
  become: true
"""

RETURN = r"""
summary:
  description:
    - The period's C(since) and C(until), and how many pods and containers C(stopped), also by C(columns).
    - The C(total) of RV(evictions), their number by C(causes), how many were C(drills), and how many C(workloads) and
      C(nodes) had one that was not.
    - C(unread_lines) counts the log lines about pods that were not understood.
    - C(gone_nodes) names the nodes that have gone.
    - C(unplaced) counts those that were left out because nothing tells their node or their namespace.
  returned: success
  type: dict
answers:
  description:
    - For each of O(pods), what was C(asked), the C(name) that it stands for, and a C(message) on what happened.
    - C(state) is V(running), V(pending), V(stopped) or V(no_trace).
    - C(cause), C(by), C(evidence) and C(advice) are those of the termination that the message tells of.
  returned: success
  type: list
  elements: dict
  version_added: 0.4.0
ordinary:
  description:
    - The ordinary terminations, in the form of RV(evictions).
    - Their C(cause) is V(finished), V(deadline), V(rollout), V(scale_down) or V(drill).
  returned: success
  type: list
  elements: dict
  version_added: 0.4.0
evictions:
  description: The explained and the unexplained terminations, newest first. What no source gives is null.
  returned: success
  type: list
  elements: dict
  contains:
    time: {description: "When it ended, in UTC.", type: str}
    namespace: {description: The pod's namespace., type: str}
    pod: {description: The pod's name., type: str}
    uid: {description: The pod's UID., type: str}
    owner: {description: "Its workload, such as V(Deployment/web).", type: str}
    node: {description: Its node., type: str}
    container: {description: The container that was killed or that the figures are of., type: str}
    cause:
      description:
        - One of V(node_pressure), V(storage_limit), V(taint), V(api), V(preemption), V(admission), V(shutdown),
          V(oom_limit), V(oom_node), V(liveness), V(crash), V(autoscaler), V(node_removed), V(koordlet), V(descheduler)
          and V(unknown).
      type: str
    by: {description: "The evictor, such as V(kubelet) or V(karpenter).", type: str}
    column: {description: "V(explained), V(unexplained) or V(ordinary).", type: str}
    stopped: {description: "V(pod), or V(container) for one run of a container.", type: str}
    drill: {description: Whether the pod was a drill's probe., type: bool}
    resource: {description: "What was short, such as V(memory) or V(ephemeral-storage).", type: str}
    signal: {description: "The eviction signal, for V(node_pressure).", type: str}
    usage: {description: "The bytes in use. For an OOM kill, the resident memory of the killed processes.", type: int}
    request: {description: The bytes requested., type: int}
    limit: {description: The pod's or the container's own limit in bytes., type: int}
    role: {description: "V(culprit) if its own use caused this, and V(victim) if that of others did.", type: str}
    culprit: {description: The pod or the process to which a victim gave way., type: str}
    evidence: {description: "The C(source), C(component), C(time) and C(text) of each.", type: list, elements: dict}
    advice: {description: The messages of RV(advice) that cover this termination., type: str}
advice:
  description:
    - What to change, that for the most terminations first.
    - Each has a C(code), is C(about) a V(workload) or a V(node) with a C(name), and has a C(count) and a C(message).
    - Where the message names a figure for a pod's spec, C(setting) is the field and C(value) the bytes.
  returned: success
  type: list
  elements: dict
workloads:
  description: Each workload's C(name), C(count) and C(causes), and the time of its C(first) and C(last) termination.
  returned: success
  type: list
  elements: dict
nodes:
  description: The same for each node.
  returned: success
  type: list
  elements: dict
sources:
  description:
    - How far back each C(source) reached, which is V(pod), V(event), or the V(kubelet) or V(kernel) of a C(node).
    - C(since) is null if it gave nothing. C(gap) says what it lacks, and is null if it covers the period.
  returned: success
  type: list
  elements: dict
truncated:
  description: By list, the number of entries that O(limit) left out.
  returned: success
  type: dict
code:
  description: A stable name for the cause.
  returned: failure
  type: str
  sample: node_not_found
"""
