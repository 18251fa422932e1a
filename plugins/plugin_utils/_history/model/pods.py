"""What the pods that the API still has tell of themselves, and of their siblings that are gone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..._k8s.model import pods as facts
from ..._k8s.model import verdicts
from ..._k8s.model.nodes import condition
from ..._k8s.model.pods import Pod
from ..._values.timestamps import epoch_seconds
from .names import PodName, deployment_of, is_generated, stem_of, template_hash
from .records import NOT_STARTED, Container, KnownPod, Run, Spec

Fields = Mapping[str, Any]


@dataclass(slots=True)
class Siblings:
    """The pods of one controller, with the timestamps of the oldest and the newest."""

    owner: str | None
    spec: Spec
    oldest: str
    newest: str


class Pods:
    """Takes the pods one by one, and keeps those that have stopped, that another source names or that are asked for."""

    def __init__(self, named: Collection[object] = (), asked: Sequence[PodName] = ()) -> None:
        self.by_uid: dict[str, KnownPod] = {}
        #: The UID by which the kubelet knows a static pod, by that of its mirror.
        self.static_uids: dict[str, str] = {}
        #: By namespace and workload, and then by the name of the controller.
        self.siblings: dict[tuple[str, str], dict[str, Siblings]] = defaultdict(dict)
        #: The names that a mistyped one may have meant, each with its namespace if that is known.
        self.names: set[tuple[str, str]] = set()
        self._named, self._asked = named, asked

    def add(self, pod: Pod) -> None:
        metadata, uid = pod["metadata"], facts.kubelet_uid(pod)
        namespace, name, created = metadata["namespace"], metadata["name"], metadata["creationTimestamp"]
        if metadata.get("generateName") and (stem := stem_of(name)):
            family = self.siblings[namespace, deployment_of(stem)]
            if own := family.get(stem):
                own.oldest, own.newest = min(own.oldest, created), max(own.newest, created)
            else:
                family[stem] = Siblings(facts.workload(pod), spec_of(pod), created, created)
        if uid != metadata["uid"]:
            self.static_uids[metadata["uid"]] = uid
        if self._is_asked(pod) or (namespace, name) in self._named or uid in self._named or _has_stopped(pod):
            self.by_uid[uid] = known_pod(pod)

    def siblings_of(self, namespace: str, pod: str) -> Siblings | None:
        found = self.siblings.get((namespace, deployment_of(stem_of(pod))), {}).get(stem_of(pod))
        return found if found and is_generated(pod) != (found.owner or "").startswith("StatefulSet/") else None

    def deployment_of(self, namespace: str, pod: str) -> str | None:
        """The owner of a pod whose ReplicaSet has none left, by the pods of the ReplicaSets that followed."""
        family = self.siblings.get((namespace, deployment_of(stem_of(pod))), {}) if template_hash(stem_of(pod)) else {}
        return next((each.owner for each in family.values() if (each.owner or "").startswith("Deployment/")), None)

    def _is_asked(self, pod: Pod) -> bool:
        if not self._asked:
            return False
        namespace, name, owner = pod["metadata"]["namespace"], pod["metadata"]["name"], facts.workload(pod)
        self.names.add((namespace, owner.partition("/")[2] if owner else name))
        return any(
            each.may_mean(namespace, name) or each.is_workload_of(namespace, name, owner) for each in self._asked
        )


def known_pod(pod: Pod, is_deleted: bool = False) -> KnownPod:
    """With `is_deleted`, this is the last state of a pod that has gone, which may show no sign of that."""
    metadata, status = pod["metadata"], pod.get("status") or {}
    if is_deleted and not facts.is_terminating(pod):
        last = max([metadata["creationTimestamp"], *_changes(pod)])
        metadata = {**metadata, "deletionTimestamp": last, "deletionGracePeriodSeconds": 0}
        pod = {**pod, "metadata": metadata}
    verdict, runs = verdicts.of_pod(pod), list(_runs(pod))
    finished = max((run.finished for run in runs), default=0) or _last_change(pod)
    acted = _acted(pod, verdict)
    # A drain also evicts the pods of finished Jobs, which ends nothing.
    is_unjudged = verdict is None or (verdict.reason in verdicts.DELETIONS and bool(runs))
    by_itself = facts.is_finished(pod) and is_unjudged and (acted is None or (bool(runs) and finished < acted))
    return KnownPod(
        namespace=metadata["namespace"],
        name=metadata["name"],
        uid=facts.kubelet_uid(pod),
        node=pod["spec"].get("nodeName") or None,
        owner=facts.workload(pod),
        spec=spec_of(pod),
        created=epoch_seconds(metadata["creationTimestamp"]),
        phase=status.get("phase") or "Pending",
        trouble=_trouble(pod),
        finalizers=metadata.get("finalizers") or () if facts.is_terminating(pod) else None,
        verdict=None if by_itself else verdict,
        runs=runs,
        running={_id(each): name for name, each in facts.container_statuses(pod).items()},
        ended=finished if by_itself else acted,
        ended_by_itself=by_itself,
    )


def spec_of(pod: Pod) -> Spec:
    spec, annotations = pod["spec"], pod["metadata"].get("annotations") or {}
    volumes = (each for each in spec.get("volumes") or () if "emptyDir" in each)
    empty_dirs = {each["name"]: (each["emptyDir"] or {}).get("medium") or "" for each in volumes}

    def container(fields: Fields, kind: Literal["main", "init", "sidecar"]) -> Container:
        mounted = [each["name"] for each in fields.get("volumeMounts") or ()]
        has_probe = "livenessProbe" in fields or "startupProbe" in fields
        in_memory = [name for name in mounted if empty_dirs.get(name) == "Memory"]
        return Container(facts.container_requests(fields), _limits(fields), kind, has_probe, in_memory)

    containers = {
        each["name"]: container(each, "sidecar" if each.get("restartPolicy") == "Always" else "init")
        for each in spec.get("initContainers") or ()
    }
    written_by = "its VerticalPodAutoscaler" if "vpaUpdates" in annotations else None
    return Spec(
        containers=containers | {each["name"]: container(each, "main") for each in spec["containers"]},
        requests=facts.requests(pod),
        pod_requests=facts.container_requests(spec),
        pod_limits=_limits(spec),
        overhead=facts.amounts(spec.get("overhead")),
        empty_dirs=empty_dirs,
        restart_policy=spec.get("restartPolicy") or "Always",
        is_guaranteed=facts.qos(pod) == "Guaranteed",
        written_by="its manifest on the node" if facts.is_mirror(pod) else written_by,
    )


def _limits(holder: Fields) -> dict[str, int]:
    return facts.amounts((holder.get("resources") or {}).get("limits"))


def _has_stopped(pod: Pod) -> bool:
    if facts.is_leaving(pod) or verdicts.of_pod(pod):
        return True
    return any(True for _run in _runs(pod))


def _id(run: Fields) -> str:
    return str(run.get("containerID") or "").rpartition("/")[2]


def _runs(pod: Pod) -> Iterator[Run]:
    """An init container that has done its work is a step of the start, and no termination."""
    for key in ("initContainerStatuses", "containerStatuses"):
        for status in (pod.get("status") or {}).get(key) or ():
            seen = None
            for state in ("state", "lastState"):
                end = (status.get(state) or {}).get("terminated")
                if not end or end == seen or (key != "containerStatuses" and _is_done(pod, status["name"], end)):
                    continue
                seen = end
                started, finished = (epoch_seconds(end[at]) if end.get(at) else 0 for at in ("startedAt", "finishedAt"))
                yield Run(
                    container=status["name"],
                    id=_id(end) or (_id(status) if state == "state" else ""),
                    started=started,
                    finished=finished,
                    code=end.get("exitCode"),
                    reason=end.get("reason") or "",
                    is_last=state == "state",
                    restarts=status.get("restartCount") or 0,
                    start_error=end.get("message") or "" if end.get("reason") == NOT_STARTED else "",
                )


def _is_done(pod: Pod, name: str, end: Fields) -> bool:
    sidecars = (
        each["name"] for each in pod["spec"].get("initContainers") or () if each.get("restartPolicy") == "Always"
    )
    return end.get("exitCode") == 0 and end.get("reason") != "OOMKilled" and name not in sidecars


def _acted(pod: Pod, verdict: verdicts.Verdict | None) -> float | None:
    """When the pod was told to go. A status has no time of its own, only times near it."""
    metadata, target = pod["metadata"], verdicts.disruption(pod)
    is_its_condition = verdict and target.get("reason") in (verdict.reason, verdicts.BY_KUBELET)
    if is_its_condition and target.get("lastTransitionTime"):
        return epoch_seconds(target["lastTransitionTime"])
    deleted = None
    if facts.is_terminating(pod):
        deleted = epoch_seconds(metadata["deletionTimestamp"]) - (metadata.get("deletionGracePeriodSeconds") or 0)
    return min(filter(None, (deleted, _last_change(pod)))) if verdict else deleted


def _changes(pod: Pod) -> list[str]:
    status = pod.get("status") or {}
    ends = ((each.get("state") or {}).get("terminated") or {} for each in facts.container_statuses(pod).values())
    stamps = (condition(pod, "Ready").get("lastTransitionTime"), status.get("startTime"))
    return list(filter(None, (*stamps, *(end.get("finishedAt") for end in ends))))


def _last_change(pod: Pod) -> float:
    return epoch_seconds(max([pod["metadata"]["creationTimestamp"], *_changes(pod)]))


def _trouble(pod: Pod) -> str | None:
    for name, status in facts.container_statuses(pod).items():
        if reason := ((status.get("state") or {}).get("waiting") or {}).get("reason"):
            return f"container {name} waits in {reason}"
    if (scheduled := condition(pod, "PodScheduled")).get("status") == "False":
        why = (scheduled.get("message") or "no reason given").partition(". ")[0]  # What follows is about preemption.
        return f"it has no node ({why[:500].rstrip('.')})"
    return "it is not Ready" if condition(pod, "Ready").get("status") == "False" else None
