"""Reads the manifests and the policy that a test names."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Union

from .._values.errors import EvictionError
from .._yaml.reader import load_documents
from .lab import LabError
from .model.manifests import Object, flattened

#: A file, a folder of files, YAML text of several lines, or the data itself.
Source = Union[str, os.PathLike[str], Mapping[str, Any]]


def read_manifests(sources: Iterable[Source], folder: Path) -> list[Object]:
    """Return every object of the sources. Relative paths start at `folder`."""
    found: list[Object] = []
    for source in sources:
        objects = list(flattened(documents := _documents(source, folder)))
        if not documents or not all(isinstance(each, dict) and each.get("kind") for each in objects):
            raise LabError(f"{_title(source)} must hold Kubernetes objects, each with a kind.")
        found += objects
    if unnamed := [each["kind"] for each in found if not (each.get("metadata") or {}).get("name")]:
        raise LabError(f"A {unnamed[0]} has no metadata.name, by which the test could know it.")
    namespaces: dict[tuple[str, str], str] = {}
    for each in found:
        name, namespace = each["metadata"]["name"], each["metadata"].get("namespace")
        if namespace and (first := namespaces.setdefault((each["kind"], name), namespace)) != namespace:
            raise LabError(f"{each['kind']} {name} is in both {first} and {namespace}, but a test has one namespace.")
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
        if isinstance(source, str) and "\n" in source:
            found = load_documents(source.encode(), _title(source))
        else:
            found = list(_load(folder / Path(source).expanduser()))
    except OSError as error:
        raise LabError(f"{_title(source)} cannot be read: {error}") from None
    except EvictionError as error:
        raise LabError(str(error)) from None
    if not all(isinstance(each, dict) for each in found):
        raise LabError(f"{_title(source)} has a document that is not a mapping.")
    return found


def _load(path: Path) -> Iterator[Any]:
    if path.is_dir():
        if any(path.glob("kustomization.y*ml")):
            raise LabError(f"{path} is a kustomization. Deploy the output of lab.kubectl('kustomize', path).")
        for each in sorted(path.iterdir()):
            yield from _load(each) if each.suffix in (".yml", ".yaml", ".json") else ()
    else:
        yield from load_documents(path.read_bytes(), str(path))


def _title(source: Source) -> str:
    return "The given data" if isinstance(source, Mapping) or "\n" in str(source) else str(source)
