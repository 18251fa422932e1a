"""What a soak looks for on a node. Trouble is new if its key was not there before the change."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model.nodes import Node, condition, has_condition
from ..._k8s.model.pod_losses import at_own_storage_limit
from ..._kubelet.model.signals import CONDITIONS

KINDS = ("pressure", "eviction", "oom_kill", "not_ready")
#: The kubelet's events that tell of trouble which may have left no pod behind.
EVENT_REASONS = ("Evicted", "SystemOOM")


@dataclass(frozen=True)
class Trouble:
    kind: str
    key: str
    evidence: str


def of_node(name: str, node: Node | None) -> Iterator[Trouble]:
    if node is None:
        yield Trouble("not_ready", f"{name} Ready", "its Node has left the cluster")
        return
    if not has_condition(node, "Ready"):
        yield Trouble("not_ready", f"{name} Ready", _quoting("it is not Ready", condition(node, "Ready")))
    for pressure in dict.fromkeys(CONDITIONS.values()):
        if has_condition(node, pressure):
            yield Trouble("pressure", f"{name} {pressure}", f"it has {pressure}")


def of_pod(pod: facts.Pod) -> Iterator[Trouble]:
    """An OOM kill is keyed by its workload, since one that outgrows its own limit does so on any node."""
    status = pod.get("status", {})
    if status.get("reason") == "Evicted" and not at_own_storage_limit(status):
        yield Trouble("eviction", pod["metadata"]["uid"], _quoting(f"{facts.name(pod)} was evicted", status))
    for name, container in facts.container_statuses(pod).items():
        ends = (container.get(when, {}).get("terminated") or {} for when in ("state", "lastState"))
        if any(end.get("reason") == "OOMKilled" for end in ends):
            workload = (facts.controller(pod) or pod["metadata"])["name"]
            key = f"{pod['metadata']['namespace']}/{workload}/{name}"
            yield Trouble("oom_kill", key, f"container {name} of {facts.name(pod)} was OOM-killed")


def of_event(event: Mapping[str, Any]) -> Iterator[Trouble]:
    about = event["involvedObject"]
    if event["reason"] == "SystemOOM":
        key = f"{event['metadata']['uid']} {event.get('count')}"
        yield Trouble("oom_kill", key, _quoting("it ran out of memory", event))
    elif not at_own_storage_limit(event):
        yield Trouble("eviction", about["uid"], _quoting(f"{about['namespace']}/{about['name']} was evicted", event))


def _quoting(text: str, source: Mapping[str, Any]) -> str:
    said = str(source.get("message") or "").strip().rstrip(".")
    return f"{text} ({said})" if said else text
