"""Reads the history's sources in the API. Nothing here writes to the cluster."""

from __future__ import annotations

import gc
from collections.abc import Mapping
from dataclasses import replace

from ...module_utils._node.log_records import NodeLogs
from .._k8s.api import ApiError
from .._k8s.task import Task
from .._values.errors import EvictionError
from .model.entries import History
from .model.records import Scope
from .named_reader import NamedReader
from .reader import Reader


def read_history(task: Task, scope: Scope, logs: Mapping[str, NodeLogs]) -> History:
    """Return the history, with that in the `logs` of each node whose host was read."""
    logs = {node: found for node, found in logs.items() if scope.nodes is None or node in scope.nodes}
    # Parsed JSON holds no cycles, so the collector would search a large list in vain.
    gc.disable()
    try:
        return _read(task, scope, logs)
    except ApiError as error:
        if error.status != 403 or scope.namespaces or all(each.namespace for each in scope.pods):
            raise
        if not (own := task.api.namespace):
            raise EvictionError(error.code, f"{error.message} Or name the namespace too, as in shop/web.") from error
        task.warn(f"This account may not read all namespaces, so names are looked up in {own}, as kubectl would.")
        pods = [each._replace(namespace=each.namespace or own) for each in scope.pods]
        return _read(task, replace(scope, pods=pods), logs)
    finally:
        gc.enable()


def _read(task: Task, scope: Scope, logs: Mapping[str, NodeLogs]) -> History:
    reader = (NamedReader if scope.pods else Reader)(task, scope, logs)
    reader.read()
    return reader.history()
