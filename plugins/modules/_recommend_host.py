#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _recommend_host
short_description: Read one host for a sizing (internal)
description:
  - It is a task of role C(recommend) and no public interface; do not call it from a playbook.
  - Measures the daemons and the kernel, reads the journals, and returns even a failure, as C(problem).
author: Headroom contributors (@headroom)
version_added: 0.2.0
"""

EXAMPLES = r"""
- name: The playbooks call this for you
  ansible.builtin.import_playbook: headroom.eviction.recommend
"""

RETURN = r""
