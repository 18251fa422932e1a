"""Measuring the daemons, on a stand-in for /proc and a cgroup v2 tree."""

import os

from ansible_collections.headroom.eviction.plugins.module_utils._node import cgroups, daemons

MI = 2**20
#: Path, process, program, and in Mi: the cgroup's use and peak, and how much more the process once held.
TREE = [
    ("system.slice/containerd.service", 11, "containerd", 60, 900, 15),
    ("system.slice/agent.service", 12, "agent", 200, 250, 500),
    ("system.slice/agent.service/worker", 13, "worker", 20, 20, 0),
    ("kubepods.slice/pod1", 14, "app", 700, 700, 0),
    ("user.slice/session-1.scope", os.getpid(), "python3", 30, 30, 0),
]


def test_each_daemon_is_counted_once_without_pods_page_cache_or_this_login(tmp_path, monkeypatch):
    files = {"cgroup/cgroup.controllers": "memory"}
    for path, pid, name, used, peak, more in TREE:
        own = {"cgroup.procs": pid, "memory.current": (used + 5) * MI, "memory.peak": peak * MI}
        own["memory.stat"] = f"inactive_file {5 * MI}\nactive_file {7 * MI}\nslab_reclaimable {MI}"
        files |= {f"cgroup/{path}/{file}": text for file, text in own.items()}
        files[f"proc/{pid}/status"] = f"Name:\t{name}\nVmHWM:\t{(10 + more) * 1024} kB\nVmRSS:\t10240 kB"
    for path, shared in (("", 70), ("kubepods.slice/", 50), ("kubepods.slice/kubepods-burstable.slice/", 40)):
        files[f"cgroup/{path}memory.stat"] = f"anon 0\nfile 0\ninactive_file 0\nshmem {shared * MI}"
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(f"{text}\n")
    monkeypatch.setattr(cgroups, "ROOT", str(tmp_path / "cgroup"))
    monkeypatch.setattr(daemons, "PROC", str(tmp_path / "proc"))
    found = daemons.measure()
    assert [(each.pop("path"), each) for each in found["cgroups"]] == [
        ("/system.slice/agent.service", {"kubernetes": False, "used": 200 * MI, "cache": 8 * MI, "peak": 250 * MI}),
        ("/system.slice/containerd.service", {"kubernetes": True, "used": 60 * MI, "cache": 8 * MI, "peak": 75 * MI}),
    ]
    assert found["shared"] == 20 * MI
