#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _find_unnamed
short_description: List the hosts that are not named after a Node (internal)
description:
  - A task of the roles that work through the API.
  - It is no public interface; do not call it from a playbook.
author: Headroom contributors (@headroom)
version_added: 0.2.0
"""

EXAMPLES = r"""
- name: The playbooks call this for you
  ansible.builtin.import_playbook: headroom.eviction.drain
"""

RETURN = r""
