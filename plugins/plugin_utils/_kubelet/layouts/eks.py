"""Amazon EKS on AL2023, where nodeadm writes the kubelet's files at each boot."""

from __future__ import annotations

from .base import Layout


class Eks(Layout):
    name = "eks"
    mark = "/etc/eks/"
    rewritten_by = "the next boot"
