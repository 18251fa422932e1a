#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: eviction_cleanup
short_description: Remove what cancelled eviction drills left in a cluster
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Removes the pods, budgets, temporary namespaces, priority classes, taints and node locks that carry the mark
    C(headroom.eviction/drill), and nothing else.
  - It leaves a node alone on which a taint or pressure drill is still running, and takes up to 9 s to tell that.
  - Staged kubelet settings are only reported, in RV(staged_nodes). They expire by themselves, and the playbook
    C(headroom.eviction.cleanup) ends them at once.
extends_documentation_fragment:
  - headroom.eviction._cluster
  - headroom.eviction._attributes
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  nodes:
    description: Clear up only after drills on these nodes, which need not exist any more. By default, on all.
    type: list
    elements: str
  timeout:
    description: How long the objects may take to go, in seconds or with a unit.
    type: str
    default: 2m
seealso:
  - module: headroom.eviction.eviction_check
"""

EXAMPLES = r"""
- name: Remove the leftovers of all drills
  headroom.eviction.eviction_cleanup:

- name: List the leftovers on one node
  headroom.eviction.eviction_cleanup:
    nodes: ["{{ inventory_hostname }}"]
  check_mode: true
"""

RETURN = r"""
removed:
  description: What was removed, or would be in check mode.
  returned: success
  type: list
  elements: str
  sample: [node/worker-1 lock, pods/headroom-eviction-drills/drill-5f3a9c01-hog]
changed_nodes:
  description: The nodes whose drills had left something.
  returned: success
  type: list
  elements: str
  version_added: 0.2.0
missing_nodes:
  description: Those of O(nodes) that the cluster does not have.
  returned: success
  type: list
  elements: str
  version_added: 0.2.0
unread_nodes:
  description: The nodes that are not Ready or whose kubelet did not answer. Settings may be staged there unseen.
  returned: success
  type: list
  elements: str
  version_added: 0.2.0
staged_nodes:
  description: Nodes whose kubelet still runs with a drill's trial settings.
  returned: success
  type: list
  elements: str
code:
  description: The stable code of the failure.
  returned: failure
  type: str
  sample: timeout
"""
