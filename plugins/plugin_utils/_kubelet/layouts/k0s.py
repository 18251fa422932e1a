"""k0s, which supervises the kubelet and writes its config file anew at each start."""

from __future__ import annotations

import re

from ....module_utils._node.kubelet_facts import KubeletFacts
from ..._values.go_flags import flag_value
from .base import Disk, Launched, search


class K0s(Launched):
    name = "k0s"
    units = ("k0sworker", "k0scontroller")
    search = search("/k0s$")

    def describe(self, facts: KubeletFacts, disk: Disk) -> None:
        super().describe(facts, disk)
        facts.generated = [facts.config_file] if facts.config_file else []
        facts.hosts_control_plane |= facts.launcher_arguments[:1] == ["controller"]

    def exec_start_with(self, facts: KubeletFacts, flag: str) -> str:
        """Only the last --kubelet-extra-args counts, so ours repeats the operator's."""
        theirs = flag_value(facts.launcher_arguments, "--kubelet-extra-args")
        escaped = re.sub(r'[\\"]', r"\\\g<0>", f"{flag} {theirs or ''}".strip()).replace("%", "%%").replace("$", "$$")
        return f'{facts.exec_start} "--kubelet-extra-args={escaped}"'
