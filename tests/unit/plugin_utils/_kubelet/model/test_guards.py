"""The guards over thresholds, cgroups and checkpoints."""

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import cgroups
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import guards
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.review import Inputs, review
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.signals import Observation
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError, Finding, enforce
from support.objects import pod

MI, GI = 2**20, 2**30


def kubelet(**config):
    return review(Inputs("1.34.3", config), {"cpu": "8", "memory": "16Gi"})


def hard(memory):
    return kubelet(evictionHard={"memory.available": memory}).settings


@pytest.mark.parametrize("unified", [True, False])
def test_active_page_cache_counts_as_used(tmp_path, monkeypatch, unified):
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


@pytest.mark.parametrize(
    ("resource", "before", "after", "words"),
    [
        ("memory", 22 * GI + 12345, 22 * GI + 12345 - 30 * MI, "memory from 22528Mi to 22498Mi"),
        ("memory", 22 * GI + 4096, 22 * GI + 1024, "memory from 23068676Ki to 23068673Ki"),
        ("memory", 22 * GI + 2, 22 * GI + 1, "memory from 23622320130 to 23622320129"),
        ("memory", 22 * GI + 12345, 20 * GI, "memory from 22Gi to 20Gi"),
        ("cpu", 2000, 1999, "cpu from 2000m to 1999m"),
    ],
)
def test_figures_differ_where_the_values_do(resource, before, after, words):
    (finding,) = guards.without_cluster_access({resource: before}, {resource: after})
    assert f"({words})" in finding.message
    (warning,) = guards.shrink_after_trial({resource: after}, {resource: before})
    assert f"({words})" in warning.message


def test_limits_are_lifted_from_the_cgroup_of_the_driver_in_use():
    enforced = {
        "enforceNodeAllocatable": ["kube-reserved"],
        "kubeReserved": {"cpu": "1"},
        "kubeReservedCgroup": "/kube",
    }
    old, new = kubelet(**enforced).settings, kubelet().settings
    assert guards.cgroups_to_lift(old, new) == ["/kube"]
    assert guards.cgroups_to_lift(old, new, {"cgroup_driver": "systemd"}) == ["/kube.slice"]


def test_less_grace_for_a_breached_soft_threshold_is_refused():
    patient, hasty = (
        kubelet(evictionSoft={"memory.available": "2Gi"}, evictionSoftGracePeriod={"memory.available": grace}).settings
        for grace in ("1h", "5s")
    )
    short, ample = ({"memory.available": Observation(size * GI, 8 * GI)} for size in (1, 3))
    assert [each.code for each in guards.breaches(patient, hasty, short)] == ["already_breached"]
    assert not [*guards.breaches(hasty, patient, short), *guards.breaches(patient, hasty, ample)]


def test_the_memory_checkpoint_is_stale_once_reserved_memory_changes():
    def static(size):
        reserved = [{"numaNode": 0, "limits": {"memory": size}}]
        return kubelet(memoryManagerPolicy="Static", reservedMemory=reserved).settings

    def problem(before, after):
        return guards.checkpoint_problems(
            "memory", "/state", {"machineState": {"0": {}}}, static(before), static(after)
        )

    assert "made with 2Gi reserved and does not fit the new reservation of 3Gi" in problem("2Gi", "3Gi").message
    assert problem("2Gi", "2048Mi") is None


def test_only_guaranteed_pods_lose_what_a_checkpoint_pins():
    found = [pod("pinned", status={"qosClass": "Guaranteed"}), pod("loose", status={"qosClass": "Burstable"})]
    assert [(each.code, each.pods) for each in guards.undrained(found)] == [("not_drained", {"pinned"})]
    assert not list(guards.undrained(found[1:]))
