"""The NodeConfig of nodeadm, on Amazon Linux 2023."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from ...._kubelet.model import signals
from .base import Platform, Rendering
from .pool import Pool, mapping_at


class Eks(Platform):
    """nodeadm writes the settings to a drop-in, so its own thresholds and reservations stay."""

    name = "eks"
    kinds = ("NodeConfig",)
    stock: ClassVar[Mapping[str, Any]] = {
        "evictionHard": {signals.MEMORY: "100Mi", signals.NODEFS: "10%", signals.NODEFS_INODES: "5%"},
        "kubeReserved": {"ephemeral-storage": "1Gi"},  # It adds cpu and memory by the instance type.
        "kubeReservedCgroup": "/runtime",
        "systemReservedCgroup": "/system",
    }

    def read(self, pool: Pool) -> dict[str, Any]:
        return mapping_at(pool.base.only(), "spec", "kubelet", "config")

    def write(self, policy: Rendering) -> dict[str, Any]:
        config = policy.configuration(policy.settings)
        return {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": {"kubelet": {"config": config}}}
