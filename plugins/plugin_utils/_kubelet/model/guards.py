"""What a kubelet that starts could still do to the node it starts on. Each finding is a guard that can be lifted."""

from __future__ import annotations

import math
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._k8s.model import pods
from ..._k8s.model.pods import Pod
from ..._values.duration import parse_duration
from ..._values.errors import EvictionError, Finding
from ..._values.listing import some
from ..._values.quantity import approximate_bytes, format_bytes, parse_quantity, whole_units
from . import signals
from .admission import is_extended
from .fields import RESERVATIONS, same_value

Settings = Mapping[str, Any]

GUARDS = (
    "allocatable_below_requests",
    "allocatable_below_usage",
    "already_breached",
    "cgroup_missing",
    "cgroup_usage_above_reservation",
    "cgroup_version",
    "cpu_manager_checkpoint",
    "device_unavailable",
    "extended_resource_shortage",
    "feature_gate_missing",
    "flag_removed",
    "host_port_conflict",
    "kernel_tunables",
    "kubelet_stopped",
    "memory_manager_checkpoint",
    "node_affinity_mismatch",
    "not_drained",
    "os_mismatch",
    "pods_lost",
    "pods_unchecked",
    "readiness_over_budget",
    "startup_probe_fails",
    "startup_probe_unproven",
    "swap_enabled",
    "unapplied_changes",
    "untolerated_taint",
    "unverified_shrink",
    "volume_unavailable",
)
MOST_NAMED = 10


@dataclass(frozen=True)
class Guard(Finding):
    """A finding that puts pods at risk, with their UIDs. Whoever lifts it accepts the loss of those."""

    pods: frozenset[str] = frozenset()


def uids(found: Iterable[Pod]) -> frozenset[str]:
    return frozenset(pod["metadata"]["uid"] for pod in found)


