"""The end of a trial on a simulated node, with a controller and without one."""

import json

import pytest
from support.changed_node import GRACE, JOURNAL, TRIAL, ChangedNode
from support.simulation.faults import Fault
from support.simulation.images import BINARY, CONFIG, FLAGS

LARGE = {"requests": {"memory": "8Gi"}}
SWAP = "Filename\tType\tSize\tUsed\tPriority\n/swap\tfile\t1\t0\t-2\n"
EDITS = {
    "a bad flag": (FLAGS, lambda text: text.replace('="', '="--no-such-flag=1 '), None),
    "a setting": (CONFIG, lambda text: text + "cpuManagerPolicy: static\n", CONFIG),
    "a removed setting": (CONFIG, lambda text: text.replace("cgroupDriver: systemd\n", ""), CONFIG),
    "a variable": ("/etc/default/kubelet", lambda text: "GOMAXPROCS=1\n", None),
    "the binary": (BINARY, lambda text: "v1.34.10\n", BINARY),
    "swap": ("/proc/swaps", lambda text: SWAP, "Swap is on"),
}


@pytest.fixture
def node():
    with ChangedNode.booted() as node:
        yield node


def with_room_on_trial(node):
    node.must_set(system_reserved={"memory": "20Gi"})
    node.must_set(system_reserved={"memory": "1Gi"}, revert_after=60)
    node.create_pod("large", LARGE)


def test_absent_goes_straight_from_the_trial_to_the_nodes_own_settings(node):
    files = node.files()
    with_room_on_trial(node)
    assert "default/large" in node.refuse("allocatable_below_requests", state="no_trial", check=True)
    before, foreseen = node.state(), node.must_set(state="absent", check=True)
    assert node.state() == before
    started = []
    node.machine.refuses = lambda config: started.append(config.get("systemReserved"))
    done = node.must_set(state="absent")
    assert (
        done["changes"]
        == foreseen["changes"]
        == [{"setting": "systemReserved[memory]", "before": "1Gi", "after": None}]
    )
    assert done["files"] == foreseen["files"]
    assert (len(started), any(started), node.phases(), node.files()) == (1, False, {"large": "Running"}, files)


def test_if_the_way_back_fails_the_trial_goes_on_and_then_ends(node):
    files = node.files()
    node.must_set(**TRIAL)
    node.machine.refuses = lambda config: None if config.get("evictionMaxPodGracePeriod") else "not now"
    result = node.set(state="no_trial")
    assert (result["code"], result["recovered"], node.grace()) == ("kubelet_failed", True, 45)
    assert 0 < node.must_set(**TRIAL)["trial_seconds_left"] < 60
    node.machine.refuses = lambda config: None
    node.sleep(60)
    assert (node.files(), node.grace()) == (files, 0)


def test_a_trial_ends_on_a_full_disk(node):
    files = node.files()
    node.must_set(**TRIAL)
    assert node.set_with(Fault("disk_full", 1), state="no_trial")["verified"] == "api"
    assert (node.files(), node.grace()) == (files, 0)


@pytest.mark.parametrize("at", [4, 12, 20, 28, 36])
def test_a_reboot_amid_the_end_of_a_trial_brings_back_the_settings_under_it(node, at):
    node.must_set(max_pod_grace_period=10)
    files = node.files()
    node.must_set(**TRIAL)
    assert node.set_with(Fault("hangup", at), state="absent") is None
    node.machine.boot()
    node.sleep(5)
    assert (node.files(), node.grace()) == (files, 10)


@pytest.mark.parametrize("at", range(12, 19))
def test_a_trial_still_ends_if_the_task_to_end_it_is_killed_while_arming(node, at):
    files = node.files()
    node.must_set(**TRIAL)
    assert node.set_with(Fault("hangup", at), state="no_trial") is None
    node.sleep(70)
    assert (node.files(), node.grace()) == (files, 0)


@pytest.mark.parametrize("write_to", ["drop_in", "config_file"])
@pytest.mark.parametrize(("path", "edit", "named"), EDITS.values(), ids=EDITS)
def test_neither_way_back_restarts_into_what_others_have_changed(node, write_to, path, edit, named):
    files = node.files()
    node.must_set(**TRIAL, write_to=write_to)
    process, original = node.kubelet().pid, files.get(path, (None, node.read(path)))[1]
    node.write(path, edit(node.read(path)))
    assert node.set(state="no_trial")["failed"]
    node.sleep(70)
    assert (node.kubelet().pid, node.grace(), node.undo_is_active()) == (process, 45, False)
    assert node.read(path) == edit(original)
    assert (named or "others' changes") in node.findings()["undo_unfinished"]
    assert node.set(state="absent")["failed"]

    node.write(path, original)
    assert node.must_set(state="no_trial")["restarted"]
    assert (node.files(), node.grace()) == (files, 0)


