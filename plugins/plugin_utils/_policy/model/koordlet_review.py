"""Judge the koordlet part of a policy as its modules would on a Koordinator that nobody has configured."""

from __future__ import annotations

from typing import Any

from ..._k8s.model.ownership import Ledger
from ..._koordlet.model.evictor import EvictorOptions, Koordlet
from ..._koordlet.model.threshold import ThresholdOptions, planned, strategies_of
from ..._koordlet.model.view import kill_findings, working_gates
from ..._values.errors import Finding
from .document import KoordletPolicy
from .koordlet import calls


def review_koordlet(wanted: KoordletPolicy) -> tuple[list[Finding], list[Finding]]:
    """Return the refusals and the warnings."""
    if not wanted:
        return [], []
    koordlet = Koordlet({"containers": [{"name": "koordlet", "command": ["/koordlet"]}]}, "The policy")
    config_map: dict[str, Any] = {"metadata": {}}
    warnings = []
    for module, params in calls(wanted):
        if module == "koordlet_evictor":
            koordlet.apply(EvictorOptions.parse(params), Ledger({"metadata": {}}))
        elif "strategy" in params and "node_selector" not in params:
            message = f"Strategy {params['strategy']} has no node_selector, so it fails unless the cluster has it."
            warnings.append(Finding("strategy_not_found", message))
        else:
            config_map = planned(config_map, ThresholdOptions.parse(params), None)
    strategies = strategies_of(config_map)
    warnings += [*koordlet.findings(), *(kill_findings(koordlet) if "mode" in wanted else ())]
    # Gates or thresholds that the policy leaves out may well be set in the cluster.
    if "feature_gates" in wanted and "thresholds" in wanted:
        merged = [strategies.merged(block) for block in ({}, *strategies.per_node)]
        for thresholds in [each for each in merged if each["enable"]] or merged[:1]:
            warnings += working_gates(koordlet.settings(), thresholds)[1]
    return strategies.problems({}), list(dict.fromkeys(warnings))
