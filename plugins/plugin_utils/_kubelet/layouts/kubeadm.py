"""kubeadm, from its deb and rpm packages."""

from __future__ import annotations

from .base import Layout


class Kubeadm(Layout):
    name = "kubeadm"
    mark = "kubeadm-flags.env"
    rewritten_by = "kubeadm upgrade"
