"""What a restart of the kubelet, whoever makes it, would do to a node's pods.

The guards of a change, both ``_info`` modules and the audit all ask here.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model.pods import Pod
from ..._values.errors import Finding
from ..._values.listing import some
from ..._values.quantity import approximate_bytes
from . import admission, ranking, signals
from .admission import Rejection
from .allocatable import total_reserved
from .guards import MOST_NAMED, Guard, distinct_amounts, uids
from .review import Review, review_configz
from .thresholds import enforces_pods
from .version import minor_of_node

Fields = Mapping[str, Any]

#: The processes and threads that must be left for the runtime to start a container, or to run a probe in one.
SPARE_PIDS = 32
#: By the kubelet's reason for a rejection that is no shortage: the guard, and the remedy beside a drain.
_GUARDS = {
    "NodeAffinity": ("node_affinity_mismatch", "Give the node its labels back"),
    "TaintToleration": ("untolerated_taint", "Remove the taint"),
    "NodePorts": ("host_port_conflict", "Move one of the pods"),
    "PodOSSelectorNodeLabelDoesNotMatch": ("os_mismatch", "Correct the pod's label"),
    "PodOSNotSupported": ("os_mismatch", "Move the pod"),
    "UnexpectedAdmissionError": ("device_unavailable", "Move the pod"),
}


@dataclass(frozen=True)
class NodeState:
    """A node as its next kubelet would find it. Whatever could not be read is empty."""

    node: Fields = field(default_factory=dict)
    pods: Sequence[Pod] = ()
    summary: Fields = field(default_factory=dict)
    #: As a Node's ``status.capacity``, where it is known better than from ``node``.
    capacity: Fields = field(default_factory=dict)
    #: What the node itself reports, as ``_node.host.HostFacts``.
    host: Fields = field(default_factory=dict)
    max_pids: int = 0


def drained(state: NodeState) -> NodeState:
    """Return the node as a drain would leave it. Its signals stay as they are, since the pods come back."""
    staying = [pod for pod in state.pods if facts.is_mirror(pod) or facts.daemon_set(pod)]
    kept = {facts.kubelet_uid(pod) for pod in staying}
    measured = [each for each in state.summary.get("pods") or () if each["podRef"]["uid"] in kept]
    used = sum(each.get("memory", {}).get("workingSetBytes", 0) for each in measured)
    whole = {"name": "pods", "memory": {"workingSetBytes": used}}
    summary = {"node": {**state.summary.get("node", {}), "systemContainers": [whole]}, "pods": measured}
    host = {name: value for name, value in state.host.items() if name != "pod_tasks"}
    return replace(state, pods=staying, summary=summary, host=host)


def findings(node: Fields, configz: Fields, pods: Sequence[Pod]) -> list[Finding]:
    """Return what a restart on the running settings would cost, as far as the API alone shows it."""
    running = review_configz(node["status"]["nodeInfo"]["kubeletVersion"], configz, node["status"]["capacity"])
    return list(guards(NodeState(node, pods), running, running))


def guards(state: NodeState, old: Review, new: Review) -> Iterator[Guard]:
    """Find the pods that a kubelet restarted on the ``new`` settings would reject, evict or starve."""
    if new.starts:
        yield from _rejection_guards(state, new)
        yield from _memory_that_no_longer_fits(state, old, new)
        yield from _pids_that_no_longer_fit(state, old, new)


def rejections(state: NodeState, new: Review) -> list[Rejection]:
    """Return the pods that a kubelet restarted on the ``new`` settings would not admit."""
    return admission.rejected(state.pods, allocatable(state, new), state.node or None, _device_resources(state))


def allocatable(state: NodeState, new: Review) -> dict[str, int]:
    """Return all that the node would offer: the Node's own figures, but for those that a start works out anew."""
    listed = facts.amounts(state.node.get("status", {}).get("allocatable"))
    pages = {name: size for name, size in facts.amounts(state.capacity).items() if name.startswith("hugepages-")}
    found = {**listed, **pages, **new.allocatable}
    if pages and "memory" in new.splits:
        found["memory"] = max(0, found["memory"] + int(new.splits["memory"].hugepages) - sum(pages.values()))
    return found


