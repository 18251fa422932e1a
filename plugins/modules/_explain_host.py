#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _explain_host
short_description: Read the journals of one host (internal)
description:
  - It is a task of role C(explain) and no public interface; do not call it from a playbook.
  - Returns what the kubelet's and the kernel's journal tell of endings, or the C(problem) that prevented it.
author: Headroom contributors (@headroom)
version_added: 0.2.0
"""

EXAMPLES = r"""
- name: The playbooks call this for you
  ansible.builtin.import_playbook: headroom.eviction.explain
"""

RETURN = r""
