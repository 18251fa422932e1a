"""What the nodes of a pool have without the policy, and how to find one's way in the documents that say so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...._kubelet.model.version import NEWEST
from ...._values.errors import EvictionError

Document = Mapping[str, Any]

#: The field under which every platform's taints are read.
TAINTS = "registerWithTaints"


@dataclass(frozen=True, repr=False)
class Base:
    """The option ``base``. A platform's documents may hold secrets, so no message quotes them."""

    #: A KubeletConfiguration.
    config: Document = field(default_factory=dict)
    #: Whether that is a /configz, which is complete, and also has what the platform adds.
    is_running: bool = False
    #: Those in the platform's own form.
    documents: Sequence[Document] = ()
    is_given: bool = False

    def of_kind(self, kind: str) -> list[Document]:
        return [each for each in self.documents if each.get("kind") == kind]

    def only(self, kind: str | None = None) -> Document:
        """The platform's one document, or the one of a kind. It is empty if there is none."""
        found = self.of_kind(kind) if kind else self.documents
        if len(found) > 1:
            raise EvictionError("invalid_value", f"base has {len(found)} {kind or 'document'}s. Give only the pool's.")
        return found[0] if found else {}


@dataclass(frozen=True)
class Pool:
    name: str = "worker"
    version: str = f"1.{NEWEST}"
    capacity: Mapping[str, Any] = field(default_factory=dict)
    base: Base = field(default_factory=Base)


def mapping_at(document: Document, *path: str) -> dict[str, Any]:
    """It is empty if a key is missing. Terraform shows a block as a list of one."""
    found: Any = document
    for depth, key in enumerate(path, 1):
        found = found.get(key) or {}
        found = found[0] if isinstance(found, list) and len(found) == 1 else found
        if not isinstance(found, Mapping):
            raise EvictionError("invalid_value", f"base: {'.'.join(path[:depth])} must be a mapping.")
    return dict(found)


def list_at(document: Document, *path: str) -> list[Any]:
    """A single value is a list of one."""
    found = mapping_at(document, *path[:-1]).get(path[-1]) or []
    return list(found) if isinstance(found, list) else [found]