@pytest.mark.parametrize("ending", ["expiry", "reboot", "no_trial", "absent"])
def test_our_value_goes_and_their_comment_stays(node, ending):
    original = node.read(CONFIG)
    node.must_set(**TRIAL, hard={"memory.available": "1Gi"}, write_to="config_file")
    node.write(CONFIG, node.read(CONFIG) + "# why\n")
    if ending == "reboot":
        node.machine.boot()
    elif ending != "expiry":
        node.must_set(state=ending)
    node.sleep(70 if ending == "expiry" else 5)
    assert (node.read(CONFIG), node.grace()) == (original + "# why\n", 0)
    assert not [path for path in node.files() if "headroom" in path]


def test_an_edit_that_the_kubelet_has_been_restarted_on_holds_nothing_back(node):
    node.must_set(**TRIAL)
    node.write(CONFIG, node.read(CONFIG) + "kubeAPIBurst: 120\n")
    node.sleep(1)
    node.restart_kubelet()
    node.sleep(70)
    assert (node.grace(), node.kubelet().configz["kubeAPIBurst"]) == (0, 120)


@pytest.mark.parametrize(("value", "said"), [("70", "never read"), ("95", "would not start")])
def test_a_trial_that_overrode_an_unread_edit_does_not_expire_into_it(node, value, said):
    node.write(CONFIG, node.read(CONFIG) + f"imageGCLowThresholdPercent: {value}\n")
    node.must_set(image_gc_low_threshold=60, revert_after=60)
    node.sleep(70)
    assert node.kubelet().configz["imageGCLowThresholdPercent"] == 60
    assert said in node.findings()["undo_unfinished"]


@pytest.mark.parametrize("state", ["no_trial", "absent"])
def test_a_journal_of_the_first_release_is_ended_around_their_comment(node, state):
    """That release stored no contents, so the previous file is its hard link, and the new one is in the record."""
    original = node.read(CONFIG)
    node.must_set(**TRIAL, write_to="config_file")
    entry = {
        key: value for key, value in json.loads(node.read(JOURNAL)).items() if key not in ("conditions", "baseline")
    }
    del entry["service"]["log_file"]
    kept = ("path", "before", "after", "force", "volatile")
    node.write(JOURNAL, json.dumps({**entry, "files": [{key: each[key] for key in kept} for each in entry["files"]]}))
    node.write(CONFIG, node.read(CONFIG) + "# why\n")
    node.must_set(state=state)
    assert (node.read(CONFIG), node.grace()) == (original + "# why\n", 0)
    assert not [path for path in node.files() if "headroom" in path]


def test_a_line_that_both_have_edited_is_left_for_the_controller(node):
    node.write(CONFIG, node.read(CONFIG) + "kubeReserved: {cpu: 100m}\n")
    node.restart_kubelet()
    node.sleep(5)
    node.must_set(kube_reserved={"memory": "1Gi"}, revert_after=60, write_to="config_file")
    node.write(CONFIG, node.read(CONFIG).replace("100m", "200m"))
    node.machine.boot()
    node.sleep(5)
    assert CONFIG in node.findings()["undo_unfinished"]
    node.must_set(state="no_trial")
    assert node.read(CONFIG).endswith("kubeReserved: {cpu: 200m}\n")
    assert node.kubelet().configz["kubeReserved"] == {"cpu": "200m"}


@pytest.mark.parametrize(
    ("task", "reserved"),
    [({"state": "absent"}, None), (GRACE, {"memory": "20Gi"}), (TRIAL, {"memory": "20Gi"})],
    ids=["absent", "another change", "another trial"],
)
def test_a_pod_in_the_extra_room_outlives_the_expiry_and_any_task_converges_from_there(node, task, reserved):
    with_room_on_trial(node)
    node.sleep(70)
    assert node.phases() == {"large": "Running"}
    node.refuse("allocatable_below_requests", **GRACE)
    node.refuse("unverified_shrink", **GRACE, cluster_access=False)
    node.delete_pod("large")
    assert node.must_set(**task)["restarted"]
    node.sleep(70)
    assert node.kubelet().configz.get("systemReserved") == reserved
    assert ("undo_unfinished" in node.findings(), node.read(JOURNAL)) == (False, None)


def test_someone_elses_restart_finishes_the_undo_and_absent_clears_its_note(node):
    files = node.files()
    node.must_set(**TRIAL)
    node.write(CONFIG, node.read(CONFIG) + "kubeAPIBurst: 120\n")
    node.sleep(70)
    node.restart_kubelet()
    node.sleep(5)
    assert "undo_unfinished" not in node.findings()
    assert not node.must_set(state="absent")["restarted"]
    assert node.files().keys() == files.keys()


def test_the_limit_of_a_trial_goes_even_where_its_kubelet_stays(node):
    enforce = {"enforce_node_allocatable": "pods,system-reserved", "system_reserved_cgroup": "/system.slice"}
    node.must_set(system_reserved={"pid": 500}, **enforce, revert_after=60)
    assert node.read("/sys/fs/cgroup/system.slice/pids.max").strip() == "500"
    node.write("/proc/swaps", SWAP)
    node.sleep(70)
    assert node.read("/sys/fs/cgroup/system.slice/pids.max").strip() == "max"
