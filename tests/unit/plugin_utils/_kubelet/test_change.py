"""A change on a simulated node: what the task says when it goes wrong, and what it leaves."""

import json

import pytest
from support.changed_node import GRACE, JOURNAL, TRIAL, ChangedNode
from support.simulation.faults import Fault
from support.simulation.images import CONFIG

UNDO_UNIT = "headroom-eviction-undo-kubelet"
RECORD = "/var/lib/headroom-eviction/kubelet.record.json"


@pytest.fixture
def node():
    with ChangedNode.booted() as node:
        yield node


def lose_label_in_the_restart(node):
    """A cause of loss that no guard can foresee."""
    node.label("disk", "ssd")
    node.create_pod("picky", nodeSelector={"disk": "ssd"})
    node.machine.refuses = lambda config: node.label("disk", None)


def test_a_lost_pod_fails_the_task_by_name_and_the_change_stays(node):
    lose_label_in_the_restart(node)
    result = node.set(**GRACE)
    assert (result["code"], result["changed"], result["rolled_back"]) == ("pods_lost", True, False)
    assert "default/picky" in result["msg"]
    assert (node.grace(), node.read(JOURNAL)) == (45, None)


def test_a_loss_that_was_accepted_is_a_warning(node):
    node.create_pod("large", {"requests": {"memory": "8Gi"}})
    result = node.must_set(system_reserved={"memory": "20Gi"}, allow=["allocatable_below_requests"])
    assert [each["pod"] for each in result["lost_pods"]] == ["default/large"]
    lose_label_in_the_restart(node)
    assert "default/picky" in " ".join(node.must_set(**GRACE, allow=["pods_lost"])["warnings"])


def test_without_cluster_access_a_restart_has_to_be_allowed_and_says_that_the_pods_were_not_looked_at(node):
    assert "kubeconfig" in node.refuse("pods_unchecked", **GRACE, cluster_access=False)
    result = node.must_set(**GRACE, cluster_access=False, allow="pods_unchecked")
    assert "pods were not looked at" in " ".join(result["warnings"])
    assert not node.must_set(**GRACE, cluster_access=False)["changed"]


@pytest.mark.parametrize("loses_pod", [False, True])
def test_the_pods_are_looked_at_after_a_rollback(node, loses_pod):
    files = node.files()
    node.label("disk", "ssd")
    node.create_pod("picky", nodeSelector={"disk": "ssd"})

    def refuses(config):
        node.label("disk", None if loses_pod else "ssd")
        return "no such luck" if config.get("evictionMaxPodGracePeriod") else None

    node.machine.refuses = refuses
    result = node.set(**GRACE)
    assert (result["code"], result["rolled_back"], result["recovered"]) == ("kubelet_failed", True, True)
    assert "no such luck" in result["msg"]
    assert (result["changed"], "default/picky" in result["msg"]) == (loses_pod, loses_pod)
    assert (node.files(), node.undo_is_active()) == (files, False)


def test_a_rollback_does_not_restart_a_working_kubelet_at_the_cost_of_a_pod(node):
    node.must_set(system_reserved={"memory": "20Gi"})

    def report(*given, original=node.machine.cluster.report):
        original(*given)
        node.machine.cluster.node["status"]["allocatable"]["cpu"] = "1"  # so that verification fails
        node.machine.clock.after(1, lambda: node.machine.cluster.create_pod("large", {"requests": {"memory": "8Gi"}}))

    node.machine.cluster.report = report
    result = node.set(system_reserved={"memory": "1Gi"}, timeout=5)
    assert (result["code"], result["recovered"], result["changed"]) == ("allocatable_mismatch", False, True)
    assert "would kill default/large" in result["msg"]
    assert node.phases() == {"large": "Running"}
    assert "undo_unfinished" in node.findings()


def test_a_kubelet_that_fails_on_the_previous_files_too_is_a_change(node):
    node.machine.refuses = lambda config: "broken for good"
    result = node.set(**GRACE)
    assert (result["rolled_back"], result["recovered"], result["changed"]) == (True, False, True)


