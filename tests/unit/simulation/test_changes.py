"""Whole runs of kubelet_eviction and kubelet_eviction_info on the simulated node, when all goes well or is refused."""

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node.host import TUNABLES
from support.simulation.edits import CONFIG, EDITS, FLAGS, Operator
from support.simulation.images import BINARY, IMAGES

HARD = {"memory.available": "500Mi"}
KNOWN_TO_BE_FATAL = {
    "broken YAML": "invalid_document",
    "wrong type": "wrong_type",
    "CPU manager switched": "static_cpu_without_reservation",
}


def codes(findings):
    return [each["code"] for each in findings]


@pytest.mark.parametrize("node", IMAGES, indirect=True)
@pytest.mark.parametrize("write_to", ["auto", "config_file"])
def test_a_change_restarts_once_and_absent_restores_every_byte(node, write_to):
    files, before = node.files(), node.kubelet().configz
    result = node.must_set(hard=HARD, write_to=write_to)
    assert (result["changed"], result["restarted"], result["verified"]) == (True, True, "api")
    assert node.kubelet().configz == {**before, "evictionHard": {**before["evictionHard"], **HARD}}
    assert result["allocatable"]["memory"] == node.memory - 500 * 2**20

    changed = node.state()
    assert not node.must_set(hard=HARD, write_to=write_to)["changed"]
    assert node.state() == changed

    node.must_set(state="absent")
    assert (node.files(), node.kubelet().configz) == (files, before)


def test_check_mode_foretells_the_change_and_makes_none(node):
    before = node.state()
    foretold = node.must_set(check=True, hard=HARD)
    assert node.state() == before
    assert "evictionHard[memory.available]: 500Mi" in foretold["diff"]["after"]
    made = node.must_set(hard=HARD)
    for key in ("changed", "restarted", "changes", "files", "allocatable", "diff"):
        assert foretold[key] == made[key]


def test_exclusive_drops_what_is_no_longer_listed(node):
    node.must_set(hard=HARD, max_pod_grace_period=30)
    node.must_set(max_pod_grace_period=30, exclusive=True)
    running = node.kubelet().configz
    assert (running["evictionMaxPodGracePeriod"], running["evictionHard"].get("memory.available")) == (30, None)


def test_info_tells_what_runs_where_it_comes_from_and_how_it_differs_from_a_policy(node):
    node.must_set(hard=HARD)
    info = node.info(policy={"hard": {"memory.available": "1Gi"}})
    assert info["owned"] == {"evictionHard": HARD}
    assert "99-headroom-eviction.conf" in info["sources"]["evictionHard"]["memory.available"]
    assert info["headroom"]["memory.available"]["hard"] == 500 * 2**20
    assert (len(info["drift"]), info["pending_restart"]) == (1, False)


def test_info_tells_the_running_value_from_an_edit_that_waits(node):
    Operator(node).toggle("threshold changed")
    info = node.info()
    assert info["settings"]["evictionHard"]["nodefs.inodesFree"] == "0%"
    assert info["pending_changes"] == [{"setting": "evictionHard[nodefs.inodesFree]", "before": "0%", "after": "1%"}]


def test_info_reads_the_files_of_a_kubelet_that_is_down(node):
    node.machine.systemd.systemctl("stop", "kubelet")
    info = node.info()
    assert (info["running"], info["verified"], node.machine.kubelet) == (False, "none", None)
    assert "kubelet_not_running" in codes(info["findings"])


@pytest.mark.parametrize("name", [name for name, edit in EDITS.items() if edit.effect != "harmless"])
def test_an_edit_that_the_kubelet_has_not_read_stops_a_change(node, name):
    operator = Operator(node)
    operator.toggle("flag added" if name == "flag's value changed" else "comment at the top")
    operator.restart_kubelet()
    node.kubelet()
    assert operator.toggle(name)
    node.refuse(KNOWN_TO_BE_FATAL.get(name, "unapplied_changes"), hard=HARD)
    assert operator.toggle(name)
    assert node.must_set(hard=HARD)["restarted"]


def test_an_upgrade_that_waits_stops_a_change(node):
    node.write(BINARY, None)
    node.write(BINARY, "v1.34.4\n")
    assert "1.34.4" in node.refuse("unapplied_changes", hard=HARD)


