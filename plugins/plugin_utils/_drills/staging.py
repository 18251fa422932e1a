"""One drill of role verify: work out what to stage, stage it as a trial, drill, and end the trial.

Both restarts are tasks of ``kubelet_eviction``, so they are guarded and checked like any other.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .._k8s.model.pod_losses import Loss
from .._values.errors import EvictionError, Finding
from .kinds.pressure_plan import PressurePlan
from .kinds.registry import KINDS
from .model import workload
from .model.results import DrillResult, add_failure, kept

Result = Mapping[str, Any]

UNREACHABLE = "host_unreachable"
#: The restart took place although the task failed.
_RESTARTED = ("pods_lost", "pods_unverified")


def may_stage(kind: str, staging: str) -> bool:
    """Only staging needs the host itself."""
    return staging != "never" and issubclass(KINDS[kind], PressurePlan)


@dataclass(frozen=True)
class NodeDrills:
    """The drills of one node. ``call`` runs a module by its name, and returns even a failure as a result."""

    call: Callable[[str, dict[str, Any]], Result]
    #: Notes the node's pods, and returns a function that tells which have been lost since.
    watch: Callable[[], Callable[[], list[Loss]]]
    check_options: Mapping[str, Any]
    kubelet_options: Mapping[str, Any]
    #: ``auto``, ``always`` or ``never``.
    staging: str
    check_mode: bool

    def run(self, kind: str) -> DrillResult:
        """Return the drill's result, whatever it is."""
        if not may_stage(kind, self.staging):
            return self._drill(kind)
        proposal = self.call("eviction_check", {**self.check_options, "kind": kind, "propose_staging": self.staging})
        if proposal.get("failed") or proposal.get("skipped"):
            return self._kept(kind, proposal)
        try:
            result = self._on_trial(kind, proposal) if proposal["staging"] else self._drill(kind)
        except EvictionError as error:
            result = self._kept(kind, error.as_result())
        result["findings"][:0] = [each for each in proposal["findings"] if each not in result["findings"]]
        return result

    def _drill(self, kind: str) -> DrillResult:
        return self._kept(kind, self.call("eviction_check", {**self.check_options, "kind": kind}))

    def _kept(self, kind: str, outcome: Result) -> DrillResult:
        return kept(kind, self.check_options["node"], self.check_options["expect"], outcome)

    def _on_trial(self, kind: str, proposal: Result) -> DrillResult:
        settings, losses = proposal["staging"], self.watch()
        trial = self.call("kubelet_eviction", {**self.kubelet_options, **settings})
        began = not self.check_mode and (trial.get("changed") or trial.get("code") in _RESTARTED)
        try:
            if trial.get("failed"):
                result = self._without_trial(kind, trial, needed=bool(proposal["staging_needed"] or began))
            elif self.check_mode and proposal["staged"]:
                message = f"The drill would run with these trial settings: {json.dumps(settings)}"
                result = self._kept(kind, {"skipped": True, "staged": True, "msg": message})
            else:
                result = self._drill(kind)
        finally:
            ended = self.call("kubelet_eviction", {**self.kubelet_options, "state": "no_trial"}) if began else {}
        if ended.get("code") in _RESTARTED:
            add_failure(result, ended["code"], f"Ending the trial: {ended['msg']}")
            result["lost_pods"] = [*result.get("lost_pods", ()), *ended.get("lost_pods", ())]
        elif ended.get("failed"):
            text = f"The trial settings could not be ended, and expire within {settings['revert_after']} s"
            add_failure(result, "trial_not_ended", f"{text}: {ended['msg']}")
        if began:
            self._add_losses(result, losses)
        return result

    def _without_trial(self, kind: str, trial: Result, needed: bool) -> DrillResult:
        """A drill whose threshold is within reach can do without its trial."""
        cause = str(trial.get("msg", "")).strip()
        if not needed and (trial.get("code") in (UNREACHABLE, "trial_in_progress") or trial.get("guards")):
            result = self._drill(kind)
            text = f"The kubelet was not restarted, so the pressure taint stayed for its transition period. {cause}"
            result["findings"].append(Finding("transition_not_shortened", text).as_dict())
            return result
        if trial.get("code") == UNREACHABLE:
            message = f"The drill needs trial settings, but the host cannot be reached: {cause} "
            message += "With verify_staging=never, drills need only the API."
        else:
            message = f"The {kind} drill did not run, as staging its threshold failed. {cause}"
        lost = {"lost_pods": trial["lost_pods"]} if "lost_pods" in trial else {}
        return self._kept(kind, {"failed": True, "code": trial.get("code", "failed"), "msg": message, **lost})

    def _add_losses(self, result: DrillResult, losses: Callable[[], list[Loss]]) -> None:
        """Each step looks at the pods by itself. This also covers the time between the steps."""
        named = {each["uid"] for each in result.get("lost_pods", ())}
        try:
            more = [loss for loss in losses() if loss.uid not in named]
        except EvictionError as error:
            add_failure(result, error.code, f"Whether the node has kept its pods is unknown: {error.message}")
            return
        failure, warning = workload.weigh(more, self.check_options["allow"])
        if more:
            result["lost_pods"] = [*result.get("lost_pods", ()), *(loss.as_dict() for loss in more)]
        if failure:
            add_failure(result, failure.code, failure.message)
        if warning:
            result["findings"].append(warning.as_dict())
