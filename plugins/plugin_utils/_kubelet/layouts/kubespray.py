"""kubespray, which has a unit and an environment file of its own."""

from __future__ import annotations

from .base import Layout


class Kubespray(Layout):
    name = "kubespray"
    mark = "/etc/kubernetes/kubelet.env"
    rewritten_by = "the next kubespray run"
