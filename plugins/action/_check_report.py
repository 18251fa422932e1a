"""The work of role check. One task judges all hosts, as a task for each would cost more than the judging."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any

from ..plugin_utils._check.hosts import case_of
from ..plugin_utils._check.model.size import release_of
from ..plugin_utils._check.model.verdicts import FAIL_ON, headline, judge, summarise
from ..plugin_utils._check.output import render_junit, render_table
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.action import ReportAction
from ..plugin_utils._report.files import write_all
from ..plugin_utils._report.words import printable, tally
from ..plugin_utils._rollout.batch import agreed
from ..plugin_utils._rollout.closing import chosen
from ..plugin_utils._rollout.opening import check_run
from ..plugin_utils._rollout.patterns import check_pattern, is_slice
from ..plugin_utils._values import lenient
from ..plugin_utils._values.errors import EvictionError
from ..plugin_utils._values.listing import some

FORMAT = 1
RULE = "It holds for the whole run, so give it with -e, and choose the hosts with eviction_hosts."


class ActionModule(ReportAction):
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        hosts = self._hosts(task)
        options = agreed({each.name: each.options("check") for each in hosts or [host]}, "check", RULE)
        fail_on = lenient.choice(options.get("fail_on") or "unjudged", "check_fail_on", FAIL_ON)
        upgrade_to = release_of(options.get("upgrade_to"), "check_upgrade_to")
        verdicts = judge({each.name: case_of(each) for each in hosts}, upgrade_to)
        summary = summarise(verdicts, fail_on, upgrade_to)
        table = render_table(verdicts, summary)
        self.show(f"\n{table}\n")

        directory, copy = self.destination(task, (hosts or [host])[0], "check")
        files = {}
        if directory:
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            document = {"format": FORMAT, "generated": now, "summary": summary, "verdicts": verdicts}
            contents = {
                "json": ("json", json.dumps(document, indent=1) + "\n"),
                "junit": ("xml", render_junit(verdicts, summary, fail_on, now)),
            }
            files = self.delivered(write_all("check", contents, Path(directory).expanduser().absolute()), copy)

        lines = [f"Summary of check on {headline(summary)}."]
        lines += [f"  Findings: {tally(summary['findings'])}."] if summary["findings"] else []
        lines += [f"  Files: {', '.join(files.values())}"] if files else []
        if not hosts:
            lines.append("  Nothing was checked: the chosen groups have no host in this slice.")
        self.show(printable("\n".join(lines)))
        message = (
            f"The check fails with check_fail_on={fail_on}, on {some(summary['failed_hosts'], 3)}. "
            f"{headline(summary)}. See the table above."
        )
        return {
            "passed": summary["passed"],
            "summary": summary,
            "table": table,
            "files": files,
            "transfer": copy,
            "failure": None if summary["passed"] else {"code": "check_failed", "msg": message},
        }

    def sum_up(self, task: Task, failure: Any = None) -> dict[str, Any]:
        """The summary of a rollout asks the cluster, which a check never does."""
        self.show(f"Summary of check: it could not be finished ({failure['code']}).")
        return {}

    def _hosts(self, task: Task) -> list[HostVariables]:
        """The playbook's play has a single host, as Ansible spends time on each host of a play."""
        if not self.play.playbook:
            return self.play_hosts()
        check_pattern(self.play.own.get("eviction_hosts"), self.play.host.variables)
        hosts = chosen(self.play)
        if not hosts and not is_slice(self.play.host.variables):
            message = "The chosen groups have no host in this inventory or limit, so nothing was checked."
            raise EvictionError("no_hosts_matched", message)
        check_run(self.play, hosts, task.warn)
        return hosts
