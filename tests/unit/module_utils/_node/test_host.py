"""What a kubelet checks only when it starts. Folders stand in for /proc and /sys/fs/cgroup."""

import json

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import cgroups, host

HEADING = "Filename\t\t\t\tType\t\tSize\t\tUsed\t\tPriority\n"
STRICT = {"fail_swap_on": True, "protect_kernel_defaults": True, "fail_cgroup_v1": True, "limited_swap": True}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """A host that suits any kubelet, and a function that writes or removes one of its files."""

    def write(path, text):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).unlink() if text is None else (tmp_path / path).write_text(text)

    monkeypatch.setattr(host, "PROC", str(tmp_path / "proc"))
    monkeypatch.setattr(host, "DEVICE_CHECKPOINT", str(tmp_path / "devices"))
    monkeypatch.setattr(cgroups, "ROOT", str(tmp_path / "cgroup"))
    write("proc/swaps", HEADING)
    write("cgroup/cgroup.controllers", "cpu memory pids\n")
    for name, value in host.TUNABLES.items():
        write(f"proc/sys/{name.replace('.', '/')}", f"{value}\n")
    return write


@pytest.mark.parametrize(
    ("path", "text", "need", "code", "words"),
    [
        ("proc/swaps", HEADING + "/dev/zram0 partition 8 0 100\n", "fail_swap_on", "swap_enabled", "(/dev/zram0)"),
        ("proc/sys/kernel/panic", "0\n", "protect_kernel_defaults", "kernel_tunables", "panic is 0 instead of 10"),
        ("proc/sys/vm/panic_on_oom", None, "protect_kernel_defaults", "kernel_tunables", "is missing instead of 0"),
        ("cgroup/cgroup.controllers", None, "fail_cgroup_v1", "cgroup_version", "failCgroupV1: false"),
        ("cgroup/cgroup.controllers", None, "limited_swap", "cgroup_version", "swapBehavior: NoSwap"),
    ],
)
def test_a_host_that_has_changed_stops_only_a_kubelet_that_minds(write, path, text, need, code, words):
    assert host.start_problems(STRICT) == []
    write(path, text)
    ((found, message),) = host.problems(host.facts(), {need: True})
    assert (found, words in message) == (code, True)
    assert host.start_problems({need: True}) == [message]
    assert host.start_problems({need: False}) == []


def test_a_kernel_without_swap_support_has_none(write):
    write("proc/swaps", None)
    assert host.start_problems(STRICT) == []


@pytest.mark.parametrize(
    ("tasks", "found"),
    [
        ({}, (None, None)),
        ({"kubepods.slice": 7, "kubepods.slice/kubepods-burstable.slice": 5}, ("systemd", 7)),
        ({"kubelet.slice/kubelet-kubepods.slice": 0}, ("systemd", 0)),
        ({"kubepods": 9, "kubepods.slice": 0}, ("cgroupfs", 9)),
        ({"kubepods": 0, "kubepods.slice": 0}, (None, None)),
    ],
)
@pytest.mark.parametrize("hierarchy", ["", "pids/"])
def test_the_pods_cgroup_shows_the_driver_in_use(write, hierarchy, tasks, found):
    if hierarchy:
        write("cgroup/cgroup.controllers", None)
    for path, number in tasks.items():
        write(f"cgroup/{hierarchy}{path}/pids.current", f"{number}\n")
    facts = host.facts()
    assert (facts.get("cgroup_driver"), facts.get("pod_tasks")) == found


def test_only_the_names_of_device_resources_leave_the_node(write):
    assert host.facts()["device_resources"] == []
    data = {"PodDeviceEntries": [{"AllocResp": "hidden"}], "RegisteredDevices": {"example.com/gpu": ["hidden"]}}
    write("devices", json.dumps({"Data": data}))
    assert host.facts()["device_resources"] == ["example.com/gpu"]
    assert "hidden" not in json.dumps(host.facts())
    write("devices", "{")
    assert "device_resources" not in host.facts()
