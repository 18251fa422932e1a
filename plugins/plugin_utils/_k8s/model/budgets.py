"""Which PodDisruptionBudgets a set of deletions would overdraw."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .pod_summary import PodSummary
from .selectors import matches

Budget = Mapping[str, Any]


@dataclass(frozen=True)
class Violation:
    """A budget that allows fewer disruptions than ``pods`` would cause."""

    name: str
    allowed: int
    pods: list[str]

    def __str__(self) -> str:
        return f"{self.name} (allows {self.allowed}, would lose {len(self.pods)})"


def violations(budgets: Iterable[Budget], victims: Sequence[PodSummary]) -> list[Violation]:
    """Return the budgets under which the Eviction API would refuse one of the victims, were all asked at once."""
    index: dict[tuple[str, ...], list[PodSummary]] = defaultdict(list)
    for pod in victims:
        if not (pod.pending or pod.finished or pod.terminating):
            index[pod.namespace,].append(pod)
            for label in pod.labels.items():
                index[(pod.namespace, *label)].append(pod)
    found = []
    for budget in budgets:
        metadata, selector = budget["metadata"], budget["spec"].get("selector")
        namespace = metadata["namespace"]
        keys = [(namespace,), *((namespace, *label) for label in ((selector or {}).get("matchLabels") or {}).items())]
        candidates = min((index.get(key, []) for key in keys), key=len)
        spending = [pod.title for pod in candidates if matches(selector, pod.labels) and _spends(pod, budget)]
        if len(spending) > _allowed(budget):
            found.append(Violation(f"{namespace}/{metadata['name']}", _allowed(budget), sorted(spending)))
    return sorted(found, key=lambda violation: violation.name)


def is_stale(budget: Budget) -> bool:
    """Tell whether the status predates the spec, in which case the budget allows nothing."""
    return bool((budget.get("status") or {}).get("observedGeneration", 0) < budget["metadata"].get("generation", 0))


def is_broken(budget: Budget) -> bool:
    """Tell whether its controller cannot count the pods, as a DaemonSet's under ``maxUnavailable``."""
    return any(each.get("reason") == "SyncFailed" for each in (budget.get("status") or {}).get("conditions") or ())


def _allowed(budget: Budget) -> int:
    return 0 if is_stale(budget) else max(0, int((budget.get("status") or {}).get("disruptionsAllowed", 0)))


def _spends(pod: PodSummary, budget: Budget) -> bool:
    if pod.ready:
        return True
    if budget["spec"].get("unhealthyPodEvictionPolicy") == "AlwaysAllow":
        return False
    status = budget.get("status") or {}
    return not status.get("currentHealthy", 0) >= status.get("desiredHealthy", 0) > 0
