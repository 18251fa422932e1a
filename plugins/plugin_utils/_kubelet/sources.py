"""A node's files, as they are or as they would be, read into what its kubelet would start with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._node.files import digest
from ...module_utils._node.kubelet_facts import OWN_CONFIG_DIR, OWN_DROP_IN, KubeletFacts, Watched
from .._values.errors import EvictionError
from .._values.go_flags import flag_value, go_boolean
from .._yaml.reader import decode_text, load_document
from .distributions import contents, layouts, read_paths
from .layouts.base import Files, Layout
from .model.flags import by_name
from .model.review import Inputs, Review, review


def files_of(facts: KubeletFacts) -> dict[str, bytes | None]:
    return contents(facts.files)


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

    @property
    def layout(self) -> Layout:
        return layouts()[self.facts.layout]

    def arguments(self) -> list[tuple[str, str]]:
        """The kubelet's command line, with the file that each argument comes from."""
        return self.layout.arguments(self.facts, self.files)

    def flags(self) -> list[str]:
        return [word for word, _origin in self.arguments()]

    def text(self, path: str) -> str:
        return decode_text(self.files.get(path) or b"", path)

    def documents(self) -> list[tuple[str, dict[str, Any]]]:
        """The config file, if there is one, then the drop-ins in their order. An original stands for its copy."""
        facts, found = self.facts, []
        for path in filter(None, (facts.config_file, *facts.originals.values())):
            if self.files.get(path) is None:
                raise EvictionError(
                    "config_not_found",
                    f"The kubelet's config file {path} does not exist. "
                    "If the host knows it by another path, name that in config_file.",
                )
        if facts.config_file:
            found.append((facts.config_file, load_document(self.files[facts.config_file] or b"", facts.config_file)))
        if facts.config_dir or flag_value(self.flags(), "--config-dir"):
            places = {*facts.drop_ins, *facts.originals, own_drop_in(facts)}
            for place in sorted(places, key=lambda each: each.encode().split(b"/")):
                path = facts.originals.get(place, place)
                if (content := self.files.get(path)) is not None:
                    found.append((path, load_document(content, path, unique_keys=True)))
        return found

    def inputs(self) -> Inputs:
        documents = self.documents()
        config = documents.pop(0)[1] if self.facts.config_file else None
        return Inputs(self.facts.version, config, documents, self.flags())

    def review(self, capacity: Mapping[str, Any] | None = None) -> Review:
        return review(self.inputs(), capacity)

    def setting(self, field: str, flag: str, default: Any) -> Any:
        """A plain value that the model does not cover."""
        written = [document[field] for _name, document in self.documents() if document.get(field) not in (None, "")]
        given = [each.value for each in by_name(self.flags()).get(flag, ()) if each.value]
        return [default, *written, *given][-1]

    def serves_configz(self) -> bool:
        """/configz is one of the kubelet's debugging handlers."""
        return (
            go_boolean(str(self.setting("enableDebuggingHandlers", "--enable-debugging-handlers", True))) is not False
        )

    def startup(self) -> Watched:
        """All that a start reads, as the node's `startup` takes it."""
        facts = self.facts
        return Watched(unit=facts.unit, paths=read_paths(facts), folders=facts.folders, generated=facts.generated)

    def origin(self, source: str) -> str | None:
        """The file behind a source of the model."""
        if source == "file":
            return self.facts.config_file
        arguments = self.arguments()
        found = by_name([word for word, _origin in arguments]).get(source.removeprefix("flag "))
        return arguments[found[-1].start][1] if found else None

    def name_source(self, source: str) -> str:
        """Add the file to a source of the model: `file /path`, `flag --name in /path`."""
        origin = self.origin(source)
        return source if origin is None else f"file {origin}" if source == "file" else f"{source} in {origin}"
