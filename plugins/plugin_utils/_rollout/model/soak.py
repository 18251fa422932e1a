"""What a soak looks for on a node, and how long a change needs to show it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model import verdicts
from ..._k8s.model.events import event_of
from ..._k8s.model.nodes import Node, condition, has_condition
from ..._k8s.model.pod_losses import limits_memory
from ..._kubelet.model.signals import CONDITIONS
from ..._values import lenient
from .node_record import digest

KINDS = ("pressure", "eviction", "oom_kill", "not_ready")
#: These last, whereas the others have happened once.
STATES = ("pressure", "not_ready")
#: The kubelet measures, judges its thresholds and reports its conditions every 10 s each.
FIRST_EFFECT, LONGEST = 30.0, 120.0
#: The settings that only shape an eviction which something else has begun.
_PASSIVE = ("max_pod_grace_period", "pressure_transition_period", "minimum_reclaim")


@dataclass(frozen=True)
class SoakFinding:
    """It is new if its key was not there before the change."""

    kind: str
    identity: str
    evidence: str

    @property
    def key(self) -> str:
        return digest(self.identity, 6)


def seconds_needed(before: Mapping[str, Any] | None, after: Mapping[str, Any] | None) -> float:
    """How long new settings of the collection take to show an effect. Taking settings away needs one look."""
    new = {option for option, value in (after or {}).items() if value != (before or {}).get(option)} - set(_PASSIVE)
    graces = (after or {}).get("soft_grace_period", {}) if new & {"soft", "soft_grace_period"} else {}
    longest = max((lenient.seconds(each, "soft_grace_period") for each in graces.values()), default=0)
    return min(LONGEST, FIRST_EFFECT + longest) if new else 0


def of_node(name: str, node: Node | None) -> Iterator[SoakFinding]:
    if node is None:
        yield SoakFinding("not_ready", f"{name} Ready", "its Node has left the cluster")
        return
    if not has_condition(node, "Ready"):
        yield SoakFinding(
            "not_ready", f"{name} Ready", _quoting("it is not Ready", condition(node, "Ready").get("message"))
        )
    for pressure in dict.fromkeys(CONDITIONS.values()):
        if has_condition(node, pressure):
            yield SoakFinding("pressure", f"{name} {pressure}", f"it has {pressure}")


def of_pod(pod: facts.Pod) -> Iterator[SoakFinding]:
    """A container with a memory limit reaches that on any node. If the node ran out instead, SystemOOM says so."""
    verdict, statuses = verdicts.of_pod(pod), facts.container_statuses(pod)
    if verdict and verdict.is_eviction:
        evidence = _quoting(f"{facts.name(pod)} was evicted", verdict.message)
        yield SoakFinding("eviction", pod["metadata"]["uid"], evidence)
    for name in (each.get("name", "") for each in facts.containers(pod) if not limits_memory(pod, each)):
        ends = (statuses.get(name, {}).get(when, {}).get("terminated") or {} for when in ("state", "lastState"))
        if any(end.get("reason") == "OOMKilled" for end in ends):
            workload = (facts.controller(pod) or pod["metadata"])["name"]
            identity = f"{pod['metadata']['namespace']}/{workload}/{name}"
            yield SoakFinding("oom_kill", identity, f"container {name} of {facts.name(pod)} was OOM-killed")


def of_event(event: Mapping[str, Any]) -> Iterator[SoakFinding]:
    """Read an event Evicted or SystemOOM. These tell of a loss that may have left no pod behind."""
    said = event_of(event)
    if said.reason == "SystemOOM":
        identity = f"{event['metadata']['uid']} {event.get('count')}"
        yield SoakFinding("oom_kill", identity, _quoting("it ran out of memory", said.message))
    elif (verdict := verdicts.of_kubelet_event(said)) and verdict.is_eviction:
        yield SoakFinding(
            "eviction", str(said.uid), _quoting(f"{said.namespace}/{said.name} was evicted", said.message)
        )


def _quoting(text: str, message: str | None) -> str:
    said = (message or "").strip().rstrip(".")
    return f"{text} ({said})" if said else text