@pytest.mark.parametrize(("kind", "code"), [("disk_full", "disk_full"), ("io_error", "write_failed")])
@pytest.mark.parametrize("at", [1, 3, 5, 7, 9])
def test_a_failed_write_leaves_nothing_behind(node, kind, code, at):
    files = node.files()
    assert node.set_with(Fault(kind, at), **GRACE)["code"] == code
    node.systemctl("daemon-reload")
    assert (node.files(), node.undo_is_active(), node.grace()) == (files, False, 0)


@pytest.mark.parametrize("at", [13, 15, 18, 21])
def test_absent_clears_away_what_a_run_left_that_was_killed_while_arming(node, at):
    files = node.files()
    assert node.set_with(Fault("hangup", at), **GRACE) is None
    node.sleep(10)
    assert not node.must_set(state="absent")["restarted"]
    assert node.files() == files


def test_a_kubelet_without_configz_is_verified_by_its_node(node):
    node.write(CONFIG, node.read(CONFIG) + "enableDebuggingHandlers: false\n")
    node.sleep(1)
    node.restart_kubelet()
    node.sleep(100)
    assert (node.must_set(**GRACE)["verified"], node.grace()) == ("api", 45)


def test_a_confirmation_that_comes_too_late_fails_the_task(node):
    files, answer = node.files(), node.machine.cluster.answer

    def slowly(method, url, body):
        if url.endswith("/configz") and node.read(JOURNAL):
            reply = answer(method, url, body)
            node.write("/run/headroom-eviction/kubelet.timer", None)
            node.sleep(8)
            return reply
        return answer(method, url, body)

    node.machine.cluster.answer = slowly
    result = node.set(**GRACE)
    assert (result["code"], result["rolled_back"], node.files(), node.grace()) == ("undone_by_node", True, files, 0)


def test_the_guards_judge_the_node_as_it_is_after_the_wait_for_a_slot(node):
    cluster = node.machine.cluster
    spec = {"holderIdentity": "rival/1", "renewTime": "2999-01-01T00:00:00.000000Z", "leaseDurationSeconds": 5}
    cluster.leases["headroom-eviction-restart-0"] = {"metadata": {"name": "a", "resourceVersion": "1"}, "spec": spec}
    node.label("disk", "ssd")
    node.create_pod("picky", nodeSelector={"disk": "ssd"})
    node.machine.clock.after(3, lambda: node.label("disk", None))
    node.refuse("node_affinity_mismatch", **GRACE, max_concurrent_restarts=1)
    assert not cluster.leases


def test_a_trial_refuses_other_changes_and_is_kept_by_repeating_it(node):
    node.must_set(**TRIAL)
    process = node.kubelet().pid
    node.refuse("trial_in_progress", max_pod_grace_period=5)
    assert not node.must_set(**TRIAL)["changed"]
    assert node.must_set(**GRACE)["changed"]
    node.sleep(100)
    assert (node.kubelet().pid, node.grace(), node.undo_is_active()) == (process, 45, False)


def test_reading_reports_a_stopped_undo_service_and_only_a_real_run_acts(node):
    files = node.files()
    node.must_set(**TRIAL)
    node.systemctl("stop", UNDO_UNIT)
    assert "undo_stopped" in node.findings()
    assert node.must_set(**TRIAL, check=True)["changed"]
    assert not node.undo_is_active()
    assert node.must_set(**TRIAL)["changed"]
    assert node.undo_is_active()

    node.systemctl("stop", UNDO_UNIT)
    node.sleep(100)
    overdue = node.state()
    assert "trial_overdue" in node.findings()
    assert node.must_set(state="no_trial", check=True)["restarted"]
    node.sleep(10)
    assert (node.state(), node.undo_is_active()) == (overdue, False)
    assert node.must_set(state="no_trial")["restarted"]
    assert (node.files(), node.grace()) == (files, 0)


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}'])
def test_a_damaged_journal_is_named_and_its_remedy_works(node, text):
    files = node.files()
    node.must_set(**TRIAL)
    node.write(JOURNAL, text)
    assert f"{JOURNAL} is damaged" in node.refuse("damaged_record", state="absent")
    node.write(JOURNAL, None)
    node.must_set(state="absent")
    assert node.files() == files


