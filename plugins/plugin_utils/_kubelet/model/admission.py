"""Which pods a restarted kubelet turns away because their requests no longer fit its allocatable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..._k8s.model import pods as facts
from ..._k8s.model.pods import Pod

_PREEMPTION_ORDER = ("BestEffort", "Burstable", "Guaranteed")


@dataclass(frozen=True)
class Rejection:
    """A pod that would end Failed, with the ``reason`` that the kubelet gives: ``OutOfmemory``, ``Preempting``."""

    pod: Pod
    resource: str
    requested: int
    reason: str


def total_requests(pods: Iterable[Pod]) -> dict[str, int]:
    """Add up the requests of the unfinished pods: cpu in millicores, the rest in bytes."""
    total: Counter[str] = Counter()
    for pod in pods:
        if not facts.is_finished(pod):
            total.update(facts.requests(pod))
    return dict(total)


def rejected(pods: Iterable[Pod], allocatable: Mapping[str, int]) -> list[Rejection]:
    """Admit the pods again, oldest first, and return those that lose their place.

    Only the resources in ``allocatable`` are checked. A static or critical pod displaces ordinary
    ones. Among pods created in the same second, and among those to displace, the kubelet's choice
    may differ from this one.
    """
    free = dict(allocatable)
    admitted: list[Pod] = []
    losers: list[Rejection] = []

    def book(pod: Pod, sign: int) -> None:
        for resource, amount in facts.requests(pod).items():
            if resource in free:
                free[resource] -= sign * amount

    for pod in sorted((pod for pod in pods if not facts.is_finished(pod)), key=_age):
        wanted = facts.requests(pod)
        while short := next((name for name in sorted(free) if 0 < wanted.get(name, 0) > free[name]), None):
            yielding = [other for other in admitted if not facts.exempt(other) and facts.requests(other).get(short)]
            if not facts.exempt(pod) or total_requests(yielding).get(short, 0) + free[short] < wanted[short]:
                losers.append(Rejection(pod, short, wanted[short], f"OutOf{short}"))
                break
            victim = _displaced(yielding, short, wanted[short] - free[short])
            admitted.remove(victim)
            book(victim, -1)
            losers.append(Rejection(victim, short, facts.requests(victim)[short], "Preempting"))
        else:
            admitted.append(pod)
            book(pod, 1)
    return losers


def _age(pod: Pod) -> tuple[str, str]:
    return pod["metadata"].get("creationTimestamp") or "", facts.name(pod)


def _displaced(candidates: list[Pod], resource: str, missing: int) -> Pod:
    """Pick from the lowest class the smallest pod that frees enough, or else the largest."""

    def cost(pod: Pod) -> tuple[int, int, int]:
        amount = facts.requests(pod)[resource]
        return _PREEMPTION_ORDER.index(facts.qos(pod)), max(0, missing - amount), amount

    return min(candidates, key=cost)
