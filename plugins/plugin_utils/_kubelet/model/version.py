"""Kubelet versions, and the release in which each modelled behaviour changed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..._values.errors import EvictionError

OLDEST = 29
NEWEST = 37

IMAGEFS_INODES_DEFAULT = 30
STRICT_ENFORCEMENT_LIST = 31
COMPRESSIBLE_ENFORCEMENT = 32
#: Drop-ins patch the public form of the configuration, which is then defaulted again.
VERSIONED_DROPINS = 32
MERGE_DEFAULTS = 33
FAILS_ON_CGROUP_V1 = 35
KEEPS_PROBE_RESULTS = 35
NO_MEMORY_THROTTLING = 37
ROUNDED_CPU_RESERVATION = 37
HUGE_PAGES_NOT_AVAILABLE = 37


def minor_of(version: str) -> int:
    """Return 34 for ``1.34``, ``v1.34.3+k3s1`` or ``Kubernetes v1.34.3``; refuse what is older than the model."""
    match = re.fullmatch(r"(?:kubernetes\s+)?v?1\.([0-9]{1,4})(?:[.+-].*)?", version.strip(), re.IGNORECASE)
    if match is None:
        raise EvictionError("invalid_version", f"{version!r:.80} is not a Kubernetes version; write for example 1.34.3")
    minor = int(match[1])
    if minor < OLDEST:
        hint = f" If 1.{minor}0 was meant, put it in quotes: YAML drops the zero." if minor < 10 else ""
        raise EvictionError(
            "unsupported_version", f"Kubelet {version} is older than 1.{OLDEST}, the oldest supported.{hint}"
        )
    return minor


def minor_of_node(node: Mapping[str, Any]) -> int:
    """Return the release of a Node's kubelet for ``ranking``. The oldest's ranking also held for long before it."""
    try:
        return minor_of(node.get("status", {}).get("nodeInfo", {}).get("kubeletVersion", ""))
    except EvictionError:
        return OLDEST
