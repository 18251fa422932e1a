"""The account: each pod that any source tells of is judged, and each of its terminations lands in one column."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ....module_utils._node.log_records import NodeLogs
from ..._drills.model.names import is_probe_name
from ..._k8s.model.pods import Pod
from . import oom
from .container_stops import container_terminations
from .context import Context
from .events import Events
from .pod_stops import pod_termination
from .pods import Pods, known_pod
from .records import Evidence, Termination
from .traces import AT_ONCE_SECONDS, Trace, gather


def terminations(context: Context, logs: Mapping[str, NodeLogs]) -> list[Termination]:
    """Return them all, oldest first."""
    traces = gather(context.pods, context.events, logs)
    names = {trace.uid: f"{trace.namespace}/{trace.name}" for trace in traces if trace.name}
    found = [each for trace in traces for each in _of_trace(trace, context)]
    # In a storm the kernel leaves out where a process was, and the pod's status tells of the same kill.
    kills = {(each.node, int(each.time) + step) for each in found if each.is_oom and each.uid for step in range(-5, 6)}
    found = [each for each in found if each.uid or not each.is_oom or (each.node, int(each.time)) not in kills]
    for each in found:
        if each.cause == "preemption" and each.culprit:  # The scheduler gives only the UID.
            each.culprit = names.get(each.culprit, f"the pod with UID {each.culprit}")
    return sorted(found, key=lambda each: each.time)


def termination_of(pod: Pod, events: Iterable[Mapping[str, Any]] = (), *, deleted: bool = False) -> Termination | None:
    """Return how a pod ended, or else how one of its containers last did. None if nothing has stopped.

    `pod` is the object as last seen, and `deleted` says that it has gone since. `events` may be about anything; those
    about the pod, its controller and its node count. An OOM kill under a limit above the request is `unknown`.
    """
    known, pods, sorted_events = known_pod(pod, deleted), Pods(), Events()
    pods.by_uid[known.uid], pods.static_uids[pod["metadata"]["uid"]] = known, known.uid
    for event in events:
        sorted_events.add(event)
    found = terminations(Context(pods, sorted_events), {})
    oom.settle(found, sorted_events.of_nodes, {}, 0)
    own = [each for each in found if each.uid == known.uid]
    return max(own, key=lambda each: (not each.of_container, each.time), default=None)


def _of_trace(trace: Trace, context: Context) -> list[Termination]:
    pod_stop = pod_termination(trace, context)
    found = list(container_terminations(trace, pod_stop, context))
    # A pod whose container had died, and which was cleared away afterwards, has stopped once.
    is_cleared_away = not (trace.pod or trace.stopped) and any(
        each.time >= trace.last_seen - AT_ONCE_SECONDS for each in found
    )
    if pod_stop and not (is_cleared_away and pod_stop.cause == "unknown" and not pod_stop.by):
        found.append(pod_stop)
    elif not found and trace.pod and trace.pod.ended is not None:
        found.append(Termination(trace.pod.ended, "unknown", [Evidence(trace.pod.ended, "pod", "The pod has failed.")]))
    namespace, name = trace.namespace or "", trace.name or ""
    like = trace.pod or (context.pods.siblings_of(namespace, name) if found else None)
    for each in found:
        each.namespace, each.pod, each.uid, each.node = trace.namespace, trace.name, trace.uid, trace.node
        each.owner = like.owner if like else context.events.of_owners.controllers.get((namespace, name))
        each.owner = each.owner or (None if like else context.pods.deployment_of(namespace, name))
        each.spec, each.is_drill, each.is_gone = like.spec if like else None, is_probe_name(name), trace.pod is None
        if each.is_drill and each.cause == "unknown" and not each.of_container:
            each.cause = "drill"
    return found
