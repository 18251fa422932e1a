"""The config.yaml of k3s and RKE2."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from ...._kubelet.model.defaults import K3S_FLAGS
from ...._kubelet.model.fields import FIELDS, render_flag
from ...._kubelet.model.flags import parse_flags
from .base import Platform, Rendering, given
from .pool import TAINTS, Pool, list_at


class K3s(Platform):
    """Every release takes flags, and a flag replaces the whole of the distribution's mapping."""

    name = "k3s"
    stock: ClassVar[Mapping[str, Any]] = parse_flags([f"--{flag}={value}" for flag, value in K3S_FLAGS.items()]).values
    keys = ("kubelet-arg", "kubelet-arg+", "node-taint", "node-taint+", "node-label", "server", "token")

    def read(self, pool: Pool) -> dict[str, Any]:
        values = parse_flags([f"--{each.lstrip('-')}" for each in _listed(pool, "kubelet-arg")[1]]).values
        config = {name: value for name, value in values.items() if name in FIELDS}
        return {**config, **given({TAINTS: _listed(pool, "node-taint")[1]})}

    def write(self, policy: Rendering) -> dict[str, Any]:
        ours = [render_flag(name, value).removeprefix("--") for name, value in policy.whole.items()]
        key, theirs = _listed(policy.pool, "kubelet-arg")
        others = [each for each in theirs if _flag(each) not in map(_flag, ours)]
        taints = list(map(str, policy.taints))
        return given({key: [*others, *ours] if ours else [], _listed(policy.pool, "node-taint")[0]: taints})


def _listed(pool: Pool, key: str) -> tuple[str, list[str]]:
    """How to write a list's key, and its items in the files. A key replaces the earlier items unless it ends in +."""
    written = [(each, name) for each in pool.base.documents for name in each if name in (key, f"{key}+")]
    items: list[str] = []
    for document, name in written:
        items = [*(() if name == key else items), *map(str, list_at(document, name))]
    return f"{key}+" if written and all(name != key for _document, name in written) else key, items


def _flag(argument: str) -> str:
    return argument.partition("=")[0].strip("-+")
