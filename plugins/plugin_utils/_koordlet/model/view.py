"""What koordlet really does on one node: its pod's flags and the node's thresholds, taken together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._k8s.model.pods import Pod, is_ready
from ..._values import releases
from ..._values.errors import Finding
from .evictor import MODE_SINCE, Koordlet
from .fields import NEEDS, koordlet_problems, with_koordlet_defaults
from .strategies import Strategies, known_fields


def node_view(
    node: Mapping[str, Any],
    pod: Pod | None,
    template: Koordlet,
    strategies: Strategies,
    node_slo: Mapping[str, Any] | None,
    version: object = None,
) -> dict[str, Any]:
    """koordlet reads only the node's NodeSLO; the ConfigMap says what that should hold."""
    koordlet = template if pod is None else Koordlet(pod["spec"], f"Pod {pod['metadata']['name']}", version)
    settings, findings = koordlet.settings(), koordlet.findings()
    strategy, thresholds = strategies.for_node(node["metadata"].get("labels") or {})
    running = pod is not None and is_ready(pod)
    if not running:
        findings.append(Finding("koordlet_not_running", "No koordlet pod is ready on this node."))
    elif settings != template.settings():
        findings.append(Finding("rollout_pending", "The koordlet pod still runs with older flags than its DaemonSet."))
    if node_slo is None:
        findings.append(
            Finding("nodeslo_missing", "The node has no NodeSLO, so koordlet evicts nothing. Is koord-manager up?")
        )
    else:
        delivered = known_fields(node_slo.get("spec", {}).get("resourceUsedThresholdWithBE") or {})
        stale = [name for name, value in thresholds.items() if delivered.get(name) != value and name in _EVICTION]
        stale += [name for name in delivered if name not in thresholds and name in _EVICTION]
        if stale:
            message = f"The NodeSLO differs from the ConfigMap in {', '.join(stale)}. Is koord-manager up?"
            findings.append(Finding("nodeslo_stale", message))
        thresholds = Strategies(None).merged(delivered)

    able, idle = working_gates(settings, thresholds)
    active = able if running and node_slo is not None else []
    return {
        **settings,
        "version": releases.describe(koordlet.release),
        "running": running,
        "strategy": strategy,
        "source": "ConfigMap" if node_slo is None else "NodeSLO",
        "thresholds": with_koordlet_defaults(thresholds),
        "active": active,
        "findings": [each.as_dict() for each in (*(kill_findings(koordlet) if active else ()), *findings, *idle)],
    }


_EVICTION = {"enable", "memoryEvictLowerPercent", "cpuEvictLowerPercent"}.union(*NEEDS.values())


def working_gates(settings: Mapping[str, Any], thresholds: Mapping[str, Any]) -> tuple[list[str], list[Finding]]:
    """The gates that are on and can evict, and why the others that are on cannot."""
    gates = [gate for gate, enabled in settings["feature_gates"].items() if enabled]
    if not gates and thresholds.get("enable"):
        return [], [Finding("evictor_idle", "The thresholds are enabled, but no eviction gate is on.")]
    if gates and not thresholds.get("enable"):
        return [], [Finding("evictor_idle", f"{', '.join(gates)} on, but the thresholds have enable: false.")]
    rejected = dict(koordlet_problems(thresholds))
    able, idle = [], []
    for gate in gates:
        reasons = [
            rejected.get(name, f"{name} is not set")
            for name in NEEDS[gate]
            if name in rejected or name not in thresholds
        ]
        if reasons:
            idle.append(Finding("evictor_idle", f"{gate} is on but does nothing: {'; '.join(reasons)}."))
        elif settings["memory_evict_interval" if "Memory" in gate else "cpu_evict_interval"] > 0:
            able.append(gate)
    return able, idle


def kill_findings(koordlet: Koordlet) -> list[Finding]:
    if koordlet.mode == "api":
        return []
    remedy = "Set mode: api" if releases.has(koordlet.release, MODE_SINCE) else "Upgrade to 1.5 and set mode: api"
    message = f"koordlet is in kill mode: it stops containers with no grace and ignores PodDisruptionBudgets. {remedy}."
    return [Finding("kill_mode_ignores_pdb", message)]
