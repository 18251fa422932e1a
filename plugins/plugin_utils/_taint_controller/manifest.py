"""A static pod's manifest: finding it, and changing words of its command line while every other byte stays."""

from __future__ import annotations

import base64
import copy
import glob
import json
import re
from collections.abc import Mapping
from typing import Any

import yaml

from .._values.container_flags import CommandLine, find_container, words_of
from .._values.errors import EvictionError
from .._values.releases import release_of
from .._yaml.reader import LOADER, decode_text, load_document

_BOM = "\ufeff"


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
        text = decode_text(self.content, self.path)
        mark = _BOM if text.startswith(_BOM) else ""
        text = text.removeprefix(mark)
        position = self._document["spec"]["containers"].index(self._container)
        try:
            for key in ("command", "args"):
                old, new = self._original.get(key) or [], self._container.get(key) or []
                text = _edit_words(text, position, key, list(old), new)
            if load_document(mark + text, self.path) == self._document:
                return (mark + text).encode()
        except (EvictionError, yaml.YAMLError, LookupError) as error:
            raise self._cannot_edit() from error
        raise self._cannot_edit()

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

    def _cannot_edit(self) -> EvictionError:
        return EvictionError(
            "cannot_edit",
            f"{self.path} cannot have its flags changed without touching the rest. List the program and its flags "
            "plainly under `command`, with no YAML anchor or repeated key.",
        )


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


def _edit_words(text: str, position: int, key: str, old: list[str], new: list[str]) -> str:
    """Replace, add or remove one word at a time, reading the offsets afresh for each."""
    for index in range(len(old) + len(new)):
        while old[index : index + 1] != new[index : index + 1]:
            words = _child(
                _child(_child(next(yaml.compose_all(text, LOADER)), "spec"), "containers").value[position], key
            )
            if index == len(old) or (len(old) < len(new) and old[index] in new[index:]):
                text = _insert(text, words, index, new[index])
                old.insert(index, new[index])
            elif index == len(new) or (len(old) > len(new) and new[index] in old[index:]):
                text = _remove(text, words, index)
                del old[index]
            else:
                item = words.value[index]
                text = text[: item.start_mark.index] + _written(new[index], item, words) + text[item.end_mark.index :]
                old[index] = new[index]
    return text


def _child(mapping: Any, key: str) -> Any:
    return {name.value: value for name, value in mapping.value}[key]


def _insert(text: str, words: Any, index: int, word: str) -> str:
    """Put the word after its predecessor, laid out like that one."""
    previous = words.value[index - 1]
    start, end = previous.start_mark.index, previous.end_mark.index
    if words.flow_style:
        gap = text[len(text[:start].rstrip()) : start]
        return f"{text[:end]},{gap or ' '}{_written(word, previous, words)}{text[end:]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    end += len(text[end:].partition(newline)[0])
    dash = text[start - previous.start_mark.column : start]
    return text[:end] + newline + dash + _written(word, previous, words) + text[end:]


def _remove(text: str, words: Any, index: int) -> str:
    item = words.value[index]
    start, end = item.start_mark.index, item.end_mark.index
    if words.flow_style and index:
        return text[: words.value[index - 1].end_mark.index] + text[end:]
    if words.flow_style:
        return text[:start] + text[words.value[1].start_mark.index :]
    newline = "\r\n" if "\r\n" in text else "\n"
    return text[: start - item.start_mark.column - len(newline)] + text[end + len(text[end:].partition(newline)[0]) :]


def _written(word: str, like: Any, words: Any) -> str:
    """Quoted as its neighbour is, and bare only where YAML cannot mistake it."""
    if like.style == "'":
        return "'" + word.replace("'", "''") + "'"
    bare = r"--[\w=./-]+" if words.flow_style else r"--[\w=./*,-]+"
    return word if not like.style and re.fullmatch(bare, word, re.ASCII) else json.dumps(word)
