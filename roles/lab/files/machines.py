"""Makes the lab's QEMU machines match the request on standard input, and prints their addresses as JSON.

Each machine is one folder. Its network device belongs to its QEMU process, and ends with it.
"""

from __future__ import annotations

import hashlib
import io
import ipaddress
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

USER = "ops"
MEBIBYTE = 2**20
HUGE_PAGE = 2 * MEBIBYTE
BOOT_SECONDS = 600
#: The namespaces of one NVMe controller, in order. The image's fstab and identity.service count on it.
DISKS = ("root.qcow2", "images.raw", "identity.tar", "swap.raw")
#: Hardening is slow under emulation. With random addresses, QEMU would translate each program anew on every start.
UNHARDENED = "mitigations=off norandmaps init_on_alloc=0 hardened_usercopy=off audit=0"


class Shape(TypedDict):
    """Sizes are in bytes."""

    cpus: int
    memory: int
    swap: int
    huge_pages: int
    image_disk: int
    kvm: bool


class Request(TypedDict):
    folder: str
    names: list[str]
    shape: Shape
    image: str
    engine: str
    control_plane: str
    kubectl: str


class MachineError(Exception):
    pass


def run(*command: str | Path) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise MachineError(f"{command[0]} failed: {done.stderr.strip()[-1500:]}")
    return done.stdout


def wait_until(holds: Callable[[], object], seconds: float, what: str) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise MachineError(f"Waited {seconds} s in vain for {what}.")
        time.sleep(1)


@dataclass(frozen=True)
class Network:
    """The bridge that the container engine has put the control plane on."""

    bridge: str
    control_plane: ipaddress.IPv4Interface

    @classmethod
    def of(cls, request: Request) -> Network:
        (container,) = json.loads(run(request["engine"], "inspect", request["control_plane"]))
        (joined,) = container["NetworkSettings"]["Networks"].values()
        (route,) = json.loads(run("ip", "-json", "route", "get", joined["IPAddress"]))
        return cls(route["dev"], ipaddress.IPv4Interface(f"{joined['IPAddress']}/{joined['IPPrefixLen']}"))

    def address(self, index: int) -> str:
        """Engines hand out neighbouring addresses, so machines take theirs from the far side of the subnet."""
        subnet = self.control_plane.network
        usable = subnet.num_addresses - 3  # all but the subnet's own, the gateway's and the broadcast address
        position = int(self.control_plane.ip) - int(subnet.network_address) + usable // 2 + index
        return str(subnet[2 + position % usable])


