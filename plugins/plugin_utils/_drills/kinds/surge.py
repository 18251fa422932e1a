"""Kind ``surge``: memory grows at a stated rate, and the kubelet has to evict before the kernel kills."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..._k8s import paths
from ..._k8s.waiting import Deadline, poll, within
from ..._values.errors import EvictionError, Finding
from ..._values.quantity import approximate_bytes
from ..hogs import Hog
from ..model import pressure, surge
from ..model.verdicts import EVICTED, Judgement
from .memory import MemoryDrill

_LOG_SECONDS = 2
#: A kubelet on a node without memory answers late, and so may its word of a kill come.
_ANSWER_SECONDS = 4
_REPORT_SECONDS = 10


class SurgeDrill(MemoryDrill):
    """No threshold is ever staged, as the point is to test the node's own."""

    timeout = 180
    surge: surge.Surge

    def hog(self) -> Hog:
        return Hog(self.resource, self.cap, rate=self.drill.settings.rate)

    def look(self) -> None:
        drill = self.drill
        if drill.expect == "survives":
            raise EvictionError("invalid_option", "No pod survives a surge, so expect cannot be survives.")
        if drill.node["spec"].get("providerID", "").startswith("kind://"):
            text = "A kind node is a container, so a surge would use up its host's memory. Drill one of lab_machines."
            raise EvictionError("unsupported_node", text)
        super().look()
        self.surge = surge.plan(self.limits, self.observed, drill.settings.rate, self.cap)
        self.record(self.surge.limit)
        drill.staged = pressure.is_staged(self.config)

    def plan_hog(self) -> list[Finding]:
        if not self.drill.settings.timeout:
            self.drill.timeout += self.surge.seconds
        return self.risks(self.surge.limit)

    def choose_trial(self, always: bool) -> tuple[dict[str, Any], list[Finding]]:
        return self.as_configured()

    def run(self) -> Judgement:
        drill = self.drill
        self.start()
        drill.guard(self.risks(self.surge.limit))
        watch, earlier = self.watch(), self._kernel_kills()
        try:
            reports = self._grow()
            if drill.probes.fates["hog"].outcome == EVICTED:
                self.watch_next_round(self.surge.limit, watch)
            elif drill.probes.fates["hog"].ended:
                poll(lambda: self._kernel_kills().keys() - earlier.keys(), Deadline(_REPORT_SECONDS), 1)
            kills = [message for key, message in self._kernel_kills().items() if key not in earlier]
            judgement = self._weigh(reports, kills)
            drill.dismiss()
            return judgement.unless(self.recover(watch))
        finally:
            drill.evidence.update(watch.evidence())

    def _grow(self) -> list[tuple[float, int]]:
        """Let the hog run until a probe ends, and return its reports. The log goes with it, so it is read meanwhile."""
        drill, lead = self.drill, self.surge.lead
        rate = approximate_bytes(self.surge.rate)
        drill.begin(f"Asked the hog for {approximate_bytes(lead)}, and then for {rate} more a second")
        drill.probes.grow("hog", lead)
        reports: list[tuple[float, int]] = []
        deadline = Deadline(drill.timeout)
        while not drill.settled(drill.probes.look(), self.targets) and not deadline.expired:
            with suppress(EvictionError), within(Deadline(_ANSWER_SECONDS)):
                reports = max(reports, surge.progress(drill.api.text(drill.probes.path("hog", "log"))), key=len)
            deadline.sleep(_LOG_SECONDS)
        return reports

    def _weigh(self, reports: list[tuple[float, int]], kills: list[str]) -> Judgement:
        drill, planned = self.drill, self.surge
        judgement = surge.judge(planned, drill.probes.fates["hog"], drill.judge(self.targets), reports, kills)
        drill.evidence["taken"] = reports[-1][1] if reports else 0
        drill.evidence["surge"] = {
            "rate": planned.rate,
            "rate_reached": surge.rate_reached(reports),
            "rate_withstood": planned.withstood,
            "margin": planned.margin,
            "kernel_kills": kills,
        }
        if not judgement.failure and planned.withstood < planned.rate:
            text = f"Node {drill.node_name} passed by luck, as the kubelet happened to look in time."
            drill.warn(Finding("margin_too_thin", f"{text} {surge.remedy(planned)}"))
        return judgement

    def _kernel_kills(self) -> dict[tuple[str, int], str]:
        """The kubelet's events are the only word of a killed process that is in no pod."""
        query = {"fieldSelector": f"reason=SystemOOM,involvedObject.name={self.drill.node_name}"}
        return {
            (event["metadata"]["uid"], event.get("count", 1)): event.get("message", "").strip()
            for event in self.drill.api.items(paths.resource("v1", "events"), query)
        }
