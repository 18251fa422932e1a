"""What a distribution has to say about itself. The defaults describe a kubelet that systemd starts directly."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from typing import Any, ClassVar

from ....module_utils._node.kubelet_facts import OWN_FLAG, ROOT_DIR, KubeletFacts, Search, Survey, own_unit_file
from ..._values.errors import EvictionError
from ..._values.go_flags import flag_value
from ..model.version import minor_of

#: Content by path; None for a file that does not exist.
Files = Mapping[str, "bytes | None"]
#: Words of a command line, each with the file that it comes from.
Arguments = list[tuple[str, str]]

FIRST_WITH_DROP_INS = 30


def search(applies_to: str, **more: Any) -> Search:
    """A search that asks for nothing but what is given."""
    plain = Search(applies_to=applies_to, paths=[], leads=[], variables=[], asks_version=False, root_dir=ROOT_DIR)
    return {**plain, **more}  # type: ignore[typeddict-item]


class Disk:
    """The surveyed files. A path that the node did not send reads as absent, and is noted for another survey."""

    def __init__(self, survey: Survey, contents: Files) -> None:
        self.survey, self.contents = survey, contents
        self.unsurveyed: list[str] = []

    def absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.survey.directory, path))

    def content(self, path: str) -> bytes | None:
        self._need(path)
        return self.contents.get(path)

    def listing(self, folder: str) -> list[str]:
        self._need(folder)
        return self.survey.folders.get(folder, [])

    def _need(self, path: str) -> None:
        survey, parent = self.survey, posixpath.dirname(path)
        listed = path.endswith((".conf", ".yaml")) and (parent in survey.folders or parent in survey.files)
        if path not in survey.files and path not in survey.folders and not listed:
            self.unsurveyed.append(path)


class Layout:
    """A way to install a kubelet. Every subclass with a `name`, in any file of this folder, is tried."""

    name: ClassVar[str] = ""
    units: ClassVar[tuple[str, ...]] = ("kubelet",)
    search: ClassVar[Search] = search("/kubelet$", asks_version=True)
    #: Text in the path of one of the unit's files, which tells this layout from others with the same search.
    mark: ClassVar[str] = ""
    #: Of several layouts that recognise a node, the one with the lowest rank has it.
    rank: ClassVar[int] = 0
    #: Whether /proc shows the command line and variables that systemd gave the unit's program.
    shows_its_start: ClassVar[bool] = True
    #: What writes the file that `rewritten_file` names anew.
    rewritten_by: ClassVar[str] = ""

    def recognises(self, survey: Survey) -> bool:
        applies = re.search(self.search["applies_to"], f"{survey.unit} {survey.program}")
        return bool(applies) and (not self.mark or any(self.mark in path for path in survey.digests))

    def describe(self, facts: KubeletFacts, disk: Disk) -> None:
        """Fill in what is particular to the layout, above all where the configuration lies."""
        survey = disk.survey
        facts.arguments = survey.command[1:]
        if survey.main and survey.seen_changes is not None:
            facts.running_arguments = survey.main["command_line"][1:] or None
        self.locate(facts, disk, [word for word, _origin in facts.arguments])

    def locate(self, facts: KubeletFacts, disk: Disk, words: list[str]) -> None:
        """Take the paths from the kubelet's own flags."""
        file, folder, root = (flag_value(words, flag) for flag in ("--config", "--config-dir", "--root-dir"))
        facts.config_file, facts.config_dir = file and disk.absolute(file), folder and disk.absolute(folder)
        facts.kubeconfig = (named := flag_value(words, "--kubeconfig")) and disk.absolute(named)
        facts.root_dir = disk.absolute(root or ROOT_DIR)

    def version(self, disk: Disk) -> str:
        """Text that holds the kubelet's version."""
        return disk.survey.version

    def read_at(self, facts: KubeletFacts, survey: Survey, path: str) -> float:
        """When the running kubelet, or its launcher, read a file or folder."""
        return facts.started_at or 0

    def arguments(self, facts: KubeletFacts, files: Files) -> Arguments:
        """The kubelet's command line, if the files were these."""
        unit_file = own_unit_file(facts.unit)
        added = [(OWN_FLAG, unit_file)] if files.get(unit_file) and self.can_add_flag(facts) else []
        return [*added, *((word, origin) for word, origin in facts.arguments)]

    def node_name(self, facts: KubeletFacts, files: Files) -> str | None:
        """The name that the kubelet registers, if not the host's."""
        words = facts.running_arguments or [word for word, _origin in self.arguments(facts, files)]
        return flag_value(words, "--hostname-override")

    def launcher_settings(self, facts: KubeletFacts, files: Files) -> dict[str, list[str]]:
        """What the launcher's files set besides the kubelet's arguments."""
        return {}

    def unread_settings(self, facts: KubeletFacts, files: Files, node: Mapping[str, Any]) -> list[str] | None:
        """The launcher's settings that its Node reports otherwise; None if the Node does not tell."""
        return None

    def can_add_flag(self, facts: KubeletFacts) -> bool:
        """Whether our drop-in of the unit can give the kubelet a flag. One that sorts later would override it."""
        folder, name = posixpath.split(facts.launcher_origin)
        overridden = folder.endswith(".d") and name > posixpath.basename(own_unit_file(facts.unit))
        return not overridden and not facts.exec_start.startswith("@")

    def exec_start_with(self, facts: KubeletFacts, flag: str) -> str:
        """The unit's own ExecStart with a flag added, so placed that a later one of the operator's wins."""
        return re.sub(r"""^("[^"]*"|'[^']*'|\S+)""", rf"\1 {flag}", facts.exec_start)

    def method(self, facts: KubeletFacts, write_to: str) -> str:
        """Where settings take effect on this node, and last the longest."""
        can_add = self.can_add_flag(facts) and minor_of(facts.version) >= FIRST_WITH_DROP_INS
        if write_to != "config_file" and (facts.config_dir or can_add):
            return "drop_in"
        if write_to != "drop_in" and facts.config_file and facts.config_file not in facts.generated:
            return "config_file"
        raise EvictionError(
            "unsupported_layout",
            f"The kubelet {facts.version} of {facts.unit} has no place for settings that write_to: {write_to} allows. "
            "It needs a --config-dir, or a config file that is not generated at each start.",
        )

    def flags_file(self, facts: KubeletFacts) -> str | None:
        """The file for the methods that write flags, `arguments_file` and `kubelet_arg`."""
        return None

    def rewritten_file(self, facts: KubeletFacts) -> str | None:
        return facts.config_file if self.rewritten_by else None


class Launched(Layout):
    """Another program composes the command line, so only the running kubelet can show it."""

    def describe(self, facts: KubeletFacts, disk: Disk) -> None:
        survey = disk.survey
        if not survey.main or not survey.kubelet:
            raise EvictionError(
                "kubelet_not_running", f"{facts.unit} starts the kubelet through {survey.program}, and none is running."
            )
        facts.started_at, facts.supervised = survey.kubelet["started_at"], survey.kubelet["pid"] != survey.main["pid"]
        facts.launcher_arguments = [word for word, _origin in survey.command[1:]]
        if survey.seen_changes is not None and self.shows_its_start:
            facts.running_launcher_arguments = survey.main["command_line"][1:]
        words = [word for word in survey.kubelet["command_line"][1:] if word != OWN_FLAG]
        facts.arguments = [[word, facts.launcher_origin] for word in words]
        self.locate(facts, disk, words)
