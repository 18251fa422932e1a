"""An AKS agent pool, as the stable API of Azure has it and as Terraform's provider azurerm does."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from ...._kubelet.model import signals
from .base import Platform, Rendering, given, snake_case
from .eks import Eks
from .pool import TAINTS, Pool, list_at, mapping_at

_NAMES = {"imageGCHighThresholdPercent": "imageGcHighThreshold", "imageGCLowThresholdPercent": "imageGcLowThreshold"}


class Aks(Platform):
    """The kubelet's settings and the taints each replace those that the pool has."""

    name = "aks"
    place = "the stable API of an AKS agent pool"
    fields = tuple(_NAMES)
    keys: ClassVar[tuple[str, ...]] = ("properties", "vmSize", "kubeletConfig", "nodeTaints")
    stock: ClassVar[Mapping[str, Any]] = {"evictionHard": {**Eks.stock["evictionHard"], signals.PID: "2000"}}
    formulas: ClassVar[Mapping[str, str]] = {"kubeReserved": "aks"}
    adds_taints = True

    def spelled(self, name: str) -> str:
        return name

    def read(self, pool: Pool) -> dict[str, Any]:
        own = self._kubelet(pool)
        config = {name: own[self.spelled(theirs)] for name, theirs in _NAMES.items() if own.get(self.spelled(theirs))}
        return {**config, TAINTS: list_at(_properties(pool), self.spelled("nodeTaints"))} if pool.base.documents else {}

    def write(self, policy: Rendering) -> dict[str, Any]:
        return {"properties": self._written(policy)}

    def _kubelet(self, pool: Pool) -> dict[str, Any]:
        return mapping_at(_properties(pool), self.spelled("kubeletConfig"))

    def _written(self, policy: Rendering) -> dict[str, Any]:
        config = {self.spelled(_NAMES[name]): value for name, value in policy.settings.items()}
        config = {**self._kubelet(policy.pool), **config} if config else {}
        taints = [f"{taint.key}={taint.value}:{taint.effect}" for taint in policy.taints]
        return given({self.spelled("kubeletConfig"): config, self.spelled("nodeTaints"): taints})


class AksTerraform(Aks):
    """The arguments of an azurerm_kubernetes_cluster_node_pool."""

    name = "aks_terraform"
    keys = ("vm_size", "kubelet_config", "node_taints")

    def spelled(self, name: str) -> str:
        return snake_case(name)

    def write(self, policy: Rendering) -> dict[str, Any]:
        return self._written(policy)


def _properties(pool: Pool) -> dict[str, Any]:
    """Only the API itself wraps them."""
    return mapping_at(pool.base.only(), "properties") or dict(pool.base.only())
