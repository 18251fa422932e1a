"""Reads the manifests and the policy that a test names."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Union

import yaml

from .lab import LabError
from .model.manifests import Object, flattened

#: A file, a folder of files, YAML text of several lines, or the data itself.
Source = Union[str, os.PathLike[str], Mapping[str, Any]]


class _Loader(yaml.SafeLoader):
    """A pool's variables may hold Ansible's tags, such as `!vault`, beside the policy."""


_Loader.add_multi_constructor("!", lambda _loader, _tag, node: node.value)


def read_manifests(sources: Iterable[Source], folder: Path) -> list[Object]:
    """Return every object of the sources. Relative paths start at `folder`."""
    found: list[Object] = []
    for source in sources:
        documents = _documents(source, folder)
        if not documents or not all("kind" in each for each in documents):
            raise LabError(f"{_title(source)} must hold Kubernetes objects, each with a kind.")
        found += flattened(documents)
    if unnamed := [each["kind"] for each in found if not (each.get("metadata") or {}).get("name")]:
        raise LabError(f"A {unnamed[0]} has no metadata.name, by which the test could know it.")
    return found


def read_policy(source: Source, folder: Path) -> Object:
    """Return the parts of a policy that are about one node. Other variables beside it could name another cluster."""
    documents = _documents(source, folder)
    policy = documents[0].get("eviction_policy", documents[0]) if len(documents) == 1 else None
    if not isinstance(policy, dict) or not {"kubelet", "taints"} & policy.keys():
        raise LabError(f"{_title(source)} must hold one eviction_policy, with kubelet settings or taints.")
    return {part: value for part, value in policy.items() if part != "koordlet"}


def _documents(source: Source, folder: Path) -> list[Object]:
    if isinstance(source, Mapping):
        return [dict(source)]
    try:
        is_text = isinstance(source, str) and "\n" in source
        loaded = yaml.load_all(str(source), _Loader) if is_text else _load(folder / Path(source).expanduser())
        found = [document for document in loaded if document is not None]
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise LabError(f"{_title(source)} cannot be read: {error}") from None
    if not all(isinstance(each, dict) for each in found):
        raise LabError(f"{_title(source)} has a document that is not a mapping.")
    return found


def _load(path: Path) -> Iterator[Any]:
    if path.is_dir():
        if any(path.glob("kustomization.y*ml")):
            raise LabError(f"{path} is a kustomization. Deploy the output of lab.kubectl('kustomize', path).")
        for each in sorted(path.iterdir()):
            yield from _load(each) if each.suffix in (".yml", ".yaml", ".json") else ()
    elif path.suffix == ".json":
        yield json.loads(path.read_bytes())
    else:
        yield from yaml.load_all(path.read_bytes(), _Loader)


def _title(source: Source) -> str:
    return "The given data" if isinstance(source, Mapping) or "\n" in str(source) else str(source)
