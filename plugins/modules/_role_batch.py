#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _role_batch
short_description: Drive a run through the API alone (internal)
description:
  - It is no public interface; do not call it from a playbook.
author: Headroom contributors (@headroom)
version_added: 0.3.0
"""

EXAMPLES = r"""
- name: The playbooks and roles call this for you
  ansible.builtin.import_playbook: headroom.eviction.configure
"""

RETURN = r""
