"""Judges the runs of containers that ended by themselves or were killed, while nothing removed their pod."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._node.log_records import OomKill
from ..._k8s.model import verdicts
from ..._k8s.model.events import KUBELET
from ..._k8s.model.evictors import Cause
from ..._k8s.model.verdicts import SIGKILL, SIGTERM, VANISHED
from ..._values.listing import count
from .context import Context
from .records import MEMORY, NOT_STARTED, SKEW_SECONDS, Evidence, KnownPod, Run, Termination
from .traces import SAME_SECONDS, Kill, Trace

KERNEL = "kernel"
_SCOPES: dict[str | None, Cause] = {
    "container": "oom_limit",
    "pod": "oom_limit",
    "pods": "oom_node",
    "node": "oom_node",
}
#: After 25 events about a pod, the kubelet writes one in five minutes, and it need not be that of the kill.
_THROTTLED_SECONDS = 900


def container_terminations(trace: Trace, pod_stop: Termination | None, context: Context) -> Iterator[Termination]:
    """The containers that stopped with their pod are part of `pod_stop`, unless the kernel killed them."""
    pod = trace.pod
    oom_kills = {kill["container_id"] or str(kill["time"]): kill for kill in reversed(trace.oom_kills)}
    kills = [
        kill for kill in trace.kills if pod_stop is None or kill.time < pod_stop.time - SAME_SECONDS or _cause(kill)
    ]
    for run in pod.runs if pod else ():
        oom_kill = oom_kills.pop(run.id, None)
        if oom_kill or run.reason == "OOMKilled":
            yield _by_kernel(trace, run, oom_kill)
        elif pod and not _is_with_its_pod(pod, run, pod_stop, kills):
            yield _of_run(trace, pod, run, kills, context)
    yield from (_by_kernel(trace, None, kill) for kill in oom_kills.values())
    for kill in kills:
        if _cause(kill) or not (pod and (pod.ended_by_itself or pod.runs)):
            yield _by_kubelet(trace, kill, context)
    back_offs = [each for each in trace.events if each.reason == "BackOff" and "restarting" in each.message]
    if back_offs and not (pod or kills or oom_kills):
        last = back_offs[-1]
        yield Termination(last.time, "unknown", [Evidence.of(last)], of_container=True, container=last.container)


def _cause(kill: Kill) -> Cause | None:
    return verdicts.of_kill(kill.message)


def _is_with_its_pod(pod: KnownPod, run: Run, pod_stop: Termination | None, kills: list[Kill]) -> bool:
    if pod_stop and not pod.ended_by_itself:
        return run.is_last or not 0 < run.finished < pod_stop.time - 1
    container = pod.spec.containers.get(run.container)
    if container and container.kind == "sidecar":
        return run.is_last and (pod.ended_by_itself or run.code in (0, SIGTERM))
    is_done = run.code == 0 and pod.spec.restart_policy != "Always"
    return run.is_last and (bool(pod_stop) or (is_done and all(each.container != run.container for each in kills)))


def _evidence(pod: KnownPod, run: Run) -> Evidence:
    how = "was OOMKilled" if run.reason == "OOMKilled" else f"ended with exit code {run.code} ({run.reason})"
    again = f", and has been restarted {count(run.restarts, 'time')}" if run.restarts else ""
    text = f"Container {run.container} {how}{again}. {run.start_error}".strip()
    return Evidence(run.finished or pod.ended or pod.created, "pod", text)


def _of_run(trace: Trace, pod: KnownPod, run: Run, kills: list[Kill], context: Context) -> Termination:
    """Takes the kill that ended the run out of `kills`."""
    said = _evidence(pod, run)
    time, is_signalled = said.time, run.code in (0, SIGKILL, SIGTERM)
    own = [each for each in kills if each.container in (None, run.container) and each.time <= time + SKEW_SECONDS]
    during = [each for each in own if each.time >= (run.started or time - 60)]
    earlier = [each for each in own if _cause(each) == "liveness" and each.time >= time - _THROTTLED_SECONDS]
    # A repeated event has the time of the latest kill, which may be that of the run after this one.
    later = [each for each in kills if each.container == run.container and _cause(each) and each.first <= time]
    if matching := during or (earlier or later if is_signalled else []):
        kills.remove(matching[-1])
        found = _by_kubelet(trace, matching[-1], context)
        found.time = time
        found.evidence.insert(1, said)
    else:
        container = pod.spec.containers.get(run.container)
        may_be_probed = container is not None and container.has_probe and time < context.events_since
        is_own_doing = run.reason not in VANISHED and (not is_signalled or (run.code == 0 and not may_be_probed))
        found = Termination(time, "crash" if is_own_doing else "unknown", [said], of_container=True)
        found.detail = NOT_STARTED if run.start_error else None
    reboot = context.events.of_nodes.reboot(trace.node, run.started, time)
    # A program answers the SIGTERM of a shutdown with any code. Had it been restarted before, a later run would show.
    was_last_before = reboot and found.cause == "crash" and not run.is_last and time <= reboot.time
    if reboot and (found.cause == "unknown" or was_last_before):
        found.cause, found.detail, found.evidence = "shutdown", reboot.reason, [Evidence.of(reboot), said]
    elif found.cause == "unknown":
        found.evidence += [each for each in context.around(trace, time) if each not in found.evidence]
    found.container, found.exit_code = run.container, run.code
    return found


def _by_kubelet(trace: Trace, kill: Kill, context: Context) -> Termination:
    """A container that may not restart is stopped with its whole pod, and only the failed probe says why."""
    failures = [
        each
        for each in trace.events
        if each.reason == "Unhealthy"
        and each.message.startswith(("Liveness", "Startup"))
        and each.container in (None, kill.container)
        and each.first <= kill.time + SKEW_SECONDS
    ]
    is_probed = trace.pod and trace.pod.ended_by_itself and failures and failures[-1].time >= kill.time - SKEW_SECONDS
    cause = _cause(kill) or ("liveness" if is_probed else "unknown")
    found = Termination(kill.time, cause, [kill.evidence], of_container=True, container=kill.container)
    if cause == "unknown":
        found.evidence += [each for each in context.around(trace, kill.time) if each != kill.evidence]
    else:
        found.by = KUBELET
    if cause == "liveness":
        found.evidence += map(Evidence.of, failures[-1:])
        found.detail = "startup" if "startup probe" in " ".join(each.text for each in found.evidence).lower() else None
    return found


def _by_kernel(trace: Trace, run: Run | None, kill: OomKill | None) -> Termination:
    """A pod's status does not say whose limit it was. Without the kernel's line, `oom.settle` sees what does."""
    pod = trace.pod
    said = [Evidence(kill["time"], "kernel", kill["line"])] if kill else []
    said += [_evidence(pod, run)] if pod and run else []
    found = Termination(said[0].time, "unknown", said, KERNEL, of_container=True, is_oom=True, resource=MEMORY)
    if run:
        found.container, found.exit_code = run.container, run.code
    elif pod and kill:
        only = next(iter(pod.spec.containers)) if len(pod.spec.containers) == 1 else None
        found.container = only or pod.running.get(kill["container_id"] or "")
    if pod and found.container and found.container in pod.spec.containers:
        found.request = pod.spec.containers[found.container].requests.get(MEMORY, 0)
        found.limit = pod.spec.limit(found.container, MEMORY)
    if kill is None:
        return found
    found.cause, found.detail, found.usage = _SCOPES.get(kill["scope"], "unknown"), kill["scope"], kill["usage"]
    found.request = 0 if kill["best_effort"] else found.request
    if found.cause == "oom_limit":
        found.limit, found.shared = kill["limit"] or found.limit, kill["shared"]
    elif found.cause == "oom_node" and kill["largest"]:
        found.role = "culprit" if kill["was_largest"] else "victim"
        found.culprit = None if kill["was_largest"] else f"process {kill['largest']}"
    return found
