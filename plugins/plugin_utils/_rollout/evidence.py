"""Rule 3: fresh evidence that a node is back, and that the workloads which a run displaced are."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from .._k8s import nodes, paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model import pods as facts
from .._k8s.model.nodes import condition, has_condition
from .._k8s.model.pod_losses import STEADY_AFTER_CRASH
from .._k8s.waiting import Deadline, poll
from .._values.errors import EvictionError
from .._values.listing import some
from .._values.timestamps import epoch_seconds
from .model.node_record import Work, digest

#: A workload that has made no replacement for this long has been scaled down.
QUIET_SECONDS = 30


def kubelet_answers(api: Api, node: str) -> bool:
    """The kubelet's statistics need its container runtime too."""
    with suppress(ApiError):
        return bool(nodes.memory_summary(api, node, attempts=1))
    return False


def is_up(api: Api, node: str, answered: bool) -> bool:
    """A Node stays Ready for most of a minute after its kubelet has died, so one that `answered` before is asked."""
    return has_condition(nodes.get_node(api, node), "Ready") and (not answered or kubelet_answers(api, node))


def await_heartbeat(api: Api, node: str, answered: bool, seconds: float) -> None:
    """Wait until the node is Ready by a sign of life that it gives from now on. No two clocks are compared."""
    seen: list[tuple[object, object]] = []

    def is_back() -> bool:
        lease = None
        with suppress(ApiError):  # The work may have taken the API server down, and the account may lack the right.
            with suppress(ApiError):
                path = paths.resource("coordination.k8s.io/v1", "leases", node, namespace="kube-node-lease")
                lease = api.get(path)["spec"].get("renewTime")
            seen.append((lease, condition(nodes.get_node(api, node), "Ready").get("lastHeartbeatTime")))
            has_beaten = any(len(set(filter(None, times))) > 1 for times in zip(*seen))
            return (has_beaten or (lease is None and answered)) and is_up(api, node, answered)
        return False

    if not poll(is_back, Deadline(seconds), 1):
        message = f"{node} has not reported Ready in the {seconds:g} s since the work on it. Repair it, and run again."
        raise EvictionError("node_not_ready", message, changed=True)


def workload_of(pod: Object) -> str | None:
    """What keeps the pod running elsewhere. All ReplicaSets of a Deployment count as one, and a Job's pods as none."""
    owner, labels = facts.controller(pod), pod["metadata"].get("labels") or {}
    if not owner or owner["kind"] in ("Node", "DaemonSet") or pod["spec"].get("restartPolicy", "Always") != "Always":
        return None
    return f"{pod['metadata']['namespace']}/{owner['name'].removesuffix('-' + labels.get('pod-template-hash', ''))}"


def note_displaced(api: Api, work: Work, leaving: Iterable[Object]) -> None:
    """Add the workloads of these pods to what is owed. A pod that is down or crash-looping is not expected back."""
    lost = [pod for pod in leaving if workload_of(pod) and _is_steady(pod)]
    names = {str(workload_of(pod)) for pod in lost}
    steady = Counter(name for name, pod in _pods_of(api, names) if _is_steady(pod))
    work["workloads"] |= {name: max(steady[name], work["workloads"].get(name, 0)) for name in names}
    work["pods"] = sorted({*work["pods"], *(digest(pod["metadata"]["uid"], 8) for pod in lost)})


def missing(api: Api, work: Work) -> dict[str, list[Object]]:
    """The workloads that have fewer Ready pods than before, each with the pods that it is waiting for."""
    ready: Counter[str] = Counter()
    waiting: dict[str, list[Object]] = {name: [] for name in work["workloads"]}
    for name, pod in _pods_of(api, waiting):
        if facts.is_ready(pod) and digest(pod["metadata"]["uid"], 8) not in work["pods"]:
            ready[name] += 1
        else:
            waiting[name].append(pod)
    return {name: pods for name, pods in waiting.items() if ready[name] < work["workloads"][name]}


def await_workloads(api: Api, work: Work, seconds: float, may_be_pending: bool) -> None:
    """Wait until each workload has its Ready pods back. The failure's `unscheduled` says that one lacks a node."""
    deadline, active = Deadline(seconds), dict.fromkeys(work["workloads"], 0.0)
    while True:
        last, began, late = deadline.expired, time.monotonic(), {}
        for name, pods in missing(api, work).items():
            active[name] = deadline.elapsed if pods else active[name]
            is_excused = may_be_pending and pods and all(map(_is_unschedulable, pods))
            has_shrunk = deadline.elapsed - active[name] >= QUIET_SECONDS and any(_pods_of(api, [name]))
            if not (is_excused or has_shrunk):
                late[name] = pods
        if not late:
            return
        if last:
            unscheduled = any(_is_unschedulable(pod) for pods in late.values() for pod in pods)
            remedy = (
                "Make room, or set eviction_allow: [no_room]" if unscheduled else "Look at them, or raise drain_timeout"
            )
            message = f"After {seconds:g} s, {some(sorted(late))} had fewer Ready pods than before. {remedy}."
            raise EvictionError("workload_not_ready", message, changed=True, unscheduled=unscheduled)
        deadline.sleep(max(1, 4 * (time.monotonic() - began)))


def _pods_of(api: Api, workloads: Iterable[str]) -> Iterable[tuple[str, Object]]:
    wanted = set(workloads)
    for namespace in sorted({name.partition("/")[0] for name in wanted}):
        for pod in api.items(paths.pods(namespace)):
            if (name := workload_of(pod)) in wanted and not facts.is_leaving(pod):
                yield str(name), pod


def _is_unschedulable(pod: Object) -> bool:
    return condition(pod, "PodScheduled").get("status") == "False"


def _is_steady(pod: Object) -> bool:
    """A crash-looping pod without probes is Ready for moments."""
    ends = (each.get("lastState", {}).get("terminated") or {} for each in facts.container_statuses(pod).values())
    runs = [
        [epoch_seconds(end[key]) for key in ("startedAt", "finishedAt")]
        for end in ends
        if end.get("startedAt") and end.get("finishedAt")
    ]
    is_looping = any(max(ended - began, time.time() - ended) < STEADY_AFTER_CRASH for began, ended in runs)
    return facts.is_ready(pod) and not (is_looping or facts.is_terminating(pod))
