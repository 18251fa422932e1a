"""Gathers what the guards need from the node and the cluster, and what the change must do besides writing files."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from ...module_utils._node.kubelet_facts import CHECKPOINTS
from .._node_action import Step
from .._values.errors import Finding
from .model import guards as rules
from .observation import Observed
from .plan import Plan, unapplied_changes


@dataclass(frozen=True)
class Assessment:
    guards: list[Finding]
    stale_checkpoints: list[str]


def assess(seen: Observed, plan: Plan, step: Step) -> Assessment:
    """Judge a restart on the new settings against the node as it is now."""
    old, new = seen.running, plan.review
    guards = list(rules.breaches(old.settings, new.settings, seen.signals))
    if seen.api:
        guards += rules.requests_that_no_longer_fit(new.allocatable, seen.pods)
        guards += rules.usage_that_no_longer_fits(old, new, seen.pods, seen.summary)
    else:
        guards += rules.unverified_shrink(old.allocatable, new.allocatable)
    if enforced := rules.enforced_cgroups(new.settings):
        guards += rules.cgroup_problems(old.settings, new.settings, step("cgroups", paths=list(enforced)))
    stale = []
    for manager, name in CHECKPOINTS.items():
        path = f"{seen.facts.root_dir}/{name}"
        if found := rules.checkpoint_problems(manager, path, _checkpoint(seen, path), old.settings, new.settings):
            stale.append(path)
            guards += [found, *rules.undrained(seen.pods if seen.api else None)]
    guards += unapplied_changes(seen)
    return Assessment(list(dict.fromkeys(guards)), stale)


def _checkpoint(seen: Observed, path: str) -> dict[str, Any]:
    try:
        checkpoint = json.loads(seen.sources.text(path))
    except ValueError:
        return {}
    return checkpoint if isinstance(checkpoint, dict) else {}
