"""Judges the end of a pod. The best witness names the cause, and without one the pod is listed all the same."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..._k8s.model import evictors, verdicts
from ..._k8s.model.events import KUBELET, OURS, Event
from ..._k8s.model.evictors import POD_EVENTS, TAINTED, Evictor
from ..._k8s.model.verdicts import Verdict
from .context import Context
from .figures import add_figures
from .names import deployment_of, is_generated, stem_of
from .owners import RETRY_SECONDS, Ordinary
from .records import NOT_READY, ON_CORDONED_NODE, SKEW_SECONDS, WITH_ITS_JOB, Evidence, Termination
from .traces import SAME_SECONDS, Trace

#: How long a kubelet may take to act on a deletion, or an evictor to write its event.
_ACT_SECONDS = 30
#: An evictor that the table lacks is still named, if the reason of its event says what it did.
_SOUNDS_FATAL = re.compile(r"evict|drain|terminat|disrupt|preempt|delet|kill|reclaim|reap", re.IGNORECASE)
_SOUNDS_FAILED = re.compile(r"fail|block|skip|cancel|not(?!i)|error|deni|refus", re.IGNORECASE)
_KNOWN_REASONS = {row.reason for row in POD_EVENTS}


class Witness(NamedTuple):
    verdict: Verdict
    evidence: Evidence
    #: Whether it only announced, and need not have been the one that acted.
    announces: bool = False
    resource: str | None = None


def pod_termination(trace: Trace, context: Context) -> Termination | None:
    """Return None for a pod that runs, and for one that failed by itself, whose containers say how."""
    pod = trace.pod
    if by_kubelet := list(_by_kubelet(trace)):
        return _joined(by_kubelet)
    if pod and pod.ended is None:
        return None
    if pod and pod.ended is not None and pod.ended_by_itself:
        main = {name for name, each in pod.spec.containers.items() if each.kind == "main"}
        if pod.runs and (pod.phase != "Succeeded" or any(each.container in main for each in trace.kills)):
            return None
        # A pod that is meant to run for ever does not finish unless it is stopped.
        said = [Evidence(pod.ended, "pod", f"The pod's phase is {pod.phase}.")]
        if pod.phase == "Succeeded" and pod.spec.restart_policy != "Always":
            return Termination(pod.ended, "finished", said)
        return Termination(pod.ended, "unknown", said + context.around(trace, pod.ended))
    if not (pod or trace.events or trace.lines) and trace.oom_kills:
        return None
    witnesses, ordinary = [*_by_evictors(trace), *_by_status(trace)], _named_by_owner(trace, context)
    has_finished = ordinary and ordinary.cause == "finished"
    deeds = [
        each
        for each in witnesses
        if not each.announces and not (ordinary and has_finished and each.evidence.time > ordinary.evidence.time)
    ]
    if deeds or (witnesses and not ordinary):
        return _refined(_joined(deeds or witnesses, witnesses), trace, context)
    if ordinary:
        return _of_ordinary(trace, ordinary)
    return _unwitnessed(trace, context)


def _by_kubelet(trace: Trace) -> Iterator[Witness]:
    """The status comes first, then the events, then the log, which is terse."""
    pod = trace.pod
    witnesses = [each for each in _by_status(trace) if each.verdict.by == KUBELET]
    for event in sorted(trace.events, key=lambda each: each.first):
        if verdict := verdicts.of_kubelet_event(event):
            witnesses.append(Witness(verdict, Evidence.of(event)._replace(time=event.first)))
    for line in trace.lines:
        if line.cause:
            witnesses.append(
                Witness(Verdict(line.cause, KUBELET, line.reason, ""), line.evidence, False, line.resource)
            )
    # The kubelet refuses the resize of a running pod in the words of an admission.
    is_running = pod is not None and pod.ended is None
    return (each for each in witnesses if not (is_running and each.verdict.cause == "admission"))


def _by_status(trace: Trace) -> Iterator[Witness]:
    if (pod := trace.pod) and (verdict := pod.verdict):
        yield Witness(verdict, Evidence(pod.ended or pod.created, "pod", f"{verdict.reason}: {verdict.message}"))


def _by_evictors(trace: Trace) -> Iterator[Witness]:
    """The latest first, since an evictor that was refused is followed by the one that was not."""
    stop, latest, repeats = trace.stopped, {each.reason: each.time for each in trace.events}, Counter[str]()
    for event in trace.events:
        repeats[event.reason] += event.repeats
    for event in reversed(trace.events):
        row = verdicts.evictor_of(event, POD_EVENTS) if event.component != KUBELET else None
        if row is None or (stop and event.first > stop + _ACT_SECONDS):
            continue
        has_lapsed = row.lead and stop and stop - event.time > row.lead
        is_withdrawn = any(latest.get(reason, 0) >= event.time for reason in row.withdrawn_by)
        if not (has_lapsed or is_withdrawn) and repeats[event.reason] >= row.repeats:
            yield _witness(row, event)


def _witness(row: Evictor, event: Event) -> Witness:
    verdict = Verdict(row.cause, row.by or event.component or None, event.reason, event.message)
    return Witness(verdict, Evidence.of(event), announces=bool(row.lead))


def _joined(deciding: list[Witness], others: list[Witness] | None = None) -> Termination:
    """The Eviction API is only the means of others, so one that announced it is the better witness."""
    if others and all(each.verdict.cause in ("api", "unknown") and not each.verdict.by for each in deciding):
        deciding = [each for each in others if each.announces] + deciding
    ranked = sorted(deciding, key=lambda each: (each.verdict.cause == "unknown", each.verdict.by is None))
    best = ranked[0]
    agreeing = [each for each in ranked if each.verdict.cause in (best.verdict.cause, "unknown", "api")]
    # A pod's status has no time of its termination, only times near it.
    time = min(agreeing, key=lambda each: (each.announces, each.evidence.source == "pod", each.evidence.time))
    said: dict[object, Evidence] = {}
    for each in (*ranked, *(others or ())):
        said.setdefault((each.evidence.source, each.evidence.component, each.verdict.reason), each.evidence)
    found = Termination(time.evidence.time, best.verdict.cause, list(said.values()), best.verdict.by)
    add_figures(found, best.verdict)
    found.resource = found.resource or next((each.resource for each in agreeing if each.resource), None)
    return found


def _refined(found: Termination, trace: Trace, context: Context) -> Termination:
    """Look for who was behind the controller or the API that did it."""
    found.time = trace.stopped or found.time
    if found.cause == "taint" and found.by == evictors.TAINT_CONTROLLER:
        for event in reversed(trace.events):
            if "Cancelling deletion" in event.message and event.time < found.time - SKEW_SECONDS:
                break  # The taints before this were taken back.
            if event.reason in (TAINTED, NOT_READY) and event.first <= found.time + _ACT_SECONDS:
                found.by, found.detail = (OURS, None) if event.reason == TAINTED else (found.by, NOT_READY)
                found.evidence.append(Evidence.of(event))
                break
    elif found.by == evictors.KARPENTER:
        # It drains a machine that the cloud takes back in the same words as one that it gives up.
        announced = context.events.of_nodes.evictor(trace.node, found.time)
        if announced and (announced[0].cause, announced[0].by) == ("node_removed", found.by):
            found.cause, found.evidence = "node_removed", [Evidence.of(announced[1]), *found.evidence]
    elif found.cause in ("api", "unknown") and not found.by:
        found.by = _self_declared(trace, found.time)
        if announced := None if found.by else context.events.of_nodes.evictor(trace.node, found.time):
            found.cause, found.by = _witness(*announced).verdict[:2]
            found.evidence.append(Evidence.of(announced[1]))
        found.evidence += [each for each in context.around(trace, found.time) if each not in found.evidence]
    return found


def _named_by_owner(trace: Trace, context: Context) -> Ordinary | None:
    owners, name = context.events.of_owners, (trace.namespace or "", trace.name or "")
    if trace.stopped is None:
        start, end = (0 if is_generated(name[1]) else trace.last_seen - SKEW_SECONDS), float("inf")
        retried = trace.last_seen + RETRY_SECONDS - SKEW_SECONDS
        return owners.deletion(*name, start, end) or owners.completion(*name, trace.began, end, retried)
    # A kubelet that was down stops a pod long after its deletion.
    start = 0 if is_generated(name[1]) else max(trace.stopped - _ACT_SECONDS, trace.began)
    deletion = owners.deletion(*name, start, trace.stopped + SKEW_SECONDS)
    # The kubelet stops a Job's sidecars once its work is done.
    return deletion or (
        None if trace.pod else owners.completion(*name, trace.stopped, trace.stopped + 2 * _ACT_SECONDS, trace.stopped)
    )


def _of_ordinary(trace: Trace, ordinary: Ordinary) -> Termination:
    cause, by, evidence, detail = ordinary
    return Termination(trace.stopped or evidence.time, cause, [evidence], by, detail=detail)


def _unwitnessed(trace: Trace, context: Context) -> Termination | None:
    """Nothing names the pod, so only its node or its controller can tell."""
    of_nodes, stop = context.events.of_nodes, trace.stopped
    time = stop or trace.last_seen
    by, signs = _self_declared(trace, time), context.around(trace, time)
    if not (trace.node or trace.pod or stop or by):
        return None  # It never ran.
    if stop and not by and (ordinary := _unnamed_by_owner(trace, stop, context)):
        return _of_ordinary(trace, ordinary)
    stops = [each.evidence for each in trace.kills if stop and each.time >= stop and not verdicts.of_kill(each.message)]
    if trace.pod:
        first = Evidence(time, "pod", "The pod was deleted, and not through the Eviction API.")
    else:
        first = stops[0] if stops else Evidence(time, "pod", "The pod is gone, and this is when it was last seen.")
    taken = of_nodes.evictor(trace.node, stop) if stop else of_nodes.removal(trace.node, time)
    # A kubelet tells of each pod that is drained, so one of which it says nothing had gone before.
    if taken and not by and (stop or taken[0].cause == "node_removed"):
        witness = _witness(*taken)
        said = [
            witness.evidence,
            first,
            *(each for each in signs if each.text not in (first.text, witness.evidence.text)),
        ]
        return Termination(stop or max(time, witness.evidence.time), witness.verdict.cause, said, witness.verdict.by)
    if not (by or stop or taken) and trace.node in context.gone_nodes:
        return Termination(time, "node_removed", [Evidence(time, "node", f"Node {trace.node} is gone."), first, *signs])
    if not (by or stop) and (outcome := context.events.of_owners.outcome(trace.namespace or "", trace.name or "")):
        return Termination(time, "unknown", [first, Evidence.of(outcome), *signs], detail=WITH_ITS_JOB)
    cordon = of_nodes.cordon(trace.node, time) if stop and not trace.pod else None
    said = [first, *signs, *([Evidence.of(cordon)] if cordon else [])]
    return Termination(time, "unknown", list(dict.fromkeys(said)), by, detail=ON_CORDONED_NODE if cordon else None)


def _unnamed_by_owner(trace: Trace, stop: float, context: Context) -> Ordinary | None:
    owners, namespace, name = context.events.of_owners, trace.namespace or "", trace.name or ""
    family = context.pods.siblings.get((namespace, deployment_of(stem_of(name))), {})
    unnamed = owners.unnamed_deletion(namespace, name, stop)
    return unnamed or owners.superseded(namespace, name, stop, family, has_events=stop >= context.events_since)


def _self_declared(trace: Trace, time: float) -> str | None:
    for event in reversed(trace.events):
        is_timely = event.first <= time + _ACT_SECONDS and event.time >= time - SAME_SECONDS
        is_foreign = event.component not in ("", KUBELET, OURS) and (
            event.reason not in _KNOWN_REASONS or event.reason in ("Evicted", "Disrupted", "PodEviction")
        )
        if is_timely and is_foreign and _SOUNDS_FATAL.search(event.reason) and not _SOUNDS_FAILED.search(event.reason):
            return event.component
    return None
