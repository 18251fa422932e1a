"""A static pod's manifest: finding it, and changing words of its command line while every other byte stays."""

from __future__ import annotations

import base64
import copy
import glob
import re
from collections.abc import Mapping
from typing import Any

from .._values.container_flags import CommandLine, find_container, words_of
from .._values.errors import EvictionError
from .._values.releases import release_of
from .._yaml.editor import rewrite
from .._yaml.reader import decode_text, load_document


class Manifest:
    """Edit through `line`; `render` then gives the new file."""

    def __init__(self, path: str, content: bytes, program: str) -> None:
        self.path, self.content, self.program = path, content, program
        self._document = load_document(content, path)
        self._container = find_container(self._document["spec"], program, path)
        self._original = copy.deepcopy(self._container)
        self.line = CommandLine(self._container, program)
        self.release = release_of(self._container.get("image"))

    @property
    def edited(self) -> bool:
        return self._container != self._original

    def render(self) -> bytes:
        """The edited file. It is parsed again, and refused unless it holds exactly the wanted data."""
        try:
            return rewrite(decode_text(self.content, self.path), self._document, self.path).encode()
        except EvictionError as error:
            raise EvictionError(
                "cannot_edit",
                f"{self.path} cannot have its flags changed without touching the rest. List the program and its flags "
                "plainly under `command`, with no YAML anchor or repeated key.",
            ) from error

    def static_pod(self, *, original: bool = False) -> dict[str, Any]:
        """What the node needs to recognise this pod's process, as `static_pods.StaticPod` takes it."""
        container, metadata = self._original if original else self._container, self._document.get("metadata") or {}
        pod = glob.escape(f"{metadata.get('namespace') or 'default'}_{metadata.get('name')}")
        return {
            "program": self.program,
            "words": words_of(container),
            "log_glob": f"{pod}-*/{glob.escape(container['name'])}",
            "probe": _probe(container) if self._document["spec"].get("hostNetwork") else None,
        }


def find_manifest(snapshots: Mapping[str, Mapping[str, Any]], program: str, folder: str) -> Manifest:
    """The one file that runs the program. The kubelet reads every file that is not hidden, whatever its suffix."""
    contents = {path: base64.b64decode(snapshot["content"]) for path, snapshot in snapshots.items()}
    found = [path for path, content in contents.items() if _runs(path, content, program)]
    if not found:
        raise EvictionError(
            "manifest_not_found",
            f"{folder} on this host has no static pod for {program}. Run the task on a control plane host, or set "
            "manifests_dir. On a managed or embedded control plane, use its own settings.",
        )
    if len(found) > 1:
        raise EvictionError(
            "duplicate_manifest",
            f"{' and '.join(found)} each define {program}, and the kubelet may run either. Move the copy elsewhere.",
        )
    return Manifest(found[0], contents[found[0]], program)


def _runs(path: str, content: bytes, program: str) -> bool:
    """A file that cannot be read is an error only if it is named after the program; the kubelet skips it too."""
    try:
        containers = load_document(content, path)["spec"]["containers"]
        names = [word for each in containers for word in (each["name"], *words_of(each)[:3])]
        return any(name.rpartition("/")[2] == program for name in names)
    except (EvictionError, LookupError, TypeError, AttributeError) as error:
        if not re.fullmatch(rf"{program}\.(ya?ml|json|manifest)", path.rpartition("/")[2]):
            return False
        if isinstance(error, EvictionError):
            raise
        raise EvictionError("invalid_document", f"{path} is not a pod with named containers and text flags.") from None


def _probe(container: Mapping[str, Any]) -> dict[str, Any] | None:
    ports = {port.get("name"): port.get("containerPort") for port in container.get("ports") or ()}
    for kind in ("readinessProbe", "livenessProbe"):
        if request := (container.get(kind) or {}).get("httpGet"):
            return {
                "scheme": request.get("scheme", "HTTP"),
                "host": request.get("host") or "127.0.0.1",
                "port": ports.get(request.get("port"), request.get("port")),
                "path": request.get("path", "/"),
            }
    return None
