#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: eviction_history_info
short_description: Tell which pods were evicted or OOM-killed, why, and what to change
version_added: 0.2.0
author: Headroom contributors (@headroom)
description:
  - Lists the involuntary endings of a period, each once, from pods, events and a host's journals. It changes nothing.
  - Without O(nodes) and O(label_selectors) it covers the whole cluster, with the nodes that are gone.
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
    type: raw
  namespaces:
    description: Names of namespaces, as a list or as text with one per line or comma. By default all.
    type: raw
  read_host:
    description:
      - Also read the kubelet's and the kernel's journal on the task's host, which outlive events and pods.
      - Without O(nodes) and O(label_selectors), the history is then that of the host's Node.
      - Only with this does the module log in to the host, and only then do the requirements on a node apply.
    type: bool
    default: false
  limit:
    description: The most entries that a list may have, or V(0) for all. Defaults to 100. RV(summary) counts everything.
    type: raw
  timeout:
    description: How long the task may take to read the API. Defaults to 300 seconds.
    type: raw
"""

EXAMPLES = r"""
- name: See what a team lost last night
  headroom.eviction.eviction_history_info:
    namespaces: [shop]
    since: 12h
  run_once: true
  register: history

- name: Read a node's journals too, which go back further
  headroom.eviction.eviction_history_info:
    read_host: true
    since: 7d
  become: true
"""

RETURN = r"""
summary:
  description:
    - The period's C(since) and C(until), the C(total) of endings, their number by C(causes), and how many C(workloads)
      and C(nodes) had one.
    - C(unplaced) counts those that were left out because nothing tells their node or their namespace.
  returned: success
  type: dict
evictions:
  description: The endings, newest first. A value that no source gives is null.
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
          V(oom_limit), V(oom_node), V(koordlet), V(descheduler) and V(unknown).
      type: str
    resource: {description: "What was short, such as V(memory) or V(ephemeral-storage).", type: str}
    signal: {description: "The eviction signal, for V(node_pressure).", type: str}
    usage: {description: "The bytes in use. For an OOM kill, the resident memory of the killed processes.", type: int}
    request: {description: The bytes requested., type: int}
    limit: {description: The pod's or the container's own limit in bytes., type: int}
    role: {description: "V(culprit) if its own use caused the ending, and V(victim) if that of others did.", type: str}
    culprit: {description: The pod or the process to which a victim gave way., type: str}
    evidence: {description: The C(source) and C(text) of what each source said., type: list, elements: dict}
    advice: {description: The messages of RV(advice) that cover this ending., type: str}
advice:
  description:
    - What to change, that for the most endings first.
    - Each has a C(code), is C(about) a V(workload) or a V(node) with a C(name), and has a C(count) and a C(message).
  returned: success
  type: list
  elements: dict
workloads:
  description: Each workload's C(name), C(count) and C(causes), and the time of its C(first) and C(last) ending.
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
