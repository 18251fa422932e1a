"""Which pods a node lost between two looks, as opposed to those that came and went for their own reasons."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..._values.listing import count, some
from ..._values.timestamps import epoch_seconds
from . import pods as facts
from . import verdicts
from .events import KILLING, KUBELET, event_of
from .evictors import DEVICE_TAINT_CONTROLLER
from .pods import Pod, container_statuses, kubelet_uid
from .tolerations import NEVER, fate
from .verdicts import SIGKILL, SIGTERM, VANISHED

Fields = Mapping[str, Any]

#: A container that has run for this many seconds is not expected to exit. One that has crashed before needs the
#: longer time, after which the kubelet forgets its back-off too.
STEADY_FIRST_RUN, STEADY_AFTER_CRASH = 60, 600
#: A kubelet that restarts can bring these on its node.
_OUTAGE_TAINTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")


@dataclass(frozen=True)
class Loss:
    """A pod that was rejected, evicted or failed, or one of whose containers was killed."""

    pod: str
    uid: str
    container: str | None
    reason: str
    message: str

    def __str__(self) -> str:
        where = f"container {self.container}, " if self.container else ""
        return f"{self.pod} ({where}{self.reason}{': ' + self.message.strip().rstrip('.') if self.message else ''})"

    def as_dict(self) -> dict[str, str | None]:
        return asdict(self)


def at_stake(pods: Iterable[Pod]) -> list[Pod]:
    """Return the pods that the kubelet has admitted and that are meant to stay."""
    return [
        pod
        for pod in pods
        if (pod.get("status", {}).get("startTime") or pod.get("status", {}).get("phase") == "Running")
        and not facts.is_leaving(pod)
    ]


def lost(
    before: Iterable[Pod],
    after: Iterable[Pod],
    events: Iterable[Fields] = (),
    taints: Sequence[Fields] = (),
    api_evictions: bool = False,
    since: float = 0,
) -> list[Loss]:
    """Compare two looks at a node's pods, and return one loss for each pod that it cost.

    ``after`` may also hold the last state of pods that have been deleted. ``events`` are those that the
    kubelet wrote in between, and ``taints`` are the node's at the second look. With ``api_evictions``,
    a pod that went through the Eviction API counts too; otherwise that is someone's drain. A container
    that ended before the time ``since`` was dead already, and only its status was stale.
    """
    latest = {kubelet_uid(pod): pod for pod in after}
    said: dict[str, list[Fields]] = {}
    for event in events:
        said.setdefault(event["involvedObject"].get("uid", ""), []).append(event)
    losses = []
    for pod in at_stake(before):
        uid = kubelet_uid(pod)
        if loss := _loss(pod, latest.get(uid), said.get(uid, []), _disruptions(pod, taints, api_evictions), since):
            losses.append(loss)
    return sorted(losses, key=lambda each: each.pod)


def disturbed(before: Pod, after: Pod | None) -> bool:
    """Tell whether anything has happened to a pod that its events could explain."""
    if after is None or facts.is_terminating(after) or facts.is_finished(after):
        return True
    return running_containers(before).items() - running_containers(after).items() != set()


def describe(losses: Sequence[Loss]) -> str:
    """Write ``2 pods: shop/db (NodeAffinity: ...), ...`` for a message."""
    return f"{count(len(losses), 'pod')}: {some(losses)}"


def _disruptions(pod: Pod, taints: Sequence[Fields], api_evictions: bool) -> list[str]:
    """Return the causes other than the kubelet that are not someone else's doing."""
    foreign = [taint for taint in taints if taint["key"] not in _OUTAGE_TAINTS]
    tolerates = fate(pod["spec"].get("tolerations"), foreign).when == NEVER
    return ["api"] * api_evictions + ["taint"] * tolerates


def _loss(
    before: Pod, after: Pod | None, events: Sequence[Fields], disruptions: list[str], since: float
) -> Loss | None:
    def loss(reason: str, message: str | None, container: str | None = None) -> Loss:
        return Loss(facts.name(before), before["metadata"]["uid"], container, reason, message or "")

    said = [verdicts.of_pod(after) if after else None, *(verdicts.of_kubelet_event(event_of(each)) for each in events)]
    for verdict in filter(None, said):
        if verdict.cause in ("deadline", "storage_limit"):
            return None
        has_failed = verdict.reason == (after or {}).get("status", {}).get("reason")
        if (
            verdict.by == KUBELET
            or has_failed
            or (verdict.cause in disruptions and verdict.by != DEVICE_TAINT_CONTROLLER)
        ):
            return loss(verdict.reason, verdict.message)
    if after is None or facts.is_terminating(after):
        return None
    for name in running_containers(before):
        if killed := _killed(before, after, name, events, since):
            return loss(*killed, name)
    return None


