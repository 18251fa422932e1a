"""The order in which a rollout restarts kubelets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from ..._values import lenient
from ..._values.listing import count, some


@dataclass(frozen=True)
class Pending:
    """A host whose kubelet the check found in need of a change. Hosts with the same settings have equal `policy`."""

    host: str
    control_plane: bool
    zone: str = ""
    policy: str = ""
    drain: bool = False


class Batch(TypedDict):
    """Hosts that are changed at once. `nowhere` names the pods of `drains` whose replacements fit on no node."""

    kind: Literal["canary", "workers", "control plane"]
    zone: str
    hosts: list[str]
    drains: list[str]
    nowhere: list[str]


def batches(pending: Sequence[Pending], batch_size: object, zones: Iterable[str] = ()) -> list[Batch]:
    """A canary for each policy, the other workers zone by zone, then the control planes one at a time.

    `zones` gives their order. Taken from all hosts, it lets a rerun go on with the zone that was begun.
    """
    order = list(dict.fromkeys((*zones, *(each.zone for each in pending))))
    by_zone = sorted(pending, key=lambda each: order.index(each.zone))
    workers = [each for each in by_zone if not each.control_plane]
    size = hosts_a_batch("10%" if lenient.is_blank(batch_size) else batch_size, len(workers))
    canaries: dict[str, Pending] = {}
    for each in workers:
        canaries.setdefault(each.policy, each)
    found = [_batch("canary", [each]) for each in canaries.values()]
    for zone in order:
        rest = [each for each in workers if each.zone == zone and each is not canaries[each.policy]]
        found += [_batch("workers", rest[start : start + size]) for start in range(0, len(rest), size)]
    return found + [_batch("control plane", [each]) for each in by_zone if each.control_plane]


def hosts_a_batch(batch_size: object, hosts: int) -> int:
    """Read a number or a percentage as Ansible's `serial` does: shares round down to at least 1, and 0 means all."""
    if lenient.text(batch_size, "eviction_batch_size").endswith("%"):
        return max(1, int(float(lenient.percent(batch_size, "eviction_batch_size")[:-1]) / 100 * hosts))
    size = lenient.integer(batch_size, "eviction_batch_size")
    return size if size > 0 else max(1, hosts)


def progress(planned: Sequence[Batch]) -> dict[str, str]:
    """By the first host of each batch, what the batch is and how far the rollout has got."""
    found, done, total = {}, 0, sum(len(batch["hosts"]) for batch in planned)
    for number, batch in enumerate(planned, 1):
        line = f"Batch {number} of {len(planned)}, {_kind(batch)}. Done so far: {done} of {count(total, 'host')}."
        found[batch["hosts"][0]] = line
        done += len(batch["hosts"])
    return found


def plan_lines(planned: Sequence[Batch], as_wanted: int) -> list[str]:
    """The plan for a person who is to approve it."""
    hosts, drains = (sum(len(batch[key]) for batch in planned) for key in ("hosts", "drains"))
    lines = [f"Plan: {count(hosts, 'kubelet')} to change, {drains} to drain first, {as_wanted} already as wanted."]
    for number, batch in enumerate(planned, 1):
        named = [f"{host} (drain)" if host in batch["drains"] else host for host in batch["hosts"]]
        lines.append(f"  {number}. {_kind(batch)}: {', '.join(named)}")
        if batch["nowhere"]:
            lines.append(f"     These pods would fit on no other node: {some(batch['nowhere'], 20)}")
    return lines


def _batch(kind: Literal["canary", "workers", "control plane"], members: Sequence[Pending]) -> Batch:
    hosts, drains = [each.host for each in members], [each.host for each in members if each.drain]
    return {"kind": kind, "zone": members[0].zone, "hosts": hosts, "drains": drains, "nowhere": []}


def _kind(batch: Batch) -> str:
    return f"{batch['kind']} in zone {batch['zone']}" if batch["zone"] else batch["kind"]