def _device_resources(state: NodeState) -> Sequence[str]:
    """Without the node's word, a plugin shows only by its unhealthy devices: capacity that is not allocatable."""
    status = state.node.get("status", {})
    capacity, listed = facts.amounts(status.get("capacity")), facts.amounts(status.get("allocatable"))
    unhealthy = [name for name in listed if admission.is_extended(name) and listed[name] < capacity.get(name, 0)]
    known: Sequence[str] = state.host.get("device_resources", unhealthy)
    return known


def _rejection_guards(state: NodeState, new: Review) -> Iterator[Guard]:
    found = rejections(state, new)
    for resource in dict.fromkeys(each.resource for each in found if each.resource):
        offered, wanted = distinct_amounts(
            resource, allocatable(state, new)[resource], admission.total_requests(state.pods)[resource]
        )
        extended = admission.is_extended(resource)
        yield Guard(
            "extended_resource_shortage" if extended else "allocatable_below_requests",
            f"Allocatable {resource} would be {offered}, but the pods request {wanted}. The restarted kubelet would "
            f"kill {_names(each.pod for each in found if each.resource == resource)}. "
            f"{'Advertise the resource again, or drain' if extended else 'Drain'} the node first.",
            # Of pods that are equally old, the kubelet may take others than these.
            uids(pod for pod in state.pods if admission.requests(pod).get(resource)),
        )
    for reason, (code, remedy) in _GUARDS.items():
        if turned_away := [each for each in found if each.reason == reason and not each.resource]:
            named = some([f"{facts.name(each.pod)} ({each.message})" for each in turned_away], MOST_NAMED)
            yield Guard(
                code,
                f"A restarted kubelet admits its pods again, and would kill {named} with the reason {reason}. "
                f"{remedy}, or drain the node first.",
                uids(each.pod for each in turned_away),
            )


def _names(pods: Iterable[Pod]) -> str:
    return some([facts.name(pod) for pod in pods], MOST_NAMED)


def _memory_that_no_longer_fits(state: NodeState, old: Review, new: Review) -> Iterator[Guard]:
    """Only with `pods` enforced does the kubelet hold the pods' use to allocatable."""
    containers = state.summary.get("node", {}).get("systemContainers", ())
    used = next((each.get("memory", {}).get("workingSetBytes", 0) for each in containers if each["name"] == "pods"), 0)
    before, after = (
        each.allocatable.get("memory", math.inf) if enforces_pods(each.settings) else math.inf for each in (old, new)
    )
    if after >= min(before, used):
        return
    victims, left = [], used
    for entry in ranking.victims(signals.MEMORY, state.pods, state.summary, minor_of_node(state.node)):
        if left > after:
            victims.append(entry.pod)
            left -= entry.usage or 0
    offered, in_use = distinct_amounts("memory", int(after), used)
    yield Guard(
        "allocatable_below_usage",
        f"Allocatable memory would be {offered}, but the pods use "
        f"{approximate_bytes(used) if used > 1.1 * after else in_use}. "
        f"Likely victims: {_names(victims) or 'none that may be evicted'}. Drain the node first.",
        uids(state.pods),
    )


def _pids_that_no_longer_fit(state: NodeState, old: Review, new: Review) -> Iterator[Guard]:
    """The pods' cgroup is capped at what the reservations leave. Nothing is evicted for that: forks just fail."""
    measured = signals.observe(state.summary).get(signals.PID)
    most = measured.capacity if measured else state.max_pids
    if not most:
        return
    before, after = (_pid_limit(each, most) for each in (old, new))
    # The summary counts no threads, so it gives only the least that the pods use.
    counted = sum((pod.get("process_stats") or {}).get("process_count", 0) for pod in state.summary.get("pods") or ())
    used = state.host.get("pod_tasks", counted)
    if after < min(before, used + SPARE_PIDS):
        running = [pod for pod in state.pods if not facts.is_finished(pod)]
        yield Guard(
            "allocatable_below_usage",
            f"The pid reservations would leave the pods {after} of the node's {most} process IDs, but they use {used}, "
            f"and starting a container takes up to {SPARE_PIDS} more. {_names(running) or 'Pods'} could not start "
            "processes. Reserve fewer: a reservation is what the pods do not get.",
            uids(running),
        )


def _pid_limit(review: Review, most: int) -> int:
    if not (review.starts and enforces_pods(review.settings)):
        return most
    return max(0, most - total_reserved(review.settings, "pid"))
