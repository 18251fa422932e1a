"""The module kubelet_eviction: observe, plan, guard, apply, verify."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from ...module_utils._node.kubelet_facts import OWN_CONFIG_DIR, RECORD, own_unit_file
from .._k8s.task import Task
from .._node_action import Step, file_change, transact
from .._values import lenient
from .._values.errors import EvictionError, enforce
from . import results
from .guards import assess
from .managed_files import Settings
from .model.guards import GUARDS, cgroups_to_lift, shrink_after_trial
from .model.options import settings_from_options
from .model.values import entries, unmet
from .observation import Observed, observe
from .plan import Plan, plan
from .sources import digests_of

SUBJECT = "kubelet"
#: How long a restarted kubelet must stay up. With the API, its own report of Ready is the stronger proof.
SETTLE_WITH_API, SETTLE_ALONE = 2.0, 8.0
#: A kubelet that has run for longer than this is not crash-looping.
CRASH_LOOP = 60
ROUNDS = 5


@dataclass(frozen=True)
class Request:
    """The task's options, read and checked before the node is touched."""

    state: str
    wanted: Settings
    exclusive: bool
    write_to: str
    allow: list[str]
    revert_after: float | None
    timeout: float
    max_restarts: int
    queue_timeout: float
    lease_namespace: str

    @classmethod
    def read(cls, params: Mapping[str, Any]) -> Request:
        state = params["state"]
        wanted = settings_from_options(params)
        trial = (
            None
            if lenient.is_blank(params["revert_after"])
            else lenient.seconds(params["revert_after"], "revert_after")
        )
        timeout = lenient.seconds(params["timeout"], "timeout")
        for option, value in (("revert_after", trial), ("timeout", timeout)):
            if value is not None and value < 1:
                raise lenient.invalid(option, params[option], "must be a second or more")
        if trial and state != "present":
            raise lenient.invalid("revert_after", params["revert_after"], "only goes with state: present")
        return cls(
            state=state,
            wanted=wanted if state == "present" else {},
            exclusive=state == "absent" or params["exclusive"],
            write_to=params["write_to"],
            allow=lenient.codes(params["allow"], "allow", GUARDS),
            revert_after=trial,
            timeout=timeout,
            max_restarts=lenient.integer(params["max_concurrent_restarts"], "max_concurrent_restarts", 0, 1000),
            queue_timeout=lenient.seconds(params["queue_timeout"], "queue_timeout"),
            lease_namespace=params["lease_namespace"],
        )


def run(task: Task, step: Step, inventory_name: str) -> dict[str, Any]:
    """Converge the node, starting over when another run got there first."""
    request = Request.read(task.params)
    ended_trial = False
    for rounds_left in reversed(range(ROUNDS)):
        seen = observe(task, step, inventory_name, request.timeout)
        try:
            if seen.facts.trial and request.state != "present":
                if task.check_mode:
                    return {**results.unchanged(seen), "changed": True, "restarted": True}
                _end_trial(seen, request, step)
                ended_trial = True
                continue
            result = results.unchanged(seen) if request.state == "no_trial" else _converge(task, seen, request, step)
        except EvictionError as error:
            if error.code == "node_busy" and rounds_left:
                continue
            raise EvictionError(error.code, f"{seen.name}: {error.message}", **error.details) from None
        return {**result, "changed": True, "restarted": True} if ended_trial else result
    raise EvictionError("node_busy", f"{inventory_name}: other runs keep starting trials on this node.")


def _converge(task: Task, seen: Observed, request: Request, step: Step) -> dict[str, Any]:
    planned = plan(seen, request.wanted, request.exclusive, request.write_to)
    brought = [each for each in planned.review.warnings if planned.changed and each not in seen.running.warnings]
    for finding in (*planned.warnings, *brought):
        task.warn(f"{seen.name}: {finding.message}")
    if trial := seen.facts.trial:
        return _during_trial(task, seen, request, planned, trial, step)
    if not planned.changed:
        result = results.planned(seen, planned)
        if result["pending_restart"]:
            task.warn(
                f"{seen.name}: the next restart of the kubelet will change {', '.join(result['pending_restart'])}."
            )
        if seen.edited_since_start and not seen.configz:
            task.warn(f"{seen.name}: the kubelet may not have read {', '.join(seen.edited_since_start)} yet.")
        return result

    stale, lifted = [], []
    if planned.restart:
        if seen.api and not seen.configz and seen.facts.uptime > CRASH_LOOP:
            raise EvictionError(
                "kubelet_unreachable",
                "The kubelet is running, but the API server cannot reach it, so no change could be verified.",
            )
        assessment = assess(seen, planned, step)
        stale, lifted = assessment.stale_checkpoints, enforce(assessment.guards, request.allow)
    for guard in lifted:
        task.warn(f"{seen.name}: allowed {guard.code}: {guard.message}")
    if request.revert_after:
        for finding in shrink_after_trial(seen.running.allocatable, planned.review.allocatable):
            task.warn(f"{seen.name}: {finding.message}")
    result = {**results.planned(seen, planned), "allowed": [guard.as_dict() for guard in lifted]}
    if task.check_mode:
        return result
    _apply(task, seen, request, planned, stale, step)
    if planned.restart:
        result["verified"] = "api" if seen.api else "process"
        if not seen.api:
            task.warn(f"{seen.name}: without cluster access, all that is verified is that the kubelet stays up.")
    return {**result, "trial_seconds_left": request.revert_after}


