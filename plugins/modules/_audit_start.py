#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _audit_start
short_description: Start an audit (internal)
description:
  - It is a task of role C(audit) and no public interface; do not call it from a playbook.
  - Refuses a wrong C(audit_*) variable or C(eviction_accept), and returns when C(audit_timeout) began.
author: Headroom contributors (@headroom)
version_added: 0.2.0
"""

EXAMPLES = r"""
- name: The playbooks call this for you
  ansible.builtin.import_playbook: headroom.eviction.audit
"""

RETURN = r""
