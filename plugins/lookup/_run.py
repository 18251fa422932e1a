# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _run
short_description: A part of the present run (internal)
description:
  - Gives the plays of this collection their hosts and batches, and their tasks their tags and the outcomes so far.
  - It is no public interface; do not call it from a playbook.
author: Headroom contributors (@headroom)
version_added: 0.3.0
options:
  _terms:
    description:
      - The part. After a part that names hosts, V(serial) asks for the sizes of its batches, and V(tag) for V(always)
        or V(never), as it has work or not.
    type: str
    choices: [chosen, visit, turns, batches, taken_back, marked, serial, tag, take_back, outcomes, verdict]
    required: true
  role:
    description: A reporting role to import now, so that the workers of later tasks need not compile it each.
    type: str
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
from ..plugin_utils._roles.reporting import reporting_role

NO_HOST = "!all"


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[Any]:
        part, form = [*terms, "hosts"][:2]
        if part in ("take_back", "outcomes", "verdict"):
            progress = Progress(variables, [host := variables["inventory_hostname"]])
            if part == "verdict":
                return [progress.finished()["verdicts"].get(host, {})]
            return [progress.outcomes() if part == "outcomes" else progress.take_back(host)]
        if form == "tag":  # The play has its hosts by now, all of which belong to this run.
            batches, _other = _batches(Progress(variables, variables["ansible_play_hosts"][:1]), part)
            return ["always" if any(batches) or "hostvars" not in variables else "never"]
        chosen = play_hosts(HostVariables("The play", variables, self._templar))
        if kwargs.get("role"):
            reporting_role(kwargs["role"])
        batches, other = ([chosen], None) if part == "chosen" else _batches(Progress(variables, chosen), part, form)
        batches = [*filter(None, batches)] or [[other or NO_HOST]]
        return [*map(len, batches)] if form == "serial" else [host for batch in batches for host in batch]


def _batches(progress: Progress, part: str, form: str = "tag") -> tuple[list[list[str]], str | None]:
    """The hosts that have work, and another to stand in for them, as Ansible would remark on a play with none."""
    if part == "marked":
        finished = progress.finished()
        return [[*finished.get("verdicts", ())]], finished.get("host")
    if (lead := progress.resolved.get("lead")) is None:
        return [], None
    if part == "visit":
        return [progress.resolved["visit"] if form == "tag" else progress.visit()], lead
    if part == "taken_back":
        return progress.taken_back, progress.finisher()
    return [] if part == "batches" and progress.planned["one_by_one"] else progress.batches, lead
