"""kubespray's inventory variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from ...._kubelet.model.fields import RESERVATIONS
from .base import Platform, Rendering, given


class Kubespray(Platform):
    name = "kubespray"
    stock: ClassVar[Mapping[str, Any]] = {
        "kubeReserved": {"cpu": "100m", "memory": "256Mi", "ephemeral-storage": "500Mi", "pid": "1000"},
        "systemReserved": {"cpu": "500m", "memory": "512Mi", "ephemeral-storage": "500Mi", "pid": "1000"},
    }

    def write(self, policy: Rendering) -> dict[str, Any]:
        rest = dict(policy.whole)
        variables = {"eviction_hard": rest.pop("evictionHard", {})}
        # Its template always writes both reservations, from a variable for each resource.
        for name in RESERVATIONS:
            rest.pop(name, None)
            for resource, amount in policy.settings.get(name, {}).items():
                variables[f"{name.removesuffix('Reserved')}_{resource.replace('-', '_')}_reserved"] = amount
        if enforced := rest.pop("enforceNodeAllocatable", None):
            variables["kubelet_enforce_node_allocatable"] = ",".join(enforced)
        return given({**variables, "kubelet_config_extra_args": rest, "node_taints": list(map(str, policy.taints))})
