"""The one path of every change to a kubelet: note the pods, apply, verify, and look at the pods again."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ...module_utils._node.kubelet_facts import OWN_CONFIG_DIR, RECORD, own_unit_file
from .._k8s import nodes
from .._k8s.model.pod_losses import Loss
from .._k8s.task import Task
from .._node_action import Step, file_change, transact
from .._values.errors import EvictionError
from . import lost_pods, managed_files
from .change_options import ChangeOptions
from .end_trial import SUBJECT, Route, edited_by
from .guards import Assessment, assess, resets_probes, start_needs
from .model.admission import is_extended
from .model.guards import cgroups_to_lift, enforced_cgroups, with_driver
from .model.values import label, unmet
from .plan import Plan
from .results import settable
from .sources import digests_of
from .verification import verify

if TYPE_CHECKING:
    from ...module_utils._node.journal import Conditions, ServiceFields

#: How long a restarted kubelet must stay up. With the API, its own report of Ready is the stronger proof.
SETTLE_WITH_API, SETTLE_ALONE = 2.0, 8.0
#: How long the cluster gets to say whether a rollback would cost pods. The node waits little longer for it.
ROLLBACK_LOOK = 3.0
#: Lifting one of these accepts the loss of the pods that it foretells. Lifting another guard only lifts it.
_ACCEPT_LOSS = ("allocatable_below_requests", "allocatable_below_usage", "already_breached", "not_drained")
#: These foretell pods that may go in time, unlike the guards for those that a restart kills at once.
_GRADUAL = ("allocatable_below_usage", "already_breached", "not_drained")


@dataclass
class Restart:
    """Carries out a plan that the guards have passed. One that needs no restart only has its files written."""

    task: Task
    step: Step
    options: ChangeOptions
    route: Route
    _restarted_at: float | None = None

    def carry_out(self, assessment: Assessment) -> dict[str, Any]:
        """Return further keys of the task's result."""
        seen = self.route.seen
        if not self.route.plan.restart:
            self._apply(assessment)
            return {}
        self.task.limit(self.options.timeout)
        noted = lost_pods.note(seen.api, seen.name) if seen.api else None
        try:
            self._apply(assessment)
        except EvictionError as error:
            raise self._after_failure(error, noted) from None
        if noted is None:
            self._warn(
                "without cluster access, all that is verified is that the kubelet stays up. "
                "Its pods were not looked at, before or after the restart."
            )
            return {"verified": "process"}
        return {"verified": "api", "lost_pods": self._after_success(noted, assessment)}

    def _apply(self, assessment: Assessment) -> None:
        options, trial = self.options, self.route.seen.facts.trial
        change = self._change(assessment.stale_checkpoints)
        try:
            transact(self.step, SUBJECT, change, options.timeout, self._verify, options.revert_after, self._objections)
        except EvictionError as error:
            if error.code != "disk_full" or "rolled_back" in error.details or not (trial and self.route.only_undoes):
                raise
            self._undo_in_place(trial["id"])

    def _undo_in_place(self, trial: str) -> None:
        """End a trial on a full disk by the node's own undo, which only renames but cannot return to the trial."""
        judged = self.route.plan.restart
        undone = self.step("roll_back", subject=SUBJECT, id=trial, timeout=self.options.timeout, judged=judged)
        self.task.changed, self._restarted_at = True, undone["began"]
        if not undone["result"]["rolled_back"] or undone["result"].get("recovered") is False:
            details = {**undone["result"], "changed": True}
            raise EvictionError("kubelet_failed", f"Ending the trial: {undone['summary']}", **details)
        self._verify(undone["began"])

    def _verify(self, restarted_at: float) -> None:
        seen, planned = self.route.seen, self.route.plan
        self._restarted_at = restarted_at
        if planned.restart and seen.api and seen.node:
            verify(seen.api, seen.node, planned, restarted_at, self.options.timeout)

    def _objections(self) -> list[str] | None:
        """The pods that a rollback would kill, as the node has changed since it was judged. None if unknown."""
        seen = self.route.seen
        if not (seen.api and self.route.plan.restart):
            return None
        self.task.limit(ROLLBACK_LOOK)
        try:
            now = replace(seen, node=nodes.get_node(seen.api, seen.name))
            back = assess(now, Plan(seen.sources, seen.running, {}, True, []), self.step, again=True)
        except EvictionError:  # Often the very reason for the rollback.
            return None
        return [each.message for each in back.guards if back.doomed.get(each.code) and each.code not in _GRADUAL]

    def _losses(self, noted: lost_pods.Noted) -> list[Loss]:
        seen, timeout = self.route.seen, self.options.timeout
        self.task.limit(2 * timeout + lost_pods.patience(noted, timeout))
        if not (seen.api and self._restarted_at):
            return []
        return lost_pods.after_restart(seen.api, noted, self._restarted_at, timeout, resets_probes(seen))

    def _after_success(self, noted: lost_pods.Noted, assessment: Assessment) -> list[dict[str, str | None]]:
        """Fail if a pod was lost. The change stays: another restart would bring no pod back, and could cost more."""
        seconds = self.options.revert_after
        stays = f"The change stays in force{f' for the {seconds:g} s of its trial' if seconds else ''}."
        state = {"changed": True, "restarted": True, "rolled_back": False, "trial_seconds_left": seconds}
        try:
            losses = self._losses(noted)
        except EvictionError as error:
            raise EvictionError("pods_unverified", f"{error.message} {stays}", cause=error.message, **state) from None
        if self._unforeseen(losses, assessment):
            failure = lost_pods.failure(losses)
            details = {**failure.details, **state, "cause": failure.message}
            raise EvictionError(failure.code, f"{failure.message} {stays}", **details)
        if losses:
            self._warn(f"as allowed: {lost_pods.failure(losses).message}")
        return [loss.as_dict() for loss in losses]

    def _unforeseen(self, losses: list[Loss], assessment: Assessment) -> list[Loss]:
        """The losses that the operator has not accepted, by lifting the guard that foretold them."""
        if "pods_lost" in self.options.allow:
            return []
        foretold = {uid for code in _ACCEPT_LOSS for uid in assessment.doomed.get(code, ())}
        return [loss for loss in losses if loss.uid not in foretold]

    def _after_failure(self, error: EvictionError, noted: lost_pods.Noted | None) -> EvictionError:
        """Add to the failure of a change what it and its rollback did to the pods."""
        details = dict(error.details)
        self._restarted_at = details.pop("restarted_at", self._restarted_at)
        if "rolled_back" not in details:
            return error
        said = "Its pods were not looked at."
        if noted and details.get("recovered", True):
            try:
                losses = self._losses(noted)
            except EvictionError as again:
                said = again.message
            else:
                said = lost_pods.failure(losses).message if losses else "It has kept its pods."
                details["lost_pods"] = [loss.as_dict() for loss in losses]
                details["changed"] = details.get("changed", False) or bool(losses)
        return EvictionError(error.code, f"{error.message} {said}", **details)

    def _change(self, stale_checkpoints: list[str]) -> dict[str, Any]:
        """The arguments of `transaction.apply`."""
        seen, planned = self.route.seen, self.route.plan
        facts, unit_file = seen.facts, own_unit_file(seen.facts.unit)
        old, new = seen.running, planned.review
        return {
            "changes": [
                *(self._write(path, content) for path, content in planned.writes.items()),
                *(file_change(path, None, volatile=True) for path in stale_checkpoints),
            ],
            "expected": digests_of(facts),
            "service": self._service() if planned.restart else None,
            "conditions": self._conditions() if planned.restart else None,
            "replaces": facts.trial["id"] if facts.trial else None,
            "reload": unit_file in planned.writes or (planned.restart and facts.needs_reload),
            "lift": cgroups_to_lift(old.settings, new.settings, facts.host) if planned.restart else [],
            "lift_on_undo": cgroups_to_lift(new.settings, old.settings, facts.host) if planned.restart else [],
            "prune": [OWN_CONFIG_DIR, os.path.dirname(OWN_CONFIG_DIR), os.path.dirname(unit_file)],
            "note": {"wanted": self.options.wanted},
        }

    def _write(self, path: str, content: bytes | None) -> dict[str, Any]:
        """An undo restores our own files in any case, and takes only our values out of the operator's."""
        after = self.route.plan.after
        if edited_by(after, path):
            return file_change(path, content, implied=managed_files.implied_by(managed_files.read_record(after)))
        return file_change(path, content, mode=0o600 if path == RECORD else 0o644, force=True)

    def _service(self) -> ServiceFields:
        seen, after = self.route.seen, self.route.plan.after
        port = str(after.setting("healthzPort", "--healthz-port", 10248))
        host = after.setting("healthzBindAddress", "--healthz-bind-address", "127.0.0.1")
        return {
            "unit": seen.facts.unit,
            "healthz": None if port == "0" else ({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port),
            "settle": SETTLE_WITH_API if seen.api else SETTLE_ALONE,
            "supervised": seen.facts.supervised,
            "log_file": seen.facts.log_file,
        }

    def _conditions(self) -> Conditions:
        seen, facts = self.route.seen, self.route.seen.facts
        old, new = seen.running, self.route.plan.review
        offered = (seen.node or {}).get("status", {}).get("allocatable", {})
        return {
            "objections": self._objections_to_previous_files(),
            "watched": seen.sources.startup(),
            "host": start_needs(seen.sources, seen.configz),
            "cgroups": list(enforced_cgroups(with_driver(old.settings, facts.host))) if old.starts else [],
            "shrinks": any(amount < new.allocatable.get(name, 0) for name, amount in old.allocatable.items()),
            "pods_folder": f"{facts.root_dir}/pods",
            "node": seen.name,
            "kubeconfig": seen.facts.kubeconfig,
            "extended_resources": {name: amount for name, amount in offered.items() if is_extended(name)},
        }

    def _objections_to_previous_files(self) -> list[str]:
        """A change may repair the files that it found, or override an edit in them that no kubelet has read."""
        seen = self.route.seen
        if not seen.on_disk.starts:
            return [f"The kubelet would not start on the previous files. {seen.on_disk.errors[0].message}"]
        previous = settable(seen.on_disk)
        known = (seen.running.settings, self.route.plan.review.settings)
        unread = [label(*each[:2]) for each in unmet(previous, known[0]) if each in unmet(previous, known[1])]
        return [f"A restart would also bring in an edit of {', '.join(unread)} that was never read."] if unread else []

    def _warn(self, message: str) -> None:
        self.task.warn(f"{self.route.seen.name}: {message}")
