"""Karpenter on AWS, which keeps the kubelet's settings in an EC2NodeClass and the taints in a NodePool."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from .base import Platform, Rendering
from .eks import Eks
from .pool import TAINTS, Pool, list_at, mapping_at


class Karpenter(Platform):
    name = "karpenter"
    place = "an EC2NodeClass of Karpenter 1.14"
    fields = (
        "evictionHard",
        "evictionSoft",
        "evictionSoftGracePeriod",
        "evictionMaxPodGracePeriod",
        "kubeReserved",
        "systemReserved",
        "imageGCHighThresholdPercent",
        "imageGCLowThresholdPercent",
    )
    stock: ClassVar[Mapping[str, Any]] = {"evictionHard": Eks.stock["evictionHard"]}
    kinds = ("EC2NodeClass", "NodePool")
    adds_taints = True

    def read(self, pool: Pool) -> dict[str, Any]:
        config = mapping_at(pool.base.only("EC2NodeClass"), "spec", "kubelet")
        if node_pool := pool.base.only("NodePool"):
            config[TAINTS] = list_at(node_pool, "spec", "template", "spec", "taints")
        return config

    def problem(self, name: str, key: str | None, value: Any, capacity: Mapping[str, Any]) -> str | None:
        if re.search(r"\.[0-9]{3,}%", str(value)):
            return f"{value} has more than the two decimals that {self.place} takes"
        return self.unknown_signal(key)

    def conflicts(self, policy: Rendering) -> Iterator[tuple[str, str | None, str]]:
        soft, grace = (policy.whole.get(name, {}) for name in ("evictionSoft", "evictionSoftGracePeriod"))
        for signal in sorted(soft.keys() ^ grace.keys()):
            name = "evictionSoft" if signal in soft else "evictionSoftGracePeriod"
            yield name, signal, f"{self.place} takes a soft threshold and its grace period only together"

    def write(self, policy: Rendering) -> dict[str, Any]:
        resources = {}
        if policy.whole:  # Whether a mapping is merged or replaces the node's depends on the AMI family.
            own = mapping_at(policy.pool.base.only("EC2NodeClass"), "spec", "kubelet")
            spec: dict[str, Any] = {"kubelet": {**own, **policy.whole}}
            resources["EC2NodeClass"] = {"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "spec": spec}
        if policy.taints:
            spec = {"template": {"spec": {"taints": [taint.as_dict() for taint in policy.taints]}}}
            resources["NodePool"] = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "spec": spec}
        return resources