def test_swap_that_was_switched_on_after_the_start_stops_a_change(node):
    node.write("/proc/swaps", node.read("/proc/swaps") + "/swapfile\tfile\t1048572\t0\t-2\n")
    assert "swap" in node.refuse("swap_enabled", hard=HARD)


@pytest.mark.parametrize("options", [{"max_pod_grace_period": 9}, {"state": "absent"}], ids=["change", "revert"])
def test_a_sysctl_that_was_changed_under_protect_kernel_defaults_stops_any_restart(node, options):
    for name, value in TUNABLES.items():
        node.write(f"/proc/sys/{name.replace('.', '/')}", f"{value}\n")
    node.write(CONFIG, node.read(CONFIG) + "protectKernelDefaults: true\n")
    node.restart_kubelet()
    node.must_set(hard=HARD)
    node.write("/proc/sys/vm/overcommit_memory", "0\n")
    assert "vm.overcommit_memory is 0 instead of 1" in node.refuse("kernel_tunables", **options)


def test_a_flag_that_overrides_the_setting_is_named(node):
    node.write(FLAGS, node.read(FLAGS).replace('="', '="--eviction-hard=memory.available<1Gi ', 1))
    node.restart_kubelet()
    assert FLAGS in node.refuse("shadowed_by_flag", hard=HARD)


@pytest.mark.parametrize("node", ["config_dir"], indirect=True)
def test_a_later_drop_in_that_overrides_the_setting_is_named(node):
    path = "/etc/kubernetes/kubelet.conf.d/99-zz.conf"
    node.write(path, f"{node.read(CONFIG).splitlines()[0]}\nkind: KubeletConfiguration\nevictionMaxPodGracePeriod: 5\n")
    node.restart_kubelet()
    assert path in node.refuse("shadowed_by_drop_in", max_pod_grace_period=30)


def test_a_node_of_another_machine_is_not_taken_for_this_one(node):
    node.machine.cluster.node["status"]["nodeInfo"]["machineID"] = "0" * 32
    node.refuse("wrong_node", hard=HARD)
    node.refuse("node_not_found", hard=HARD, node_name="wroker")


def test_a_reservation_that_would_kill_a_pod_needs_to_be_allowed(node):
    node.create_pod("big", {"requests": {"memory": "12Gi"}})
    assert "default/big" in node.refuse("allocatable_below_requests", system_reserved={"memory": "16Gi"})
    result = node.must_set(system_reserved={"memory": "16Gi"}, allow="allocatable_below_requests")
    assert [each["pod"] for each in result["lost_pods"]] == ["default/big"]
    assert [pod["status"]["phase"] for pod in node.pods()] == ["Running", "Failed"]


def test_without_cluster_access_only_the_process_is_verified_and_allocatable_may_not_shrink(node):
    node.refuse("unverified_shrink", cluster_access=False, hard=HARD)
    result = node.must_set(cluster_access=False, max_pod_grace_period=30, allow="pods_unchecked")
    assert (result["verified"], node.kubelet().configz["evictionMaxPodGracePeriod"]) == ("process", 30)


def test_the_limits_of_an_enforced_reservation_go_with_it(node):
    limit = "/sys/fs/cgroup/system.slice/memory.max"
    enforced = {"enforce_node_allocatable": ["pods", "system-reserved"], "system_reserved_cgroup": "/system.slice"}
    node.refuse("cgroup_usage_above_reservation", system_reserved={"memory": "100Mi"}, **enforced)
    node.refuse(
        "cgroup_missing", system_reserved={"memory": "1Gi"}, **{**enforced, "system_reserved_cgroup": "/x.slice"}
    )
    node.must_set(system_reserved={"memory": "1Gi"}, **enforced)
    assert int(node.read(limit)) == 2**30
    node.must_set(state="absent")
    assert node.read(limit) == "max"


def test_a_value_of_ours_that_someone_has_changed_is_theirs(node):
    original = node.read(CONFIG)
    node.must_set(max_pod_grace_period=30, hard=HARD, write_to="config_file")
    node.write(CONFIG, node.read(CONFIG).replace("GracePeriod: 30", "GracePeriod: 40"))
    node.restart_kubelet()
    node.must_set(state="absent")
    assert node.read(CONFIG) == f"{original}evictionMaxPodGracePeriod: 40\n"
