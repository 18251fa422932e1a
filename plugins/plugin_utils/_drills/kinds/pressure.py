"""The half of a pressure drill that acts: grow a hog past the limit, judge the eviction, see the node recover."""

from __future__ import annotations

from collections.abc import Mapping

from ..._k8s import nodes
from ..._k8s.waiting import Deadline, poll, wait_for
from ..._kubelet.model import signals
from ..._kubelet.model.reaction import ROUND_SECONDS
from ..._kubelet.model.signals import describe_amount
from ..._values.errors import Finding
from ..hogs import Hog
from ..manifests import Probe
from ..model import pressure, workload
from ..model.pressure import HogSize, Limit
from ..model.verdicts import EVICTED, Cause, Fate, Judgement, off_schedule
from ..signal_watch import SignalWatch
from .pressure_plan import PressurePlan

_WORDS = {"memory": "memory", "disk": "ephemeral-storage", "inodes": "inodes", "pids": "pids"}
_FRESH_SECONDS = 15  # by when the kubelet's figures show what the hog has taken
_ROUND_SECONDS = ROUND_SECONDS + 2
_FORGETTING_SECONDS = 2 * _ROUND_SECONDS  # one round for the figures, and as long again for the Node's status
_RECOVERY_SECONDS = 60


class PressureDrill(PressurePlan):
    """The hog starts empty, so that it ranks first and the guards hold before there is any pressure."""

    def hog(self) -> Hog:
        """Return the hog's program."""
        return Hog(self.resource, self.cap)

    def probes(self) -> list[Probe]:
        """Return the pods. The control outranks only the hog, so that it is the next to go rather than a real pod."""
        return [Probe("hog", self.hog(), priority=0, grace=1), Probe("control", priority=1, grace=1)]

    def preload(self, size: int) -> int:
        """Let other probes take a part of ``size`` before the hog grows, and return how much."""
        return 0

    def await_figures(self, role: str, least: int = 1) -> None:
        """Wait until the kubelet would rank a hog by its priority, or the hog has ended."""
        drill = self.drill

        def seen() -> bool:
            summary = nodes.stats_summary(drill.api, drill.node_name)
            ranked = workload.seen_over_request(self.signal, drill.probes.pods[role], summary, least)
            return ranked or drill.probes.look()[role].ended

        what = f"the kubelet to measure the {role} pod"
        wait_for(seen, Deadline(drill.settings.start_timeout), what, interval=1, code="signal_unavailable")

    def start_probes(self) -> None:
        """Create the pods, and wait until they run."""
        self.drill.start(*self.probes())

    def start(self) -> None:
        """Start the probes, and look at the node with them on it."""
        self.drill.keep_pods_away()
        self.start_probes()
        self.await_figures("hog")
        self.look()

    def watch(self) -> SignalWatch:
        """Begin to follow the signal and its condition."""
        drill = self.drill
        return SignalWatch(drill.api, drill.node_name, self.signal, self.observed[self.signal].available, drill.note)

    @property
    def targets(self) -> dict[str, Cause]:
        """The hog, with the trace that its eviction has to leave."""
        return {"hog": Cause("the kubelet", "TerminationByKubelet", f"low on resource: {_WORDS[self.resource]}")}

    def run(self) -> Judgement:
        drill = self.drill
        self.start()
        sized = self.size_hog()
        drill.guard(self.risks(sized.limit if sized else None))
        watch, targets = self.watch(), self.targets
        try:
            self._press(sized, watch, targets)
            if sized and drill.probes.fates["hog"].outcome == EVICTED:
                self.watch_next_round(sized.limit, watch)
            judgement = self._judge(sized, watch, targets)
            drill.dismiss()
            judgement = judgement.unless(self.recover(watch))
        finally:
            drill.evidence.update(watch.evidence())
        return judgement

    def _press(self, sized: HogSize | None, watch: SignalWatch, targets: Mapping[str, Cause]) -> None:
        """Hold the pressure until the verdict is settled, making up for whatever others free meanwhile."""
        drill = self.drill
        size = sized.total if sized else min(self.cap, self.limits[0].distance // 2)
        others = self.preload(size)
        goal = f" to pass {sized.limit.name}{' (staged)' if drill.staged else ''}" if sized else ""
        drill.begin(f"Asked the hog for {describe_amount(self.signal, size - others)}{goal}")
        drill.evidence["taken"] = 0
        if not drill.probes.fates["hog"].ended:
            drill.probes.grow("hog", size - others)
        deadline, stale = Deadline(drill.timeout), None
        while not drill.settled(drill.probes.look(), targets) and not deadline.expired:
            watch.read()
            if stale is None and drill.probes.holds("hog", size - others):
                stale, drill.evidence["taken"] = Deadline(_FRESH_SECONDS), size
                drill.note(f"Holding {describe_amount(self.signal, size)}")
                if drill.expect == "survives":
                    deadline = Deadline(drill.timeout)
            elif sized and stale and stale.expired and drill.expect == "evicted":
                short = watch.samples[-1] - sized.limit.amount
                if short >= 0 and size < self.cap:
                    size, stale = min(self.cap, size + short + sized.overshoot), None
                    drill.probes.grow("hog", size - others)
            deadline.sleep(0.5)

    def watch_next_round(self, limit: Limit, watch: SignalWatch) -> None:
        """The control has survived only once the kubelet has looked again and found enough."""

        def relieved(fates: Mapping[str, Fate]) -> bool:
            watch.read()
            if any(fate.ended for role, fate in fates.items() if role != "hog"):
                return True
            if watch.was_pressed and not watch.pressed:
                return True
            return round_over.expired and watch.samples[-1] >= limit.amount + limit.reclaim

        round_over = Deadline(_ROUND_SECONDS)
        self.drill.until(relieved, 3 * _ROUND_SECONDS)

    def _judge(self, sized: HogSize | None, watch: SignalWatch, targets: Mapping[str, Cause]) -> Judgement:
        drill = self.drill
        judgement = drill.judge(targets)
        if judgement.verdict == "survived" and (not judgement.failure or judgement.failure.code == "not_evicted"):
            return Judgement("survived", self._unreached(sized, watch) or judgement.failure, judgement.summary)
        if sized is None or judgement.failure:
            return judgement
        limit = sized.limit
        counted = drill.evidence["kubelet_evictions"] = watch.evictions()
        # The containerfs signals are copies of the nodefs or imagefs ones, and may get the credit.
        if counted and not any(name == self.signal or name.startswith("containerfs.") for name in counted):
            text = f"The hog was evicted for {', '.join(counted)}, not for {self.signal}."
            return Judgement(EVICTED, Finding("wrong_cause", text))
        if pressure.condition_must_show(limit, self.config) and not watch.was_pressed:
            text = f"The hog was evicted, but the node never reported {watch.condition}."
            return Judgement(EVICTED, Finding("condition_not_reported", text))
        staged = ", staged for the drill" if drill.staged else ""
        early = off_schedule("hog", drill.probes.ended_at["hog"], limit.grace, None)
        return Judgement(EVICTED, early, f"{judgement.summary} The hog had passed {limit.name}{staged}.")

    def _unreached(self, sized: HogSize | None, watch: SignalWatch) -> Finding | None:
        """A hog that never got there says nothing about eviction, either way."""
        if not self.drill.evidence["taken"]:
            return Finding("threshold_not_reached", "The hog did not reach its size in time. Raise timeout.")
        if sized is None or watch.was_pressed or min(watch.samples) < sized.limit.amount:
            return None
        taken = describe_amount(self.signal, self.drill.evidence["taken"])
        freed = "deleted images or other users" if signals.CONDITIONS[self.signal] == "DiskPressure" else "others"
        text = (
            f"The hog took {taken}, yet the node did not pass {sized.limit.name}: {freed} freed as much. Raise the cap."
        )
        return Finding("threshold_not_reached", text)

    def recover(self, watch: SignalWatch) -> Finding | None:
        """Wait until the condition and its taint have cleared, and the kubelet's figures no longer count a hog.

        After an eviction the drill has already seen the next round. A hog that went in any other way stays in the
        figures for a while and may still raise the condition, so the next drill or change would be refused.
        """

        def clear() -> bool:
            watch.read()
            return watch.clear and forgotten.expired

        all_evicted = all(fate.outcome == EVICTED for fate in self.drill.probes.hog_fates)
        forgotten = Deadline(0 if all_evicted else _FORGETTING_SECONDS)
        deadline = Deadline(float(pressure.transition_period(self.config)) + _RECOVERY_SECONDS)
        if poll(clear, deadline, 1):
            return None
        text = f"The node still has {watch.condition} or its taint, {deadline.seconds:.0f} s after the hog has gone."
        return Finding("not_recovered", text)
