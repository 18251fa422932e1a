#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _verify_end_trial
short_description: End a cancelled drill's trial settings (internal)
description:
  - It is a task of role C(verify) and no public interface; do not call it from a playbook.
  - Calls M(headroom.eviction.kubelet_eviction) with C(state=no_trial) on a host that is still staged.
author: Headroom contributors (@headroom)
version_added: 0.2.0
"""

EXAMPLES = r"""
- name: The playbooks call this for you
  ansible.builtin.import_playbook: headroom.eviction.cleanup
"""

RETURN = r""
