"""The controller runs all of eviction_report: it has the API credentials, Jinja, the terminal and the files."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._kubelet.model.options import settings_from_policy
from ..plugin_utils._report.files import write_files
from ..plugin_utils._report.gather import complete_facts, koordlet_views
from ..plugin_utils._report.model.audit import node_entry
from ..plugin_utils._report.model.report import FAIL_ON, build_report
from ..plugin_utils._report.table import render_table
from ..plugin_utils._values import lenient
from ..plugin_utils._yaml.reader import load_document

ARGUMENT_SPEC: dict[str, Any] = {
    "name": {"type": "str", "default": "report"},
    "nodes": {
        "type": "list",
        "elements": "dict",
        "options": {"name": {"type": "str", "required": True}, "info": {"type": "dict"}, "policy": {"type": "raw"}},
    },
    "drills": {"type": "list", "elements": "dict"},
    "dest": {"type": "str"},
    "fail_on": {"type": "str", "default": "unreadable"},
    "koordlet_namespace": {"type": "str"},
}
CONSTRAINTS = {"required_one_of": [["nodes", "drills"]]}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC
    constraints = CONSTRAINTS

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        report = _gather(task)
        table, files = render_table(report), {}
        # Shown first, so that the result is not lost with a directory that cannot be written.
        self._show(f"\n{table}\n")
        if not lenient.is_blank(task.params["dest"]) and not task.check_mode:
            files = write_files(report, Path(task.params["dest"].strip()).expanduser().absolute())
            self._show("Written: " + ", ".join(files.values()))
        return {"passed": report["summary"]["passed"], "summary": report["summary"], "table": table, "files": files}

    def _show(self, text: str) -> None:
        if not self._task.no_log:
            Display().display(text)


def _gather(task: Task) -> dict[str, Any]:
    params, drills = task.params, task.params["drills"]
    if not re.fullmatch(r"\w[\w.-]{0,99}", params["name"]):
        raise lenient.invalid("name", params["name"], "must be a plain file name, such as audit")
    fail_on = lenient.choice(params["fail_on"], "fail_on", FAIL_ON)
    nodes = {node["name"]: node for node in params["nodes"] or ()}
    if len(nodes) < len(params["nodes"] or ()):
        names = [node["name"] for node in params["nodes"]]
        raise lenient.invalid("nodes", max(names, key=names.count), "is listed twice; give each host its own node name")
    if drills is None and not nodes:
        raise lenient.invalid("nodes", [], "leaves nothing to audit")
    wanted = {name: _wanted(node["policy"], f"The policy of {name}") for name, node in nodes.items()}
    drilled: dict[str, Any] = {drill["node"]: {} for drill in drills or () if drill.get("node")}
    facts = complete_facts(task, {**drilled, **{name: node["info"] or {} for name, node in nodes.items()}})

    koordlet: dict[str, Any] = {"nodes": {}, "findings": []}
    if not lenient.is_blank(params["koordlet_namespace"]) and any(each.get("headroom") for each in facts.values()):
        koordlet = koordlet_views(task, params["koordlet_namespace"].strip())
    entries = [node_entry(name, facts[name], wanted.get(name, {}), koordlet["nodes"].get(name)) for name in facts]
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    return build_report(params["name"], now, entries, drills, koordlet["findings"], fail_on)


def _wanted(policy: object, name: str) -> dict[str, Any]:
    """Read a policy, which from a survey is YAML or JSON text."""
    if isinstance(policy, str) and policy.strip():
        policy = load_document(policy, name, unique_keys=True)
    return settings_from_policy(policy, name)
