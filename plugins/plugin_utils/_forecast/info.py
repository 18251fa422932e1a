"""The work of ``eviction_forecast_info``. Nothing here writes to the cluster."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from .._k8s.api import Object
from .._k8s.model import taints
from .._k8s.nodes import configz, pods_on, stats_summary
from .._k8s.parallel import read_all
from .._k8s.selection import select_nodes
from .._k8s.task import Task
from .._k8s.waiting import Deadline
from .._kubelet.model import forecast as kubelet_forecast
from .._kubelet.model.options import signal_named
from .._kubelet.model.wanted import Wanted
from .._kubelet.running_pods import RunningPods
from .._taints.forecast import taint_forecast
from .._values import lenient
from .._values.errors import EvictionError
from .._values.listing import DEFAULT_LIMIT, Caps, some

_QUESTIONS = ("taints", "signal", "kubelet")
_KUBELET_ATTEMPTS = 3
_TIMEOUT = 300


def forecast(task: Task) -> dict[str, Any]:
    """Answer the one question that the task asks."""
    params = task.params
    asked = [name for name in _QUESTIONS if not lenient.is_blank(params[name])]
    if params.get("restart"):
        asked.append("restart")
    if len(asked) != 1:
        raise EvictionError("invalid_option", "Give exactly one of taints, signal, kubelet and restart.")
    deadline = task.limit(
        _TIMEOUT if lenient.is_blank(params.get("timeout")) else lenient.seconds(params["timeout"], "timeout")
    )
    caps = Caps(DEFAULT_LIMIT if lenient.is_blank(params["limit"]) else lenient.integer(params["limit"], "limit", 0))
    if asked == ["taints"]:
        return _for_taints(task, caps)
    return (_for_signal if asked == ["signal"] else _for_settings)(task, caps, deadline)


def _for_taints(task: Task, caps: Caps) -> dict[str, Any]:
    wanted = taints.parse_taints(task.params["taints"])
    plans = {name: taints.plan(node, wanted) for name, node in select_nodes(task.api, task.params).items()}
    return taint_forecast(task, plans, caps).report


def _for_signal(task: Task, caps: Caps, deadline: Deadline) -> dict[str, Any]:
    signal = signal_named(task.params["signal"], "signal")

    def examine(name: str, node: Object) -> dict[str, Any]:
        summary, running = (read(task.api, name, _KUBELET_ATTEMPTS) for read in (stats_summary, configz))
        return kubelet_forecast.victim_order(node, signal, pods_on(task.api, name), summary, running)

    entries, unread = _each_node(task, deadline, examine)
    return kubelet_forecast.signal_report(signal, entries, unread, caps)


def _for_settings(task: Task, caps: Caps, deadline: Deadline) -> dict[str, Any]:
    wanted, judge = Wanted.of_policy(task.params["kubelet"], "kubelet"), RunningPods(task.api)

    def examine(name: str, node: Object) -> dict[str, Any]:
        changes = wanted.for_size(node["status"].get("capacity", {}))
        running = configz(task.api, name, _KUBELET_ATTEMPTS)
        summary = stats_summary(task.api, name, _KUBELET_ATTEMPTS) if changes else {}
        pods = pods_on(task.api, name)
        return kubelet_forecast.verdict(node, running, changes, pods, summary, judge.guards_by_api(node, running, pods))

    entries, unread = _each_node(task, deadline, examine)
    return kubelet_forecast.settings_report(entries, unread, caps)


def _each_node(
    task: Task, deadline: Deadline, examine: Callable[[str, Object], dict[str, Any]]
) -> tuple[list[dict[str, Any]], Mapping[str, str]]:
    """Examine the chosen nodes. One kubelet that is down does not cost the answer for the others."""
    nodes = select_nodes(task.api, task.params)
    tally = read_all(lambda name: examine(name, nodes[name]), nodes, deadline)
    if not tally.done:
        raise next(iter(tally.failed.values()))
    by_code: dict[str, list[str]] = defaultdict(list)
    for name, error in tally.failed.items():
        by_code[error.code].append(name)
    for names in by_code.values():
        task.warn(f"node_unread: the forecast leaves out {some(names)}. {tally.failed[names[0]].message}")
    return list(tally.done.values()), {name: error.message for name, error in tally.failed.items()}
