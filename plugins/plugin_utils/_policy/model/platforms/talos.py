"""A patch for the machine configuration of Talos."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from .base import Platform, Rendering


class Talos(Platform):
    """It adds its reservation only where systemReserved is empty. A worker may not taint itself once registered."""

    name = "talos"
    stock: ClassVar[Mapping[str, Any]] = {
        "systemReserved": {"cpu": "50m", "memory": "384Mi", "ephemeral-storage": "256Mi", "pid": "100"}
    }

    def write(self, policy: Rendering) -> dict[str, Any]:
        return {"machine": {"kubelet": {"extraConfig": policy.configuration(policy.whole)}}}