def running_containers(pod: Pod) -> dict[str, str | None]:
    """Return the ID of each running container, by its name."""
    return {
        name: each.get("containerID") for name, each in container_statuses(pod).items() if "running" in each["state"]
    }


def _container(pod: Pod, name: str) -> Fields:
    return next(each for each in facts.containers(pod) if each["name"] == name)


def _killed(before: Pod, after: Pod, name: str, events: Sequence[Fields], since: float) -> tuple[str, str] | None:
    """Say why a container that was running has been or is being killed; None if it runs on, or ended by itself."""
    if _is_meant_to_stop(before, after, name):
        return None
    own_events = [each for each in events if each["involvedObject"].get("fieldPath", "").endswith(f"{{{name}}}")]
    kills = [each for each in own_events if each.get("reason") == KILLING]
    now = container_statuses(after).get(name, {})
    end = now.get("state", {}).get("terminated") or now.get("lastState", {}).get("terminated") or {}
    for kill in reversed(kills):
        message = kill.get("message", "")
        is_own_fault = verdicts.of_kill(message) in ("liveness", "crash")
        if not is_own_fault or _is_probed_anew(container_statuses(before)[name], now, end, kill):
            return KILLING, message
    if running_containers(after).get(name, "") == running_containers(before)[name]:
        return None
    if end.get("finishedAt") and 0 < epoch_seconds(end["finishedAt"]) < int(since):
        return None
    if changed := [each for each in events if each.get("reason") == "SandboxChanged"]:
        return "SandboxChanged", changed[-1].get("message", "")
    if not _is_untimely(before, name, end, failed_its_probe=bool(kills)):
        return None
    return end.get("reason") or "Error", f"exit code {end.get('exitCode')}"


def _is_probed_anew(was: Fields, now: Fields, end: Fields, kill: Fields) -> bool:
    """Tell whether a startup probe killed the very container that had passed it, and not one that came after."""
    if not (was.get("started") and "failed startup probe" in kill.get("message", "")):
        return False
    is_last_end = now.get("restartCount", 0) <= was.get("restartCount", 0) + 1
    in_time = (kill.get("firstTimestamp") or kill["lastTimestamp"]) <= (end.get("finishedAt") or "")
    return now.get("containerID") == was.get("containerID") or (is_last_end and in_time)


def _is_meant_to_stop(before: Pod, after: Pod, name: str) -> bool:
    """Its owner has asked for another image or size, or it is a sidecar of a pod whose work is done."""
    asked, granted = _container(after, name), _container(facts.as_allocated(before), name)
    if any(asked.get(key) != _container(before, name).get(key) for key in ("image", "resources")):
        return True
    if facts.container_requests(asked) != facts.container_requests(granted):
        return True
    main = {each["name"] for each in after["spec"]["containers"]}
    is_job = after["spec"].get("restartPolicy", "Always") != "Always"
    return is_job and name not in main and not main & running_containers(after).keys()


def _is_untimely(pod: Pod, name: str, end: Fields, failed_its_probe: bool) -> bool:
    """Judge the end of a container that the kubelet did not kill, by how it ended and by how it had done so far."""
    spec, was = _container(pod, name), container_statuses(pod)[name]
    reason, code, first_run = end.get("reason"), end.get("exitCode"), not was.get("restartCount")
    # At its own memory limit a container is killed too, and the runtime does not always say that this was why.
    from_outside = first_run and (code == SIGTERM or (code == SIGKILL and not limits_memory(pod, spec)))
    if reason in VANISHED or (from_outside and reason == "OOMKilled"):
        return True
    inherited = pod["spec"].get("restartPolicy", "Always") if spec in pod["spec"]["containers"] else "Never"
    if not code or spec.get("restartPolicy", inherited) != "Always":
        return False
    steady = _seconds_run(was, end) >= (STEADY_FIRST_RUN if first_run else STEADY_AFTER_CRASH)
    return steady or (from_outside and not failed_its_probe)


def limits_memory(pod: Pod, container: Fields) -> bool:
    """Tell whether the container, or its pod as a whole, has a memory limit."""
    return any("memory" in ((each.get("resources") or {}).get("limits") or {}) for each in (container, pod["spec"]))


def _seconds_run(was: Fields, end: Fields) -> float:
    """Both times are the node's. If the container has crashed again since, this is a little too long."""
    started, finished = was["state"]["running"].get("startedAt"), end.get("finishedAt")
    return epoch_seconds(finished) - epoch_seconds(started) if started and finished else 0
