"""Rule 2: the order in which a run takes its nodes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..._values import lenient
from ..._values.listing import count
from .run import Batch


@dataclass(frozen=True)
class Pending:
    """A host that needs a turn. It is `unfinished` if an earlier run was cut short on it."""

    host: str
    control_plane: bool
    zone: str = ""
    policy: str = ""
    drain: bool = False
    removes_pods: bool = False
    unfinished: bool = False
    #: The workloads of which its restart makes a pod unready for a while.
    unready: frozenset[str] = frozenset()


def batches(pending: Sequence[Pending], batch_size: object, zones: Iterable[str] = ()) -> list[Batch]:
    """What is unfinished, a canary for each policy, the other workers zone by zone, then each control plane alone.

    `zones` gives their order. Taken from all hosts, it lets a rerun go on with the zone that was begun.
    """
    order = list(dict.fromkeys((*zones, *(each.zone for each in pending))))
    by_zone = sorted(pending, key=lambda each: order.index(each.zone))
    workers = [each for each in by_zone if not each.control_plane]
    is_given = not lenient.is_blank(batch_size)
    size = hosts_a_batch(batch_size if is_given else "10%", len(workers))

    def split(kind: str, members: Sequence[Pending]) -> list[Batch]:
        groups: list[list[Pending]] = []
        for zone in order:
            here = [each for each in members if each.zone == zone]
            alone = [each for each in here if each.control_plane or (each.removes_pods and not is_given)]
            rest = [each for each in here if each not in alone]
            groups += [*([each] for each in alone), *_packed(rest, size)]
        return [_batch(kind, group) for group in groups]

    unfinished = [each for each in by_zone if each.unfinished]
    first = {each.policy: each for each in reversed([*unfinished, *workers])}
    return [
        *split("unfinished", unfinished),
        *(_batch("canary", [each]) for each in workers if each is first[each.policy] and not each.unfinished),
        *split("workers", [each for each in workers if each is not first[each.policy] and not each.unfinished]),
        *split("control plane", [each for each in by_zone if each.control_plane and not each.unfinished]),
    ]


def _packed(members: Sequence[Pending], size: int) -> list[list[Pending]]:
    """Each node is judged alone against a budget, so two that would make pods of one workload unready stay apart."""
    groups: list[list[Pending]] = []
    for each in members:
        fitting = (g for g in groups if len(g) < size and not any(each.unready & other.unready for other in g))
        if (group := next(fitting, None)) is None:
            groups.append([each])
        else:
            group.append(each)
    return groups


def hosts_a_batch(batch_size: object, hosts: int) -> int:
    """Read a number or a percentage as Ansible's `serial` does: shares round down to at least 1, and 0 means all."""
    if lenient.text(batch_size, "eviction_batch_size").endswith("%"):
        return max(1, int(float(lenient.percent(batch_size, "eviction_batch_size")[:-1]) / 100 * hosts))
    size = lenient.integer(batch_size, "eviction_batch_size")
    return size if size > 0 else max(1, hosts)


def progress(planned: Sequence[Batch]) -> dict[str, str]:
    """By the first host of each batch, what the batch is and how far the run has got."""
    found, done, total = {}, 0, sum(len(batch["hosts"]) for batch in planned)
    for number, batch in enumerate(planned, 1):
        line = f"Batch {number} of {len(planned)}, {_kind(batch)}. Done so far: {done} of {count(total, 'host')}."
        found[batch["hosts"][0]] = line
        done += len(batch["hosts"])
    return found


def plan_lines(planned: Sequence[Batch], as_wanted: int) -> list[str]:
    """The plan for a person who is to approve it."""
    hosts, drains = (sum(len(batch[key]) for batch in planned) for key in ("hosts", "drains"))
    lines = [f"Plan: {count(hosts, 'node')} to work on, {drains} to drain, {as_wanted} already as wanted."]
    for number, batch in enumerate(planned, 1):
        named = [f"{host} (drain)" if host in batch["drains"] else host for host in batch["hosts"]]
        lines.append(f"  {number}. {_kind(batch)}: {', '.join(named)}")
    return lines


def _batch(kind: Any, members: Sequence[Pending]) -> Batch:
    hosts, drains = [each.host for each in members], [each.host for each in members if each.drain]
    return {"kind": kind, "zone": members[0].zone, "hosts": hosts, "drains": drains}


def _kind(batch: Batch) -> str:
    return f"{batch['kind']} in zone {batch['zone']}" if batch["zone"] else batch["kind"]
