"""The half of a pressure drill that only looks: what the hog has to pass, who is at risk, and what to stage."""

from __future__ import annotations

from typing import Any

from ..._k8s import nodes
from ..._k8s.api import Object
from ..._k8s.model.nodes import has_condition
from ..._k8s.model.pods import amounts, is_terminating
from ..._k8s.waiting import Deadline, poll
from ..._kubelet.model import ranking, signals
from ..._kubelet.model.supply import supply_of
from ..._values.errors import EvictionError, Finding
from ..model import pressure, workload
from ..model.pressure import HogSize, Limit
from .base import Kind

_STATS_SECONDS = 20
_LEAVING_SECONDS = 35
_OLD_LIMIT_SECONDS = 6  # cAdvisor reads a cgroup's limit again once its copy is 5 s old
_BEARABLE_TRANSITION = 60
_POD_GRACE_SECONDS = 10


class PressurePlan(Kind):
    """A subclass names its ``signal``, and the ``resource`` that a hog takes to lower it."""

    exclusive = True
    timeout = 90
    signal: str
    resource: str

    config: Object
    summary: Object
    observed: dict[str, signals.Observation]
    workload: list[Object]
    limits: list[Limit]

    @property
    def cap(self) -> int:
        """The most that the hog may take."""
        return self.drill.settings.caps[self.resource]

    def look(self) -> None:
        """Read the kubelet's settings and figures.

        A pod without figures is the kubelet's first victim, so new pods get a moment to acquire them.
        A kubelet that has just restarted may still report the pods' memory limit from before.
        """
        api, node = self.drill.api, self.drill.node_name
        if workload.AT_RISK not in self.drill.settings.allow:
            self._require_drained()
        self.config = nodes.configz(api, node)
        memory, renewed = amounts(self.drill.node["status"]["capacity"])["memory"], Deadline(_OLD_LIMIT_SECONDS)

        def complete() -> bool:
            may_be_old = not renewed.expired
            self.workload, self.summary = self.drill.workload(), nodes.stats_summary(api, node)
            self.observed = supply_of(self.drill.node, self.config, self.summary)
            if may_be_old and pressure.has_old_pods_limit(self.config, memory, self.observed):
                return False
            pods = [*self.workload, *self.drill.probes.pods.values()]
            order = ranking.victims(self.signal, pods, self.summary, self.drill.minor)
            return self.signal in self.observed and all(entry.usage is not None for entry in order)

        poll(complete, Deadline(_STATS_SECONDS), 1)
        self.limits = pressure.limits(self.signal, self.config, self.observed)
        self._refuse_pressure(nodes.get_node(api, node))

    def _require_drained(self) -> None:
        """Pods that are being deleted get a moment to go."""

        def none_is_awaited() -> bool:
            self.workload = self.drill.workload()
            staying = [pod for pod in self.workload if not is_terminating(pod)]
            return bool(workload.not_drained(staying)) or not workload.not_drained(self.workload)

        poll(none_is_awaited, Deadline(_LEAVING_SECONDS), 1)
        self.drill.guard(workload.not_drained(self.workload))

    def _refuse_pressure(self, node: Object) -> None:
        raised = [name for name in dict.fromkeys(signals.CONDITIONS.values()) if has_condition(node, name)]
        if raised or self.limits[0].distance <= 0:
            state = f"reports {' and '.join(raised)}" if raised else f"is past {self.limits[0].name}"
            raise EvictionError("already_breached", f"The node already {state}. Drill it once that has passed.")

    def limit(self) -> Limit | None:
        """Return what the hog has to cross. Without a threshold, only surviving can be shown."""
        limit = pressure.first_threshold(self.signal, self.limits)
        if limit is None and self.drill.expect == "evicted":
            raise EvictionError("threshold_disabled", self.unprotected())
        return limit

    def unprotected(self) -> str:
        """Say what follows from having no threshold."""
        return f"The kubelet has no threshold for {self.signal}, so it evicts nothing when that runs out."

    def size_hog(self) -> HogSize | None:
        """Size the hog for the settings in force, and record what is being tested."""
        limit = self.limit()
        self.drill.staged = pressure.is_staged(self.config)
        if limit is None:
            return None
        self.record(limit)
        return pressure.size_hog(limit, self.limits, self.cap)

    def record(self, limit: Limit) -> None:
        """Name the threshold under test in the result."""
        self.drill.threshold = {
            "signal": limit.signal,
            "type": limit.type,
            "value": limit.value,
            "available": limit.available,
            "amount": limit.amount,
            "grace_period": limit.grace,
        }

    def risks(self, limit: Limit | None) -> list[Finding]:
        """Return the guards for a hog that crosses ``limit``."""
        minor = self.drill.minor
        found = workload.not_drained(self.workload) + workload.ahead_of_hog(
            self.signal, self.workload, self.summary, minor
        )
        return found + (workload.next_victim(limit, self.workload, self.summary, minor) if limit else [])

    def plan(self) -> list[Finding]:
        self.look()
        return self.plan_hog()

    def plan_hog(self) -> list[Finding]:
        """Fit the wait to the hog, and return its guards."""
        sized = self.size_hog()
        if sized and not self.drill.settings.timeout:
            self.drill.timeout += sized.limit.grace
        return self.risks(sized.limit if sized else None)

    def fault(self) -> Finding | None:
        """Why the node's own settings would evict nothing, whatever a staged threshold shows."""
        own = pressure.first_threshold(self.signal, self.limits)
        if own is None:
            return Finding("threshold_disabled", self.unprotected())
        return (
            None
            if own.can_fire
            else Finding("threshold_out_of_reach", f"The supply ends before {own.name} is crossed.")
        )

    def stage(self) -> dict[str, Any]:
        """Return the trial settings that bring a threshold within reach."""
        if fault := self.fault():
            text = f"Node {self.drill.node_name}: {fault.message} The drill uses a staged one."
            self.drill.warn(Finding("signal_unprotected", text))
        # Without a maximum, a real pod that came to be hit would get no time at all to stop.
        grace = {} if self.config.get("evictionMaxPodGracePeriod") else {"max_pod_grace_period": _POD_GRACE_SECONDS}
        return {**pressure.stage_soft(self.signal, self.limits, self.cap), **grace}

    def propose(self, always: bool) -> tuple[dict[str, Any], list[Finding]]:
        drill = self.drill
        if drill.expect == "survives":
            return {}, []
        if pressure.is_marked(nodes.configz(drill.api, drill.node_name)):
            raise EvictionError(
                "drill_in_progress",
                "The kubelet runs with another drill's staged settings. Wait until they expire, "
                "or run the playbook cleanup if that job was cancelled.",
            )
        self.look()
        return self.choose_trial(always)

    def choose_trial(self, always: bool) -> tuple[dict[str, Any], list[Finding]]:
        """Stage a threshold unless the node's own is within reach. If it barely is, staging is tried first."""
        barely = None
        if not always:
            try:
                barely, limit = self.as_configured(), self.limit()
                if limit and pressure.stays_within_reach(limit, self.limits, self.cap):
                    return barely
            except EvictionError as error:
                if error.code not in ("threshold_disabled", "threshold_out_of_reach"):
                    raise
            if fault := self.fault():
                remedy = "Set one that works. To test only the kubelet, with a staged one, set verify_staging=always."
                raise EvictionError(fault.code, f"{fault.message} {remedy}")
        try:
            options = self.stage()
        except EvictionError:
            if barely is None:
                raise
            return barely
        self.drill.staged, self.drill.staging_optional = True, barely is not None
        return options, self.risks(None)

    def as_configured(self) -> tuple[dict[str, Any], list[Finding]]:
        """Leave the thresholds alone, but do not let the pressure taint linger for minutes."""
        guards = self.plan_hog()
        if pressure.transition_period(self.config) <= _BEARABLE_TRANSITION:
            return {}, guards
        return pressure.short_transition(soft=False, mark=pressure.SHORTENED_MARK), guards
