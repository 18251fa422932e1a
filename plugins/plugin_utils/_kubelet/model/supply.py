"""Where each signal's supply really ends. Headroom, warnings, the firing order and the drills all start here.

The kubelet takes memory.available to be the capacity less the root cgroup's working set, which on either cgroup
version is only anonymous memory and active page cache. So the kernel runs out while the signal is well above zero.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..._values.quantity import MEBIBYTE
from . import signals, version
from .allocatable import total_reserved
from .machine import Machine, machine_of
from .signals import Observation
from .thresholds import enforces_pods

Fields = Mapping[str, Any]

#: The causes in ``Observation.withheld``.
HUGE_PAGES, KERNEL, MIN_FREE, CONTAINER_LIMIT = "huge_pages", "kernel", "min_free", "container_limit"
NODE_MEMORY, PID_RESERVATION = "node_memory", "pid_reservation"

#: With transparent huge pages, the kernel keeps 22Mi free in each zone, but at most 5% of the memory.
_MIN_FREE_A_ZONE, _MOST_MIN_FREE_SHARE = 22 * MEBIBYTE, 20
#: A machine has two zones, and a third for memory at addresses above 4Gi, which a smaller one than this may lack.
_THIRD_ZONE_FROM = 3072 * MEBIBYTE
#: Slab, stacks and the like on an idle node. A busy one has more, so the estimate errs towards no warning.
_LEAST_KERNEL = 32 * MEBIBYTE
#: Each 4096 bytes that a process takes cost 8 more in page tables.
_BYTES_A_TABLE_BYTE = 512


def supply_of(node: Fields, configz: Fields, summary: Fields, host: Fields | None = None) -> dict[str, Observation]:
    """Return the signals of a /stats/summary, each with the level at which its supply ends.

    ``configz`` may also be proposed settings. ``host`` is the survey's ``host.HostFacts``, or any part of it.
    """
    return supply_on(machine_of(node, configz, summary, host), configz, signals.observe(summary))


def supply_on(machine: Machine, settings: Fields, observed: Mapping[str, Observation]) -> dict[str, Observation]:
    """Do the same for a machine that is already described, and figures from any source."""
    found = dict(observed)
    if signals.MEMORY in found:
        memory = found[signals.MEMORY] = _memory(machine, found[signals.MEMORY])
        if pods := found.get(signals.ALLOCATABLE_MEMORY):
            # The pods' cgroup is capped at the capacity less the reservations, whatever the node has left.
            short = _positive({NODE_MEMORY: pods.available - memory.room})
            cache = min(memory.cache, sum(short.values()))
            found[signals.ALLOCATABLE_MEMORY] = replace(pods, withheld=short, estimated=memory.estimated, cache=cache)
    if signals.PID in found and enforces_pods(settings):
        found[signals.PID] = _pids(machine, settings, found[signals.PID])
    return found


def supply_when_empty(machine: Machine, settings: Fields, disk: int, minor: int) -> dict[str, Observation]:
    """Do the same for a node of which only the size and the kubelet's release are known."""
    memory = machine["memory"] or 0
    if minor >= version.HUGE_PAGES_NOT_AVAILABLE:
        memory -= machine["huge_pages"]
    sizes = _positive({signals.MEMORY: memory, signals.NODEFS: disk})
    return supply_on(machine, settings, {signal: Observation(size, size) for signal, size in sizes.items()})


def _memory(machine: Machine, seen: Observation) -> Observation:
    total, measured = machine["memory"] or seen.capacity, machine["kernel_memory"]
    # A kubelet that leaves huge pages out, as from 1.37, shows it by a capacity that is smaller by as much.
    pages = machine["huge_pages"] if total - seen.capacity < machine["huge_pages"] / 2 else 0
    ordinary = max(0, total - machine["huge_pages"])
    if measured:
        kernel, min_free = measured["unreclaimable"], measured["min_free"]
        kernel += max(0, seen.available - pages - kernel - min_free) // _BYTES_A_TABLE_BYTE
    else:
        kernel = _LEAST_KERNEL + ordinary // _BYTES_A_TABLE_BYTE
        min_free = min(_MIN_FREE_A_ZONE * (2 if total < _THIRD_ZONE_FROM else 3), total // _MOST_MIN_FREE_SHARE)
    withheld = _positive({HUGE_PAGES: pages, KERNEL: kernel, MIN_FREE: min_free})
    outside = seen.capacity - (machine["memory_limit"] or seen.capacity)
    if outside > sum(withheld.values()):
        return replace(seen, withheld={CONTAINER_LIMIT: outside})
    swap = machine["swap"]
    return replace(
        seen,
        withheld=withheld,
        estimated=not measured,
        cache=measured["active_cache"] if measured else 0,
        swap=swap["capacity"] - swap["used"] if swap and swap["for_pods"] else 0,
    )


def _pids(machine: Machine, settings: Fields, seen: Observation) -> Observation:
    """The pods' cgroup cannot fork into the part of a reservation that the daemons leave unused."""
    daemons = max(0, seen.capacity - seen.available - machine["pod_tasks"])
    return replace(seen, withheld=_positive({PID_RESERVATION: total_reserved(settings, "pid") - daemons}))


def _positive(parts: Mapping[str, int]) -> dict[str, int]:
    return {cause: amount for cause, amount in parts.items() if amount > 0}
