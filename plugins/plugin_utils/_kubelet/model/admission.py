"""Which pods a restarted kubelet turns away. It admits every pod again, as if none were running."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model.pods import Pod
from ..._k8s.model.selectors import mismatch, required_affinity
from ..._k8s.model.taints import NO_EXECUTE
from ..._k8s.model.tolerations import tolerates

Fields = Mapping[str, Any]

OS_LABEL = "kubernetes.io/os"
_PREEMPTION_ORDER = ("BestEffort", "Burstable", "Guaranteed")
#: The kubelet reports the first shortage in this order, and then those of other resources.
_FIRST = ("pods", "cpu", "memory", "ephemeral-storage")
_ANY_ADDRESS = "0.0.0.0"


@dataclass(frozen=True)
class Rejection:
    """A pod that would end Failed, with the ``reason`` that the kubelet gives: ``OutOfmemory``, ``NodeAffinity``.

    ``resource`` is the one that is short, if that is the cause.
    """

    pod: Pod
    reason: str
    message: str
    resource: str | None = None
    requested: int = 0

    def as_dict(self) -> dict[str, str | int | None]:
        return {
            "pod": facts.name(self.pod),
            "resource": self.resource,
            "request": self.requested,
            "reason": self.reason,
            "message": self.message,
        }


def is_extended(resource: str) -> bool:
    """Tell whether a resource is one that a device plugin or an operator advertises."""
    return "/" in resource and "kubernetes.io/" not in resource


def requests(pod: Pod) -> dict[str, int]:
    """Return what admission counts for a pod: its requests as allocated, and its place among the ``pods``."""
    found = {**facts.requests(facts.as_allocated(pod)), "pods": 1}
    for claimed in pod.get("status", {}).get("extendedResourceClaimStatus", {}).get("requestMappings") or ():
        found.pop(claimed["resourceName"], None)
    return found


def total_requests(pods: Iterable[Pod]) -> dict[str, int]:
    """Add up the requests of the unfinished pods: cpu in millicores, the rest in bytes or units."""
    total: Counter[str] = Counter()
    for pod in pods:
        if not facts.is_finished(pod):
            total.update(requests(pod))
    return dict(total)


def rejected(
    pods: Iterable[Pod], allocatable: Mapping[str, int], node: Fields | None = None, devices: Collection[str] = ()
) -> list[Rejection]:
    """Admit the pods again, oldest first, and return those that lose their place and were meant to stay.

    Only the resources in ``allocatable`` are checked, as the kubelet passes over an extended resource that the
    node does not list. ``devices`` are the resources of device plugins, which a running container keeps whatever
    the node lists. A static or critical pod displaces others. Among pods created in the same second, and among
    those to displace, the kubelet's choice may differ from this one.
    """
    room = _Room({name: amount for name, amount in allocatable.items() if name not in devices})
    losers: list[Rejection] = []
    for pod in sorted((pod for pod in pods if not facts.is_finished(pod)), key=_age):
        early = _without_device(pod, devices) or (_other_system(pod, node) if node else None)
        late = (_misplaced(pod, node) if node else None) or _port_taken(pod, room.admitted)
        shortage = room.shortage(pod)
        if facts.exempt(pod) and shortage and not (early or late):
            losers += room.preempt_for(pod)
        elif rejection := early or (late if facts.exempt(pod) else shortage or late):
            losers.append(rejection)
        else:
            room.admit(pod)
    return [each for each in losers if not facts.is_terminating(each.pod)]


class _Room:
    """What is left of allocatable while the kubelet admits one pod after another."""

    def __init__(self, allocatable: Mapping[str, int]) -> None:
        order = [*(name for name in _FIRST if name in allocatable), *sorted(allocatable)]
        self._free = {name: allocatable[name] for name in order}
        self.admitted: list[Pod] = []

    def shortage(self, pod: Pod) -> Rejection | None:
        wanted = requests(pod)
        name = next((name for name, free in self._free.items() if 0 < wanted.get(name, 0) > free), None)
        return Rejection(pod, f"OutOf{name}", f"too little {name} is left for it", name, wanted[name]) if name else None

    def admit(self, pod: Pod) -> None:
        self.admitted.append(pod)
        self._book(pod, 1)

    def preempt_for(self, pod: Pod) -> list[Rejection]:
        """Admit a critical pod in the place of others; if all of them would not be enough, none goes."""
        wanted = requests(pod)
        yielding = [
            each for each in self.admitted if not facts.exempt(each) or facts.priority(each) < facts.priority(pod)
        ]
        held = total_requests(yielding)
        for name, free in self._free.items():
            if 0 < wanted.get(name, 0) > free + held.get(name, 0):
                message = f"no set of pods would free enough {name} for it"
                return [Rejection(pod, "UnexpectedAdmissionError", message, name, wanted[name])]
        displaced = []
        while (short := self.shortage(pod)) and short.resource:
            victim = _displaced(yielding, short.resource, short.requested - self._free[short.resource])
            yielding.remove(victim)
            self.admitted.remove(victim)
            self._book(victim, -1)
            message = f"the critical pod {facts.name(pod)} needs its {short.resource}"
            displaced.append(Rejection(victim, "Preempting", message, short.resource, requests(victim)[short.resource]))
        self.admit(pod)
        return displaced

    def _book(self, pod: Pod, sign: int) -> None:
        for resource, amount in requests(pod).items():
            if resource in self._free:
                self._free[resource] -= sign * amount


def _age(pod: Pod) -> tuple[str, str]:
    return pod["metadata"].get("creationTimestamp") or "", facts.name(pod)


def _displaced(candidates: list[Pod], resource: str, missing: int) -> Pod:
    """Pick from the lowest class the smallest pod that frees enough, or else the largest."""

    def cost(pod: Pod) -> tuple[int, int, int]:
        amount = requests(pod)[resource]
        return _PREEMPTION_ORDER.index(facts.qos(pod)), max(0, missing - amount), amount

    return min((pod for pod in candidates if requests(pod).get(resource)), key=cost)


def _without_device(pod: Pod, devices: Collection[str]) -> Rejection | None:
    """No plugin has registered yet, and the kubelet takes only a running container's devices on trust."""
    statuses = facts.container_statuses(pod) if devices else {}
    for container in facts.containers(pod):
        status = statuses.get(container.get("name", ""))
        for resource, amount in facts.container_requests(container).items():
            if amount and resource in devices and status and "running" not in status["state"]:
                message = f"its container {container['name']} asks for {resource} and is not running"
                return Rejection(pod, "UnexpectedAdmissionError", message)
    return None


