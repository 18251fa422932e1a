#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _audit_report
short_description: Report on the audited hosts (internal)
description:
  - It is a task of role C(audit) and no public interface; do not call it from a playbook.
  - Reads what the hosts did not give through the API, prints the table and writes the files.
author: Headroom contributors (@headroom)
version_added: 0.2.0
"""

EXAMPLES = r"""
- name: The playbooks call this for you
  ansible.builtin.import_playbook: headroom.eviction.audit
"""

RETURN = r""
