"""Role explain gives the history of the Nodes of all hosts of the play."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..plugin_utils._history.info import read_namespaces, shortened
from ..plugin_utils._history.model import words
from ..plugin_utils._history.model.history import Reach
from ..plugin_utils._history.model.records import Scope
from ..plugin_utils._history.output import write_files
from ..plugin_utils._history.reading import read_history
from ..plugin_utils._history.variables import Asked
from ..plugin_utils._k8s.selection import existing_nodes
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._policy.host import node_name
from ..plugin_utils._policy.variables import HostVariables
from ..plugin_utils._report.action import ReportAction
from ..plugin_utils._report.words import printable
from ..plugin_utils._values.listing import DEFAULT_LIMIT, some
from ..plugin_utils._values.masking import mask


class ActionModule(ReportAction):
    module = "eviction_history_info"

    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        asked, hosts = Asked.of(host), self.play_hosts()
        task.limit(asked.seconds)
        read = {each.name: each.raw("_explain_host") or {} for each in hosts}
        read |= {each.name: {} for each in hosts if not Asked.of(each).reads_host}
        nodes = {
            each.name: read[each.name].get("node_name") or node_name(each, "explain") or each.name for each in hosts
        }
        namespaces = read_namespaces(task, asked.namespaces, "explain_namespaces")
        scope = Scope(asked.since, time.time(), None if asked.all_nodes else set(nodes.values()), namespaces)
        history = read_history(
            task, scope, {each["node_name"]: each["logs"] for each in read.values() if "logs" in each}
        )
        unread = {name: ("host_unreadable", each["problem"]) for name, each in read.items() if "problem" in each}
        for name in unread:
            gap = "The host could not be read."
            history["sources"] += [
                Reach(source=log, node=nodes[name], since=None, gap=gap) for log in ("kubelet", "kernel")
            ]
        if not asked.all_nodes:
            unread = _without_node(task, nodes) | unread
        history = mask(history)

        self.show(printable(f"\n{words.as_text(history)}\n"))
        self.say(f"Result: {words.headline(history['summary'])}.")
        directory, copy = self.destination(task, host, "explain")
        written = write_files(history, task.api.cluster, Path(directory).expanduser().absolute()) if directory else {}
        if files := self.delivered(written, copy):
            remote = f" for {copy['host']}" if copy else ""
            (self.say if self.play.playbook else self.show)(f"Files{remote}: {', '.join(files.values())}")
        failure = self._failure(unread)
        if failure and not asked.fails_if_unreadable:
            task.warn(failure["msg"])
            failure = None
        return {**shortened(history, DEFAULT_LIMIT), "files": files, "transfer": copy, "failure": failure}

    def _failure(self, unread: Mapping[str, tuple[str, str]]) -> dict[str, str] | None:
        """A node that could not be looked at must not pass for a quiet one."""
        for name, (code, _cause) in unread.items():
            self.note(name, "not reached", code)
        if not unread:
            return None
        code, cause = next(iter(unread.values()))
        return {"code": code, "msg": f"The history is incomplete for {some(list(unread))}. {cause}"}


def _without_node(task: Task, nodes: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    found = existing_nodes(task.api, sorted(set(nodes.values())))
    remedy = "Set eviction_node_name, or explain_all_nodes for the whole cluster."
    return {
        name: ("node_not_found", f"The cluster has no node named {node}. {remedy}")
        for name, node in nodes.items()
        if node not in found
    }
