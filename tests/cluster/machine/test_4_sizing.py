"""On cgroup v2 the pods' working set includes their slab and the root's does not, which must not hide the daemons."""

import json

import pytest
from support.drills import MEBIBYTE
from support.lab import eventually

pytestmark = pytest.mark.soak
#: Each takes nearly 1Ki of slab and nothing else.
FILES = 120_000
UNITS = ("kubelet", "containerd", "known-size")
#: The page cache that is reserved for at most.
CACHE = 256 * MEBIBYTE


def held(machine):
    """The working set of the units' own cgroups."""
    lines = machine.shell(
        f"for unit in {' '.join(UNITS)}; do cd /sys/fs/cgroup$(systemctl show --value -p ControlGroup $unit); "
        "echo current $(cat memory.current); cat memory.stat; done"
    ).splitlines()

    def total(name):
        return sum(int(line.split()[1]) for line in lines if line.startswith(f"{name} "))

    cache = total("active_file") + total("slab_reclaimable")
    return total("current") - total("inactive_file") - max(0, cache - CACHE)


@pytest.fixture
def empty_files(machine, namespace):
    lab, busybox = machine.lab, "/bin/busybox"
    script = f"cd /files && {busybox} seq {FILES} | {busybox} xargs {busybox} touch && {busybox} sleep 600"
    volumes = [{"name": "files", "emptyDir": {"medium": "Memory"}}]
    pod = lab.pod(namespace, "files", machine.name, script, {"limits": {"memory": "256Mi"}}, volumes=volumes)
    pod["spec"]["containers"][0]["volumeMounts"] = [{"name": "files", "mountPath": "/files"}]
    lab.apply(pod)
    uid = lab.get("pods", "files", namespace)["metadata"]["uid"]
    folder = f"/var/lib/kubelet/pods/{uid}/volumes/kubernetes.io~empty-dir/files"
    try:
        eventually(lambda: machine.shell(f"ls {folder}/{FILES}", check=False), 180, "the last file is there")
        eventually(lambda: lab.pods_memory(machine.name) > 64 * MEBIBYTE, what="the kubelet counts the pod's slab")
        yield
    finally:
        lab.kubectl("-n", namespace, "delete", "pod", "files", "--grace-period=1")
        eventually(lambda: uid not in machine.shell("cat /proc/mounts"), what="the volume is unmounted")


@pytest.mark.usefixtures("empty_files")
def test_the_daemons_are_at_least_what_their_cgroups_hold_beside_a_pod_of_slab(machine, tmp_path):
    before = held(machine)
    asked = {"recommend_period": 1, "recommend_surge_rate": "10Mi", "recommend_pool": "lab"}
    machine.must("recommend", recommend_report_dir=str(tmp_path), **asked)
    least = min(before, held(machine))
    (usage,) = json.loads((tmp_path / "recommend.json").read_text())["pools"]["lab"]["usage"]
    assert usage["host_read"]
    assert usage["system_memory"] >= 200 * MEBIBYTE, usage
    assert usage["kube_memory"] + usage["system_memory"] >= least > 200 * MEBIBYTE, usage
