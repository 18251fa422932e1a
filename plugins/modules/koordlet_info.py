#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: koordlet_info
short_description: Show koordlet's mode, gates and thresholds in force on each node
version_added: 0.1.0
author: Headroom contributors (@headroom)
description:
  - Reads the flags of each node's own koordlet pod and the thresholds in its NodeSLO, and says which evictors
    can act and why the others cannot.
  - Succeeds with RV(installed=false) on a cluster without koordlet.
extends_documentation_fragment:
  - headroom.eviction._cluster
  - headroom.eviction._attributes
attributes:
  check_mode:
    support: full
    details: This module changes nothing.
  diff_mode:
    support: N/A
    details: This module changes nothing.
options:
  nodes:
    description: Names of the nodes to report. The default is all of them.
    type: list
    elements: str
  label_selectors:
    description: Report the nodes that match all of these.
    type: list
    elements: str
  namespace:
    description: Koordinator's namespace.
    type: str
    default: koordinator-system
  name:
    description: Name of the koordlet DaemonSet.
    type: str
    default: koordlet
  config_map:
    description: Name of the ConfigMap with the thresholds.
    type: str
    default: slo-controller-config
  timeout:
    description: How long the whole task may take, in seconds or with a unit.
    type: str
    default: 5m
    version_added: 0.2.0
  version:
    description: The koordlet release, for an image whose tag does not give it.
    type: str
seealso:
  - module: headroom.eviction.koordlet_evictor
  - module: headroom.eviction.koordlet_threshold
"""

EXAMPLES = r"""
- name: Read koordlet's state
  headroom.eviction.koordlet_info:
  register: koordlet

- name: List the nodes on which it kills containers
  ansible.builtin.debug:
    msg: >-
      {{ koordlet.nodes | dict2items | selectattr('value.active') | selectattr('value.mode', 'eq', 'kill')
         | map(attribute='key') }}
"""

RETURN = r"""
installed:
  description: Whether the DaemonSet exists.
  returned: success
  type: bool
mode:
  description: The DaemonSet's mode. Its gates and intervals come too, as from M(headroom.eviction.koordlet_evictor).
  returned: when installed
  type: str
version:
  description: The DaemonSet's release, or null if the image does not give it.
  returned: when installed
  type: str
findings:
  description: What is wrong for the whole cluster, each with C(code) and C(message).
  returned: success
  type: list
  elements: dict
nodes:
  description: One entry for each node, under its name.
  returned: success
  type: dict
  contains:
    running:
      description: Whether a koordlet pod is ready there.
      type: bool
    mode:
      description: V(api) or V(kill), from that pod's flags.
      type: str
    feature_gates:
      description: Each eviction gate, and whether it is on.
      type: dict
    active:
      description: The gates that are on and have all they need to evict.
      type: list
      elements: str
    strategy:
      description: The node strategy that applies, or null for the cluster's.
      type: str
    thresholds:
      description: The fields in force, with defaults.
      type: dict
    source:
      description: V(NodeSLO), or V(ConfigMap) if the node has none and the thresholds are only intended.
      type: str
    findings:
      description: What is wrong on this node, such as C(kill_mode_ignores_pdb).
      type: list
      elements: dict
"""
