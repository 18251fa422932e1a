"""The lab's QEMU machine, which a test may switch off, fill and rearrange like no container."""

import os
import re
import signal
import subprocess
from pathlib import Path

from support.lab import ROOT, Lab, eventually
from support.node import Node


def set_machines(lab, play, count):
    """Bring the lab's machines to this number as `make lab-up` does, and return the lab as it then is."""
    shape = {"lab_workers": len(lab.workers), "lab_machines": count, "lab_machine_cpus": 2}
    run = play.playbook(str(ROOT / "tools/playbooks/lab.yml"), {"lab_state": "present", **shape}, ("-i", "localhost,"))
    assert run.ok, run.output
    return Lab()


class Machine(Node):
    def __init__(self, lab, play):
        super().__init__(lab, play, next(iter(lab.machines)))
        self.folder = lab.dir / "machines" / self.name

    @property
    def qemu(self):
        return int((self.folder / "qemu.pid").read_text())

    def must(self, playbook, *options, **variables):
        run = self.play.playbook(f"headroom.eviction.{playbook}", {"eviction_hosts": self.name, **variables}, options)
        assert run.ok, run.output
        return run

    def status(self):
        return self.lab.get("nodes", self.name)["status"]

    def cut_power(self):
        subprocess.run([*self.lab.ssh(self.name), "-O", "exit"], capture_output=True, check=False)
        pid = self.qemu
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: not is_running(pid))

    def power_on(self):
        set_machines(self.lab, self.play, 1)

    def kernel_kills(self):
        """The anonymous memory of each process that the kernel has killed since it booted."""
        log = self.shell("dmesg")
        return [int(size) * 1024 for size in re.findall(r"Killed process .* anon-rss:(\d+)kB", log)]


def is_running(pid):
    """A process that nothing has reaped keeps its folder, but has no command line."""
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False
