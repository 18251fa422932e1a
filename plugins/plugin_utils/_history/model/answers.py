"""One pod, one answer: what happened to it, or that it runs, or since when there is no trace of it."""

from __future__ import annotations

import difflib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..._k8s.model.events import Event
from ..._values.listing import count, some
from ..._values.timestamps import stamp
from .entries import Answer, statements
from .events import Events
from .names import PodName, deployment_of, stem_of, workload_of
from .nodes import NodeNow
from .pods import Pods
from .records import ON_CORDONED_NODE, Evidence, KnownPod, Termination

T = TypeVar("T")

_HAPPENED = {
    "node_pressure": "was evicted by the kubelet, as its node was low on {resource}",
    "storage_limit": "was evicted by the kubelet for outgrowing its own storage limit",
    "admission": "was turned away by the kubelet",
    "shutdown": "stopped as its node shut down or rebooted",
    "oom_limit": "was OOM-killed at its own memory limit",
    "oom_node": "was OOM-killed, as its node ran out of memory",
    "liveness": "was killed by the kubelet for failing its probe",
    "crash": "crashed",
    "preemption": "was preempted",
    "taint": "was removed by a NoExecute taint{by}",
    "api": "was evicted through the API{by}",
    "autoscaler": "was removed by an autoscaler{by}",
    "node_removed": "went with its node, which was removed{by}",
    "descheduler": "was evicted by the descheduler",
    "koordlet": "was evicted by koordlet",
    "unknown": "stopped for a cause that is unknown{by}",
    "finished": "finished",
    "deadline": "was stopped at its own or its Job's activeDeadlineSeconds",
    "rollout": "was replaced in a rollout",
    "scale_down": "was scaled down by its controller",
    "drill": "was removed by its drill",
}
_MOST_NAMESPACES = 5


class Subject(NamedTuple):
    """What a name has turned out to stand for. Without a `name`, it stands for nothing."""

    asked: PodName
    name: str | None
    is_pod: bool
    #: Oldest first.
    terminations: list[Termination]
    running: list[KnownPod]
    #: The further namespaces that have the name, and get no answer.
    left_out: Sequence[str] = ()


def subjects(asked: PodName, terminations: Sequence[Termination], pods: Pods, since: float) -> Iterator[Subject]:
    """A pod of that very name goes before a workload. Its last termination is told of even if before the period."""
    alive = [pod for pod in pods.by_uid.values() if pod.ended is None]
    own = [each for each in terminations if asked.is_pod(each.namespace, each.pod)]
    running = [pod for pod in alive if asked.is_pod(pod.namespace, pod.name)]
    is_pod = bool(own or running)
    if not is_pod:
        own = [each for each in terminations if asked.is_workload_of(each.namespace, each.pod, each.owner)]
        running = [pod for pod in alive if asked.is_workload_of(pod.namespace, pod.name, pod.owner)]
    if not (own or running):
        own = [each for each in terminations if asked.is_start_of(each.namespace, each.pod, each.node)]
        running = [pod for pod in alive if asked.is_start_of(pod.namespace, pod.name, pod.node)]
        names = {each.pod or "" for each in own} | {pod.name for pod in running}
        is_pod = len(names) == 1
        asked = asked._replace(name=names.pop() if is_pod else f"{asked.name}*") if names else asked
    stopped, present = _by(own, lambda each: each.namespace or ""), _by(running, lambda pod: pod.namespace)
    # Of several namespaces that have the name, those in which something happened come first.
    namespaces = list(dict.fromkeys([*reversed(stopped), *present]))
    for place, namespace in enumerate(namespaces[:_MOST_NAMESPACES], 1):
        recent = [each for each in stopped.get(namespace, ()) if each.time >= since] or stopped.get(namespace, [])[-1:]
        owners = {each.owner for each in recent} | {pod.owner for pod in present.get(namespace, ())}
        owner = None if is_pod or len(owners) > 1 or asked.name.endswith("*") else owners.pop()
        name = workload_of(namespace, None, owner) if owner else f"{namespace}/{asked.name}"
        left_out = namespaces[place:] if place == _MOST_NAMESPACES else ()
        yield Subject(asked, name, is_pod, recent, present.get(namespace, []), left_out)
    if not (own or running):
        yield Subject(asked, None, False, [], [])


def answer(
    subject: Subject,
    nodes: Mapping[str, NodeNow],
    pods: Pods,
    events: Events,
    advice_on: Callable[[Termination], str],
    since: float,
) -> Answer:
    """Tell of the newest termination, and of an ordinary one only if there is no other."""
    stops = subject.terminations
    told = next((each for each in reversed(stops) if each.column != "ordinary"), stops[-1] if stops else None)
    if subject.is_pod and stops and not subject.running:
        told = next((each for each in reversed(stops) if not each.of_container), told)
    sentences = [_present(subject, nodes)] if subject.running or not subject.is_pod else []
    if told:
        sentences.append(_happened(told, subject))
        if (pod := pods.by_uid.get(told.uid or "")) and pod.finalizers is not None:
            held = f", with the finalizer {some(pod.finalizers)}" if pod.finalizers else ""
            sentences.append(f"It is still Terminating{held}.")
        if not subject.running and (down := nodes.get(told.node or "", NodeNow()).down_since):
            sentences.append(f"That node has not been Ready since {down}.")
    else:
        sentences.append(f"Nothing shows a termination since {stamp(since)}.")
    if stops[1:]:
        causes = ", ".join(f"{number} {cause}" for cause, number in Counter(each.cause for each in stops).most_common())
        sentences.append(f"The sources still show {len(stops)} terminations: {causes}.")
    if subject.left_out:
        sentences.append(f"The name is also in {some(subject.left_out, 3)}: ask with its namespace.")
    evidence = told.evidence if told else []
    if not told or told.column == "ordinary":
        evidence = [*_why_troubled(subject, events), *evidence]
    is_pending = all(pod.phase == "Pending" for pod in subject.running)
    return Answer(
        asked=subject.asked.typed,
        name=subject.name,
        state="stopped" if not subject.running else "pending" if is_pending else "running",
        cause=told.cause if told else None,
        by=told.by if told else None,
        message=" ".join(sentences),
        evidence=statements(evidence),
        advice=advice_on(told) if told else "",
    )


