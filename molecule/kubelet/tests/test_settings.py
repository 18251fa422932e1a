"""What kubelet_eviction does to a real kubelet on the kubeadm layout."""

import yaml
from support.lab import eventually
from support.node import CONFIG, DROP_IN

MI = 2**20


def test_the_kubelet_runs_with_the_canonical_values_and_keeps_the_rest(kubelet, lab):
    running = kubelet.configz()
    unmentioned = yaml.safe_load(kubelet.read(CONFIG))["evictionHard"]
    assert running["evictionHard"] == {**unmentioned, "memory.available": "1024Mi"}
    assert running["evictionSoft"] == {"nodefs.available": "2.5%"}
    assert running["evictionSoftGracePeriod"] == {"nodefs.available": "90s"}
    assert running["evictionMaxPodGracePeriod"] == 60
    status = lab.get("nodes", kubelet.name)["status"]
    capacity, allocatable = (int(status[key]["memory"].removesuffix("Ki")) for key in ("capacity", "allocatable"))
    assert capacity - allocatable == (1024 + 256) * 1024


def test_equal_values_and_check_mode_touch_nothing(kubelet):
    before = kubelet.state()
    assert not kubelet.must_set(hard={"memory.available": "1Gi"}, soft_grace_period="nodefs.available=1m30s")["changed"]
    result = kubelet.must_set(check=True, hard={"memory.available": "700Mi"})
    assert (result["changed"], result["restarted"], result["verified"]) == (True, True, "none")
    assert "evictionHard[memory.available]: 700Mi" in result["diff"]["after"]
    assert result["allocatable"]["memory"] - result["allocatable_before"]["memory"] == 324 * MI
    assert kubelet.state() == before


def test_settings_survive_a_kubeadm_upgrade(kubelet, host):
    kubelet.shell(f"echo '# will be lost' >> {CONFIG}; kubeadm upgrade node phase kubelet-config")
    assert not host.file(CONFIG).contains("will be lost")
    kubelet.restart()
    assert kubelet.hard()["memory.available"] == "1024Mi"


def test_exclusive_prunes_only_ours_and_absent_leaves_no_trace(kubelet, host):
    main_file = kubelet.read(CONFIG)
    kubelet.shell(f"chown 1:2 {DROP_IN}; chmod 640 {DROP_IN}")
    kubelet.must_set(hard={"memory.available": "300Mi"}, exclusive=True)
    running = kubelet.configz()
    assert running["evictionHard"] == {**yaml.safe_load(main_file)["evictionHard"], "memory.available": "300Mi"}
    assert not {"evictionSoft", "systemReserved"} & running.keys()
    drop_in = host.file(DROP_IN)
    assert (drop_in.uid, drop_in.gid, drop_in.mode) == (1, 2, 0o640)

    kubelet.must_set(state="absent")
    assert "memory.available" not in kubelet.hard()
    assert kubelet.read(CONFIG) == main_file
    eventually(lambda: not [line for line in kubelet.files() if "headroom" in line])
    assert "config-dir" not in host.process.get(comm="kubelet").args


def test_a_kubelet_that_lags_behind_its_files_is_reported_and_restarted(kubelet):
    kubelet.shell(f"sed -i s/1024Mi/700Mi/ {DROP_IN}")
    info = kubelet.info(policy={"hard": "memory.available<700Mi"})
    assert info["pending_restart"]
    assert info["drift"] == [{"setting": "evictionHard[memory.available]", "wanted": "700Mi", "running": "1024Mi"}]
    assert info["sources"]["evictionHard"]["nodefs.available"] == f"file {CONFIG}"
    assert info["sources"]["evictionSoft"]["nodefs.available"] == f"drop-in {DROP_IN}"
    memory = info["headroom"]["memory.available"]
    assert memory["headroom"] == memory["available"] - 1024 * MI

    assert kubelet.must_set(hard="memory.available<700Mi")["restarted"]
    assert kubelet.hard()["memory.available"] == "700Mi"


def test_a_kubelet_that_a_hand_edit_stopped_is_repaired(kubelet, host):
    kubelet.shell(f"sed -i '/^evictionSoftGracePeriod/d' {DROP_IN}; systemctl restart kubelet")
    assert "will_not_start" in [finding["code"] for finding in kubelet.info()["findings"]]
    assert kubelet.must_set(soft_grace_period={"nodefs.available": "2m"})["verified"] == "api"
    assert kubelet.configz()["evictionSoftGracePeriod"] == {"nodefs.available": "2m"}
    assert host.service("kubelet").is_running


def test_without_cluster_access_a_shrink_needs_its_own_consent(kubelet, tmp_path):
    alone = {"KUBECONFIG": None, "HOME": str(tmp_path)}
    unchecked = {"env": alone, "allow": "pods_unchecked"}
    assert "memory from" in kubelet.refuse("unverified_shrink", hard={"memory.available": "2Gi"}, **unchecked)
    assert kubelet.must_set(hard={"memory.available": "512Mi"}, **unchecked)["verified"] == "process"
    assert kubelet.hard()["memory.available"] == "512Mi"


def test_a_trial_blocks_other_changes_and_is_kept_by_repeating_it(kubelet):
    warnings = kubelet.must_set(hard={"memory.available": "400Mi"}, revert_after="10m")["warnings"]
    assert "When the trial ends, allocatable shrinks again (memory from" in " ".join(warnings)
    kubelet.refuse("trial_in_progress", max_pod_grace_period=30)
    assert not kubelet.must_set(max_pod_grace_period=60)["changed"]
    assert not kubelet.is_settled()
    process = kubelet.pid()
    assert kubelet.must_set(hard={"memory.available": "400Mi"})["changed"]
    assert kubelet.is_settled()
    assert (kubelet.pid(), kubelet.hard()["memory.available"]) == (process, "400Mi")
