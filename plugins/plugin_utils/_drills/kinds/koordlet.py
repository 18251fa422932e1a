"""Kind ``koordlet``: a BE pod under a closed budget is spared while the node is full, and evicted once it opens."""

from __future__ import annotations

from typing import Any

from ..._k8s import nodes, paths
from ..._k8s.model import pods
from ..._koordlet.info import observe, reported_memory
from ..._kubelet.model import signals
from ..._kubelet.model.firing_order import firing_order
from ..._kubelet.model.supply import supply_of
from ..._values.errors import EvictionError, Finding
from ..._values.listing import some
from ..._values.quantity import MEBIBYTE, approximate_bytes
from .. import marks
from ..hogs import Hog
from ..manifests import Probe
from ..model.verdicts import EVICTED, Cause, Judgement
from ..model.workload import AT_RISK
from .api import await_budget
from .base import Kind

OPTION: dict[str, Any] = {
    "type": "dict",
    "apply_defaults": True,
    "options": {
        "namespace": {"type": "str", "default": "koordinator-system"},
        "name": {"type": "str", "default": "koordlet"},
        "config_map": {"type": "str", "default": "slo-controller-config"},
        "version": {"type": "str"},
    },
}
_ROLE = "be"
_TARGETS = {_ROLE: Cause("koordlet", "EvictionByEvictionAPI")}
_QOS = "koordinator.sh/qosClass"
#: From 1.8, an empty list here exempts a pod. It shields the probe until its budget counts it.
_POLICY = "koordinator.sh/eviction-policy"
_LEAST = 16 * MEBIBYTE
_OVERSHOOT = 128 * MEBIBYTE


