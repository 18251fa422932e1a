"""How far a change to a DaemonSet's or Deployment's template has got, judged by its pods.

The workload's own counts are not enough. A program with no readiness probe counts as available between
two crashes, and on a large fleet some node is always down, so the counts would never add up.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._values.timestamps import epoch_seconds
from .pods import Pod, is_ready, is_terminating

_HOPELESS = ("CrashLoopBackOff", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError")
_LONG_UNREADY_SECONDS = 60


@dataclass
class Progress:
    """`ready` holds each good pod's UID and restart count, so that two looks show whether all stayed up."""

    ready: set[tuple[str, int]] = field(default_factory=set)
    waiting: list[str] = field(default_factory=list)
    broken: list[Pod] = field(default_factory=list)


def progress(
    workload: Mapping[str, Any], pods: Sequence[Pod], is_current: Callable[[Pod], bool], excused: Collection[str]
) -> Progress:
    """Sort the pods by state. Those on `excused` nodes hold nothing up."""
    found, status = Progress(), workload.get("status") or {}
    if status.get("observedGeneration", 0) < workload["metadata"]["generation"]:
        found.waiting.append("its controller has not seen the change")
        return found
    skipped = set()
    for pod in pods:
        name = pod["metadata"]["name"]
        if pod["spec"].get("nodeName") in excused:
            skipped.add(pod["spec"]["nodeName"])
        elif is_terminating(pod) or not is_current(pod):
            found.waiting.append(f"{name} is not yet replaced")
        elif is_ready(pod):
            found.ready.add((pod["metadata"]["uid"], _restarts(pod)))
        else:
            found.waiting.append(f"{name} is not ready")
            if _is_hopeless(pod) or _crashed_twice(pod):
                found.broken.append(pod)
    desired = status.get("desiredNumberScheduled", workload["spec"].get("replicas", 0))
    if not found.waiting and len(found.ready) + len(skipped) < desired:
        found.waiting.append(f"{len(found.ready)} of {desired} pods exist")
    return found


def already_down(pods: Sequence[Pod], now: float) -> set[str]:
    """The nodes whose pod was failing before the change. None if all were: then the change is meant as the cure."""
    down = [pod for pod in pods if not is_ready(pod) and (_is_hopeless(pod) or _long_unready(pod, now))]
    return {pod["spec"]["nodeName"] for pod in down if pod["spec"].get("nodeName")} if len(down) < len(pods) else set()


def failure(pod: Pod) -> str:
    """Why a broken pod does not run."""
    for status in _statuses(pod):
        state = status.get("state") or {}
        ended = state.get("terminated") or (status.get("lastState") or {}).get("terminated")
        if ended and not status.get("ready"):
            return f"{pod['metadata']['name']} keeps exiting with status {ended.get('exitCode')}"
        if "waiting" in state:
            return f"{pod['metadata']['name']}: {state['waiting'].get('message') or state['waiting'].get('reason')}"
    return f"{pod['metadata']['name']} keeps restarting"


def _statuses(pod: Pod) -> list[Mapping[str, Any]]:
    return list((pod.get("status") or {}).get("containerStatuses") or ())


def _restarts(pod: Pod) -> int:
    return sum(status.get("restartCount", 0) for status in _statuses(pod))


def _crashed_twice(pod: Pod) -> bool:
    """One crash may be bad luck, such as a port that the old pod still held."""
    ended = sum("terminated" in (status.get("state") or {}) for status in _statuses(pod))
    return _restarts(pod) + min(ended, 1) >= 2


def _is_hopeless(pod: Pod) -> bool:
    return any((status.get("state") or {}).get("waiting", {}).get("reason") in _HOPELESS for status in _statuses(pod))


def _readiness(pod: Pod) -> Mapping[str, Any]:
    return next((each for each in (pod.get("status") or {}).get("conditions") or () if each["type"] == "Ready"), {})


def _long_unready(pod: Pod, now: float) -> bool:
    since = _readiness(pod).get("lastTransitionTime") or pod["metadata"]["creationTimestamp"]
    return now - epoch_seconds(since) > _LONG_UNREADY_SECONDS
