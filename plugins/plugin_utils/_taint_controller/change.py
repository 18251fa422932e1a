"""One run of taint_eviction_controller: observe, plan, guard, apply, verify."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from ...module_utils._node import files
from ...module_utils._node.static_pods import SUBJECT
from .._k8s.api import Api
from .._k8s.leases import restart_slot
from .._k8s.task import Task
from .._k8s.waiting import Deadline, within
from .._node_action import Step, file_change, transact
from .._values import lenient, listing
from .._values.errors import EvictionError, Finding, enforce
from .info import await_shown, awaiting_eviction
from .model import API_SERVER, MANAGER
from .plan import Plan, make_plan, wanted_settings

#: How long a process must stay up once it is healthy.
SETTLE = 5
#: How long to queue behind other hosts' restarts, in multiples of the timeout.
QUEUE = 5
GUARDS = ("workload_at_risk", "evictions_unknown", "not_running")


def run(task: Task, step: Step, host: str) -> dict[str, Any]:
    params = task.params
    wanted, folder = wanted_settings(params), params["manifests_dir"]
    if not (wanted or params["exclusive"] or params["state"] == "absent"):
        task.warn("No setting was given, so nothing is changed. Set enabled or the default toleration seconds.")
    timeout, allow = lenient.seconds(params["timeout"], "timeout"), lenient.codes(params["allow"], "allow", GUARDS)
    if timeout <= SETTLE:
        raise lenient.invalid(
            "timeout", params["timeout"], f"must exceed the {SETTLE} s for which a process is watched"
        )
    survey = step("static_pods", folder=folder, programs=[API_SERVER, MANAGER], timeout=timeout)
    plan = make_plan(survey, folder, wanted, params["state"] == "absent" or params["exclusive"])
    for warning in plan.warnings:
        task.warn(warning)

    down = step("static_pods_down", pods=[manifest.static_pod(original=True) for manifest in plan.manifests])
    api = _cluster(task) if plan.restarts and API_SERVER not in down else None
    if plan.restarts:
        with within(Deadline(timeout)):
            guards = [*_not_running(down), *_backlog(plan, api)]
        for guard in enforce(guards, allow):
            task.warn(guard.message)
    if not task.check_mode:
        if plan.writes:
            slot = restart_slot(api, host, 1, True, params["lease_namespace"], QUEUE * timeout) if api else None
            with slot or nullcontext():
                _apply(step, plan, timeout)
                task.changed = True
        if api and API_SERVER in plan.restarts:
            _await_mirrors(task, api, plan, timeout)
        if down and not plan.restarts:  # The files are right, but that is no success until they are in force.
            _await(step, plan, timeout)
    return {
        "changed": bool(plan.writes),
        **plan.after,
        "restarted": plan.restarts,
        "diff": {"before": plan.before, "after": plan.after},
    }


def _cluster(task: Task) -> Api | None:
    try:
        return task.api
    except EvictionError as error:
        if error.code != "no_cluster_access":
            raise
    task.warn("Without cluster access nothing keeps control plane hosts from restarting together. Use serial: 1.")
    return None


def _not_running(down: list[str]) -> list[Finding]:
    return [
        Finding("not_running", f"{program} is not running with the flags of its manifest, so a rollback may not help.")
        for program in down
    ]


def _backlog(plan: Plan, api: Api | None) -> list[Finding]:
    """Switching the controller on carries out every eviction that fell due while it was off."""
    if plan.before["enabled"] or not plan.after["enabled"]:
        return []
    if api is None:
        return [Finding("evictions_unknown", "Without the API it is unknown which pods the controller will delete.")]
    if doomed := awaiting_eviction(api):
        message = (
            f"Once on, the controller deletes {listing.count(len(doomed), 'pod')} for NoExecute taints that nodes "
            f"have now, whatever their disruption budgets: {listing.some(doomed)}."
        )
        return [Finding("workload_at_risk", message)]
    return []


def _apply(step: Step, plan: Plan, timeout: float) -> None:
    change = {
        "changes": [file_change(path, content, mode=0o600) for path, content in plan.writes.items()],
        "expected": {path: files.digest(content) for path, content in plan.read.items()},
    }
    try:
        transact(step, SUBJECT, change, timeout, lambda _: _await(step, plan, timeout) if plan.restarts else None)
    except EvictionError as error:
        if not error.details.get("rolled_back"):
            raise
        outcome, recovered = "The control plane is running on them.", True
        try:
            _await(step, plan, timeout, original=True)
        except EvictionError as again:
            outcome, recovered = f"But it fails on those as well: {again.message}", False
        raise EvictionError(error.code, f"{error.message} {outcome}", rolled_back=True, recovered=recovered) from None


def _await_mirrors(task: Task, api: Api, plan: Plan, timeout: float) -> None:
    """So that the next task does not read the old flags. The change itself is verified and final by now."""
    server, manager = (manifest.static_pod()["words"] for manifest in plan.manifests)
    try:
        await_shown(api, server, manager, Deadline(timeout))
    except EvictionError as error:
        task.warn(f"The change is in force, but the API may still show the old flags. {error.message}")


def _await(step: Step, plan: Plan, timeout: float, *, original: bool = False) -> None:
    """A new API server can take the controller manager down with it, so that is always watched too."""
    watched = plan.manifests[1:] if plan.restarts == [MANAGER] else plan.manifests
    pods = [manifest.static_pod(original=original) for manifest in watched]
    step("static_pods_stable", pods=pods, timeout=timeout, settle=SETTLE)
