"""The order in which a rollout restarts kubelets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..._values import lenient


@dataclass(frozen=True)
class Pending:
    """A host whose kubelet the check found in need of a change."""

    host: str
    control_plane: bool


def batches(pending: Sequence[Pending], batch_size: object) -> list[list[str]]:
    """One worker as the canary, the other workers in batches, then the control planes one at a time."""
    workers = [each.host for each in pending if not each.control_plane]
    size = hosts_a_batch("10%" if lenient.is_blank(batch_size) else batch_size, len(workers))
    following = [workers[start : start + size] for start in range(1, len(workers), size)]
    control_planes = [[each.host] for each in pending if each.control_plane]
    return [batch for batch in (workers[:1], *following, *control_planes) if batch]


def hosts_a_batch(batch_size: object, hosts: int) -> int:
    """Read a number or a percentage as Ansible's `serial` does: shares round down to at least 1, and 0 means all."""
    if lenient.text(batch_size, "eviction_batch_size").endswith("%"):
        return max(1, int(float(lenient.percent(batch_size, "eviction_batch_size")[:-1]) / 100 * hosts))
    size = lenient.integer(batch_size, "eviction_batch_size")
    return size if size > 0 else max(1, hosts)
