#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _role_maintenance
short_description: Drain a node or open it again (internal)
description:
  - The work of role maintenance.
  - It is no public interface; do not call it from a playbook.
author: Headroom contributors (@headroom)
version_added: 0.2.0
options:
  state:
    description: Which half of the role this is.
    type: str
    choices: [evicted, uncordoned]
    required: true
"""

EXAMPLES = r"""
- name: The role calls this for you
  ansible.builtin.import_role:
    name: headroom.eviction.maintenance
"""

RETURN = r""
