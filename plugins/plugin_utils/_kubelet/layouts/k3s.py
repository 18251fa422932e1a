"""k3s, which holds the kubelet in its own process and composes its configuration at each start."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Mapping
from typing import Any, ClassVar

from ....module_utils._node.kubelet_facts import KubeletFacts, Search, Survey
from ..._values.go_flags import flag_value, scan
from ..._yaml.reader import load_document
from ..model.defaults import K3S_FLAGS
from .base import Arguments, Disk, Files, Layout, search

_DROP_INS = "agent/etc/kubelet.conf.d"
_OWN_FILE = "99-headroom-eviction.yaml"
_SHORT = {"c": "config", "d": "data-dir", "s": "server", "t": "token"}
_HIDDEN = "********"


def search_for(name: str) -> Search:
    prefix, main, path = name.upper(), f"/etc/rancher/{name}/config.yaml", r"""["']?([^\s"',\]]+)"""
    return search(
        f"/{name}$",
        paths=[main, f"{main}.d", f"/var/lib/rancher/{name}/{_DROP_INS}"],
        leads=[
            (rf"^(?:--config|-c|{prefix}_CONFIG_FILE)[=\n](.+)", ["{}", "{}.d"]),
            (rf"""(?:^-d[=\n]|^{prefix}_DATA_DIR=|data-dir["']?\s*[=:\n]\s*){path}""", ["{}/" + _DROP_INS]),
            (rf"""(?:^|[\s"'=\[,])(?:--)?config(?:-dir)?={path}""", ["{}"]),
        ],
        variables=[f"{prefix}_{each}" for each in ("CONFIG_FILE", "DATA_DIR", "NODE_NAME")],
        asks_version=True,
    )


class K3s(Layout):
    name = "k3s"
    units: ClassVar[tuple[str, ...]] = ("k3s", "k3s-agent")
    search = search_for("k3s")
    shows_its_start = False  # It overwrites both, to keep its token out of ps.
    #: Flags that the launcher puts before all others.
    leading_flags: ClassVar[tuple[str, ...]] = ()

    def describe(self, facts: KubeletFacts, disk: Disk) -> None:
        words = facts.launcher_arguments = [word for word, _origin in disk.survey.command[1:]]
        facts.hosts_control_plane |= words[:1] == ["server"]
        named = self._variable(facts, "CONFIG_FILE") or flag_value(words, "--config", "-c")
        main = disk.absolute(named or self.search["paths"][0])
        extra = [path for path in disk.listing(f"{main}.d") if posixpath.dirname(path) == f"{main}.d"]
        facts.launcher_files = [main, *sorted({*extra, f"{main}.d/{_OWN_FILE}"} - {*filter(_is_conf, extra)})]
        facts.folders = [f"{main}.d"]
        files = {path: disk.content(path) for path in facts.launcher_files}

        data_dir = self.data_dir(facts, disk, files)
        folder, given = f"{data_dir}/{_DROP_INS}", [word for word, _origin in self._kubelet_args(facts, files)]
        self.locate(facts, disk, [f"--kubeconfig={data_dir}/agent/kubelet.kubeconfig", *given])
        if self._defaults(folder) in disk.listing(folder):
            self._take_copies(facts, disk, folder)

    def data_dir(self, facts: KubeletFacts, disk: Disk, files: Files) -> str:
        """Releases differ on whether the variable beats the setting, so the folder that was used last decides."""
        named = [*self.launcher_settings(facts, files).get("data-dir", [])[-1:], self._variable(facts, "DATA_DIR")]
        folders = [disk.absolute(each) for each in named if each] or [f"/var/lib/rancher/{self.name}"]
        for each in folders:
            disk.listing(f"{each}/{_DROP_INS}")
        return max(folders, key=lambda each: disk.survey.changed_at.get(self._defaults(f"{each}/{_DROP_INS}"), 0))

    def _take_copies(self, facts: KubeletFacts, disk: Disk, folder: str) -> None:
        """The kubelet gets this folder alone. What `kubelet-arg` names is copied into it, and no copy is deleted."""
        file, source = facts.config_file, facts.config_dir
        if file and not file.startswith(folder):
            facts.originals[f"{folder}/10-cli-config.conf"] = file
        if source and not source.startswith(folder):
            facts.folders.append(source)
            for path in filter(_is_conf, disk.listing(source)):
                facts.originals[f"{folder}/20-cli-config-dir/{posixpath.relpath(path, source)}"] = path
        facts.config_file, facts.config_dir = None, folder
        facts.generated = [self._defaults(folder), *facts.originals]

    def _defaults(self, folder: str) -> str:
        return f"{folder}/00-{self.name}-defaults.conf"

    def _variable(self, facts: KubeletFacts, name: str) -> str | None:
        return facts.variables.get(f"{self.name.upper()}_{name}")

    def read_at(self, facts: KubeletFacts, survey: Survey, path: str) -> float:
        """The launcher reads its own files at once, and writes its defaults just before it starts the kubelet."""
        started_at = facts.started_at or 0
        if not facts.generated or path in (*facts.launcher_files, facts.folders[0]):
            return started_at
        written_at = survey.changed_at.get(facts.generated[0], 0)
        return max(started_at, min(written_at, survey.serving_since or written_at))

    def _settings(self, facts: KubeletFacts, files: Files) -> dict[str, Arguments]:
        """A key replaces that of earlier files and `key+` adds to it. The unit's own flags come last."""
        settings: dict[str, Arguments] = {}
        for path in facts.launcher_files:
            for key, value in load_document(files.get(path) or b"", path, empty_ok=True).items():
                items = [(_as_text(item), path) for item in (value if isinstance(value, list) else [value])]
                name = _SHORT.get(key.removesuffix("+"), key.removesuffix("+"))
                settings[name] = [*settings.get(name, ()), *items] if key.endswith("+") else items
        for name, value in _flags(facts.launcher_arguments):
            settings.setdefault(name, []).append((value, facts.launcher_origin))
        return settings

    def launcher_settings(self, facts: KubeletFacts, files: Files) -> dict[str, list[str]]:
        return {
            name: [value for value, _origin in items] for name, items in self._settings(facts, files).items() if items
        }

    def unread_settings(self, facts: KubeletFacts, files: Files, node: Mapping[str, Any]) -> list[str] | None:
        """The launcher lists the arguments that it started with, those from its files included, in an annotation."""
        try:
            reported = list(_flags(json.loads(node["metadata"]["annotations"][f"{self.name}.io/node-args"])))
        except (KeyError, ValueError, TypeError):
            return None
        written = self.launcher_settings(facts, files)
        edited = any(path in facts.edited for path in (*facts.launcher_files, facts.folders[0]))
        unread = []
        for name in sorted({*written, *dict(reported)}):
            running, wanted = [value for each, value in reported if each == name], written.get(name, [])
            differs = not wanted if _HIDDEN in running else running != wanted
            # With no file written since, only a deleted one can have changed anything.
            if differs and (edited or len(wanted) < len(running)):
                unread.append(name)
        return unread

    def _kubelet_args(self, facts: KubeletFacts, files: Files) -> Arguments:
        """All entries of a name are passed on. `name+=` and `name-=` keep the built-in value, before or after them."""
        built_in = {} if facts.generated else dict(K3S_FLAGS)
        settings, itself = self._settings(facts, files), f"{self.name} itself"
        if built_in and (protects := settings.get("protect-kernel-defaults")):
            built_in["protect-kernel-defaults"] = protects[-1][0]
        named: dict[str, Arguments] = {}
        for item, origin in settings.get("kubelet-arg", ()):
            key, equals, value = item.removeprefix("--").partition("=")
            if name := key.rstrip("+-"):
                new, earlier = [(f"--{name}={value if equals else 'true'}", origin)], named.get(name, [])
                if (replaced := built_in.pop(name, None)) and key != name:
                    earlier = [(f"--{name}={replaced}", itself)]
                named[name] = [*new, *earlier] if key.endswith("-") else [*earlier, *new]
        named.update({name: [(f"--{name}={value}", itself)] for name, value in built_in.items()})
        return [
            *((flag, itself) for flag in self.leading_flags),
            *(each for name in sorted(named) for each in named[name]),
        ]

    def arguments(self, facts: KubeletFacts, files: Files) -> Arguments:
        copied = ("--config=", "--config-dir=") if facts.generated else ()
        return [each for each in self._kubelet_args(facts, files) if not each[0].startswith(copied)]

    def node_name(self, facts: KubeletFacts, files: Files) -> str | None:
        named = self.launcher_settings(facts, files).get("node-name", [""])[-1]
        return super().node_name(facts, files) or named or self._variable(facts, "NODE_NAME")

    def can_add_flag(self, facts: KubeletFacts) -> bool:
        return False

    def method(self, facts: KubeletFacts, write_to: str) -> str:
        return "kubelet_arg" if write_to == "auto" and not facts.generated else super().method(facts, write_to)

    def flags_file(self, facts: KubeletFacts) -> str:
        return f"{facts.launcher_files[0]}.d/{_OWN_FILE}"


def _is_conf(path: str) -> bool:
    return path.endswith(".conf")


def _as_text(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _flags(words: list[str]) -> list[tuple[str, str]]:
    """The launcher's flags by their long names. The value of one that ends in -arg may itself look like a flag."""
    valued = [word.lstrip("-") for word in words if word.endswith("-arg")]
    return [(_SHORT.get(flag.name, flag.name), flag.value) for flag in scan(words, valued=valued) if flag.name]
