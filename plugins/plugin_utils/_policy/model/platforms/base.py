"""What every platform's renderer is given, and what it has to tell."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ...._k8s.model.taints import Taint
from ...._kubelet.model import signals
from .pool import TAINTS, Document, Pool

#: The signals that the platforms with a schema of their own know.
COMMON_SIGNALS = (
    signals.MEMORY,
    signals.NODEFS,
    signals.NODEFS_INODES,
    signals.IMAGEFS,
    signals.IMAGEFS_INODES,
    signals.PID,
)


@dataclass(frozen=True)
class Rendering:
    """A policy that is ready to be written. Settings go by their KubeletConfiguration field."""

    #: As the policy has them, for a platform that merges mappings key by key.
    settings: Mapping[str, Any]
    #: With the other keys that each mapping has on the nodes, for a platform on which a mapping replaces them.
    whole: Mapping[str, Any]
    #: The pool's taints with the policy's laid over them, or none if the policy has none.
    taints: Sequence[Taint]
    #: The pool's taints alone.
    own_taints: Sequence[Taint]
    pool: Pool

    def configuration(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings and the taints as fields of a KubeletConfiguration."""
        return {**settings, **given({TAINTS: [taint.as_dict() for taint in self.taints]})}


class Platform(ABC):
    name: ClassVar[str]
    #: What the platform calls the place that the settings go to.
    place: ClassVar[str] = "a KubeletConfiguration"
    #: The fields that it can hold; None for all.
    fields: ClassVar[Collection[str] | None] = None
    #: What it sets by itself, where that differs from the kubelet's defaults.
    stock: ClassVar[Mapping[str, Any]] = {}
    #: The formulas by which it sizes a reservation that cannot be set.
    formulas: ClassVar[Mapping[str, str]] = {}
    #: The kinds of its own documents, or else keys by which to know one.
    kinds: ClassVar[tuple[str, ...]] = ()
    keys: ClassVar[tuple[str, ...]] = ()
    #: Whether its nodes register with taints that do not belong in the pool's list.
    adds_taints: ClassVar[bool] = False

    def recognises(self, document: Document) -> bool:
        return document.get("kind") in self.kinds or any(key in document for key in self.keys)

    def read(self, pool: Pool) -> dict[str, Any]:
        """What its own documents set, as fields of a KubeletConfiguration."""
        return {}

    def stock_of(self, pool: Pool) -> dict[str, Any]:
        return dict(self.stock)

    def before(self, pool: Pool) -> dict[str, Any]:
        """The KubeletConfiguration that the nodes have without the policy."""
        config = dict(pool.base.config)
        for name, value in self.read(pool).items():
            adds = isinstance(value, Mapping) and isinstance(config.get(name), Mapping)
            config[name] = {**config[name], **value} if adds else value
        return config if pool.base.is_running else {**self.stock_of(pool), **config}

    def problem(self, name: str, key: str | None, value: Any, capacity: Mapping[str, Any]) -> str | None:
        """Why it cannot hold one value of a field that it has."""
        return None

    def conflicts(self, policy: Rendering) -> Iterator[tuple[str, str | None, str]]:
        """The fields and keys that it refuses because of other ones, with the reason."""
        yield from ()

    @abstractmethod
    def write(self, policy: Rendering) -> dict[str, Any]:
        """The policy in the platform's own form."""

    def unknown_signal(self, key: str | None) -> str | None:
        is_unknown = key in signals.SIGNALS and key not in COMMON_SIGNALS
        return f"{self.place} knows only the signals {', '.join(COMMON_SIGNALS)}" if is_unknown else None


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """Without the empty lists and mappings, which would wipe what the user has in their place."""
    return {key: value for key, value in values.items() if value not in ({}, [])}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
