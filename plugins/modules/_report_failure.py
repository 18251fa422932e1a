#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _report_failure
short_description: Fail over a report (internal)
description:
  - The last task of the roles C(audit), C(check) and C(verify).
  - It is no public interface; do not call it from a playbook.
author: Headroom contributors (@headroom)
version_added: 0.2.0
options:
  report:
    description: The role whose registered report has the failure.
    type: str
    required: true
    choices: [audit, check, explain, recommend, verify]
"""

EXAMPLES = r"""
- name: The playbooks call this for you
  ansible.builtin.import_playbook: headroom.eviction.audit
"""

RETURN = r""
