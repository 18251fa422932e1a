"""Whatever interrupts a change, the node ends Ready on wholly old or wholly new settings with its pods running."""

import json
from datetime import datetime, timezone

import pytest
from support.lab import eventually
from support.node import DROP_IN, JOURNAL, TEST_UNIT_FILE

OLD, NEW = ("200Mi", 20), ("300Mi", 30)
CHANGE = {"hard": {"memory.available": "300Mi"}, "max_pod_grace_period": 30, "max_concurrent_restarts": 0}


@pytest.fixture(scope="module")
def tenant(lab):
    """Returns how the container of a pod on the node is doing."""
    with lab.namespace() as namespace:
        lab.start(lab.pod(namespace, "tenant", lab.workers[0]))
        yield lambda: lab.get("pods", "tenant", namespace)["status"]["containerStatuses"][0]


@pytest.fixture
def undisturbed(tenant):
    before = tenant()["containerID"]
    yield
    assert (tenant()["containerID"], list(tenant()["state"])) == (before, ["running"])


def settings(kubelet):
    running = kubelet.configz()
    return running["evictionHard"]["memory.available"], running["evictionMaxPodGracePeriod"]


def findings(kubelet):
    return {each["code"]: each["message"] for each in kubelet.info()["findings"]}


def ends_on_old_settings(kubelet, files):
    eventually(kubelet.is_settled, 120)
    kubelet.await_ready()
    assert (settings(kubelet), kubelet.files()) == (OLD, files)


def rerun_converges(kubelet):
    assert kubelet.must_set(**CHANGE)["changed"]
    assert settings(kubelet) == NEW


def start_held(kubelet, stage, **options):
    run = kubelet.start_held(stage, **CHANGE, **options)
    assert "300Mi" in kubelet.read(DROP_IN)
    return run


@pytest.fixture
def gated(kubelet):
    with kubelet.gated():
        yield kubelet


def test_a_config_that_the_kubelet_rejects_is_rolled_back(kubelet, undisturbed):
    files = kubelet.files()
    result = kubelet.set(
        enforce_node_allocatable=["pods", "kube-reserved"],
        kube_reserved={"memory": "100Mi"},
        kube_reserved_cgroup="/absent.slice",
        allow=["cgroup_missing"],
        **CHANGE,
    )
    assert (result["failed"], result["code"], result["rolled_back"]) == (True, "kubelet_failed", True), result
    assert "Failed to start ContainerManager" in result["msg"]
    assert result["recovered"]
    ends_on_old_settings(kubelet, files)


def test_a_kubelet_that_runs_with_other_values_is_rolled_back(kubelet, undisturbed):
    kubelet.write(TEST_UNIT_FILE, f"[Service]\nExecStartPre=/bin/sed -i s/300Mi/250Mi/ {DROP_IN}\n")
    files = kubelet.files()
    result = kubelet.set(**CHANGE)
    assert (result["code"], result["rolled_back"]) == ("configz_mismatch", True), result
    assert "250Mi" in result["msg"]
    ends_on_old_settings(kubelet, files)


@pytest.mark.parametrize(
    "stage",
    [
        pytest.param("stop", id="after_the_write"),
        pytest.param("start-pre", id="in_the_restart", marks=pytest.mark.soak),
    ],
)
def test_a_killed_controller_whose_connection_takes_the_module_with_it(gated, undisturbed, stage):
    files = gated.files()
    start_held(gated, stage).kill()
    holder = gated.shell("grep -w $(stat -c %i /run/headroom-eviction/kubelet.lock) /proc/locks").split()[4]
    gated.shell(f"kill -KILL {int(holder)}; rm /run/hold-*")
    ends_on_old_settings(gated, files)
    rerun_converges(gated)


@pytest.mark.soak
def test_a_controller_killed_before_the_confirmation(gated, undisturbed):
    files = gated.files()
    start_held(gated, "start-pre", timeout=15).kill()
    gated.release()
    eventually(lambda: settings(gated) == NEW)
    ends_on_old_settings(gated, files)
    rerun_converges(gated)


