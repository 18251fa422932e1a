"""Role recommend samples the Nodes of all hosts of the play, and gives each pool's policy."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.action import ReportAction
from ..plugin_utils._sizing import output
from ..plugin_utils._sizing.hosts import members_of, options_of
from ..plugin_utils._sizing.info import Sizing, size
from ..plugin_utils._values.duration import format_duration
from ..plugin_utils._values.listing import count, some


class ActionModule(ReportAction):
    module = "eviction_sizing_info"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        options = options_of(host)
        directory, copy = self.destination(task, host, "recommend")
        members, node_of = members_of(task.api, self.play_hosts(), task.warn)
        self.show(f"Sampling {count(len(members), 'node')} for {format_duration(options.period)}.")
        sizing = size(task, members, options)
        self.show(output.render(sizing))
        for pool in sizing["pools"].values():
            self.say(output.headline(pool))
        files = (
            self.delivered(output.write_files(sizing, Path(directory).expanduser().absolute()), copy)
            if directory
            else {}
        )
        if files:
            remote = f" for {copy['host']}" if copy else ""
            (self.say if self.play.playbook else self.show)(f"Files{remote}: {', '.join(files.values())}")
        summary = {
            name: {"policy": pool["policy"], "trusted": pool["trusted"]} for name, pool in sizing["pools"].items()
        }
        failure = self._failure(sizing, node_of)
        return {**sizing, "summary": summary, "files": files, "transfer": copy, "failure": failure}

    def _failure(self, sizing: Sizing, node_of: dict[str, str]) -> dict[str, str] | None:
        """A pool without a policy, or a node that was not sampled, must not pass for a finished job."""
        unsized = [pool for pool in sizing["pools"].values() if not pool["policy"]]
        unfit = {node for pool in unsized for node in pool["nodes"]}
        for name, node in node_of.items():
            if node in sizing["unread"]:
                self.note(name, "not reached", "node_unread")
            elif node in unfit:
                self.note(name, "failed", "no_policy_fits")
        if unsized:
            return {"code": "no_policy_fits", "msg": f"{unsized[0]['name']}: {unsized[0]['findings'][0]['message']}"}
        if unread := sizing["unread"]:
            message = f"The sizing leaves out {some([*unread])}. {next(iter(unread.values()))}"
            return {"code": "node_unread", "msg": message}
        return None
