"""The controller runs all of eviction_report: it has the API credentials, Jinja, the terminal and the files."""

from __future__ import annotations

import re
from typing import Any

from ..plugin_utils._action import ApiAction
from ..plugin_utils._document.files import render_files, write_files
from ..plugin_utils._document.terminal import render_terminal
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._option_types import names, one_of, text
from ..plugin_utils._report.build import ReportOptions, make_report, read_policy, read_timeout
from ..plugin_utils._report.document import document_of
from ..plugin_utils._report.earlier import read_earlier
from ..plugin_utils._report.model.audit import Subject
from ..plugin_utils._report.model.findings import FAIL_ON, accepted_codes
from ..plugin_utils._values import lenient

ARGUMENT_SPEC: dict[str, Any] = {
    "name": {"type": "str", "default": "report"},
    "nodes": {
        "type": "list",
        "elements": "dict",
        "options": {"name": {"type": "str", "required": True}, "info": {"type": "dict"}, "policy": {"type": "raw"}},
    },
    "drills": {"type": "list", "elements": "dict"},
    "dest": {"type": "str"},
    "fail_on": one_of(FAIL_ON, default="unreadable"),
    "koordlet_namespace": {"type": "str"},
    "accept": names(),
    "timeout": text(default="5m"),
    "compare_to": {"type": "str"},
}
CONSTRAINTS = {"required_one_of": [["nodes", "drills"]], "mutually_exclusive": [["drills", "compare_to"]]}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC
    constraints = CONSTRAINTS

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        params = task.params
        if not re.fullmatch(r"\w[\w.-]{0,99}", params["name"]):
            raise lenient.invalid("name", params["name"], "must be a plain file name, such as audit")
        options = ReportOptions(
            name=params["name"],
            fail_on=params["fail_on"],
            koordlet_namespace=(params["koordlet_namespace"] or "").strip(),
            accept=accepted_codes(params["accept"], "accept"),
            seconds=read_timeout(params["timeout"], "timeout"),
            earlier=read_earlier(params["compare_to"], "compare_to", params["name"]),
        )
        report = make_report(task, options, _subjects(params, options), params["drills"])
        document, directory = document_of(report, is_narrowed=True), (params["dest"] or "").strip()
        # Shown first, so that the result is not lost with a directory that cannot be written.
        self.show(table := render_terminal(document))
        files = write_files(render_files(document), directory) if directory and not task.check_mode else {}
        if files:
            self.show(f"  Files: {', '.join(files.values())}")
        return {"passed": report["summary"]["passed"], "summary": report["summary"], "table": table, "files": files}


def _subjects(params: dict[str, Any], options: ReportOptions) -> list[Subject]:
    nodes = params["nodes"] or []
    listed = [node["name"] for node in nodes]
    if len(set(listed)) < len(listed):
        raise lenient.invalid("nodes", max(listed, key=listed.count), "is listed twice; give each host its own Node")
    if params["drills"] is None and not nodes:
        raise lenient.invalid("nodes", [], "leaves nothing to audit")
    return [
        Subject(node["name"], info=node["info"] or {}, accept=options.accept).wanting(
            read_policy(node["policy"], f"The policy of {node['name']}")
        )
        for node in nodes
    ]
