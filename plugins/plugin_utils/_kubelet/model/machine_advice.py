"""Warnings about settings that do not suit the machine: its cgroup version, and the size of its daemons."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._values.errors import Finding
from ..._values.quantity import approximate_bytes, whole_units
from .fields import RESERVATIONS
from .machine import Machine
from .reaction import ROUND_SECONDS

CODES = ("memcg_notification_ignored", "reservation_below_usage")


def unsuited(settings: Mapping[str, Any], machine: Machine) -> Iterator[Finding]:
    """What is not known of the machine draws no warning."""
    if settings.get("kernelMemcgNotification") and machine["cgroup_version"] == 2:
        yield Finding(
            "memcg_notification_ignored",
            "kernelMemcgNotification does nothing on cgroup v2: the kubelet looks at memory only every "
            f"{ROUND_SECONDS} seconds. Remove it, and set a threshold that covers what pods can take in that time.",
        )
    yield from _small_reservations(settings, machine)


def _small_reservations(settings: Mapping[str, Any], machine: Machine) -> Iterator[Finding]:
    """The reservations that are set must together cover all daemons, and kubeReserved its own."""
    written = {name: value for name in RESERVATIONS if (value := (settings.get(name) or {}).get("memory"))}
    reserved = {name: size for name, value in written.items() if (size := whole_units(value))}
    daemons = machine["daemon_memory"]
    if not daemons or not reserved:
        return
    if sum(reserved.values()) < daemons["total"]:
        short, who, used = list(reserved), "the daemons outside the pods", daemons["total"]
        outcome = "Pods are promised memory that the node does not have."
    elif reserved.get("kubeReserved", daemons["kubernetes"]) < daemons["kubernetes"]:
        short, who, used = ["kubeReserved"], "Kubernetes' own daemons", daemons["kubernetes"]
        outcome = "Only systemReserved makes up for it."
    else:
        return
    amounts = " and ".join(f"{name}[memory] is {written[name]}" for name in short)
    yield Finding(
        "reservation_below_usage",
        f"{amounts}, but {who} hold {approximate_bytes(used)}, not counting page cache. {outcome} Reserve more.",
    )
