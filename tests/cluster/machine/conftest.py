"""One machine serves all tests, with a daemon of known size and the kubelet's default thresholds."""

from pathlib import Path

import pytest
from support.machine import Machine, is_running, set_machines
from support.node import CONFIG

DAEMON = """[Service]
ExecStart=/bin/sh -c 'dd if=/dev/zero bs=200M count=1 | sleep infinity'
OOMScoreAdjust=-900
[Install]
WantedBy=multi-user.target
"""
#: A slice for a reservation to cap. systemd makes its cgroup only while a unit runs in it.
AGENT = "[Service]\nSlice=agents.slice\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
SYSCTLS = "vm.overcommit_memory=1\nkernel.panic=10\nkernel.panic_on_oops=1\n"
#: A hardened kubelet, whose pressure conditions clear at once.
PREPARE = f"""
cat >/etc/systemd/system/known-size.service <<'END'\n{DAEMON}END
cat >/etc/systemd/system/agent.service <<'END'\n{AGENT}END
cat >/etc/sysctl.d/kubelet.conf <<'END'\n{SYSCTLS}END
sed -i -e '/^evictionPressureTransitionPeriod/d' -e '/^protectKernelDefaults/d' {CONFIG}
printf 'evictionPressureTransitionPeriod: 1s\\nprotectKernelDefaults: true\\n' >>{CONFIG}
systemctl enable --now known-size agent
systemctl restart kubelet
sync
"""


def network_devices():
    return {path.name for path in Path("/sys/class/net").glob("lab*")}


@pytest.fixture(scope="session")
def machine(lab, play):
    """A machine that the lab already has is left in it."""
    if lab.env["LAB_IMAGE_SOURCE"] != "packages":
        pytest.skip("machines are made from the node image that is built from packages")
    devices = network_devices()
    node = Machine(lab if lab.machines else set_machines(lab, play, 1), play)
    try:
        node.shell(PREPARE)
        node.await_ready()
        yield node
    finally:
        if not lab.machines:
            qemu = node.qemu
            set_machines(lab, play, 0)
            assert not is_running(qemu)
            assert (network_devices(), node.folder.exists(), lab.get("nodes", node.name)) == (devices, False, None)
