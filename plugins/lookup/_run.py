# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _run
short_description: A part of the present run (internal)
description:
  - Gives the plays of this collection their hosts and batches, and their tasks the plan and the outcomes so far.
  - It is no public interface; do not call it from a playbook.
author: Headroom contributors (@headroom)
version_added: 0.3.0
options:
  _terms:
    description: The part. After V(turns) or V(taken_back), V(serial) asks for the sizes of the batches.
    type: str
    choices: [chosen, started, hosts, visit, turns, taken_back, serial, marked, plan, after_turns, outcomes]
    required: true
"""

EXAMPLES = r"""
- name: The playbooks make these calls for you
  ansible.builtin.import_playbook: headroom.eviction.configure
"""

RETURN = r"""
_list:
  description: Hosts, numbers of hosts, or one record. It is never empty, as Ansible would refuse that.
  type: list
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._roles.patterns import play_hosts
from ..plugin_utils._roles.progress import Progress
from ..plugin_utils._rollout.model.run import READ_ONLY

NO_HOST = "!all"


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[Any]:
        part = terms[0]
        if part in ("plan", "after_turns", "outcomes"):
            progress = Progress(variables, [variables["inventory_hostname"]])
            if progress.run is None or progress.run["playbook"] in READ_ONLY:
                return [{}]
            return [progress.outcomes() if part == "outcomes" else getattr(progress, part)]
        chosen = play_hosts(HostVariables("The play", variables, self._templar))
        if part == "chosen":
            return chosen
        progress = Progress(variables, chosen)
        batches = _batches(progress, part, chosen)
        if "serial" in terms:
            return [len(batch) for batch in batches] or [1]
        return [host for batch in batches for host in batch] or [NO_HOST]


def _batches(progress: Progress, part: str, chosen: list[str]) -> list[list[str]]:
    if progress.run is None:
        return []
    if part in ("turns", "taken_back"):
        return progress.batches() if part == "turns" else progress.taken_back()
    if part == "marked":
        return [progress.marked()]
    readable = [] if progress.run["failure"] else progress.run["hosts"]
    return [{"started": chosen, "hosts": readable, "visit": progress.run["visit"]}[part]]
