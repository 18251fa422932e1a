"""Kind ``allocatable``: a hog takes the pods together past the node's allocatable memory."""

from __future__ import annotations

from typing import Any

from ..._k8s.model import pods
from ..._kubelet.model import signals
from ..._kubelet.model.thresholds import enforces_pods
from ..._values.errors import EvictionError
from ..._values.quantity import format_bytes
from ..manifests import CONTROL_MEMORY
from ..model import pressure
from ..model.pressure import Limit
from .pressure import PressureDrill


class AllocatableDrill(PressureDrill):
    """Staging moves allocatable itself, and never switches enforcement on: that is what is being tested."""

    signal = signals.ALLOCATABLE_MEMORY
    resource = "memory"

    @property
    def allocatable(self) -> int:
        """The node's allocatable memory."""
        return pods.amounts(self.drill.node["status"]["allocatable"])["memory"]

    def limit(self) -> Limit | None:
        if enforces_pods(self.config) or pressure.first_threshold(self.signal, self.limits):
            return super().limit()
        if self.drill.expect == "evicted":
            raise EvictionError(
                "not_enforced", "The kubelet's enforceNodeAllocatable lacks pods, so pods may outgrow allocatable."
            )
        seen = self.observed[self.signal]
        beyond = max(0, seen.capacity - self.allocatable)
        return Limit(self.signal, "unenforced", format_bytes(beyond), beyond, seen.available)

    def unprotected(self) -> str:
        return (
            "The kubelet has no hard threshold for memory.available, "
            "so pods that outgrow allocatable are killed by the kernel instead of being evicted."
        )

    def stage(self) -> dict[str, Any]:
        limit = self.limit()
        if limit is None:
            return {}
        unrequested = self.drill.unrequested("memory", self.workload) - 2 * CONTROL_MEMORY
        return pressure.stage_allocatable(limit, self.limits, self.config, self.cap, unrequested)
