"""kubespray's inventory variables."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from ...._kubelet.model.fields import RESERVABLE, RESERVATIONS
from ...._values import lenient
from .base import Platform, Rendering, given
from .pool import TAINTS, Document, Pool, list_at, mapping_at

_EXTRA, _ENFORCED = "kubelet_config_extra_args", "kubelet_enforce_node_allocatable"
#: Its template writes these fields where the variable is defined, so they must not be in the extra ones as well.
_OPTIONAL = {
    "imageGCHighThresholdPercent": "kubelet_image_gc_high_threshold",
    "imageGCLowThresholdPercent": "kubelet_image_gc_low_threshold",
    "cpuManagerPolicy": "kubelet_cpu_manager_policy",
}


class Kubespray(Platform):
    name = "kubespray"
    stock: ClassVar[Mapping[str, Any]] = {
        "kubeReserved": {"cpu": "100m", "memory": "256Mi", "ephemeral-storage": "500Mi", "pid": "1000"},
        "systemReserved": {"cpu": "500m", "memory": "512Mi", "ephemeral-storage": "500Mi", "pid": "1000"},
    }

    def recognises(self, document: Document) -> bool:
        return any(re.match(r"(kube|kubelet|system)_|eviction_hard$|node_taints$", key) for key in document)

    def read(self, pool: Pool) -> dict[str, Any]:
        own = _variables(pool)
        config = {name: own[variable] for name, variable in _OPTIONAL.items() if variable in own}
        config |= given({"evictionHard": mapping_at(own, "eviction_hard"), TAINTS: list_at(own, "node_taints")})
        # Its default is a pair of quotes.
        if enforced := list(filter(None, lenient.string_list(own.get(_ENFORCED), f"base.{_ENFORCED}"))):
            config["enforceNodeAllocatable"] = enforced
        for name in RESERVATIONS:
            amounts = {each: str(own[_variable(name, each)]) for each in RESERVABLE if _variable(name, each) in own}
            config |= {name: self.stock[name] | amounts} if amounts else {}
            scope = name.removesuffix("Reserved")
            if lenient.boolean(own.get(f"{scope}_reserved") or False, f"base.{scope}_reserved"):
                unit = own.get(f"{scope}_reserved_cgroups_for_service_slice") or f"{scope}.slice"
                config[f"{name}Cgroup"] = own.get(f"{scope}_reserved_cgroups") or f"/{unit}"
        return config | mapping_at(own, _EXTRA)

    def write(self, policy: Rendering) -> dict[str, Any]:
        own = _variables(policy.pool)
        theirs = mapping_at(own, _EXTRA)
        variables: dict[str, Any] = {}
        extra = {}
        for name, value in policy.whole.items():
            if name in theirs:  # The extra fields come last in its file, and would overrule a variable.
                extra[name] = value
            elif name in RESERVATIONS:  # Its template always writes both, from a variable for each resource.
                variables |= {_variable(name, each): amount for each, amount in policy.settings[name].items()}
            elif name == "evictionHard":
                variables["eviction_hard"] = value
            elif name == "enforceNodeAllocatable":
                variables[_ENFORCED] = ",".join(value)
            elif _OPTIONAL.get(name) in own:
                variables[_OPTIONAL[name]] = value
            else:
                extra[name] = value
        taints = list(map(str, policy.taints))
        return given({**variables, _EXTRA: theirs | extra if extra else {}, "node_taints": taints})


def _variables(pool: Pool) -> dict[str, Any]:
    return {name: value for document in pool.base.documents for name, value in document.items()}


def _variable(reservation: str, resource: str) -> str:
    return f"{reservation.removesuffix('Reserved')}_{resource.replace('-', '_')}_reserved"
