"""What only a host of its own can do to a kubelet: swap, sysctls, huge pages and a power cut."""

import json
from contextlib import contextmanager

import pytest
from support.lab import eventually
from support.node import DROP_IN

pytestmark = pytest.mark.soak
CHANGE = {"hard": {"memory.available": "250Mi"}, "max_pod_grace_period": 30, "max_concurrent_restarts": 0}
SWAP_ON = "fallocate -l 64M /swap; chmod 600 /swap; mkswap /swap; swapon /swap"


@contextmanager
def changed(machine, script, undo):
    machine.shell(script)
    try:
        yield
    finally:
        machine.shell(undo)


def test_no_restart_after_swap_was_switched_on(machine):
    with changed(machine, SWAP_ON, "swapoff /swap; rm /swap"):
        assert "/swap" in machine.refuse("swap_enabled", **CHANGE)


def test_no_restart_after_a_protected_sysctl_has_changed(machine):
    with changed(machine, "sysctl kernel.panic=5", "sysctl kernel.panic=10"):
        assert "kernel.panic" in machine.refuse("kernel_tunables", **CHANGE)


def test_with_huge_pages_the_audit_knows_what_a_hog_can_take(machine, tmp_path):
    with changed(
        machine, "sysctl vm.drop_caches=3 vm.compact_memory=1 vm.nr_hugepages=400", "sysctl vm.nr_hugepages=0"
    ):
        assert machine.shell("cat /proc/sys/vm/nr_hugepages") == "400\n"
        machine.must("audit", audit_report_dir=str(tmp_path), audit_fail_on="never")
        machine.shell("choom -n 1000 -- dd if=/dev/zero of=/dev/null bs=2000M count=1", check=False)
    (node,) = json.loads((tmp_path / "audit.json").read_text())["nodes"]
    assert "threshold_unreachable" in {finding["code"] for finding in node["findings"]}
    assert node["signals"]["memory.available"]["headroom"] == pytest.approx(machine.kernel_kills()[-1], rel=0.1)


def test_a_power_cut_in_the_middle_of_a_change_ends_on_the_old_settings(machine):
    with machine.gated():
        machine.shell("sync")
        files, settings = machine.files(), machine.configz()
        run = machine.start_held("start-pre", timeout=30, **CHANGE)
        assert "250Mi" in machine.shell(f"cat {DROP_IN}")
        machine.cut_power()
        run.kill()
        machine.power_on()
    eventually(machine.is_settled, 240)
    machine.await_ready()
    assert (machine.files(), machine.configz()) == (files, settings)