def test_two_runs_on_one_node_take_turns(gated, undisturbed):
    first = start_held(gated, "stop")
    second = gated.play.start_module("kubelet_eviction", {"minimum_reclaim": "memory.available=1Mi"}, gated.name)
    eventually(lambda: len(gated.shell("pgrep -fx /usr/bin/python3").split()) == 2, what="both are on the node")
    assert "Reclaim" not in gated.read(DROP_IN)
    gated.release()
    assert (first.ok, second.ok) == (True, True), first.output + second.output
    assert settings(gated) == NEW
    assert gated.configz()["evictionMinimumReclaim"] == {"memory.available": "1Mi"}


def test_a_trial_ends_unaided(kubelet, undisturbed):
    files = kubelet.files()
    assert kubelet.must_set(revert_after=3, **CHANGE)["verified"] == "api"
    ends_on_old_settings(kubelet, files)


def test_a_rerun_wakes_an_undo_service_that_someone_stopped_and_ending_a_trial_waits_its_turn(kubelet, lab, namespace):
    assert "allocatable shrinks" not in " ".join(kubelet.must_set(revert_after=600, **CHANGE)["warnings"])
    kubelet.shell("systemctl stop headroom-eviction-undo-kubelet")
    assert "undo_stopped" in findings(kubelet)
    assert not kubelet.pid("headroom-eviction-undo-kubelet")
    assert kubelet.must_set(revert_after=600, **CHANGE)["trial_seconds_left"] > 0
    assert kubelet.pid("headroom-eviction-undo-kubelet")

    now = f"{datetime.now(timezone.utc):%FT%T.%fZ}"
    held = {"holderIdentity": "rival/1", "leaseDurationSeconds": 600, "renewTime": now}
    metadata = {"name": "headroom-eviction-restart-0", "namespace": namespace}
    lab.apply({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": held})
    limit = {"max_concurrent_restarts": 1, "lease_namespace": namespace, "queue_timeout": 1}
    assert "held for rival" in kubelet.refuse("no_restart_slot", state="no_trial", **limit)
    assert settings(kubelet) == NEW


@pytest.mark.parametrize(
    "folder", ["/var/lib/headroom-eviction", pytest.param("/etc/headroom-eviction", marks=pytest.mark.soak)]
)
def test_a_full_disk_loses_nothing(kubelet, undisturbed, folder):
    """The folder moves to a small filesystem of its own: the node's real disk is the host's."""
    fill = f"cat /dev/zero > {folder}/filler 2>/dev/null || true"
    files = kubelet.files()
    kubelet.shell(
        f"mkdir -p {folder}; tar -C {folder} -cf /tmp/held.tar .; mount -t tmpfs -o size=256k small {folder}; "
        f"tar -C {folder} -xf /tmp/held.tar; {fill}"
    )
    try:
        assert "Nothing was changed" in kubelet.refuse("disk_full", **CHANGE)
        kubelet.shell(f"rm {folder}/filler")
        kubelet.must_set(revert_after=600, **CHANGE)
        assert settings(kubelet) == NEW
        kubelet.shell(fill)
        kubelet.must_set(state="no_trial")
        kubelet.shell(f"rm {folder}/filler")
        ends_on_old_settings(kubelet, files)
    finally:
        kubelet.shell(f"umount --lazy {folder}")


def test_a_reboot_in_the_middle_of_a_change(gated, lab, tenant):
    files = gated.files()
    run = start_held(gated, "start-pre")
    assert json.loads(gated.read(JOURNAL))["format"] == 1
    lab.run(lab.engine, "restart", "--time=0", gated.name)
    assert run.results[-1]["code"] == "connection_lost"
    ends_on_old_settings(gated, files)
    assert "the node restarted before it was final" in gated.shell("journalctl -u 'headroom-eviction-undo-*'")
    eventually(lambda: tenant()["restartCount"] and tenant()["ready"])
    rerun_converges(gated)