class KoordletDrill(Kind):
    """With ``expect: survives`` the budget stays closed. A container kill never passes."""

    exclusive = True
    evicts_through_api = True
    _view: dict[str, Any]
    _amount: int

    def plan(self) -> list[Finding]:
        drill, where = self.drill, self.drill.params["koordlet"]
        state = observe(drill.api, where, lambda: {drill.node_name: drill.node})
        if not state["installed"]:
            raise EvictionError(
                "koordlet_not_found",
                f"There is no DaemonSet {where['namespace']}/{where['name']}. Name it in the option koordlet.",
            )
        view = self._view = state["nodes"][drill.node_name]
        drill.evidence["koordlet"] = {key: view[key] for key in ("mode", "version", "active", "strategy")}
        if "BEMemoryEvict" not in view["active"] and drill.expect == "evicted":
            reasons = [each["message"] for each in view["findings"] if each["code"] != "kill_mode_ignores_pdb"]
            off = [] if view["feature_gates"]["BEMemoryEvict"] else ["The gate BEMemoryEvict is off."]
            raise EvictionError("evictor_idle", " ".join(["koordlet does not evict for memory here.", *off, *reasons]))
        self._amount = self._size()
        others = [pods.name(pod) for pod in nodes.pods_on(drill.api, drill.node_name) if self._is_candidate(pod)]
        if not others:
            return []
        return [Finding(AT_RISK, f"koordlet frees more than the probe holds, and would take {some(others)}")]

    def run(self) -> Judgement:
        drill = self.drill
        # Koordinator's webhook admits a BE pod only with one of its own low priority classes.
        labels = {_QOS: "BE", "koordinator.sh/priority-class": "koord-free"}
        name, budgets = drill.probes.name("budget"), paths.budgets(drill.namespace.name)
        selector = {"matchLabels": {marks.DRILL: drill.id, marks.ROLE: _ROLE}}
        drill.create(budgets, {"metadata": {"name": name}, "spec": {"minAvailable": 1, "selector": selector}})
        hog = Probe(_ROLE, Hog("memory", self._amount), priority=0, labels=labels, annotations={_POLICY: "[]"})
        drill.start(hog, Probe("control"))
        if drill.probes.fates[_ROLE].ended:
            raise EvictionError(
                "already_breached", "koordlet took the probe before it was ready, so the node is over its threshold."
            )
        await_budget(drill.api, f"{budgets}/{name}", allowed=0)

        drill.begin(f"Growing a BE pod by {approximate_bytes(self._amount)} while its budget is closed")
        drill.api.patch(drill.probes.path(_ROLE), {"metadata": {"annotations": {_POLICY: None}}})
        drill.probes.grow(_ROLE, self._amount)
        opens = drill.expect == "evicted"
        drill.until(lambda fates: drill.settled(fates, _TARGETS) or (opens and self._was_refused()))
        if overridden := self._overridden():
            return overridden
        held = self._was_refused()
        drill.evidence["pdb"] = "held" if held else "untested"
        if held and opens:
            drill.note("The API refused koordlet's eviction, because of the budget")
            drill.api.patch(f"{budgets}/{name}", {"spec": {"minAvailable": 0}})
            drill.begin("Opened the budget")
            drill.until(lambda fates: drill.settled(fates, _TARGETS))
        return drill.judge(_TARGETS)

    def _overridden(self) -> Judgement | None:
        """The failure, if the probe was hit while its budget was closed."""
        drill, fate = self.drill, self.drill.probes.fates[_ROLE]
        if fate.outcome == "crashed" and fate.reason == "exit code 137" and self._view["mode"] == "kill":
            text = (
                "koordlet killed the BE pod's container although its PodDisruptionBudget was closed. The pod itself "
                "stays, so this is not an eviction. Set mode: api with headroom.eviction.koordlet_evictor."
            )
            judgement = Judgement("killed", Finding("container_killed", text))
        elif fate.outcome == EVICTED and _TARGETS[_ROLE].explains(fate):
            judgement = Judgement(
                EVICTED, Finding("pdb_ignored", "The pod was evicted although its budget was closed.")
            )
        else:
            return None
        drill.evidence["pdb"], drill.seconds = "bypassed", round(drill.probes.ended_at[_ROLE], 1)
        return judgement

    def _was_refused(self) -> bool:
        events = self.drill.probes.events()
        return any(each["reason"] == "evictPodFail" and "disruption budget" in each["message"] for each in events)

    def _size(self) -> int:
        """What the hog must take to pass koordlet's threshold, which it must do before any other."""
        drill, percent = self.drill, self._view["thresholds"]["memoryEvictThresholdPercent"]
        summary, cap = nodes.stats_summary(drill.api, drill.node_name), drill.settings.caps["memory"]
        config = nodes.configz(drill.api, drill.node_name)
        seen = supply_of(drill.node, config, summary)
        if signals.MEMORY not in seen:
            raise EvictionError("signal_unavailable", "The kubelet reports no memory figures for this node.")
        capacity = seen[signals.MEMORY].capacity
        # koordlet leaves page cache out, as the resident set does. Its own report is the better figure.
        used = reported_memory(drill.api).get(drill.node_name, summary["node"]["memory"].get("rssBytes", 0))
        threshold = capacity * percent // 100
        needed = max(_LEAST, threshold - used + _OVERSHOOT if threshold else 0)
        drill.threshold = {
            "signal": signals.MEMORY,
            "type": "koordlet",
            "value": f"{100 - percent}%",
            "amount": capacity - threshold,
            "available": capacity - used,
            "grace_period": 0,
        }
        if needed > cap and drill.expect == "evicted":
            raise EvictionError(
                "threshold_out_of_reach",
                f"koordlet's threshold of {percent}% is {approximate_bytes(threshold - used)} away, and max_memory is "
                f"{approximate_bytes(cap)}. Raise that, or give the node a lower strategy with koordlet_threshold.",
            )
        amount = min(needed, cap)
        first = firing_order(config, seen)["memory"][0]
        if first["remaining"] <= amount + _OVERSHOOT:
            raise EvictionError(
                "koordlet_preempted",
                f"A hog of {approximate_bytes(amount)} would meet the {first['evictor']} limit ({first['threshold']}) "
                "before koordlet's threshold. Lower memoryEvictThresholdPercent.",
            )
        return -(-amount // MEBIBYTE) * MEBIBYTE

    def _is_candidate(self, pod: pods.Pod) -> bool:
        labels, active = pod["metadata"].get("labels") or {}, self._view["active"]
        by_class = "BEMemoryEvict" in active and labels.get(_QOS) == "BE"
        by_consent = "MemoryEvict" in active and labels.get("koordinator.sh/eviction-enabled") == "true"
        return (by_class or by_consent) and not pods.is_finished(pod)
