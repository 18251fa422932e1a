"""RKE2, which is configured as k3s is, but supervises the kubelet as a process of its own."""

from __future__ import annotations

from ....module_utils._node.kubelet_facts import KubeletFacts
from .base import Disk
from .k3s import K3s, search_for


class Rke2(K3s):
    name = "rke2"
    units = ("rke2-server", "rke2-agent")
    search = search_for("rke2")
    leading_flags = (
        "--volume-plugin-dir=/var/lib/kubelet/volumeplugins",
        "--file-check-frequency=5s",
        "--sync-frequency=30s",
    )

    def describe(self, facts: KubeletFacts, disk: Disk) -> None:
        super().describe(facts, disk)
        facts.supervised = True
        facts.log_file = f"{self.data_dir(facts, disk, disk.contents)}/agent/logs/kubelet.log"
