"""The module kubelet_eviction: observe, plan, guard. Every restart that it decides on goes through `restart`."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from ...module_utils._node.kubelet_facts import LOCATION_OPTIONS
from .. import _option_types as option_types
from .._k8s.task import Task
from .._node_action import Step
from .._values.errors import EvictionError, Finding, enforce
from . import end_trial, managed_files, results
from .change_options import ChangeOptions
from .end_trial import SUBJECT, Route
from .guards import Assessment, assess
from .model.guards import GUARDS, shrink_after_trial
from .model.managers import managed
from .model.values import entries, unmet
from .observation import Observed, observe
from .plan import Plan, plan
from .setting_types import SETTINGS

ARGUMENT_SPEC: dict[str, Any] = {
    **SETTINGS,
    **LOCATION_OPTIONS,
    "state": {"type": "str", "choices": ["present", "absent", "no_trial"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "revert_after": option_types.text(),
    "allow": option_types.some_of(GUARDS),
    "assume_drained": {"type": "bool", "default": False},
    "write_to": {"type": "str", "choices": ["auto", "drop_in", "config_file"], "default": "auto"},
    "timeout": option_types.text(default="90"),
    "max_concurrent_restarts": option_types.integer(default=5),
    "queue_timeout": option_types.text(default="600"),
    "lease_namespace": {"type": "str", "default": "default"},
}

#: A kubelet that has run for longer than this is not crash-looping.
CRASH_LOOP = 60
ROUNDS = 7
_CHECKPOINT_GUARDS = ("cpu_manager_checkpoint", "memory_manager_checkpoint")


def run(task: Task, step: Step, inventory_name: str) -> dict[str, Any]:
    """Converge the node. Whenever it may have moved on, as during a wait for a slot, look at it afresh."""
    options = ChangeOptions.read(task.params, task.writer)
    if options.assume_drained and not task.check_mode:
        raise EvictionError("invalid_option", "assume_drained is for check mode. A real change goes by the real pods.")
    with ExitStack() as held:
        change = _Change(task, step, options, held)
        for rounds_left in reversed(range(ROUNDS)):
            task.limit(options.timeout)
            seen = observe(task, step, inventory_name, options.timeout)
            try:
                if result := change.attempt(seen):
                    return {**result, **change.done}
            except EvictionError as error:
                if error.code != "node_busy" or not rounds_left:
                    details = {"cause": error.message, **error.details, **({"changed": True} if change.done else {})}
                    raise EvictionError(error.code, f"{seen.name}: {error.message}", **details) from None
    raise EvictionError("node_busy", f"{inventory_name}: other runs keep changing this node.")


class _Change:
    def __init__(self, task: Task, step: Step, options: ChangeOptions, held: ExitStack) -> None:
        self._task, self._step, self._options, self._held = task, step, options, held
        self._has_slot = False
        #: The keys of the result that earlier attempts have made true.
        self.done: dict[str, bool] = {}

    def attempt(self, seen: Observed) -> dict[str, Any] | None:
        """The task's result, or None if the node has to be observed again."""
        if self._options.formulas:
            self._options = self._options.sized(seen.size)
        options, trial = self._options, seen.facts.trial
        is_open = end_trial.is_open(seen, options)
        if trial and trial.get("stopped") and (trial["suspends"] or not is_open):
            self._warn(seen, "the node's undo service was not running.")
            self.done["changed"] = True
            if not self._task.check_mode:
                self._step("rearm", subject=SUBJECT)
                return None
        if is_open and options.revert_after and not self._task.check_mode:
            # A trial returns to the files that it found, so these must not be those of another.
            ending = replace(options, state="no_trial", wanted={}, exclusive=False, revert_after=None)
            if ended := self._follow(end_trial.route(seen, ending, self._step), ending):
                self.done.update({key: True for key in ("changed", "restarted") if ended[key]})
            return None
        if is_open:
            return self._follow(end_trial.route(seen, options, self._step), options)
        if options.state == "no_trial":
            return results.unchanged(seen)
        planned = plan(seen, options.wanted, options.exclusive, options.write_to, options.writer)
        return self._during_trial(seen, planned) if trial else self._follow(Route(seen, planned), options)

    def _follow(self, route: Route, options: ChangeOptions) -> dict[str, Any] | None:
        seen, planned = route.seen, route.plan
        self._warn_of(seen, planned)
        result = results.planned(seen, planned)
        if not route.changed:
            if result["pending_restart"]:
                self._warn(seen, f"the next restart of the kubelet will change {', '.join(result['pending_restart'])}.")
            if seen.edited_since_start and not seen.configz:
                self._warn(seen, f"the kubelet may not have read {', '.join(seen.edited_since_start)} yet.")
            return result

        assessment, lifted = self._judge(route) if planned.restart else (Assessment([], []), [])
        if planned.restart and not self._task.check_mode and self._waits_for_slot(seen):
            return None
        for guard in lifted:
            self._warn(seen, f"allowed {guard.code}: {guard.message}")
        if options.revert_after:
            for finding in shrink_after_trial(seen.running.allocatable, planned.review.allocatable):
                self._warn(seen, finding.message)
        result.update(changed=True, allowed=[guard.as_dict() for guard in lifted])
        result["owned_before"] = None if route.settles else results.owned(seen.sources)
        result["unready_workloads"] = list(assessment.unready_workloads)
        result["claims_before"] = managed_files.claims_in(seen.sources)
        result["owned_after"] = results.owned(planned.after)
        if not self._task.check_mode:
            # Imported here, as Ansible compiles what it imports on every run and most runs change nothing.
            from .restart import Restart

            result.update(Restart(self._task, self._step, options, route).carry_out(assessment))
        return {**result, "trial_seconds_left": None if self._task.check_mode else options.revert_after}

    def _judge(self, route: Route) -> tuple[Assessment, list[Finding]]:
        """Refuse a restart that a guard speaks against. Also returns the guards that were lifted."""
        seen = route.seen
        if seen.api and not seen.reachable and seen.facts.uptime > CRASH_LOOP:
            raise EvictionError(
                "kubelet_unreachable",
                "The kubelet is running, but the API server cannot reach it, so no change could be verified.",
            )
        assessment = assess(seen, route.plan, self._step, drained=self._options.assume_drained)
        # Whoever let a trial reset a checkpoint has agreed to its end doing the same. `not_drained` still holds.
        agreed = _CHECKPOINT_GUARDS if route.only_undoes else ()
        guards = [each for each in assessment.guards if each.code not in agreed]
        return assessment, enforce(guards, self._options.allow, self._task.prefix)

    def _waits_for_slot(self, seen: Observed) -> bool:
        """Take one of the cluster's restart slots for the rest of the task, and say whether that took a wait."""
        options = self._options
        if self._has_slot or not seen.api or not options.max_restarts:
            return False
        from .._k8s.leases import restart_slot

        where = (seen.is_control_plane, options.lease_namespace, options.queue_timeout)
        waited = self._held.enter_context(restart_slot(seen.api, seen.name, options.max_restarts, *where))
        self._has_slot = True
        return waited

    def _during_trial(self, seen: Observed, planned: Plan) -> dict[str, Any]:
        """A trial ends by putting files back, which would also wipe out any change made meanwhile."""
        options, trial = self._options, seen.facts.trial or {}
        self._warn_of(seen, planned)
        if planned.only_claims:  # The next run records them.
            planned = replace(planned, after=seen.sources, writes={})
        if planned.changed:
            raise EvictionError(
                "trial_in_progress",
                f"Trial settings are in force for another {trial['seconds_left']:.0f} s. Wait, end them with "
                "state: no_trial, or keep them by repeating that task without revert_after.",
            )
        tried = trial["note"]["wanted"]
        if options.revert_after or not list(entries(tried)) or unmet(tried, options.wanted):
            return results.planned(seen, planned)
        if not self._task.check_mode:
            self._step("confirm", subject=SUBJECT, id=trial["id"])
        return {**results.planned(seen, planned), "changed": True, "trial_seconds_left": None}

    def _warn_of(self, seen: Observed, planned: Plan) -> None:
        """Warn of what the plan brings that is unwise."""
        brought: list[Finding] = []
        if planned.changed:
            old, new = (seen.warnings_of(each) if each.starts else [] for each in (seen.running, planned.review))
            brought = [each for each in new if each not in old]
            if planned.wanted and not self._options.revert_after:
                brought += managed(seen.node or {})
        for finding in (*planned.warnings, *brought):
            self._task.advise(finding, seen.name)

    def _warn(self, seen: Observed, message: str) -> None:
        self._task.warn(f"{seen.name}: {message}")
