"""What every platform's renderer is given, and what it has to tell."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ...._k8s.model import taints
from ...._kubelet.model import signals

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
    taints: Sequence[taints.Taint]
    base: Mapping[str, Any]
    pool: str

    def configuration(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings and the taints as fields of a KubeletConfiguration. A list replaces that of the base."""
        if not self.taints:
            return dict(settings)
        own = taints.parse_taints(self.base.get("registerWithTaints"), "base.registerWithTaints")
        node = {"metadata": {}, "spec": {"taints": [taint.as_dict() for taint in own]}}
        return {**settings, "registerWithTaints": taints.plan(node, self.taints).after}


class Platform(ABC):
    name: ClassVar[str]
    #: What the platform calls the place that the settings go to.
    place: ClassVar[str] = "a KubeletConfiguration"
    #: The fields that it can hold; None for all.
    fields: ClassVar[Collection[str] | None] = None
    #: What it sets by itself, where that differs from the kubelet's defaults.
    stock: ClassVar[Mapping[str, Any]] = {}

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
