"""The guards, on the figures of the field reports."""

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import cgroups
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import guards
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.review import Inputs, review
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.signals import Observation
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError, Finding, enforce

MI, GI = 2**20, 2**30


def kubelet(**config):
    return review(Inputs("1.34.3", config), {"cpu": "8", "memory": "16Gi"})


def hard(memory):
    return kubelet(evictionHard={"memory.available": memory}).settings


def test_report_11_a_reservation_that_leaves_less_than_the_pods_use():
    usage = {"small": 512 * MI, "big": 12800 * MI}
    pods = [
        {"metadata": {"namespace": "a", "name": name, "uid": name}, "spec": {"containers": []}, "status": {}}
        for name in usage
    ]
    summary = {
        "node": {"systemContainers": [{"name": "pods", "memory": {"workingSetBytes": 13 * GI}}]},
        "pods": [{"podRef": {"uid": name}, "memory": {"workingSetBytes": used}} for name, used in usage.items()],
    }
    old, new = (kubelet(systemReserved={"memory": size}) for size in ("1Gi", "4Gi"))
    (finding,) = guards.usage_that_no_longer_fits(old, new, pods, summary)
    assert "would be 12188Mi, but the pods use 13Gi. Likely victims: a/big." in finding.message
    assert not list(guards.usage_that_no_longer_fits(new, old, pods, summary))
    unenforced = kubelet(systemReserved={"memory": "4Gi"}, enforceNodeAllocatable=["none"])
    assert not list(guards.usage_that_no_longer_fits(old, unenforced, pods, summary))


def test_report_14_a_container_node_never_reaches_a_small_threshold():
    observed = {"memory.available": Observation(63 * GI, 64 * GI)}
    (finding,) = guards.unreachable_memory_threshold(hard("200Mi"), observed, 3 * GI)
    assert "limited to 3Gi but reports 64Gi" in finding.message
    assert not list(guards.unreachable_memory_threshold(hard("62Gi"), observed, 3 * GI))


@pytest.mark.parametrize("unified", [True, False])
def test_report_15_active_page_cache_counts_as_used(tmp_path, monkeypatch, unified):
    """A folder stands in for /sys/fs/cgroup: 3Gi anonymous, 4.75Gi active cache and 100Mi inactive cache."""
    cache = 4864 * MI + 100 * MI
    held = (
        {"cgroup.controllers": "", "memory.stat": f"anon {3 * GI}\nfile {cache}\ninactive_file {100 * MI}\n"}
        if unified
        else {"memory/memory.usage_in_bytes": 3 * GI + cache, "memory/memory.stat": f"total_inactive_file {100 * MI}\n"}
    )
    (tmp_path / "memory").mkdir()
    for name, content in held.items():
        (tmp_path / name).write_text(str(content))
    monkeypatch.setattr(cgroups, "ROOT", str(tmp_path))
    observed = {"memory.available": Observation(8 * GI - cgroups.memory_use("/"), 8 * GI)}
    (finding,) = guards.breaches(hard("100Mi"), hard("500Mi"), observed)
    assert (finding.code, "only 256Mi available" in finding.message) == ("already_breached", True)
    assert not list(guards.breaches(hard("600Mi"), hard("500Mi"), observed))


@pytest.mark.parametrize(
    ("name", "driver", "path"),
    [
        ("/system.slice", "systemd", "/system.slice"),
        ("/runtime", "systemd", "/runtime.slice"),
        ("/kube.slice/kube-node.slice", "systemd", "/kube.slice/kube-node.slice"),
        ("/system.slice/kubelet.service", "systemd", "/kubelet.service.slice"),
        ("/system.slice/kubelet.service", "cgroupfs", "/system.slice/kubelet.service"),
    ],
)
def test_cgroup_names_resolve_as_in_the_kubelet(name, driver, path):
    assert guards.cgroup_path(name, driver) == path


def test_going_from_plain_to_compressible_enforcement_lifts_the_memory_cap():
    shared = {"systemReserved": {"cpu": "1", "memory": "1Gi"}, "systemReservedCgroup": "/system.slice"}
    plain, light = (
        kubelet(enforceNodeAllocatable=[entry], **shared).settings
        for entry in ("system-reserved", "system-reserved-compressible")
    )
    assert (guards.cgroups_to_lift(plain, light), guards.cgroups_to_lift(light, plain)) == (["/system.slice"], [])


@pytest.mark.parametrize(
    ("cpu", "checkpoint", "stale"),
    [
        ("1500m", {"entries": {"pod": {"main": "1"}}}, True),
        ("900m", {"entries": {"pod": {"main": "1"}}}, False),
        ("1500m", {"defaultCpuSet": "0-7"}, False),
    ],
)
def test_the_cpu_checkpoint_is_stale_only_if_more_cores_are_reserved_while_some_are_pinned(cpu, checkpoint, stale):
    old, new = (kubelet(cpuManagerPolicy="static", kubeReserved={"cpu": each}).settings for each in ("500m", cpu))
    assert bool(guards.checkpoint_problems("cpu", "/state", checkpoint, old, new)) == stale


def test_a_refusal_names_every_guard_that_is_not_lifted():
    fired = [Finding("a", "First."), Finding("b", "Second"), Finding("c", "Third.")]
    with pytest.raises(EvictionError, match=r"^Second\. Third\. To go ahead anyway, set allow: \[b, c\]\.$"):
        enforce(fired, ["a"])
    assert enforce(fired, ["a", "b", "c"]) == fired
