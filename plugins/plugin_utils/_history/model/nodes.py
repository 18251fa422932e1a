"""What a node is like now, for advice that names its threshold, its reservation or its disk."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._kubelet.model import signals
from ..._kubelet.model.allocatable import total_reserved
from ..._kubelet.model.headroom import Headroom, headroom_of
from ..._kubelet.model.machine import machine_of
from .records import MEMORY, STORAGE, Ending

_SIGNALS = {
    MEMORY: (signals.MEMORY,),
    "pids": (signals.PID,),
    STORAGE: (signals.NODEFS, signals.IMAGEFS),
    "inodes": (signals.NODEFS_INODES, signals.IMAGEFS_INODES),
}


@dataclass
class NodeNow:
    """The defaults stand for a node that could not be read."""

    rows: Mapping[str, Headroom] = field(default_factory=dict)
    reserved: int = 0
    #: The memory that processes outside the pods hold, and the disk space that pods and images take.
    daemons: int | None = None
    pods_on_disk: int = 0
    images: int = 0
    has_image_disk: bool = False


def node_now(settings: Mapping[str, Any], summary: Mapping[str, Any]) -> NodeNow:
    """Read a kubelet's /configz and /stats/summary."""
    seen = signals.observe(summary)
    return NodeNow(
        rows=headroom_of(settings, seen),
        reserved=total_reserved(settings, MEMORY),
        daemons=_daemons(settings, summary, seen),
        pods_on_disk=sum((pod.get(STORAGE) or {}).get("usedBytes") or 0 for pod in summary.get("pods") or ()),
        images=((summary["node"].get("runtime") or {}).get("imageFs") or {}).get("usedBytes") or 0,
        has_image_disk=not signals.same_filesystem(seen, "nodefs", "imagefs"),
    )


def _daemons(
    settings: Mapping[str, Any], summary: Mapping[str, Any], seen: Mapping[str, signals.Observation]
) -> int | None:
    """The working sets are a last resort: both hold page cache, and on cgroup v2 only the pods' holds slab."""
    if held := machine_of({}, settings, summary)["daemon_memory"]:
        return max(held["total"], held["kubernetes"])
    if not {signals.MEMORY, signals.ALLOCATABLE_MEMORY} <= seen.keys():
        return None
    whole, pods = (seen[name].capacity - seen[name].available for name in (signals.MEMORY, signals.ALLOCATABLE_MEMORY))
    return max(0, whole - pods)


def signal_of(ending: Ending, node: NodeNow) -> str | None:
    """The kubelet names only the resource. Of two filesystems, it was the one whose threshold has the stated amount."""
    candidates = _SIGNALS.get(ending.resource or "", ())
    if len(candidates) == 1:
        return candidates[0]

    def has_threshold(signal: str) -> bool:
        levels = node.rows[signal]["thresholds"].values() if signal in node.rows else ()
        return any(abs(level["amount"] - (ending.threshold or 0)) <= level["amount"] / 1000 for level in levels)

    found = list(filter(has_threshold, candidates))
    # Two thresholds of one amount on filesystems of one size are those of a single disk.
    return found[0] if len({node.rows[signal]["capacity"] for signal in found}) == 1 else None
