#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _explain_report
short_description: Give the history of the play's hosts (internal)
description:
  - It is a task of role C(explain) and no public interface; do not call it from a playbook.
  - Joins the journals with what the API tells, prints the result and writes the files.
author: Headroom contributors (@headroom)
version_added: 0.2.0
"""

EXAMPLES = r"""
- name: The playbooks call this for you
  ansible.builtin.import_playbook: headroom.eviction.explain
"""

RETURN = r""
