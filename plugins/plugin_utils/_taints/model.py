"""What planned taints do to the pods on their nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .._k8s.model import scheduling
from .._k8s.model.budgets import Violation
from .._k8s.model.nodes import Node, has_condition
from .._k8s.model.pod_summary import Constraints, PodSummary
from .._k8s.model.scheduling import Replacement
from .._k8s.model.taints import NO_EXECUTE, OUT_OF_SERVICE, SYSTEM_KEYS, Plan, Stored, format_taint
from .._k8s.model.tolerations import LATER, NEVER, NOW, Fate, fate
from .._values.errors import Finding
from .._values.listing import Caps, count, some

GUARDS = ("pdb", "max_evictions", "system_taint", "out_of_service")


class PodFate(NamedTuple):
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


def fates(plans: Mapping[str, Plan], pods: Iterable[PodSummary]) -> list[PodFate]:
    """Return the fate of each pod on the planned nodes, the first to go first."""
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
        found.append(PodFate(pod, *decided[key]))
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


def key_guards(plans: Mapping[str, Plan], nodes: Mapping[str, Node]) -> list[Finding]:
    """Return the reasons not to touch taints that mean something to Kubernetes itself."""
    found = []
    if touched := {taint["key"] for plan in plans.values() for taint in plan.added + plan.removed} & SYSTEM_KEYS:
        message = f"Kubernetes keeps {some(sorted(touched))} in step with the node's state, and will undo the change"
        found.append(Finding("system_taint", message))
    # The controllers look at the key alone, whatever the effect.
    if marked := [name for name, plan in plans.items() if any(each["key"] == OUT_OF_SERVICE for each in plan.added)]:
        running = [name for name in marked if has_condition(nodes[name], "Ready")]
        state = f"Still Ready, and so running: {some(running)}" if running else "Not Ready may only mean cut off"
        message = (
            f"{OUT_OF_SERVICE} makes Kubernetes force-delete the pods of {some(marked)} and detach their volumes, "
            f"which corrupts data unless the machine is off. {state}. Power it off first"
        )
        found.append(Finding("out_of_service", message))
    return found


def report(
    nodes: int,
    pods: Sequence[PodFate],
    violated: Sequence[Violation],
    replacements: Sequence[Replacement] | None,
    caps: Caps,
) -> dict[str, Any]:
    """Return the forecast as a result. ``replacements`` is None where they could not be examined."""
    listed = [each for each in pods if not each.pod.terminating]
    counts = Counter(each.fate.when for each in listed)
    unmanaged = [each.pod.title for each in listed if each.disrupted and each.pod.owner is None]
    summary = {
        "nodes": nodes,
        "pods": len(listed),
        **{when: counts[when] for when in (NOW, LATER, NEVER)},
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
        f"Of {count(len(listed), 'pod')} on {count(nodes, 'node')}, {counts[NOW]} would go now, {counts[LATER]} later "
        f"and {counts[NEVER]} never. Budgets broken: {len(violated)}. Pods without a controller: {len(unmanaged)}."
    )
    if replacements is not None:
        stranded = [
            each.pod.title for each in replacements if each.outcome != "may_return" and each.pod.owner != "DaemonSet"
        ]
        summary |= {"unplaceable": len(stranded), **scheduling.tally(replacements)}
        lists["unplaceable"] = caps("unplaceable", stranded)
        lists["replacements"] = [each.as_dict() for each in caps("replacements", replacements)]
        message += f" Pods that no other node suits: {len(stranded)}.{scheduling.sentence(replacements)}"
    return {"msg": message + caps.notice(), "summary": summary, "truncated": caps.omitted, **lists}