def _during_trial(
    task: Task, seen: Observed, request: Request, planned: Plan, trial: Mapping[str, Any], step: Step
) -> dict[str, Any]:
    """A trial ends by putting files back, which would also wipe out any change made meanwhile."""
    if planned.changed:
        raise EvictionError(
            "trial_in_progress",
            f"Trial settings are in force for another {trial['seconds_left']:.0f} s. Wait, end them with "
            "state: no_trial, or keep them by repeating that task without revert_after.",
        )
    tried = trial["note"]["wanted"]
    if request.revert_after or not list(entries(tried)) or unmet(tried, request.wanted):
        return results.planned(seen, planned)
    if not task.check_mode:
        step("confirm", subject=SUBJECT, id=trial["id"])
    return {**results.planned(seen, planned), "changed": True, "trial_seconds_left": None}


def _end_trial(seen: Observed, request: Request, step: Step) -> None:
    with _turn_to_restart(seen, request):
        outcome = step("roll_back", subject=SUBJECT, id=(seen.facts.trial or {})["id"], timeout=request.timeout)
    if not outcome["result"]["rolled_back"] or outcome["result"].get("recovered") is False:
        raise EvictionError("kubelet_failed", f"Ending the trial: {outcome['summary']}", **outcome["result"])


def _turn_to_restart(seen: Observed, request: Request) -> AbstractContextManager[bool]:
    """Holds one of the cluster's restart slots, if there is a limit. Yields whether it had to wait."""
    if not seen.api or not request.max_restarts:
        return nullcontext(False)
    # Imported here, as Ansible compiles what it imports on every run and most runs change nothing.
    from .._k8s.leases import restart_slot

    return restart_slot(
        seen.api, seen.name, request.max_restarts, seen.is_control_plane, request.lease_namespace, request.queue_timeout
    )


def _apply(task: Task, seen: Observed, request: Request, planned: Plan, stale: list[str], step: Step) -> None:
    from .verification import verify

    facts, unit_file = seen.facts, own_unit_file(seen.facts.unit)
    old, new = seen.running.settings, planned.review.settings
    change = {
        "changes": [
            *(_write(path, content) for path, content in planned.writes.items()),
            *(file_change(path, None, volatile=True) for path in stale),
        ],
        "expected": digests_of(facts),
        "service": _service(seen, planned) if planned.restart else None,
        "reload": unit_file in planned.writes or facts.needs_reload,
        "lift": cgroups_to_lift(old, new),
        "lift_on_undo": cgroups_to_lift(new, old),
        "prune": [OWN_CONFIG_DIR, os.path.dirname(OWN_CONFIG_DIR), os.path.dirname(unit_file)],
        "note": {"wanted": request.wanted},
    }
    api, node = (seen.api, seen.node) if planned.restart else (None, None)

    def check(restarted_at: float) -> None:
        if api and node:
            verify(api, node, planned.review, restarted_at, request.timeout)

    with _turn_to_restart(seen, request) if planned.restart else nullcontext(False) as had_to_wait:
        if had_to_wait:  # Pods came and went meanwhile.
            enforce(
                assess(Observed(seen.sources, seen.name, api, node, seen.configz), planned, step).guards, request.allow
            )
        transact(step, SUBJECT, change, request.timeout, check, request.revert_after)


def _write(path: str, content: bytes | None) -> dict[str, Any]:
    """An undo restores our own files in any case, but spares a later edit of the operator's files."""
    return file_change(path, content, mode=0o600 if path == RECORD else 0o644, force="headroom-eviction" in path)


def _service(seen: Observed, planned: Plan) -> dict[str, Any]:
    port = str(planned.after.setting("healthzPort", "--healthz-port", 10248))
    host = planned.after.setting("healthzBindAddress", "--healthz-bind-address", "127.0.0.1")
    return {
        "unit": seen.facts.unit,
        "healthz": None if port == "0" else ({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port),
        "settle": SETTLE_WITH_API if seen.api else SETTLE_ALONE,
        "supervised": seen.facts.supervised,
    }