class Machine:
    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.record_file, self.pid_file = folder / "machine.json", folder / "qemu.pid"

    @property
    def record(self) -> dict[str, Any]:
        """Empty until the machine has joined the cluster."""
        return json.loads(self.record_file.read_text()) if self.record_file.exists() else {}

    @property
    def pid(self) -> int | None:
        """The number in the file may have passed to another process since."""
        with suppress(OSError, ValueError):
            pid = int(self.pid_file.read_text())
            if os.fsencode(self.pid_file) in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0"):
                return pid
        return None

    def remove(self) -> None:
        if pid := self.pid:
            os.kill(pid, signal.SIGKILL)
            wait_until(lambda: not self.pid, 60, f"QEMU process {pid} to end")
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def create(self, request: Request, network: Network, address: str) -> None:
        self.remove()
        self.folder.mkdir(mode=0o700, parents=True)
        shape, base = request["shape"], Path(request["image"], "root.raw")
        run("qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", base, self.folder / "root.qcow2")
        run("mke2fs", "-t", "ext4", "-E", "lazy_itable_init=0", self._blank("images.raw", shape["image_disk"]))
        if shape["swap"]:
            run("mkswap", self._blank("swap.raw", shape["swap"]))
        for key in ("key", "host_key"):
            run("ssh-keygen", "-t", "ed25519", "-N", "", "-C", self.name, "-f", self.folder / key)
        (self.folder / "known_hosts").write_text(f"{address} {(self.folder / 'host_key.pub').read_text()}")
        self._write_identity(request, network, address)

    def _blank(self, name: str, size: int) -> Path:
        with (self.folder / name).open("wb") as disk:
            disk.truncate(size // MEBIBYTE * MEBIBYTE)
        return self.folder / name

    def _write_identity(self, request: Request, network: Network, address: str) -> None:
        # kind switches eviction and image GC off for the cluster. A machine gets the kubelet's own defaults back.
        defaults = dict.fromkeys(("evictionHard", "imageGCHighThresholdPercent", "failSwapOn"))
        kubelet = {**defaults, "failSwapOn": False} if request["shape"]["swap"] else defaults
        hosts = {"127.0.0.1": "localhost", address: self.name, network.control_plane.ip: request["control_plane"]}
        files = {
            "etc/hosts": "".join(f"{each} {name}\n" for each, name in hosts.items()),
            # Without a gateway, nothing leads off the host.
            "etc/systemd/network/lab.network": "[Match]\nDriver=virtio_net\n[Network]\nLinkLocalAddressing=no\n"
            f"IPv6AcceptRA=no\nAddress={address}/{network.control_plane.network.prefixlen}\n",
            "etc/ssh/ssh_host_ed25519_key": (self.folder / "host_key").read_text(),
            "etc/ssh/authorized_keys": (self.folder / "key.pub").read_text(),
            "kind/patches/kubeletconfiguration+merge.json": json.dumps(kubelet),
        }
        with tarfile.open(self.folder / "identity.tar", "w") as archive:
            for path, text in files.items():
                member = tarfile.TarInfo(path)
                member.size, member.mode = len(text.encode()), 0o600 if path.endswith("_key") else 0o644
                archive.addfile(member, io.BytesIO(text.encode()))

    def boot(self, shape: Shape, image: str, network: Network, address: str) -> None:
        digest = hashlib.sha256(os.fsencode(self.folder)).digest()
        tap, mac = f"lab{digest[:6].hex()}", f"52:54:{digest[:4].hex(':')}"
        kernel = (
            f"root=/dev/nvme0n1 rootwait rw quiet console=ttyS0 psi=1 systemd.hostname={self.name} "
            f"hugepages={shape['huge_pages'] // HUGE_PAGE} {UNHARDENED}"
        )
        command = [
            *("qemu-system-x86_64", "-name", self.name, "-nodefaults", "-display", "none", "-sandbox", "on"),
            *(("-accel", "kvm", "-cpu", "host") if shape["kvm"] else ("-accel", "tcg", "-cpu", "qemu64")),
            *("-smp", str(shape["cpus"]), "-m", str(shape["memory"] // MEBIBYTE)),
            *("-kernel", f"{image}/kernel", "-append", kernel, "-serial", f"file:{self.folder}/console.log"),
            *("-netdev", f"tap,id=net,ifname={tap},script=no,downscript=no"),
            *("-device", f"virtio-net-pci,netdev=net,mac={mac},romfile=", "-device", "virtio-rng-pci"),
            *("-device", "nvme,serial=lab", "-daemonize", "-pidfile", str(self.pid_file)),
        ]
        for number, disk in enumerate(DISKS if shape["swap"] else DISKS[:-1], 1):
            file, kind = str(self.folder / disk).replace(",", ",,"), "qcow2" if disk.endswith("qcow2") else "raw"
            command += ["-drive", f"file={file},format={kind},if=none,id=disk{number},cache=unsafe"]
            command += ["-device", f"nvme-ns,drive=disk{number},nsid={number}"]
        run(*command)
        run("ip", "link", "set", tap, "master", network.bridge, "up")
        wait_until(lambda: self._answers(address), BOOT_SECONDS, f"SSH on {self.name}; see {self.folder}/console.log")

    def _answers(self, address: str) -> bool:
        if not self.pid:
            raise MachineError(f"Machine {self.name} stopped while booting; see {self.folder}/console.log.")
        with suppress(MachineError):
            return self.ssh(address, "true") == ""
        return False

    def ssh(self, address: str, script: str) -> str:
        options = (f'UserKnownHostsFile="{self.folder}/known_hosts"', "BatchMode=yes", "ConnectTimeout=10")
        flags = [f"-o{option}" for option in options]
        return run("ssh", "-F", "none", "-i", self.folder / "key", *flags, f"{USER}@{address}", script)

    def bring_up(self, request: Request, network: Network, index: int) -> bool:
        """Create the machine, or switch it on again after a power cut. Tell whether there was anything to do."""
        if self.record and self.pid:
            return False
        if record := self.record:
            self.boot(record["shape"], record["image"], network, record["address"])
            return True
        address = network.address(index)
        self.create(request, network, address)
        self.boot(request["shape"], request["image"], network, address)
        token = ("kubeadm", "token", "create", "--ttl=15m", "--print-join-command")
        join = run(request["engine"], "exec", request["control_plane"], *token).strip()
        run(request["kubectl"], "delete", "node", self.name, "--ignore-not-found")
        self.ssh(address, f"sudo {join} --skip-phases=preflight --patches=/kind/patches && sync")
        record = {"format": 1, "address": address, "shape": request["shape"], "image": request["image"]}
        self.record_file.write_text(json.dumps(record))
        return True


def reconcile(request: Request) -> dict[str, Any]:
    folder = Path(request["folder"])
    wanted = [Machine(folder / name) for name in request["names"]]
    for machine in wanted:
        if machine.record and machine.record["shape"] != request["shape"]:
            raise MachineError(
                f"Machine {machine.name} is {machine.record['shape']}, not {request['shape']}. "
                "Remove it with lab_machines=0 before asking for another shape."
            )
    surplus = [Machine(path) for path in folder.glob("*/") if path.name not in request["names"]]
    for machine in surplus:
        machine.remove()
    started = []
    if wanted:
        network = Network.of(request)
        with ThreadPoolExecutor() as pool:
            started = list(pool.map(lambda machine: machine.bring_up(request, network, wanted.index(machine)), wanted))
    elif folder.exists():
        folder.rmdir()
    return {
        "changed": bool(surplus) or any(started),
        "removed": [machine.name for machine in surplus],
        "addresses": {machine.name: machine.record["address"] for machine in wanted},
    }


if __name__ == "__main__":
    try:
        print(json.dumps(reconcile(json.load(sys.stdin))))
    except MachineError as error:
        sys.exit(str(error))
