#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _role_taints
short_description: The work of role taints (internal)
description:
  - Hands the variables of a batch of hosts to M(headroom.eviction.node_taint).
  - It is no public interface; do not call it from a playbook.
author: Headroom contributors (@headroom)
version_added: 0.2.0
"""

EXAMPLES = r"""
- name: The role calls this for you
  ansible.builtin.import_role:
    name: headroom.eviction.taints
"""

RETURN = r""
