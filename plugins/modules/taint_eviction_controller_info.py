#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: taint_eviction_controller_info
short_description: Show whether NoExecute taints evict pods, and how many they did
description:
  - Reads the flags of the control plane's pods and the controller's events through the API. It needs no access to
    a host.
  - A managed control plane shows no such pods. The settings are then null, and RV(findings) says so.
author: Headroom contributors (@headroom)
version_added: 0.1.0
extends_documentation_fragment:
  - headroom.eviction._attributes
  - headroom.eviction._cluster
attributes:
  check_mode:
    support: full
    details: This module changes nothing.
  diff_mode:
    support: N/A
    details: This module changes nothing.
options:
  timeout:
    description: How long the whole task may take, in seconds or with a unit.
    type: str
    default: 5m
    version_added: 0.2.0
seealso:
  - module: headroom.eviction.taint_eviction_controller
  - module: headroom.eviction.eviction_check
"""

EXAMPLES = r"""
- name: Read the controller's state
  headroom.eviction.taint_eviction_controller_info:
  register: controller

- name: Stop if it is known to be off
  ansible.builtin.assert:
    that: controller.enabled is not false
"""

RETURN = r"""
enabled:
  description: Whether the leading controller manager evicts for taints. Null if that is hidden.
  returned: success
  type: bool
default_not_ready_toleration_seconds:
  description: What new pods get. Null if it is hidden, the API servers differ, or the admission plugin is off.
  returned: success
  type: int
default_unreachable_toleration_seconds:
  description: The same for unreachable nodes.
  returned: success
  type: int
recent_deletions:
  description:
    - The pods that the controller deleted, counted from the events that the cluster still has, by default those of
      the last hour.
    - Kubernetes drops events under load, so this is a lower bound.
  returned: success
  type: int
controller_managers:
  description: Each one's C(pod) and C(node), and the booleans C(ready), C(leader) and C(enabled).
  returned: success
  type: list
  elements: dict
api_servers:
  description: Each one's C(pod) and C(node), whether it is C(ready), and its two default toleration seconds.
  returned: success
  type: list
  elements: dict
findings:
  description: What is wrong or cannot be seen, each with C(code) and C(message).
  returned: success
  type: list
  elements: dict
"""
