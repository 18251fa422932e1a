"""Kind ``taint``: a NoExecute taint removes an intolerant pod at once and a timed one on time, and keeps a third."""

from __future__ import annotations

from ..._k8s import paths
from ..._k8s.model.taints import NO_EXECUTE, format_taint
from ..._taint_controller.info import is_enabled
from ..._taints.tainting import timestamp
from ..._values.errors import EvictionError, Finding
from .. import marks
from ..drill import Drill
from ..manifests import Probe
from ..model import workload
from ..model.verdicts import EVICTED, Cause, Judgement, off_schedule
from .base import Kind

_CAUSE = Cause("the taint eviction controller", "DeletionByTaintManager")
_TARGETS = {"intolerant": _CAUSE, "timed": _CAUSE}
_SLACK_SECONDS = 15


class TaintDrill(Kind):
    """The taint is the drill's own, and is on the node only until the verdict is in."""

    exclusive = True

    def __init__(self, drill: Drill) -> None:
        self.toleration = drill.settings.toleration_seconds
        self.timeout, self.survival = self.toleration + 25, self.toleration + 10
        super().__init__(drill)
        self.taint = {"key": marks.DRILL, "value": drill.id, "effect": NO_EXECUTE}

    def plan(self) -> list[Finding]:
        drill = self.drill
        if drill.timeout <= self.toleration:
            raise EvictionError("invalid_value", f"timeout must exceed toleration_seconds, {self.toleration} s.")
        if any(taint["key"] == marks.DRILL for taint in drill.node["spec"].get("taints") or ()):
            raise EvictionError(
                "drill_in_progress",
                "The node has another drill's taint. If that job was cancelled, run the playbook cleanup.",
            )
        return workload.hit_by_taint(drill.workload(), self.taint)

    def run(self) -> Judgement:
        drill = self.drill
        drill.keep_pods_away()
        drill.start(Probe("intolerant", tolerates=False), Probe("timed", tolerates=self.toleration), Probe("control"))
        drill.guard(workload.hit_by_taint(drill.workload(), self.taint))
        drill.evidence["taint"] = format_taint(self.taint)
        drill.begin(f"Tainted the node with {drill.evidence['taint']}")
        try:
            drill.taint({**self.taint, "timeAdded": timestamp()})
            fates = drill.until(lambda fates: drill.settled(fates, _TARGETS))
            judgement = drill.judge(_TARGETS)
        finally:
            drill.api.update(paths.nodes(drill.node_name), lambda node: marks.untaint(node, drill.id))
            drill.note("Removed the taint")
        if judgement.failure and judgement.failure.code == "not_evicted":
            return Judgement(judgement.verdict, self._explain(judgement.failure))
        for role, due in (("intolerant", 0), ("timed", self.toleration)):
            if fates[role].outcome == EVICTED:
                judgement = judgement.unless(off_schedule(role, drill.probes.ended_at[role], due, _SLACK_SECONDS))
        return judgement

    def _explain(self, failure: Finding) -> Finding:
        enabled = is_enabled(self.drill.api)
        if enabled is False:
            return Finding(
                "controller_off",
                f"{failure.message} It is switched off; switch it on with headroom.eviction.taint_eviction_controller.",
            )
        hint = "It is switched on, so look at its log." if enabled else "This control plane hides whether it is on."
        return Finding(failure.code, f"{failure.message} {hint}")
