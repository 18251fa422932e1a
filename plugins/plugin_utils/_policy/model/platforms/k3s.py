"""The config.yaml of k3s and RKE2."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from ...._kubelet.model.defaults import K3S_FLAGS
from ...._kubelet.model.fields import render_flag
from ...._kubelet.model.flags import parse_flags
from .base import Platform, Rendering, given


class K3s(Platform):
    """Every release takes flags, and a flag replaces the whole of the distribution's mapping."""

    name = "k3s"
    stock: ClassVar[Mapping[str, Any]] = parse_flags([f"--{flag}={value}" for flag, value in K3S_FLAGS.items()]).values

    def write(self, policy: Rendering) -> dict[str, Any]:
        arguments = [render_flag(name, value).removeprefix("--") for name, value in policy.whole.items()]
        return given({"kubelet-arg": arguments, "node-taint": list(map(str, policy.taints))})