def no_trace(
    asked: PodName, pods: Pods, events: Events, since: float, has_journals: bool, gone_nodes: Sequence[str]
) -> Answer:
    """`since` is how far back the sources reach."""
    missing = f"No pod is named {asked.typed} or belongs to a workload of that name"
    nothing = Answer(
        asked=asked.typed, name=None, state="no_trace", cause=None, by=None, message="", evidence=[], advice=""
    )
    if warnings := [each for each in events.warnings.values() if _is_about(each, asked)]:
        last = Evidence.of(max(warnings, key=lambda each: each.time))
        message = f"{missing}, and none is known to have run since {stamp(since)}. The last warning may say why."
        return {**nothing, "message": message, "evidence": statements([last])}
    sentences = [f"{missing}, and none has left a trace since {stamp(since)}."]
    workload = deployment_of(stem_of(asked.name))
    placed = {name for namespace, name in pods.names if namespace}
    names = {
        f"{namespace}/{name}".lstrip("/"): name for namespace, name in pods.names if namespace or name not in placed
    }
    close = difflib.get_close_matches(asked.name, set(names.values()), 3, 0.75)
    similar = sorted(full for full, name in names.items() if name in (*close, workload) or name.startswith(asked.name))
    if similar:
        sentences.append(f"Did you mean {some(similar, 3)}?")
    if gone_nodes:
        sentences.append(f"It may have gone unrecorded with a node that was removed: {some(gone_nodes, 3)}.")
    advice = "" if has_journals else "The nodes' journals go back further: run explain with an inventory and --become."
    return {**nothing, "message": " ".join(sentences), "advice": advice}


def _is_about(warning: Event, asked: PodName) -> bool:
    namespace, name = warning.namespace, warning.name
    if warning.kind == "Pod":
        return asked.is_pod(namespace, name) or asked.is_workload_of(namespace, name, None)
    owner = f"{warning.kind}/{deployment_of(name) if warning.kind == 'ReplicaSet' else name}"
    return warning.reason == "FailedCreate" and asked.is_workload_of(namespace, name, owner)


def _why_troubled(subject: Subject, events: Events) -> Iterator[Evidence]:
    """A status says only that a container waits or is not ready. That of a pod without a node says it all."""
    pod = next((each for each in subject.running if each.trouble), None)
    warning = events.warnings.get(("Pod", pod.namespace, pod.name)) if pod and pod.node else None
    if pod and warning and warning.uid in (None, pod.uid) and warning.reason != "FailedScheduling":
        yield Evidence.of(warning)


def _by(items: Sequence[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _present(subject: Subject, nodes: Mapping[str, NodeNow]) -> str:
    def trouble(pod: KnownPod) -> str | None:
        down = nodes.get(pod.node or "", NodeNow()).down_since
        return f"its node {pod.node} has not been Ready since {down}" if down else pod.trouble

    if subject.is_pod:
        pod = subject.running[0]
        state = f"is still running on {pod.node}" if pod.phase == "Running" else f"is {pod.phase}"
        state = f"is still on {pod.node}" if pod.phase == "Running" and pod.trouble else state
        state = "has not been removed" if nodes.get(pod.node or "", NodeNow()).down_since else state
        link = "as" if pod.phase == "Pending" else "but"
        return f"{subject.name} {state}{f', {link} {said}' if (said := trouble(pod)) else ''}."
    troubled = [f" In {pod.name}, {said}." for pod in subject.running if (said := trouble(pod))]
    well = len(subject.running) - len(troubled)
    others = f", and {len(troubled)} with trouble" if troubled else ""
    return f"{subject.name} has {count(well, 'pod')} running{others}.{''.join(troubled[:1])}"


def _happened(termination: Termination, subject: Subject) -> str:
    each = termination
    who = f"{each.namespace}/{each.pod}" if not subject.running or not subject.is_pod else "an earlier pod of that name"
    if each.of_container:
        is_same = subject.is_pod and any(pod.uid == each.uid for pod in subject.running)
        who = f"{f'container {each.container}' if each.container else 'a container'}{'' if is_same else f' of {who}'}"
    what = _HAPPENED[each.cause].format(resource=each.resource or "a resource", by=f" ({each.by})" if each.by else "")
    what = "was OOM-killed" if each.is_oom and each.cause == "unknown" else what
    if each.detail == ON_CORDONED_NODE and not each.by:
        what = "was removed while its node was cordoned, as by kubectl drain"
    blame = f" It gave way to {each.culprit}." if each.culprit else ""
    drill = " It was a probe of a drill." if each.is_drill and each.cause != "drill" else ""
    return f"At {stamp(each.time)}{f' on {each.node}' if each.node else ''}, {who} {what}.{blame}{drill}"
