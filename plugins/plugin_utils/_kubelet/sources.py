"""A node's files, as they are or as they would be, read into what its kubelet would start with."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._node.files import digest
from ...module_utils._node.kubelet_facts import (
    MICROK8S_ARGUMENTS,
    OWN_CONFIG_DIR,
    OWN_DROP_IN,
    KubeletFacts,
    flag_value,
    flag_values,
    own_unit_file,
)
from ...module_utils._node.units import split_lines
from .._values.errors import EvictionError
from .._yaml.reader import decode_text, load_document
from .model.review import Inputs, Review, review

#: Content by path; None for a file that does not exist.
Files = Mapping[str, "bytes | None"]

RANCHER = ("k3s", "rke2")
#: What k3s and RKE2 pass as flags in the releases that have no kubelet.conf.d.
_RANCHER_DEFAULTS = {
    "eviction-hard": "imagefs.available<5%,nodefs.available<5%",
    "eviction-minimum-reclaim": "imagefs.available=10%,nodefs.available=10%",
}


def files_of(facts: KubeletFacts) -> dict[str, bytes | None]:
    return {path: base64.b64decode(file["content"]) if file else None for path, file in facts.files.items()}


def digests_of(facts: KubeletFacts) -> dict[str, str | None]:
    """Those of all files that a plan rests on. The managers' checkpoints change with every pod, and are left out."""
    held = {path: content for path, content in files_of(facts).items() if not path.endswith("_manager_state")}
    return {**facts.digests, **{path: digest(content) for path, content in held.items()}}


def own_drop_in(facts: KubeletFacts) -> str:
    return f"{facts.config_dir or OWN_CONFIG_DIR}/{OWN_DROP_IN}"


@dataclass(frozen=True)
class Sources:
    """One state of a node's files."""

    facts: KubeletFacts
    files: Files

    def arguments(self) -> list[tuple[str, str]]:
        """The kubelet's command line, with the file that each argument comes from."""
        if self.facts.layout in RANCHER:
            return self._rancher_arguments()
        if self.facts.layout == "microk8s":
            return [(word, MICROK8S_ARGUMENTS) for word in split_lines(self.text(MICROK8S_ARGUMENTS))]
        unit_file = own_unit_file(self.facts.unit)
        added = [(f"--config-dir={OWN_CONFIG_DIR}", unit_file)] if self.files.get(unit_file) else []
        return [*added, *((word, origin) for word, origin in self.facts.arguments)]

    def flags(self) -> list[str]:
        return [word for word, _ in self.arguments()]

    def text(self, path: str) -> str:
        return decode_text(self.files.get(path) or b"", path)

    def documents(self) -> list[tuple[str, dict[str, Any]]]:
        """The config file, if there is one, then the drop-ins in their order."""
        facts, found = self.facts, []
        if facts.config_file:
            content = self.files.get(facts.config_file)
            if content is None:
                raise EvictionError(
                    "config_not_found",
                    f"The kubelet's config file {facts.config_file} does not exist. "
                    "If the host knows it by another path, name that in config_file.",
                )
            found.append((facts.config_file, load_document(content, facts.config_file)))
        if facts.config_dir or flag_value(self.flags(), "--config-dir"):
            for path in sorted({*facts.drop_ins, own_drop_in(facts)}, key=lambda each: each.encode().split(b"/")):
                if (content := self.files.get(path)) is not None:
                    found.append((path, load_document(content, path, unique_keys=True)))
        return found

    def review(self, capacity: Mapping[str, Any] | None = None) -> Review:
        documents = self.documents()
        config = documents.pop(0)[1] if self.facts.config_file else None
        return review(Inputs(self.facts.version, config, documents, self.flags()), capacity)

    def setting(self, field: str, flag: str, default: Any) -> Any:
        """A plain value that the model does not cover."""
        written = [document[field] for _, document in self.documents() if document.get(field) not in (None, "")]
        return flag_value(self.flags(), flag) or [default, *written][-1]

    def name_source(self, source: str) -> str:
        """Add the file to a source of the model: `file /path`, `flag --name in /path`."""
        if source == "file":
            return f"file {self.facts.config_file}"
        flag = source.removeprefix("flag ")
        origins = [origin for word, origin in self.arguments() if word.partition("=")[0].replace("_", "-") == flag]
        return f"{source} in {origins[-1]}" if origins else source

    def _rancher_arguments(self) -> list[tuple[str, str]]:
        """`kubelet-arg` replaces that of earlier files, `kubelet-arg+` adds to it, and the last of a name wins."""
        facts = self.facts
        listed: list[tuple[str, str]] = []
        for path in facts.launcher_files:
            if re.search(r"(?m)^\s*[^#\s-]", self.text(path)):
                for key, value in load_document(self.text(path), path).items():
                    if key in ("kubelet-arg", "kubelet-arg+"):
                        items = [(str(item), path) for item in (value if isinstance(value, list) else [value]) if item]
                        listed = [*listed, *items] if key.endswith("+") else items
        listed += [(item, facts.launcher_origin) for item in flag_values(facts.launcher_arguments, "--kubelet-arg")]
        built_in = {} if facts.config_dir else _RANCHER_DEFAULTS
        named = {name: (f"--{name}={value}", f"{facts.layout} itself") for name, value in built_in.items()}
        for item, origin in listed:
            name, equals, value = item.lstrip("-").partition("=")
            named[name] = (f"--{name}={value if equals else 'true'}", origin)
        if facts.config_dir:  # The launcher copies these two into its own folder, which is read instead.
            named = {name: entry for name, entry in named.items() if name not in ("config", "config-dir")}
        return list(named.values())
