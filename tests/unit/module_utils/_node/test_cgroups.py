"""Reading and lifting the limits of a cgroup, in a folder that is laid out like either version's filesystem."""

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import cgroups, systemd

V1 = {
    "memory/tasks": "",
    "pids/tasks": "",
    "cpuset/tasks": "",
    "memory/test-only.slice/memory.stat": "total_inactive_file 30\n",
    "memory/test-only.slice/memory.usage_in_bytes": "100\n",
    "memory/test-only.slice/memory.limit_in_bytes": "500\n",
    "pids/test-only.slice/pids.current": "7\n",
    "pids/test-only.slice/pids.max": "9\n",
    "hugetlb/test-only.slice/hugetlb.2MB.limit_in_bytes": "0\n",
}
V2 = {
    "cgroup.controllers": "cpuset memory pids io\n",
    "test-only.slice/cgroup.controllers": "memory pids\n",
    "test-only.slice/memory.stat": "anon 1\nfile 2\ninactive_file 30\n",
    "test-only.slice/memory.current": "100\n",
    "test-only.slice/memory.max": "500\n",
    "test-only.slice/pids.current": "7\n",
    "test-only.slice/pids.max": "9\n",
    "test-only.slice/hugetlb.2MB.max": "0\n",
}


@pytest.fixture(params=[V1, V2], ids=["v1", "v2"])
def tree(request, tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "ROOT", str(tmp_path))
    for name, text in request.param.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return lambda: {name: (tmp_path / name).read_text() for name in request.param}


def test_use_and_missing_controllers(tree):
    assert cgroups.inspect(["/test-only.slice", "/gone"]) == {
        "/test-only.slice": {"missing": ["cpuset"], "memory": 70, "pid": 7},
        "/gone": {"missing": ["cpuset", "memory", "pids"], "memory": None, "pid": None},
    }
    assert cgroups.memory_limit("/test-only.slice") == 500


def test_lifting_removes_every_limit_and_has_systemd_set_its_own_again(tree, monkeypatch):
    at_reload, before = [], tree()
    monkeypatch.setattr(systemd, "reload", lambda: at_reload.append(tree()))
    cgroups.lift([])
    cgroups.lift(["/test-only.slice", "/gone"])
    (after,) = at_reload
    lifted = {name: text for name, text in after.items() if text != before[name]}
    assert lifted.keys() == {name for name in before if name.endswith((".max", ".limit_in_bytes"))}
    assert set(lifted.values()) <= {"max", "-1"}
