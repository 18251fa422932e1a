#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: eviction_report
short_description: Report on nodes or drills as a table, JSON, JUnit XML and an HTML page
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Prints a short table and a summary, and with O(dest) writes three files on the controller.
  - For each node it gives the settings in force, the headroom of each signal, how capacity splits, which evictor
    fires first, drift from a wanted policy, the Node's conditions and taints, and findings. What was not passed in is
    read from the API.
  - Changes nothing in the cluster and never reports a change. It does not fail over what it finds; test RV(passed).
  - Run it once for a play, with C(run_once). The roles C(audit) and C(verify) do.
extends_documentation_fragment:
  - headroom.eviction._cluster
  - headroom.eviction._attributes
attributes:
  check_mode:
    support: full
    details: Prints the table and writes no file.
  diff_mode:
    support: none
options:
  name:
    description: The report's title, and its files' name before C(.json), C(.xml) and C(.html).
    type: str
    default: report
  nodes:
    description: The nodes to audit. This or O(drills) is required.
    type: list
    elements: dict
    suboptions:
      name:
        description: The Node's name.
        type: str
        required: true
      info:
        description:
          - The result of M(headroom.eviction.kubelet_eviction_info) for this node, even a failed one.
          - Without it the node is read through the API, which does not show sources or pending restarts.
        type: dict
      policy:
        description: The wanted settings, as options of M(headroom.eviction.kubelet_eviction). Others are not compared.
        type: raw
  drills:
    description: Results of M(headroom.eviction.eviction_check). If given, they alone decide RV(passed).
    type: list
    elements: dict
  dest:
    description: A directory on the controller, made if missing. An earlier report of this O(name) is replaced.
    type: str
  fail_on:
    description:
      - The mildest finding that makes RV(passed) false in an audit.
      - V(never), V(unreadable) for a node or host that could not be read, V(error) or V(warning).
    type: str
    choices: [never, unreadable, error, warning]
    default: unreadable
  koordlet_namespace:
    description: Where koordlet runs, to place it among the evictors. If omitted, koordlet is not looked for.
    type: str
  accept:
    description:
      - Codes of warnings that you have weighed, as a list or as text. The report lists them as accepted.
      - An unknown code is refused, and so is that of an error.
    type: list
    elements: str
    version_added: 0.2.0
  timeout:
    description: How long the report may take. A node that has not answered in time is reported as unreadable.
    type: str
    default: 5m
    version_added: 0.2.0
  compare_to:
    description:
      - The JSON file of an earlier audit on the controller, or its directory. The report then lists what has changed.
      - It is read before O(dest) is written, so the two may be the same. It does not go with O(drills).
    type: str
    version_added: 0.2.0
seealso:
  - module: headroom.eviction.kubelet_eviction_info
  - module: headroom.eviction.eviction_check
"""

EXAMPLES = r"""
- name: Compare a node with a policy, through the API alone
  headroom.eviction.eviction_report:
    name: audit
    nodes:
      - name: "{{ inventory_hostname }}"
        policy:
          hard: memory.available<500Mi
    fail_on: error
  register: audit

- name: Tell whether it complies
  ansible.builtin.debug:
    var: audit.passed
"""

RETURN = r"""
passed:
  description: For drills, whether one passed and none failed. For an audit, whether no finding reached O(fail_on).
  returned: success
  type: bool
summary:
  description: The cluster, what was covered, and the findings. It stays small at any fleet size, for
    M(ansible.builtin.set_stats).
  returned: success
  type: dict
  sample:
    passed: false
    nodes: {total: 3, ok: 1, warning: 1, error: 1}
    drills: {total: 0, passed: 0, failed: 0, skipped: 0}
    findings: {drift: 1, defaults_lost: 2}
    failed_nodes: [worker-2]
    failed_node_count: 1
    cluster: {server: "https://10.0.0.1:6443", context: production, user: auditor}
    unsafe_to_restart: {count: 0, nodes: []}
    accepted: {no_pod_grace: 3}
    changes: null
    coverage:
      cluster_nodes: 4
      not_chosen: {count: 1, nodes: [worker-4]}
      not_read: {count: 0, nodes: []}
      api_only: {count: 0, nodes: []}
      host_only: {count: 0, nodes: []}
      without_policy: {count: 0, nodes: []}
    details:
      - severity: error
        code: drift
        nodes: [worker-2]
        messages: [{message: "evictionMaxPodGracePeriod is 0, but 60 is wanted.", nodes: [worker-2]}]
table:
  description: The text that was printed.
  returned: success
  type: str
files:
  description: The paths written, under C(json), C(junit) and C(html).
  returned: success
  type: dict
"""
