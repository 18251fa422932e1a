"""Pods reduced to what a forecast needs, so that tens of thousands fit in little memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import pods as facts
from .pods import Pod
from .selectors import required_affinity

Fields = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Constraints:
    """Where a pod may run. Pods with equal constraints share one instance, which keys the caches."""

    tolerations: Sequence[Fields]
    node_selector: Mapping[str, str] | None
    affinity: Fields | None
    #: The pod was created with its nodeName, so that its replacement goes past the scheduler too.
    pinned: bool = False


class PodSummary(NamedTuple):
    """A pod; ``node`` is empty until it is bound. ``owner`` is its controller's kind, ``Node`` for a mirror pod."""

    namespace: str
    name: str
    uid: str
    node: str
    labels: Mapping[str, str]
    owner: str | None
    pending: bool
    finished: bool
    terminating: bool
    ready: bool
    constraints: Constraints
    requests: Mapping[str, int]
    has_claims: bool = False

    @property
    def title(self) -> str:
        """``namespace/name``."""
        return f"{self.namespace}/{self.name}"


class Reducer:
    """Turns Pod objects into summaries, working out only once what replicas have in common."""

    def __init__(self) -> None:
        self._constraints: dict[str, Constraints] = {}
        self._requests: dict[str, Mapping[str, int]] = {}

    def __call__(self, pod: Pod) -> PodSummary:
        metadata, spec = pod["metadata"], pod["spec"]
        owner = facts.controller(pod)
        return PodSummary(
            namespace=metadata["namespace"],
            name=metadata["name"],
            uid=metadata["uid"],
            node=spec.get("nodeName", ""),
            labels=metadata.get("labels") or {},
            owner="Node" if facts.is_mirror(pod) else owner["kind"] if owner else None,
            pending=pod.get("status", {}).get("phase") == "Pending",
            finished=facts.is_finished(pod),
            terminating=facts.is_terminating(pod),
            ready=facts.is_ready(pod),
            constraints=self._shared_constraints(pod),
            requests=self.requests(pod),
            has_claims=bool(spec.get("resourceClaims")),
        )

    def requests(self, pod: Pod) -> Mapping[str, int]:
        """Return what the pod takes of a node, its place among the node's ``pods`` included."""
        spec = pod["spec"]
        main = [container.get("resources") for container in spec.get("containers") or ()]
        first = [(each.get("resources"), each.get("restartPolicy")) for each in spec.get("initContainers") or ()]
        key = repr((main, first, spec.get("resources"), spec.get("overhead")))
        if key not in self._requests:
            self._requests[key] = {**facts.requests(pod), "pods": 1}
        return self._requests[key]

    def _shared_constraints(self, pod: Pod) -> Constraints:
        spec, writers = pod["spec"], pod["metadata"].get("managedFields") or ()
        pinned = any("f:nodeName" in (each.get("fieldsV1") or {}).get("f:spec", ()) for each in writers)
        parts = spec.get("tolerations") or (), spec.get("nodeSelector"), required_affinity(spec), pinned
        key = repr(parts)
        if key not in self._constraints:
            self._constraints[key] = Constraints(*parts)
        return self._constraints[key]
