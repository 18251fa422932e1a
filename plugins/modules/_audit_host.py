#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _audit_host
short_description: Read one host for an audit (internal)
description:
  - It is a task of role C(audit) and no public interface; do not call it from a playbook.
  - Calls M(headroom.eviction.kubelet_eviction_info) with the host's policy, and returns even a failure as C(info).
author: Headroom contributors (@headroom)
version_added: 0.2.0
"""

EXAMPLES = r"""
- name: The playbooks call this for you
  ansible.builtin.import_playbook: headroom.eviction.audit
"""

RETURN = r""
