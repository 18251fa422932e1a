"""Which real pods a node loses while it is drilled."""

from __future__ import annotations

from collections.abc import Iterable

from .._k8s import nodes
from .._k8s.api import Api
from .._k8s.model.pod_losses import Loss
from .._k8s.model.pods import Pod, is_finished
from .._kubelet import lost_pods
from . import marks
from .model.workload import evicted_newcomers


class WorkloadWatch:
    """Notes the node's pods when it is made. The probes of any drill are no part of the workload."""

    def __init__(self, api: Api, node: str) -> None:
        self._api = api
        self._finished = {pod["metadata"]["uid"] for pod in nodes.pods_on(api, node) if is_finished(pod)}
        self._noted = lost_pods.note(api, node)
        self._noted.pods[:] = _real(self._noted.pods)

    def losses(self, api_evictions: bool = False) -> list[Loss]:
        """Return the pods lost since then, those that arrived meanwhile included."""
        known = self._finished | {pod["metadata"]["uid"] for pod in self._noted.pods}
        newcomers = evicted_newcomers(known, _real(nodes.pods_on(self._api, self._noted.node)))
        return [*lost_pods.look(self._api, self._noted, api_evictions=api_evictions), *newcomers]


def _real(pods: Iterable[Pod]) -> list[Pod]:
    return [pod for pod in pods if marks.DRILL not in (pod["metadata"].get("labels") or {})]
