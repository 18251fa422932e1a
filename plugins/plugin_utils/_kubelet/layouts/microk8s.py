"""MicroK8s, whose kubelite holds the kubelet and reads its flags from a file."""

from __future__ import annotations

import re

from ....module_utils._node.kubelet_facts import KubeletFacts, Survey
from ..._yaml.reader import decode_text
from ..writers import ArgumentsFile
from .base import Arguments, Disk, Files, Layout, search

ARGUMENTS = "/var/snap/microk8s/current/args/kubelet"
_MANIFEST = "/snap/microk8s/current/meta/snap.yaml"
_FOLDERS = {
    "SNAP": "/snap/microk8s/current",
    "SNAP_DATA": "/var/snap/microk8s/current",
    "SNAP_COMMON": "/var/snap/microk8s/common",
}


class MicroK8s(Layout):
    name = "microk8s"
    units = ("snap.microk8s.daemon-kubelite",)
    search = search(
        r"^\S*microk8s",
        paths=[ARGUMENTS, _MANIFEST],
        leads=[
            (rf"""--config(?:[-_]dir)?[= ]["']?\$\{{?{name}\}}?(/[^\s"']+)""", [folder + "{}"])
            for name, folder in _FOLDERS.items()
        ],
        root_dir=f"{_FOLDERS['SNAP_COMMON']}/var/lib/kubelet",
    )
    shows_its_start = False
    rewritten_by = "microk8s join or leave"

    def describe(self, facts: KubeletFacts, disk: Disk) -> None:
        facts.launcher_files = [ARGUMENTS]
        self.locate(
            facts, disk, [word for word, _origin in self.arguments(facts, {ARGUMENTS: disk.content(ARGUMENTS)})]
        )

    def version(self, disk: Disk) -> str:
        return "".join(re.findall(r"^version:.*", decode_text(disk.content(_MANIFEST) or b"", _MANIFEST), re.M))

    def read_at(self, facts: KubeletFacts, survey: Survey, path: str) -> float:
        """The unit's script adjusts the arguments before it turns into kubelite, which starts the kubelet last."""
        return max(facts.started_at or 0, survey.serving_since)

    def arguments(self, facts: KubeletFacts, files: Files) -> Arguments:
        words = ArgumentsFile.words(decode_text(files.get(ARGUMENTS) or b"", ARGUMENTS))
        variable = re.compile(r"\$\{(\w+)\}|\$(\w+)")
        return [(variable.sub(lambda hit: _FOLDERS.get(hit[1] or hit[2], hit[0]), word), ARGUMENTS) for word in words]

    def can_add_flag(self, facts: KubeletFacts) -> bool:
        return False

    def method(self, facts: KubeletFacts, write_to: str) -> str:
        return "arguments_file" if write_to == "auto" else super().method(facts, write_to)

    def flags_file(self, facts: KubeletFacts) -> str:
        return ARGUMENTS

    def rewritten_file(self, facts: KubeletFacts) -> str:
        return ARGUMENTS
