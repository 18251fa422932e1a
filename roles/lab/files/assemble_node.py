"""Turns a bare Debian root filesystem into a kind node image. The recipe comes as JSON on standard input."""

from __future__ import annotations

import hashlib
import io
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

C_LIBRARY = ("libc.so.6", "libresolv.so.2", "libpthread.so.0", "libdl.so.2")
ENABLED_UNITS = ("containerd", "kubelet", "load-images", "keep-pause-image")
# These would act on the host's kernel or devices, or reach for the network.
MASKED_UNITS = (
    *(f"systemd-{name}.service" for name in ("sysctl", "binfmt", "udevd", "modules-load", "logind")),
    *(f"{name}.timer" for name in ("apt-daily", "apt-daily-upgrade", "fstrim", "e2scrub_all")),
    "systemd-journald-audit.socket",
    "proc-sys-fs-binfmt_misc.automount",
    "getty.target",
    "e2scrub_reap.service",
)


def archive(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def pack_image(rootfs: Path, program: Path, tag: str, command: list[str]) -> None:
    """Store an image of one program and the C library in the node, without passing through the host's engine."""
    libraries = rootfs / "usr/lib/x86_64-linux-gnu"
    layer = archive(
        {
            f"bin/{program.name}": program.read_bytes(),
            "lib64/ld-linux-x86-64.so.2": (libraries / "ld-linux-x86-64.so.2").read_bytes(),
            **{f"lib/x86_64-linux-gnu/{name}": (libraries / name).read_bytes() for name in C_LIBRARY},
        }
    )
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": ["PATH=/bin"], "Cmd": command},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [tag], "Layers": ["layer.tar"]}]
    parts = {
        "layer.tar": layer,
        "config.json": json.dumps(config).encode(),
        "manifest.json": json.dumps(manifest).encode(),
    }
    (rootfs / "kind/images" / f"{program.name}.tar").write_bytes(archive(parts))


def assemble(recipe: dict[str, Any]) -> None:
    rootfs, binaries = Path(recipe["rootfs"]), Path(recipe["binaries"])
    for folder in ("kind/images", "etc/kubernetes/manifests"):
        (rootfs / folder).mkdir(parents=True, exist_ok=True)
    for name in ("kubelet", "kubeadm", "kubectl"):
        shutil.copy(binaries / name, rootfs / "usr/bin")
    for name, tag in recipe["images"].items():
        pack_image(rootfs, binaries / name, tag, [name])
    pack_image(rootfs, rootfs / "bin/busybox", recipe["pause_image"], ["/bin/busybox", "sleep", "2147483647"])
    for name, folder in recipe["folders"].items():
        target = rootfs / folder.lstrip("/") / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(recipe["contents"][name])
        target.chmod(0o755 if name.endswith(".sh") else 0o644)
    subprocess.run(["chroot", rootfs, "systemctl", "--quiet", "set-default", "node.target"], check=True)
    subprocess.run(["chroot", rootfs, "systemctl", "--quiet", "enable", *ENABLED_UNITS], check=True)
    subprocess.run(["chroot", rootfs, "systemctl", "--quiet", "mask", *MASKED_UNITS], check=True)


def import_image(recipe: dict[str, Any]) -> None:
    tarball = Path(recipe["rootfs"]).with_suffix(".tar")
    subprocess.run(["tar", "-C", recipe["rootfs"], "-cf", tarball, "."], check=True)
    changes = (
        'ENTRYPOINT ["/usr/local/bin/entrypoint.sh"]',
        "ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        "STOPSIGNAL SIGRTMIN+3",
    )
    options = [f"--change={change}" for change in changes]
    subprocess.run([recipe["engine"], "import", *options, tarball, recipe["image"]], check=True)


if __name__ == "__main__":
    wanted = json.load(sys.stdin)
    assemble(wanted)
    import_image(wanted)