def distinct_amounts(resource: str, first: int, second: int) -> tuple[str, str]:
    """Write two amounts of a resource as briefly as keeps them apart."""
    if resource == "cpu":
        return f"{first}m", f"{second}m"
    if resource == "pods" or is_extended(resource):
        return str(first), str(second)
    if approximate_bytes(first) != approximate_bytes(second):
        return _brief(first), _brief(second)
    size, unit = next(
        ((size, unit) for size, unit in ((2**20, "Mi"), (2**10, "Ki")) if first // size != second // size), (1, "")
    )
    return f"{first // size}{unit}", f"{second // size}{unit}"


def _brief(count: int) -> str:
    return format_bytes(count) if count % 2**20 == 0 else approximate_bytes(count)


def breaches(old: Settings, new: Settings, observed: Mapping[str, signals.Observation]) -> Iterator[Finding]:
    """Breached thresholds that are raised, or given less grace. Lowering one is no reason to refuse."""
    for field in ("evictionHard", "evictionSoft"):
        for signal, threshold in new[field].items():
            if signal not in observed or signal.startswith("containerfs"):  # The kubelet ignores the latter.
                continue
            figures = observed[signal]
            amount = signals.threshold_amount(threshold, figures.capacity)
            raised = amount > _amount_before(old[field].get(signal), figures.capacity)
            if figures.available < amount and (raised or (field == "evictionSoft" and _hastened(old, new, signal))):
                yield Finding(
                    "already_breached",
                    f"{field}[{signal}] of {threshold} is breached: the node has only "
                    f"{signals.describe_amount(signal, figures.available)} available, so pods are evicted.",
                )


def _hastened(old: Settings, new: Settings, signal: str) -> bool:
    try:
        before, after = (parse_duration(each["evictionSoftGracePeriod"].get(signal, "0s")) for each in (old, new))
    except EvictionError:
        return False
    return after < before


def _amount_before(threshold: str | None, capacity: int) -> int:
    """A threshold that kept the kubelet from starting was not in force."""
    try:
        return signals.threshold_amount(threshold, capacity)
    except EvictionError:
        return 0


def _shrinkage(old: Mapping[str, int], new: Mapping[str, int]) -> str:
    return "; ".join(
        f"{name} from {' to '.join(distinct_amounts(name, old[name], amount))}"
        for name, amount in new.items()
        if amount < old.get(name, 0)
    )


def without_cluster_access(old: Mapping[str, int], new: Mapping[str, int]) -> Iterator[Finding]:
    """Any restart can cost a pod that nobody has looked at. One that shrinks allocatable has a code of its own."""
    if shrunk := _shrinkage(old, new):
        yield Finding(
            "unverified_shrink",
            f"Allocatable would shrink ({shrunk}), and without cluster access nothing shows whether the "
            "pods still fit. Give the task a kubeconfig.",
        )
    else:
        yield Finding(
            "pods_unchecked",
            "Without cluster access nothing shows whether the node's pods would survive a restart of the kubelet, "
            "nor afterwards whether they did. Give the task a kubeconfig.",
        )


def shrink_after_trial(before: Mapping[str, int], during: Mapping[str, int]) -> Iterator[Finding]:
    """A warning and no guard: the node ends a trial by itself, with nobody there to ask the cluster."""
    if shrunk := _shrinkage(during, before):
        yield Finding(
            "shrink_after_trial",
            f"When the trial ends, allocatable shrinks again ({shrunk}). If a pod has arrived by then, the node "
            "cannot tell whether all still fit, and leaves the kubelet running on the trial's settings. Keep the "
            "node cordoned until then, or end the trial with state: no_trial.",
        )


def cgroup_path(name: str, driver: str) -> str:
    """Where the kubelet looks for a cgroup. The systemd driver takes the last part for a slice's name."""
    if driver != "systemd":
        return posixpath.normpath("/" + name.strip("/"))
    parts = posixpath.basename(name.rstrip("/")).removesuffix(".slice").split("-")
    return "".join(f"/{'-'.join(parts[: depth + 1])}.slice" for depth in range(len(parts)))


def enforced_cgroups(settings: Settings) -> dict[str, tuple[str, dict[str, str]]]:
    """By cgroup: the reservation that is enforced on it, and the limits that this sets."""
    found = {}
    for field, entry in zip(RESERVATIONS, ("kube-reserved", "system-reserved")):
        plain = entry in settings["enforceNodeAllocatable"]
        if (plain or f"{entry}-compressible" in settings["enforceNodeAllocatable"]) and settings[f"{field}Cgroup"]:
            limited = ("cpu", "memory", "pid") if plain else ("cpu",)
            limits = {name: value for name, value in settings[field].items() if name in limited}
            found[cgroup_path(settings[f"{field}Cgroup"], settings["cgroupDriver"])] = field, limits
    return found


def with_driver(settings: Settings, host: Mapping[str, Any] | None) -> Settings:
    """The settings with the cgroup driver that the host shows to be in use, which the runtime may have chosen."""
    return {**settings, "cgroupDriver": (host or {}).get("cgroup_driver", settings["cgroupDriver"])}


def cgroups_to_lift(old: Settings, new: Settings, host: Mapping[str, Any] | None = None) -> list[str]:
    """Those with a limit that the new settings drop or change. A kubelet cannot start inside a cgroup that is full."""
    staying = enforced_cgroups(with_driver(new, host))
    return [
        path
        for path, (_field, limits) in enforced_cgroups(with_driver(old, host)).items()
        if path not in staying or limits.items() - staying[path][1].items()
    ]


def cgroup_problems(old: Settings, new: Settings, inspected: Mapping[str, Mapping[str, Any]]) -> Iterator[Finding]:
    in_force = enforced_cgroups(old)
    for path, (field, limits) in enforced_cgroups(new).items():
        cgroup = inspected[path]
        if cgroup["missing"]:
            yield Finding(
                "cgroup_missing",
                f"{field}Cgroup {new[field + 'Cgroup']} is {path} to the {new['cgroupDriver']} driver, which does "
                f"not exist for the controllers {', '.join(cgroup['missing'])}. The kubelet would exit. Create it, "
                "also at each boot.",
            )
        for resource in ("memory", "pid"):
            limit, used = limits.get(resource), cgroup[resource] or 0
            if limit and limit != in_force.get(path, ("", {}))[1].get(resource) and used > whole_units(limit) > 0:
                yield Finding(
                    "cgroup_usage_above_reservation",
                    f"{path} uses {approximate_bytes(used) if resource == 'memory' else f'{used} processes'}, but "
                    f"enforcing {field} would cap its {resource} at {limit}, and its daemons would fail. Reserve "
                    f"more, or from kubelet 1.32 enforce {field.removesuffix('Reserved')}-reserved-compressible.",
                )


def checkpoint_problems(
    manager: str, path: str, checkpoint: Mapping[str, Any], old: Settings, new: Settings
) -> Finding | None:
    """A static manager refuses to start on a checkpoint that was made under another reservation."""
    if manager == "memory" and new["memoryManagerPolicy"] == "Static" and checkpoint.get("machineState"):
        if same_value("reservedMemory", old["reservedMemory"], new["reservedMemory"]):
            return None
        was, now = distinct_amounts("memory", _reserved_memory(old), _reserved_memory(new))
    elif manager == "cpu" and new["cpuManagerPolicy"] == "static" and checkpoint.get("entries"):
        was, now = (f"{_reserved_cores(each)} cores" for each in (old, new))
        if was == now or new["reservedSystemCPUs"]:
            return None
    else:
        return None
    return Finding(
        f"{manager}_manager_checkpoint",
        f"The static {manager} manager's checkpoint {path} was made with {was} reserved and does not fit the new "
        f"reservation of {now}, so it must be reset. Drain the node first.",
    )


def _reserved_memory(settings: Settings) -> int:
    return sum(whole_units(entry["limits"].get("memory", "0")) for entry in settings["reservedMemory"])


def _reserved_cores(settings: Settings) -> int:
    return math.ceil(sum(parse_quantity(settings[field].get("cpu", "0")) for field in RESERVATIONS))


def undrained(on_node: Sequence[Pod] | None) -> Iterator[Finding]:
    """Resetting a checkpoint forgets what is pinned for Guaranteed pods. None stands for pods that are unknown."""
    pinned = [pod for pod in on_node or () if pods.qos(pod) == "Guaranteed" and not pods.is_finished(pod)]
    if on_node is None:
        yield Finding("not_drained", "Without cluster access nothing shows that the node is drained.")
    elif pinned:
        named = some([pods.name(pod) for pod in pinned], MOST_NAMED)
        yield Guard(
            "not_drained", f"These Guaranteed pods would lose their pinned CPUs or memory: {named}.", uids(pinned)
        )
