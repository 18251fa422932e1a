#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _verify_report
short_description: Report on the drills (internal)
description:
  - It is a task of role C(verify) and no public interface; do not call it from a playbook.
  - Reports on each host's C(verify_results), and returns the hosts to fail as C(failures).
author: Headroom contributors (@headroom)
version_added: 0.2.0
"""

EXAMPLES = r"""
- name: The playbooks call this for you
  ansible.builtin.import_playbook: headroom.eviction.verify
"""

RETURN = r""
