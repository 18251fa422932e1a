# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _hosts
short_description: The hosts of a play of this collection's playbooks (internal)
description:
  - Gives C(hosts) and C(serial) to the plays of a rollout. It is no public interface; do not call it from a playbook.
author: Headroom contributors (@headroom)
version_added: 0.2.0
options:
  _terms:
    description: The play, and after it V(serial) for the sizes of its batches.
    type: str
    choices: [visit, kubelets, taken_back, serial, failed_drills, summary, one]
    required: true
"""

EXAMPLES = r"""
- name: The playbooks make these calls for you
  ansible.builtin.import_playbook: headroom.eviction.configure
"""

RETURN = r"""
_list:
  description: Host patterns, or numbers of hosts. It is never empty, as Ansible would refuse that.
  type: list
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._rollout.queue import Queue

NO_HOST = "!all"


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[Any]:
        own = HostVariables("The play", variables, self._templar)
        queue = Queue(variables, own.get("eviction_hosts"))
        if terms == ["summary"]:
            return queue.summary()
        if terms == ["one"]:
            return queue.summary()[:1] if variables.get("ansible_limit") else ["localhost"]
        if terms == ["visit"]:
            return queue.visited() or [NO_HOST]
        if terms == ["failed_drills"]:
            return queue.failed_drills() or [NO_HOST]
        batches = queue.kubelets() if terms[0] == "kubelets" else queue.taken_back()
        if "serial" in terms:
            return [len(batch) for batch in batches] or [1]
        return [host for batch in batches for host in batch] or [NO_HOST]
