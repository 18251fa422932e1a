"""What a kubelet asks of its host only when it starts, so that a running one proves nothing about the next."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Iterator, Mapping
from typing import TypedDict

from . import cgroups, files
from .errors import EvictionError

PROC = "/proc"
#: The kubelet keeps this here whatever its --root-dir.
DEVICE_CHECKPOINT = "/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"
#: The kubelet sets these itself, or under protectKernelDefaults exits unless they are set.
TUNABLES = {
    "vm.overcommit_memory": "1",
    "vm.panic_on_oom": "0",
    "kernel.panic": "10",
    "kernel.panic_on_oops": "1",
    "kernel.keys.root_maxkeys": "1000000",
    "kernel.keys.root_maxbytes": "25000000",
}


class HostFacts(TypedDict, total=False):
    swap_devices: list[str]
    tunables: dict[str, str]
    cgroup_version: int
    #: The driver that made the pods' cgroup, and the processes and threads in it. Absent until a kubelet has run.
    cgroup_driver: str
    pod_tasks: int
    #: The extended resources that device plugins have registered. Absent if the checkpoint cannot be read.
    device_resources: list[str]
    #: The survey adds the rest, from `usage.measure`. Sizes are in bytes, and `swap` is the capacity and the use.
    huge_pages: int
    swap: list[int]
    memory_limit: int
    kernel_memory: dict[str, int]
    psi: dict[str, dict[str, dict[str, float]]]


class Needs(TypedDict, total=False):
    """The settings of a kubelet that its host must agree with. The journal of a change stores them."""

    fail_swap_on: bool
    protect_kernel_defaults: bool
    fail_cgroup_v1: bool
    limited_swap: bool


def facts() -> HostFacts:
    """Read the host as it is now."""
    found = _checked_at_start()
    if pods := _pods_cgroup(found["cgroup_version"]):
        found["pod_tasks"], found["cgroup_driver"] = pods
    if (resources := _device_resources()) is not None:
        found["device_resources"] = resources
    return found


def start_problems(needs: Needs) -> list[str]:
    """Say in whole sentences why a kubelet with these needs would not start on this host now."""
    return [message for _code, message in problems(_checked_at_start(), needs)]


def problems(host: HostFacts, needs: Needs) -> Iterator[tuple[str, str]]:
    """Yield the code and the message of each need that a host does not meet."""
    if needs.get("fail_swap_on") and host.get("swap_devices"):
        devices = ", ".join(host["swap_devices"])
        yield (
            "swap_enabled",
            f"Swap is on ({devices}) and failSwapOn is true, so the kubelet would exit at its next start. "
            "Switch swap off, or set failSwapOn: false.",
        )
    if needs.get("protect_kernel_defaults") and (wrong := _wrong(host.get("tunables", {}))):
        yield (
            "kernel_tunables",
            f"protectKernelDefaults is true, and {wrong}, so the kubelet would exit at its next start. "
            "Set each with sysctl, also at boot.",
        )
    if host.get("cgroup_version") == 1 and (needs.get("fail_cgroup_v1") or needs.get("limited_swap")):
        cause, remedy = (
            ("failCgroupV1 is true, as it is by default from 1.35", "failCgroupV1: false")
            if needs.get("fail_cgroup_v1")
            else ("memorySwap.swapBehavior is LimitedSwap", "swapBehavior: NoSwap")
        )
        yield (
            "cgroup_version",
            f"The host runs cgroup v1 and {cause}, so the kubelet would exit at its next start. "
            f"Boot the host with cgroup v2, or set {remedy}.",
        )


def _wrong(tunables: Mapping[str, str]) -> str:
    return ", ".join(
        f"{name} is {value or 'missing'} instead of {TUNABLES[name]}"
        for name, value in tunables.items()
        if value != TUNABLES[name]
    )


def _checked_at_start() -> HostFacts:
    return {
        "swap_devices": [line.split()[0] for line in files.read_text(f"{PROC}/swaps").strip().splitlines()[1:]],
        "tunables": {name: files.read_text(f"{PROC}/sys/{name.replace('.', '/')}").strip() for name in TUNABLES},
        "cgroup_version": 2 if os.path.exists(f"{cgroups.ROOT}/cgroup.controllers") else 1,
    }


def _pods_cgroup(version: int) -> tuple[int, str] | None:
    """From 1.31 the runtime chooses the driver, and /configz does not show its choice; the cgroup's name does.

    It lies at the top, or below a cgroupRoot. If both drivers have left one, the one in use has the tasks.
    """
    root = glob.escape(cgroups.ROOT if version == 2 else f"{cgroups.ROOT}/pids")
    found = [
        (int(files.read_text(path).strip() or 0), driver)
        for name, driver in (("kubepods", "cgroupfs"), ("*kubepods.slice", "systemd"))
        for parent in ("", "*/")
        for path in glob.glob(f"{root}/{parent}{name}/pids.current")
    ]
    in_use = [each for each in found if each[0]] or found
    return max(in_use) if len({driver for _tasks, driver in in_use}) == 1 else None


def _device_resources() -> list[str] | None:
    """Only the names leave the node: the rest of the checkpoint holds what plugins put into containers."""
    try:
        return sorted(
            json.loads(files.read(DEVICE_CHECKPOINT) or '{"Data": {}}')["Data"].get("RegisteredDevices") or ()
        )
    except (EvictionError, ValueError, LookupError, TypeError, AttributeError):
        return None
