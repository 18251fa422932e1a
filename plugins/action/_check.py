"""The part of a run's checks that needs the host itself."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._k8s.task import Task
from ..plugin_utils._roles.feature_action import FeatureAction
from ..plugin_utils._rollout.checks import check_host

ARGUMENT_SPEC: dict[str, Any] = {"job": {"type": "dict", "required": True}, "name": {"type": "str", "required": True}}


class ActionModule(FeatureAction):
    argument_spec = ARGUMENT_SPEC

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        if not task.params["job"]:
            return {"outcome": {}}
        features = self.features(task, task.params["name"])
        return self.told(features, check_host(features, task.params["job"]))
