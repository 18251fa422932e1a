"""A script or program of the operator's own that starts the kubelet."""

from __future__ import annotations

from ....module_utils._node.kubelet_facts import KubeletFacts
from .base import Launched, search


class Wrapper(Launched):
    name = "wrapper"
    rank = 2
    search = search("")
    shows_its_start = False

    def can_add_flag(self, facts: KubeletFacts) -> bool:
        return False