@pytest.mark.parametrize("key", ["format", "method", "path", "settings", "before", "after", "replaced"])
def test_a_record_that_lacks_a_key_is_named(node, key):
    node.must_set(**GRACE, write_to="config_file")
    node.write(
        RECORD, json.dumps({name: value for name, value in json.loads(node.read(RECORD)).items() if name != key})
    )
    assert f"{RECORD} cannot be read. Delete it" in node.refuse("damaged_record", state="absent")
    assert "Period: 45" in node.read(CONFIG)


def test_a_config_map_that_is_gone_is_refused_and_shown_until_it_is_back(node):
    node.create_pod_with_config_map("web")
    node.machine.cluster.config_maps.clear()
    assert "default/web (ConfigMap web is gone)" in node.refuse("volume_unavailable", **GRACE)
    assert "default/web" in node.findings()["volume_unavailable"]
    node.machine.cluster.config_maps.add("web")
    assert node.must_set(**GRACE)["lost_pods"] == []


def test_a_config_map_that_goes_during_the_restart_fails_the_task(node):
    node.create_pod_with_config_map("web")
    node.machine.refuses = lambda config: node.machine.cluster.config_maps.clear()
    result = node.set(**GRACE, timeout=5)
    assert [(each["pod"], each["reason"]) for each in result["lost_pods"]] == [("default/web", "FailedMount")]
    assert (result["code"], result["changed"]) == ("pods_lost", True)


def test_a_host_path_that_is_gone_is_refused(node):
    node.write("/etc/agent.conf", "")
    node.create_pod("agent", volumes=[{"name": "own", "hostPath": {"path": "/etc/agent.conf", "type": "File"}}])
    assert node.must_set(**GRACE, check=True)["changed"]
    node.write("/etc/agent.conf", None)
    assert "default/agent (/etc/agent.conf on the node" in node.refuse("volume_unavailable", **GRACE)


@pytest.mark.parametrize("left_as", [("inactive", "dead"), ("failed", "failed")])
def test_a_kubelet_that_someone_stopped_is_started_only_if_that_is_allowed(node, left_as):
    node.systemctl("stop", "kubelet")
    node.machine.systemd.unit("kubelet").state = left_as
    files = node.files()
    assert node.set(**GRACE)["code"] == "kubelet_stopped"
    assert (node.machine.kubelet, node.files()) == (None, files)
    node.must_set(**GRACE, allow="kubelet_stopped")
    assert node.grace() == 45


@pytest.mark.parametrize("gave_up", [False, True])
def test_a_crash_loop_is_repaired(node, gave_up):
    node.write(CONFIG, node.read(CONFIG) + "evictionSoft: {memory.available: 1Gi}\n")
    node.restart_kubelet()
    node.sleep(5)
    if gave_up:  # As at its start limit.
        node.systemctl("stop", "kubelet")
        node.machine.systemd.unit("kubelet").state = "failed", "failed"
    assert node.must_set(soft_grace_period={"memory.available": "1m"})["restarted"]
    assert node.kubelet()


def test_a_trial_that_expires_does_not_start_a_kubelet_that_someone_stopped(node):
    files = node.files()
    node.must_set(**TRIAL)
    node.systemctl("stop", "kubelet")
    node.sleep(70)
    assert (node.machine.kubelet, node.files()) == (None, files)


def test_no_change_is_made_without_a_running_undo_service(node):
    node.machine.denies_python = True
    assert UNDO_UNIT in node.refuse("command_failed", **GRACE)
    assert not node.undo_is_active()


@pytest.mark.parametrize("has_pods", [False, True])
def test_a_node_that_cannot_read_its_pods_restarts_alone_only_if_it_has_none(node, has_pods):
    if has_pods:
        node.create_pod("web")
    node.must_set(**TRIAL)
    node.machine.cut_off = True
    node.sleep(80)
    assert node.grace() == (45 if has_pods else 0)
    assert ("cannot read its pods" in node.findings().get("undo_unfinished", "")) == has_pods


def test_a_rollback_that_the_controller_has_judged_needs_no_look_by_the_node(node):
    node.create_pod("web")
    node.machine.cut_off = True
    node.machine.refuses = lambda config: config.update(evictionMaxPodGracePeriod=0)
    result = node.set(**GRACE)
    assert (result["code"], result["recovered"]) == ("configz_mismatch", True)
