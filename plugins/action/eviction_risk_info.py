"""The action behind the module eviction_risk_info."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import _option_types as option_types
from ..plugin_utils._action import ApiAction
from ..plugin_utils._k8s.selection import SELECTION, list_nodes, select_nodes
from ..plugin_utils._k8s.task import Task
from ..plugin_utils._prometheus.options import PROMETHEUS, source_of
from ..plugin_utils._risk.info import assess, read_options
from ..plugin_utils._risk.model.document import findings_of, headline
from ..plugin_utils._values import lenient
from ..plugin_utils._values.listing import DEFAULT_LIMIT, Caps

ARGUMENT_SPEC = {
    **SELECTION,
    **PROMETHEUS,
    "namespaces": option_types.names(),
    "period": option_types.text(),
    "timeout": option_types.text(),
    "limit": option_types.integer(default=DEFAULT_LIMIT),
}


class ActionModule(ApiAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        options, caps = (
            read_options(task.params, "", source_of(task.params)),
            Caps(lenient.integer(task.params["limit"], "limit", 0)),
        )
        task.limit(options.timeout)
        is_narrowed = any(task.params[name] is not None for name in SELECTION)
        risk = assess(task, select_nodes(task.api, task.params) if is_narrowed else list_nodes(task.api), options, caps)
        for finding in findings_of(risk):
            task.advise(finding)
        text = headline(risk)
        return {**risk, "msg": f"{text[0].upper()}{text[1:]}.{caps.notice()}"}
