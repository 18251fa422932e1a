"""Which pods a drain evicts, which it leaves, and what must be allowed first."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._descheduler.model.reach import EVICT_ANNOTATION
from .._k8s.model import pods as facts
from .._k8s.model.pod_summary import PodSummary
from .._k8s.model.scheduling import Placement
from .._k8s.model.selectors import mismatch
from .._taints.model import too_many
from .._values.errors import Finding
from .._values.listing import some

GUARDS = ("unmanaged_pods", "emptydir_data", "max_evictions")


class Candidate(NamedTuple):
    """A pod, with the facts that only a drain needs.

    ``daemon_set`` names its DaemonSet, if it has one.
    """

    pod: PodSummary
    daemon_set: str | None
    has_empty_dir: bool
    critical: bool
    volunteers: bool

    @classmethod
    def of(cls, pod: facts.Pod, summary: PodSummary) -> Candidate:
        """Collect those facts from the Pod object."""
        return cls(
            summary,
            facts.daemon_set(pod),
            any("emptyDir" in volume for volume in pod["spec"].get("volumes") or ()),
            facts.priority(pod) >= facts.CRITICAL_PRIORITY,
            EVICT_ANNOTATION in (pod["metadata"].get("annotations") or {}),
        )


@dataclass
class Choice:
    """The pods to evict, each with the reason, and the rest. ``leaving`` are being deleted already."""

    evict: list[tuple[PodSummary, str]] = field(default_factory=list)
    skipped: list[tuple[PodSummary, str]] = field(default_factory=list)
    leaving: list[PodSummary] = field(default_factory=list)
    unmanaged: list[str] = field(default_factory=list)
    with_data: list[str] = field(default_factory=list)

    def take(self, candidate: Candidate, reason: str, *, managed: bool, guarded: bool = True) -> None:
        """Add a pod to those to evict, noting what its eviction destroys."""
        pod = candidate.pod
        if pod.terminating:
            self.leaving.append(pod)
            return
        self.evict.append((pod, reason))
        if guarded and not pod.finished and not managed:
            self.unmanaged.append(pod.title)
        if guarded and not pod.finished and candidate.has_empty_dir:
            self.with_data.append(pod.title)

    @property
    def pods(self) -> list[PodSummary]:
        """The pods to evict."""
        return [pod for pod, _reason in self.evict]

    def guards(self, max_evictions: int | None) -> list[Finding]:
        """Return the reasons not to begin."""
        found = []
        if self.unmanaged:
            found.append(Finding("unmanaged_pods", f"No controller would recreate {some(self.unmanaged)}"))
        if self.with_data:
            found.append(Finding("emptydir_data", f"Eviction deletes the emptyDir data of {some(self.with_data)}"))
        return found + too_many([pod.title for pod in self.pods if not pod.finished], max_evictions)


def choose_all(candidates: Iterable[Candidate], daemon_set_exists: Callable[[str, str], bool]) -> Choice:
    """Choose as ``kubectl drain --ignore-daemonsets`` does. A pod whose DaemonSet is gone is unmanaged."""
    choice = Choice()
    for candidate in candidates:
        pod, daemon_set = candidate.pod, candidate.daemon_set
        if pod.owner == "Node":
            choice.skipped.append((pod, "mirror"))
        elif daemon_set and not pod.finished and daemon_set_exists(pod.namespace, daemon_set):
            choice.skipped.append((pod, "daemonset"))
        else:
            choice.take(candidate, "drain", managed=pod.owner is not None and not daemon_set)
    return choice


def choose_misplaced(
    candidates: Iterable[Candidate], nodes: Mapping[str, Mapping[str, Any]], placement: Placement | None
) -> Choice:
    """Choose the pods whose node no longer matches them; with a ``placement``, only if another node suits.

    As in the descheduler, the evict annotation waives a pod's protections but not its need for a node.
    """
    choice = Choice()
    for candidate in candidates:
        pod = candidate.pod
        reason = mismatch(pod.constraints.node_selector, pod.constraints.affinity, nodes[pod.node])
        if reason is None or pod.finished:
            continue
        if pod.owner == "Node":
            choice.skipped.append((pod, "mirror"))
        elif (candidate.daemon_set or candidate.critical) and not candidate.volunteers:
            choice.skipped.append((pod, "daemonset" if candidate.daemon_set else "critical"))
        elif placement and not pod.terminating and placement.place(pod) is None:
            choice.skipped.append((pod, "no_other_node"))
        else:
            choice.take(candidate, reason, managed=pod.owner is not None, guarded=not candidate.volunteers)
    return choice
