"""A policy is configured, audited, drilled and reverted over SSH with become."""

import json

import pytest
from support import drills
from support.drills import MEBIBYTE

pytestmark = pytest.mark.soak
POLICY = {
    "kubelet": {
        "hard": {"memory.available": "300Mi", "nodefs.available": "50%", "imagefs.available": "75%"},
        "image_gc_high_threshold": 20,
        "image_gc_low_threshold": 15,
        "system_reserved": {"memory": "200Mi", "pid": 500},
        "system_reserved_cgroup": "/agents.slice",
        "enforce_node_allocatable": ["pods", "system-reserved"],
    }
}


def caps(machine):
    return machine.shell("cd /sys/fs/cgroup/agents.slice; cat memory.max pids.max").split()


@pytest.fixture(scope="module")
def before(machine):
    """Applies the policy, and returns the files and the settings from before it."""
    found = machine.files(), machine.configz()
    assert caps(machine) == ["max", "max"]
    machine.must("configure", eviction_policy=POLICY)
    return found


@pytest.mark.usefixtures("before")
def test_the_reservation_is_enforced_in_the_files_of_cgroup_v2(machine):
    assert machine.hard().items() >= POLICY["kubelet"]["hard"].items()
    assert caps(machine) == [str(200 * MEBIBYTE), "500"]


@pytest.mark.usefixtures("before")
def test_the_audit_reads_the_machine_and_each_of_its_disks(machine, tmp_path):
    machine.must("audit", eviction_policy=POLICY, audit_report_dir=str(tmp_path), audit_fail_on="error")
    (node,) = json.loads((tmp_path / "audit.json").read_text())["nodes"]
    sizes = machine.shell("df -B1 --output=size / /var/lib/containerd").split()[1:]
    assert [node["signals"][f"{disk}.available"]["capacity"] for disk in ("nodefs", "imagefs")] == [*map(int, sizes)]
    assert (node["drift"], node["machine"]["cgroup_version"], node["machine"]["swap"]["capacity"]) == ([], 2, 0)
    assert set(node["machine"]["psi"]) == {"cpu", "memory", "io"}
    assert "reservation_below_usage" in {finding["code"] for finding in node["findings"]}


@pytest.mark.usefixtures("before")
@pytest.mark.parametrize(("kinds", "staged"), [("memory,nodefs,imagefs", False), ("allocatable", True)])
def test_the_drills_pass(machine, namespace, kinds, staged):
    """The node's memory ends before the pods' allocatable here, so the drill of that has to be staged."""
    settings = machine.configz()
    run = machine.must("verify", verify_kinds=kinds, verify_max_memory="2Gi", verify_namespace=namespace)
    results = drills.results_of(run)
    assert list(results) == kinds.split(",")
    for kind, result in results.items():
        resource = "ephemeral-storage" if kind.endswith("fs") else "memory"
        drills.assert_evicted_by_kubelet(machine.lab, result, f"low on resource: {resource}")
        assert result["staged"] is staged
    assert machine.configz() == settings


def test_revert_lifts_the_caps_and_restores_the_files(machine, before):
    machine.must("revert")
    assert (machine.files(), machine.configz()) == before
    assert caps(machine) == ["max", "max"]
