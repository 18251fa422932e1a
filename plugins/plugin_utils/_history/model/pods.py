"""What the pods that the API still has tell of their endings."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model.pods import Pod
from ..._values.timestamps import epoch_seconds
from .records import MEMORY, Cause, Container, Ending, KnownPod
from .verdicts import read_verdict

_DELETIONS: dict[str, Cause] = {
    "DeletionByTaintManager": "taint",
    "EvictionByEvictionAPI": "api",
    "PreemptionByScheduler": "preemption",
}
#: The API server appends this many characters to a `generateName`.
_SUFFIX = 5


class Pods:
    """Takes the pods one by one, and keeps those that have ended or that another source names, by name or UID."""

    def __init__(self, named: Collection[object]) -> None:
        self.endings: list[Ending] = []
        self.by_uid: dict[str, KnownPod] = {}
        self.by_name: dict[tuple[str | None, str | None], KnownPod] = {}
        self._named = named
        self._owners: dict[tuple[str | None, str], str | None] = {}

    def add(self, pod: Pod) -> None:
        metadata, uid = pod["metadata"], facts.kubelet_uid(pod)
        name = (metadata["namespace"], metadata["name"])
        if (stem := metadata.get("generateName")) and (name[0], stem) not in self._owners:
            self._owners[name[0], stem] = _owner(pod)
        endings = [*_own_ending(pod), *_oom_kills(pod)]
        if endings or name in self._named or uid in self._named:
            known = self.by_uid[uid] = self.by_name[name] = _known(pod)
            for ending in endings:
                ending.namespace, ending.pod, ending.uid, ending.node = *name, uid, known.node
            self.endings += endings

    def owner_of_siblings(self, namespace: str | None, name: str) -> str | None:
        """The owner of the pods whose names were generated from the same stem."""
        return self._owners.get((namespace, name[:-_SUFFIX]))


def _owner(pod: Pod) -> str | None:
    """``Kind/name``. A ReplicaSet that is named after its template's hash stands for its Deployment."""
    owner = facts.controller(pod)
    if owner is None or owner["kind"] == "Node":
        return None
    suffix = f"-{(pod['metadata'].get('labels') or {}).get('pod-template-hash')}"
    if owner["kind"] == "ReplicaSet" and owner["name"].endswith(suffix):
        return f"Deployment/{owner['name'].removesuffix(suffix)}"
    return f"{owner['kind']}/{owner['name']}"


def _known(pod: Pod) -> KnownPod:
    metadata, spec, statuses = pod["metadata"], pod["spec"], facts.container_statuses(pod)
    known = KnownPod(
        namespace=metadata["namespace"],
        name=metadata["name"],
        uid=facts.kubelet_uid(pod),
        node=spec.get("nodeName"),
        owner=_owner(pod),
        created=epoch_seconds(metadata["creationTimestamp"]),
        is_running=not (facts.is_finished(pod) or facts.is_terminating(pod)),
        is_guaranteed=facts.qos(pod) == "Guaranteed",
        has_empty_dir=any("emptyDir" in volume for volume in spec.get("volumes") or ()),
    )
    for container in facts.containers(pod):
        status = statuses.get(container["name"], {})
        request = facts.container_requests(container).get(MEMORY, 0)
        for run in (status, *_stops(status)):
            known.containers[_id(run)] = Container(container["name"], request, _limit(container) or _limit(spec))
    return known


def _limit(holder: Mapping[str, Any]) -> int | None:
    return facts.amounts((holder.get("resources") or {}).get("limits")).get(MEMORY)


def _id(run: Mapping[str, Any]) -> str:
    return str(run.get("containerID") or "").rpartition("/")[2]


def _stops(status: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [stop for state in ("state", "lastState") if (stop := (status.get(state) or {}).get("terminated"))]


def _oom_kills(pod: Pod) -> Iterator[Ending]:
    """The status does not say whose limit it was. `oom.settle` does, as far as anything shows it."""
    for name, status in facts.container_statuses(pod).items():
        for stop in _stops(status):
            if stop.get("reason") == "OOMKilled":
                when = epoch_seconds(stop["finishedAt"]) if stop.get("finishedAt") else _last_change(pod)
                ending = Ending(when, "unknown", [("pod", f"Container {name} was OOMKilled.")], is_oom=True)
                ending.container, ending.container_id, ending.resource = name, _id(stop) or _id(status), MEMORY
                yield ending


def _own_ending(pod: Pod) -> Iterator[Ending]:
    status = pod.get("status") or {}
    has_failed = status.get("phase") == "Failed" and status.get("reason") not in (None, "", "DeadlineExceeded")
    # An evictor sets the condition first, and may then fail to delete the pod.
    if not has_failed and not facts.is_terminating(pod):
        return
    conditions = status.get("conditions") or ()
    target: Mapping[str, Any] = next(
        (each for each in conditions if each["type"] == "DisruptionTarget" and each["status"] == "True"), {}
    )
    marked = epoch_seconds(target["lastTransitionTime"]) if target.get("lastTransitionTime") else None
    if has_failed:
        reason, message = status["reason"], status.get("message") or ""
        is_own = marked and target.get("reason") == "TerminationByKubelet"
        ending = Ending(
            marked if marked and is_own else _last_change(pod), "unknown", [("pod", f"{reason}: {message}")]
        )
        read_verdict(ending, reason, message)
        yield ending
    elif marked and not _had_finished(pod, marked):
        reason, message = target.get("reason") or "", target.get("message") or ""
        ending = Ending(marked, _DELETIONS.get(reason, "unknown"), [("pod", f"{reason}: {message}")])
        if reason == "TerminationByKubelet":
            read_verdict(ending, "Terminated" if "shutdown" in message else "Evicted", message)
        yield ending


def _finish_times(pod: Pod) -> list[float]:
    stops = ((each.get("state") or {}).get("terminated") or {} for each in facts.container_statuses(pod).values())
    return [epoch_seconds(stop["finishedAt"]) for stop in stops if stop.get("finishedAt")]


def _had_finished(pod: Pod, moment: float) -> bool:
    """A drain also evicts the pods of finished Jobs, which ends nothing."""
    return facts.is_finished(pod) and max(_finish_times(pod), default=moment) < moment


def _last_change(pod: Pod) -> float:
    status = pod["status"]
    stamps = [each.get("lastTransitionTime") for each in status.get("conditions") or () if each["type"] == "Ready"]
    stamps += [status.get("startTime"), pod["metadata"]["creationTimestamp"]]
    return max(*(epoch_seconds(stamp) for stamp in stamps if stamp), *_finish_times(pod), 0)
