"""A patch for the machine configuration of Talos."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from ...._values.errors import EvictionError
from .base import Platform, Rendering
from .pool import TAINTS, Document, Pool, list_at, mapping_at

_KIND = "KubeletConfig"


class Talos(Platform):
    """It adds its reservation only where systemReserved is empty. A worker may not taint itself once registered.

    A patch appends to a list, and the kubelet takes no enforcement, NUMA node or taint twice.
    """

    name = "talos"
    stock: ClassVar[Mapping[str, Any]] = {
        "systemReserved": {"cpu": "50m", "memory": "384Mi", "ephemeral-storage": "256Mi", "pid": "100"}
    }

    def recognises(self, document: Document) -> bool:
        return "machine" in document or document.get("apiVersion") == "v1alpha1" or document.get("kind") == _KIND

    def read(self, pool: Pool) -> dict[str, Any]:
        if pool.base.of_kind(_KIND):
            return mapping_at(pool.base.only(_KIND), "config")
        return mapping_at(_machine(pool), "kubelet", "extraConfig")

    def stock_of(self, pool: Pool) -> dict[str, Any]:
        memory = {"memory": "512Mi"} if _machine(pool).get("type") in ("controlplane", "init") else {}
        return {"systemReserved": self.stock["systemReserved"] | memory}

    def conflicts(self, policy: Rendering) -> Iterator[tuple[str, str | None, str]]:
        own = self.read(policy.pool)
        for name, value in policy.settings.items():
            if isinstance(value, list) and any(item not in value for item in list_at(own, name)):
                yield name, None, "a patch only adds to the machine configuration's list; delete that one first"
            elif value in (0, "") and value is not False and own.get(name):
                yield name, None, "a patch cannot empty the machine configuration's value; delete that one first"

    def write(self, policy: Rendering) -> dict[str, Any]:
        own, config = self.read(policy.pool), dict(policy.whole)
        for name, value in policy.whole.items():
            if isinstance(value, list):
                config[name] = [item for item in value if item not in list_at(own, name)]
        if config.get("enforceNodeAllocatable") == ["pods"] and "enforceNodeAllocatable" not in own:
            config["enforceNodeAllocatable"] = []  # It is the default, and a second patch would double it.
        if replaced := [str(taint) for taint in policy.own_taints if policy.taints and taint not in policy.taints]:
            raise EvictionError(
                "unsupported_setting",
                f"A patch for Talos cannot give {', '.join(replaced)} another value. Delete it from {TAINTS} first.",
            )
        config[TAINTS] = [taint.as_dict() for taint in policy.taints if taint not in policy.own_taints]
        config = {name: value for name, value in config.items() if value != []}
        # Talos 1.14 generates this document, keeps machine.kubelet through an upgrade, and refuses the two together.
        if policy.pool.base.of_kind(_KIND):
            return {"apiVersion": "v1alpha1", "kind": _KIND, "config": config}
        return {"machine": {"kubelet": {"extraConfig": config}}}


def _machine(pool: Pool) -> dict[str, Any]:
    return next((mapping_at(each, "machine") for each in pool.base.documents if "machine" in each), {})