def _system_of(node: Fields) -> str:
    return str(node.get("status", {}).get("nodeInfo", {}).get("operatingSystem") or "linux")


def _other_system(pod: Pod, node: Fields) -> Rejection | None:
    system = _system_of(node)
    if (label := (pod["metadata"].get("labels") or {}).get(OS_LABEL, system)) != system:
        return Rejection(pod, "PodOSSelectorNodeLabelDoesNotMatch", f"its label {OS_LABEL} is {label}, not {system}")
    if (name := (pod["spec"].get("os") or {}).get("name", system)) != system:
        return Rejection(pod, "PodOSNotSupported", f"its spec.os is {name}, not {system}")
    return None


def _misplaced(pod: Pod, node: Fields) -> Rejection | None:
    """The kubelet puts its own OS label right before it looks. Of a toleration it asks only that it matches."""
    spec, metadata = pod["spec"], node["metadata"]
    relabelled = {"metadata": {**metadata, "labels": {**(metadata.get("labels") or {}), OS_LABEL: _system_of(node)}}}
    if problem := mismatch(spec.get("nodeSelector"), required_affinity(spec), relabelled):
        return Rejection(pod, "NodeAffinity", problem)
    for taint in () if facts.exempt(pod) == "static" else node.get("spec", {}).get("taints") or ():
        if taint["effect"] == NO_EXECUTE and not any(tolerates(each, taint) for each in spec.get("tolerations") or ()):
            return Rejection(pod, "TaintToleration", f"it does not tolerate {taint['key']}:{NO_EXECUTE}")
    return None


def _host_ports(pod: Pod) -> Iterator[tuple[int, str, str]]:
    sidecars = [each for each in pod["spec"].get("initContainers") or () if each.get("restartPolicy") == "Always"]
    for container in (*sidecars, *(pod["spec"].get("containers") or ())):
        for port in container.get("ports") or ():
            if port.get("hostPort"):
                yield port["hostPort"], port.get("protocol") or "TCP", port.get("hostIP") or _ANY_ADDRESS


def _port_taken(pod: Pod, admitted: Iterable[Pod]) -> Rejection | None:
    for number, protocol, address in _host_ports(pod):
        for other in admitted:
            for *port, bound in _host_ports(other):
                if port == [number, protocol] and (address == bound or _ANY_ADDRESS in (address, bound)):
                    return Rejection(pod, "NodePorts", f"{facts.name(other)} has host port {number}/{protocol}")
    return None
