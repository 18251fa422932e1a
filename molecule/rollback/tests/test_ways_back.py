"""A trial ends as safely as it began, with a controller or without one."""

from contextlib import contextmanager

from support.lab import eventually
from support.node import CONFIG

UNDO = "headroom-eviction-undo-kubelet"
TRIAL = {"max_pod_grace_period": 45, "revert_after": 600}


def expire(kubelet):
    kubelet.shell("""cd /run/headroom-eviction; echo '{"due": 0, "trial": true}' >new; mv new kubelet.timer""")
    eventually(kubelet.is_settled)


def grace(kubelet):
    return kubelet.configz().get("evictionMaxPodGracePeriod")


def finding(kubelet, code):
    return next(each["message"] for each in kubelet.info()["findings"] if each["code"] == code)


def phase(lab, namespace, name):
    return lab.get("pods", name, namespace)["status"]["phase"]


@contextmanager
def pod_whose_label_goes(lab, kubelet, namespace):
    """Yields the function that takes the label away."""
    lab.kubectl("label", "--overwrite", "node", kubelet.name, "test/disk=ssd")
    try:
        lab.start(lab.pod(namespace, "picky", kubelet.name, nodeSelector={"test/disk": "ssd"}))
        yield lambda: lab.kubectl("label", "node", kubelet.name, "test/disk-")
    finally:
        lab.kubectl("label", "node", kubelet.name, "test/disk-")


def test_absent_during_a_trial_never_passes_through_the_settings_under_it(kubelet, lab, namespace):
    gibibytes = int(lab.get("nodes", kubelet.name)["status"]["capacity"]["memory"].removesuffix("Ki")) >> 20
    kubelet.must_set(system_reserved={"memory": f"{gibibytes - 1}Gi"})
    kubelet.must_set(system_reserved={"memory": "100Mi"}, revert_after=600)
    lab.start(lab.pod(namespace, "large", kubelet.name, resources={"requests": {"memory": "2Gi"}}))
    assert f"{namespace}/large" in kubelet.refuse("allocatable_below_requests", state="no_trial")

    began = kubelet.shell("date +@%s").strip()
    result = kubelet.must_set(state="absent")
    assert {"setting": "systemReserved[memory]", "before": "100Mi", "after": None} in result["changes"]
    assert kubelet.shell(f"journalctl -u kubelet --since {began} -o cat | grep -c '^Started '").strip() == "1"
    assert phase(lab, namespace, "large") == "Running"
    assert not kubelet.shell("find /etc /var/lib -maxdepth 5 -name '*headroom*'")


def test_an_expiring_trial_keeps_others_edits_and_does_not_restart_into_a_bad_one(kubelet):
    original = kubelet.read(CONFIG)
    kubelet.must_set(write_to="config_file", **TRIAL)
    tried, process = kubelet.read(CONFIG), kubelet.pid()
    kubelet.write(CONFIG, f"{tried}# why\ncpuManagerPolicy: static\n")
    expire(kubelet)
    assert kubelet.read(CONFIG) == f"{original}# why\ncpuManagerPolicy: static\n"
    assert (kubelet.pid(), grace(kubelet)) == (process, 45)
    assert CONFIG in finding(kubelet, "undo_unfinished")

    kubelet.write(CONFIG, f"{original}# why\n")
    assert kubelet.must_set(state="no_trial")["restarted"]
    assert grace(kubelet) != 45
    assert kubelet.read(CONFIG) == f"{original}# why\n"


def test_a_pod_whose_label_went_outlives_the_expiry_and_fails_the_task_that_kills_it(kubelet, lab, namespace):
    with pod_whose_label_goes(lab, kubelet, namespace) as unlabel:
        kubelet.must_set(**TRIAL)
        process = kubelet.pid()
        unlabel()
        expire(kubelet)
        assert (kubelet.pid(), phase(lab, namespace, "picky")) == (process, "Running")
        assert f"{namespace}/picky (NodeAffinity)" in finding(kubelet, "undo_unfinished")

        result = kubelet.set(state="no_trial", allow=["node_affinity_mismatch"])
        assert (result["code"], result["changed"], result["rolled_back"]) == ("pods_lost", True, False), result
        assert [each["pod"] for each in result["lost_pods"]] == [f"{namespace}/picky"]
        eventually(lambda: phase(lab, namespace, "picky") == "Failed")  # once its container has stopped
        assert grace(kubelet) != 45


def test_a_trial_ends_although_the_slice_that_it_caps_is_full(kubelet):
    def tasks(name):
        return kubelet.shell(f"cd /sys/fs/cgroup; cd pids 2>/dev/null || :; cat system.slice/pids.{name}").strip()

    kubelet.shell(
        "cd /sys/fs/cgroup; [ -e cgroup.controllers ] || for each in */tasks; do mkdir -p ${each%/*}/system.slice; done"
    )
    cap = int(tasks("current")) + 40
    enforce = {"enforce_node_allocatable": "pods,system-reserved", "system_reserved_cgroup": "/system.slice"}
    try:
        kubelet.must_set(system_reserved={"pid": cap}, **enforce, **TRIAL)
        kubelet.shell("systemd-run -q --unit=filler bash -c 'for n in {1..70}; do sleep 60 & done; wait'")
        eventually(lambda: int(tasks("current")) >= cap)
        expire(kubelet)
        eventually(lambda: grace(kubelet) != 45)
        assert tasks("max") == "max"
    finally:
        kubelet.shell("systemctl stop filler; systemctl reset-failed", check=False)


def test_a_failed_write_leaves_no_service_behind(kubelet):
    kubelet.shell("mkdir -p /etc/headroom-eviction; cd /etc; mount --bind -o ro headroom-eviction headroom-eviction")
    try:
        kubelet.refuse("write_failed", max_pod_grace_period=45)
    finally:
        kubelet.shell("umount /etc/headroom-eviction; systemctl daemon-reload")
    assert not kubelet.shell(f"systemctl list-units --all --no-legend '{UNDO}*'")
    assert kubelet.must_set(max_pod_grace_period=45)["changed"]


def test_nothing_changes_if_the_undo_service_cannot_be_executed(kubelet):
    kubelet.write(f"/etc/systemd/system/{UNDO}.service.d/50-test.conf", "[Service]\nExecStart=\nExecStart=/no/python\n")
    try:
        assert UNDO in kubelet.refuse("command_failed", max_pod_grace_period=45)
    finally:
        kubelet.shell(f"rm -r /etc/systemd/system/{UNDO}.service.d")
    assert not kubelet.shell(f"systemctl list-units --all --no-legend '{UNDO}*'")
