"""Turns the node image into a machine's kernel and root disk. The recipe comes as JSON on standard input.

A machine is a node with what a container borrows from its host, and without what only a container needs.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

USER = "ops"
ROOT_DISK_SIZE = "4G"
UNMASKED_UNITS = [f"systemd-{name}.service" for name in ("sysctl", "udevd", "modules-load")]
ENABLED_UNITS = ("systemd-networkd.service", "identity.service")
#: Each is an emulated CPU's work for nothing.
MASKED_UNITS = ("systemd-networkd-wait-online.service", "serial-getty@ttyS0.service", "ldconfig.service")


def run(*command: str | Path) -> str:
    # The kernel has its disk driver built in, so it needs no initial RAM disk.
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive", "INITRD": "No"}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout


def unpack(engine: str, image: str, rootfs: Path) -> None:
    container, tarball = run(engine, "create", image).strip(), rootfs.with_suffix(".tar")
    try:
        run(engine, "export", "--output", tarball, container)
    finally:
        run(engine, "rm", container)
    rootfs.mkdir()
    run("tar", "-C", rootfs, "-xf", tarball)
    tarball.unlink()


def install(rootfs: Path, packages: list[str]) -> None:
    for name in ("resolv.conf", "hosts"):
        shutil.copy(Path("/etc", name), rootfs / "etc")
    no_daemons = rootfs / "usr/sbin/policy-rc.d"
    no_daemons.write_text("#!/bin/sh\nexit 101\n")
    no_daemons.chmod(0o755)
    run("chroot", rootfs, "apt-get", "update")
    options = ("--yes", "--no-install-recommends", "--option=Dpkg::Options::=--force-unsafe-io")
    run("chroot", rootfs, "apt-get", "install", *options, *packages)
    run("chroot", rootfs, "apt-get", "clean")
    no_daemons.unlink()
    (rootfs / "etc/resolv.conf").write_text("")


def drop_lines(path: Path, word: str) -> None:
    path.write_text("".join(line for line in path.read_text().splitlines(keepends=True) if word not in line))


def adapt(rootfs: Path, recipe: dict[str, Any]) -> None:
    (rootfs / "etc/systemd/system/containerd.service.d/containerd-lab.conf").unlink()
    drop_lines(rootfs / "etc/containerd/config.toml", "oom_score_adj")
    drop_lines(rootfs / "usr/lib/systemd/system/kubelet.service", "Slice=")
    # Every machine gets an identity of its own when it first boots.
    (rootfs / "etc/machine-id").write_text("")
    for key in rootfs.glob("etc/ssh/ssh_host_*"):
        key.unlink()
    (rootfs / "var/lib/containerd").mkdir(exist_ok=True)
    for name, folder in recipe["folders"].items():
        (rootfs / folder.lstrip("/") / name).write_text(recipe["contents"][name])
    run("chroot", rootfs, "useradd", "--create-home", "--shell", "/bin/bash", USER)
    for verb, units in (("unmask", UNMASKED_UNITS), ("enable", ENABLED_UNITS), ("mask", MASKED_UNITS)):
        run("chroot", rootfs, "systemctl", verb, *units)


def build(recipe: dict[str, Any]) -> None:
    """The folder appears whole or not at all."""
    target = Path(recipe["target"])
    with tempfile.TemporaryDirectory(prefix="build-", dir=target.parent) as work:
        rootfs, result = Path(work, "rootfs"), Path(work, "result")
        unpack(recipe["engine"], recipe["image"], rootfs)
        install(rootfs, recipe["packages"])
        adapt(rootfs, recipe)
        result.mkdir()
        (kernel,) = rootfs.glob("boot/vmlinuz-*")
        kernel.rename(result / "kernel")
        run("mke2fs", "-q", "-t", "ext4", "-E", "lazy_itable_init=0", "-d", rootfs, result / "root.raw", ROOT_DISK_SIZE)
        result.rename(target)


if __name__ == "__main__":
    build(json.load(sys.stdin))
