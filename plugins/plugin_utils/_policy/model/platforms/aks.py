"""An AKS agent pool, as the stable API of Azure has it."""

from __future__ import annotations

from typing import Any

from .base import Platform, Rendering, given

_NAMES = {"imageGCHighThresholdPercent": "imageGcHighThreshold", "imageGCLowThresholdPercent": "imageGcLowThreshold"}


class Aks(Platform):
    name = "aks"
    place = "the stable API of an AKS agent pool"
    fields = tuple(_NAMES)

    def write(self, policy: Rendering) -> dict[str, Any]:
        config = {_NAMES[name]: value for name, value in policy.settings.items()}
        taints = [f"{taint.key}={taint.value}:{taint.effect}" for taint in policy.taints]
        return {"properties": given({"kubeletConfig": config, "nodeTaints": taints})}
