"""The KubeletConfig resource of OpenShift's Machine Config Operator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from .base import Platform, Rendering

_SYSTEM_CGROUP = "/system.slice"


class OpenShift(Platform):
    name = "openshift"
    stock: ClassVar[Mapping[str, Any]] = {
        "systemReserved": {"cpu": "500m", "memory": "1Gi", "ephemeral-storage": "1Gi"},
        "systemReservedCgroup": _SYSTEM_CGROUP,
    }

    def problem(self, name: str, key: str | None, value: Any, capacity: Mapping[str, Any]) -> str | None:
        if (name, key) == ("systemReserved", "pid"):
            return "OpenShift sizes only cpu, memory and ephemeral-storage, in a flag that can replace the rest"
        if name == "systemReservedCgroup" and value != _SYSTEM_CGROUP:
            return f"the operator refuses any other than {_SYSTEM_CGROUP}"
        return None

    def write(self, policy: Rendering) -> dict[str, Any]:
        selector = {"matchLabels": {f"pools.operator.machineconfiguration.openshift.io/{policy.pool}": ""}}
        sizing = {"autoSizingReserved": False} if "systemReserved" in policy.whole else {}
        config = policy.configuration(policy.whole)
        return {
            "apiVersion": "machineconfiguration.openshift.io/v1",
            "kind": "KubeletConfig",
            "metadata": {"name": f"eviction-policy-{policy.pool}"},
            "spec": {"machineConfigPoolSelector": selector, **sizing, "kubeletConfig": config},
        }
