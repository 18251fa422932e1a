"""What planned taints do to the pods on their nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .._k8s.model.budgets import Violation
from .._k8s.model.pod_summary import Constraints, PodSummary
from .._k8s.model.scheduling import Placement
from .._k8s.model.taints import NO_EXECUTE, Plan, Stored, format_taint
from .._k8s.model.tolerations import LATER, NEVER, NOW, Fate, fate
from .._values.errors import Finding
from .._values.listing import Caps, count, some

_TIED_TO_NODE = ("DaemonSet", "Node")


class Outlook(NamedTuple):
    """A pod's fate under all of its node's taints. ``caused`` if the new ones alone would remove it."""

    pod: PodSummary
    fate: Fate
    caused: bool
    timer_running: bool

    @property
    def disrupted(self) -> bool:
        """Whether something that still runs is lost."""
        return self.fate.when != NEVER and not (self.pod.finished or self.pod.terminating or self.pod.owner == "Node")

    def as_dict(self) -> dict[str, Any]:
        """Return the entry of a result's ``workloads``."""
        return {
            "pod": self.pod.title,
            "uid": self.pod.uid,
            "node": self.pod.node,
            "controller": self.pod.owner,
            "fate": self.fate.when,
            "seconds": self.fate.seconds,
            "taint": format_taint(self.fate.taint) if self.fate.taint else None,
            "toleration": self.fate.toleration,
            "timer_running": self.timer_running,
        }


def evicting(taints: Iterable[Stored]) -> list[Stored]:
    """Return the NoExecute taints."""
    return [taint for taint in taints if taint["effect"] == NO_EXECUTE]


def outlooks(plans: Mapping[str, Plan], pods: Iterable[PodSummary]) -> list[Outlook]:
    """Return the outlook of each pod on the planned nodes, the first to go first."""
    taints = {name: [evicting(each) for each in (plan.after, plan.added, plan.before)] for name, plan in plans.items()}
    kinds = {name: repr([list(map(format_taint, each)) for each in lists]) for name, lists in taints.items()}
    decided: dict[tuple[Constraints, str], tuple[Fate, bool, bool]] = {}
    found = []
    for pod in pods:
        key = pod.constraints, kinds[pod.node]
        if key not in decided:
            after, added, before = (fate(pod.constraints.tolerations, each) for each in taints[pod.node])
            # The controller never moves a timer that runs; only an untolerated taint overtakes it.
            running = before.when == LATER and after.when != NEVER and after.toleration is not None
            decided[key] = before if running else after, added.when != NEVER, running
        found.append(Outlook(pod, *decided[key]))
    return sorted(found, key=lambda each: (each.fate.seconds is None, each.fate.seconds or 0, each.pod[:2]))


def guards(victims: Sequence[PodSummary], violated: Sequence[Violation], max_evictions: int | None) -> list[Finding]:
    """Return the reasons not to write the taints."""
    found = []
    if violated:
        message = f"NoExecute deletes pods without asking their PodDisruptionBudgets, and would break {some(violated)}"
        found.append(Finding("pdb", f"{message}. Drain with pod_evict first"))
    return found + too_many([pod.title for pod in victims], max_evictions)


def too_many(victims: Sequence[str], max_evictions: int | None) -> list[Finding]:
    """Return the ``max_evictions`` guard if it fires."""
    if max_evictions is None or len(victims) <= max_evictions:
        return []
    message = f"{count(len(victims), 'pod')} would be evicted, but max_evictions is {max_evictions}: {some(victims)}"
    return [Finding("max_evictions", message)]


def unplaceable(pods: Iterable[Outlook], placement: Placement) -> list[str]:
    """Name the victims that will be recreated, but for which no other node suits."""
    moving = [each.pod for each in pods if each.disrupted and each.pod.owner not in (None, *_TIED_TO_NODE)]
    return [pod.title for pod in moving if placement.place(pod) is None]


def report(
    nodes: int, pods: Sequence[Outlook], violated: Sequence[Violation], stranded: Sequence[str] | None, caps: Caps
) -> dict[str, Any]:
    """Return the forecast as a result. ``stranded`` is None where placement was not examined."""
    listed = [each for each in pods if not each.pod.terminating]
    fates = Counter(each.fate.when for each in listed)
    unmanaged = [each.pod.title for each in listed if each.disrupted and each.pod.owner is None]
    summary = {
        "nodes": nodes,
        "pods": len(listed),
        **{when: fates[when] for when in (NOW, LATER, NEVER)},
        "disrupted": sum(each.disrupted for each in listed),
        "violated_budgets": len(violated),
        "unmanaged": len(unmanaged),
    }
    lists: dict[str, Any] = {
        "unmanaged": caps("unmanaged", unmanaged),
        "violated_budgets": [
            {"name": each.name, "allowed": each.allowed, "lost": len(each.pods), "pods": caps("budget_pods", each.pods)}
            for each in caps("violated_budgets", violated)
        ],
        "workloads": [each.as_dict() for each in caps("workloads", listed)],
    }
    message = (
        f"Of {count(len(listed), 'pod')} on {count(nodes, 'node')}, {fates[NOW]} would go now, {fates[LATER]} later "
        f"and {fates[NEVER]} never. Budgets broken: {len(violated)}. Pods without a controller: {len(unmanaged)}."
    )
    if stranded is not None:
        summary["unplaceable"] = len(stranded)
        lists["unplaceable"] = caps("unplaceable", stranded)
        message += f" Pods that no other node suits: {len(stranded)}."
    return {"msg": message + caps.notice(), "summary": summary, "truncated": caps.omitted, **lists}
