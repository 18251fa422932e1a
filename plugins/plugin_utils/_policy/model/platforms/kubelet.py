"""The kubelet's own format: as a drop-in, and as a patch for kubeadm."""

from __future__ import annotations

from typing import Any

from ...._kubelet.model.schema import API_VERSION, KIND
from .base import Platform, Rendering

_HEADER = {"apiVersion": API_VERSION, "kind": KIND}


class Kubelet(Platform):
    """A drop-in is merged after the kubelet has added its default thresholds, so it need not repeat them."""

    name = "kubelet"

    def write(self, policy: Rendering) -> dict[str, Any]:
        return {**_HEADER, **policy.configuration(policy.settings)}


class Kubeadm(Platform):
    """A patch ends up in the config file, where one hard threshold switches off all the default ones."""

    name = "kubeadm"

    def write(self, policy: Rendering) -> dict[str, Any]:
        return {**_HEADER, **policy.configuration(policy.whole)}
