"""The module kubelet_eviction_info: what is in force on a node, where it comes from, and how near it is to firing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._node.kubelet_facts import LOCATION_OPTIONS, own_unit_file
from .. import _option_types as option_types
from .._k8s.api import ApiError
from .._k8s.task import Task
from .._node_action import Step
from .._values import lenient
from .._values.claims import TASK, Writer
from .._values.errors import Finding
from . import end_trial, managed_files, results
from .drift import drift_of
from .guards import node_state, running_pod_guards, start_guards
from .managed_files import Settings
from .model import restart
from .model.guards import breaches
from .model.headroom import headroom_of
from .model.supply import supply_on
from .model.values import unmet
from .model.wanted import Wanted
from .observation import Observed, observe
from .plan import unapplied_changes

ARGUMENT_SPEC: dict[str, Any] = {
    **LOCATION_OPTIONS,
    "policy": option_types.mapping(),
    "exclusive": {"type": "bool", "default": False},
    "write_to": {"type": "str", "choices": ["auto", "drop_in", "config_file"], "default": "auto"},
    "timeout": option_types.text(default="90"),
}


def run(task: Task, step: Step, inventory_name: str) -> dict[str, Any]:
    policy = task.params["policy"]
    wanted = Wanted.of_policy(policy, "policy")
    seen = observe(task, step, inventory_name, lenient.seconds(task.params["timeout"], "timeout"))
    how = task.params["exclusive"], task.params["write_to"]
    result = describe(seen, wanted.for_size(seen.size), *how, step, task.writer)
    if seen.api and not result["next_restart"]["pods_checked"]:
        task.warn(f"{seen.name}: these credentials may not list pods, so nothing shows whether they survive a restart.")
    return result


def describe(
    seen: Observed,
    wanted: Settings,
    exclusive: bool = False,
    write_to: str = "auto",
    step: Step | None = None,
    writer: Writer = TASK,
) -> dict[str, Any]:
    """The module's result for a node that has been observed."""
    running, settings = seen.running, results.settable(seen.running)
    pending = results.changes(settings, results.settable(seen.on_disk))
    rows = headroom_of(settings, supply_on(seen.machine, settings, seen.signals)) if running.starts else {}
    drift, drifted = drift_of(seen, wanted, exclusive, write_to, writer)
    at_restart, next_restart = _next_restart(seen, step)
    return {
        **results.identity(seen),
        "running": seen.facts.started_at is not None,
        "verified": "api" if seen.configz else "none",
        "effective": running.effective,
        "settings": settings,
        "sources": _sources(seen),
        "owned": managed_files.remove(seen.sources)[1],
        "capacity": dict(seen.capacity),
        "allocatable": running.allocatable,
        "capacity_split": running.capacity_split,
        "machine": seen.machine,
        "headroom": {name: _in_amounts(row) for name, row in rows.items()},
        "pending_restart": bool(pending or any(unapplied_changes(seen))),
        "pending_changes": pending,
        "drift": drift,
        "next_restart": next_restart,
        "findings": [finding.as_dict() for finding in _findings(seen, at_restart, pending, drifted)],
    }


def _next_restart(seen: Observed, step: Step | None) -> tuple[list[Finding], dict[str, Any]]:
    """What anyone's restart on the present files would cost, by the guards that a change of ours would meet."""
    try:
        pods = seen.pods if seen.api else None
    except ApiError as error:
        if error.status != 403:
            raise
        pods = None
    state, stoppers = node_state(seen, pods or ()), start_guards(seen, seen.sources)
    found = [*stoppers, *restart.guards(state, seen.running, seen.on_disk), *running_pod_guards(seen, state.pods, step)]
    known = {each.code for each in stoppers}
    return found, {
        "starts": seen.on_disk.starts and not stoppers,
        "pods_checked": pods is not None,
        "rejected": [each.as_dict() for each in restart.rejections(state, seen.on_disk)] if seen.on_disk.starts else [],
        "guards": [each.as_dict() for each in found],
        "next_release": [each.as_dict() for each in start_guards(seen, seen.sources, 1) if each.code not in known],
    }


def _sources(seen: Observed) -> dict[str, Any]:
    """The files explain the running values only where they still hold them."""
    named = results.named_sources(seen.sources, seen.on_disk)
    for name, key, _value in unmet(results.settable(seen.on_disk), seen.running.settings):
        if key is not None:
            del named[name][key]
    for name, key, _value in unmet(results.settable(seen.running), seen.on_disk.settings):
        source = "the files as they were at the last start"
        named[name] = source if key is None else {**named.get(name, {}), key: source}
    return named


def _in_amounts(row: Mapping[str, Any]) -> dict[str, Any]:
    amounts = {kind: row["thresholds"].get(kind, {}).get("amount") for kind in ("hard", "soft")}
    return {**{key: value for key, value in row.items() if key != "thresholds"}, **amounts}


def _findings(
    seen: Observed, at_restart: list[Finding], pending: list[dict[str, Any]], drifted: list[Finding]
) -> Iterator[Finding]:
    if seen.facts.started_at is None:
        yield Finding("kubelet_not_running", f"{seen.facts.unit} is not running.")
    elif seen.api and not seen.reachable:
        yield Finding(
            "kubelet_unreachable", "The API server cannot reach the kubelet; the values are those of its files."
        )
    for error in seen.on_disk.errors:
        yield Finding("will_not_start", f"The kubelet will not start on its present files. {error.message}")
    yield from at_restart
    if seen.running.starts:
        yield from breaches({"evictionHard": {}, "evictionSoft": {}}, seen.running.settings, seen.signals)
    yield from end_trial.findings(seen)
    yield from drifted
    if pending:
        yield Finding("pending_restart", f"The next restart changes {', '.join(each['setting'] for each in pending)}.")
    if managed_files.hides_exec_start(seen.sources):
        yield Finding(
            "stale_exec_start",
            f"The ExecStart of {seen.facts.unit} has changed, but {own_unit_file(seen.facts.unit)} still holds the "
            "old one. Any run of kubelet_eviction renews it.",
        )
    yield from unapplied_changes(seen)
    yield from seen.warnings_of(seen.running, () if pending else seen.on_disk.warnings)
