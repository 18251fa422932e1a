"""Whole runs on the simulated node in which the kubelet, the disk, the controller or the power fails."""

import itertools

import pytest
from support.simulation.faults import Fault
from support.simulation.sequence import Sequence
from support.simulation.simulated_node import SimulatedNode
from support.simulation.steps import Step

GRACE = "evictionMaxPodGracePeriod"


def test_a_kubelet_that_exits_after_it_has_answered_is_rolled_back(node):
    files, before = node.files(), node.kubelet().configz
    node.machine.refuses = lambda config: GRACE in config and "the plugin objects"
    result = node.set(max_pod_grace_period=30)
    assert (result["code"], result["rolled_back"], result["recovered"]) == ("kubelet_failed", True, True)
    assert "the plugin objects" in result["msg"]
    assert (node.files(), node.kubelet().configz, node.undo_is_active()) == (files, before, False)


def test_a_kubelet_that_fails_on_the_previous_files_too_is_not_called_recovered(node):
    node.machine.refuses = lambda config: "the runtime is gone"
    result = node.set(max_pod_grace_period=30)
    assert (result["code"], result["rolled_back"], result["recovered"]) == ("kubelet_failed", True, False)


def test_a_kubelet_that_is_slower_than_the_timeout_is_called_recovered_once_it_is_up(node):
    node.machine.slow_start = 20
    result = node.set(max_pod_grace_period=30, timeout=5)
    assert (result["code"], result["rolled_back"], result["recovered"]) == ("kubelet_failed", True, True)
    assert GRACE not in node.kubelet().configz


def test_a_kubelet_that_ignores_the_setting_is_rolled_back(node):
    files = node.files()
    node.machine.refuses = lambda config: config.pop(GRACE, None) and None
    result = node.set(max_pod_grace_period=30)
    assert (result["code"], result["rolled_back"], node.files()) == ("configz_mismatch", True, files)


def test_a_pod_that_no_guard_could_save_fails_the_task_by_name(node):
    node.label("disk", "ssd")
    node.create_pod("picky", nodeSelector={"disk": "ssd"})
    node.machine.refuses = lambda config: node.label("disk", None)
    result = node.set(max_pod_grace_period=30)
    assert (result["code"], result["changed"]) == ("pods_lost", True)
    assert "default/picky" in result["msg"]


def test_the_slot_of_a_killed_controller_comes_free(node):
    assert node.run("kubelet_eviction", {"max_pod_grace_period": 30}, fault=Fault("killed", 2)) is None
    assert node.machine.cluster.leases
    node.refuse("no_restart_slot", max_pod_grace_period=30, max_concurrent_restarts=1, queue_timeout=5)
    assert node.must_set(max_pod_grace_period=30, max_concurrent_restarts=1)["restarted"]
    assert not node.machine.cluster.leases


@pytest.mark.parametrize("write_to", ["drop_in", "config_file"])
def test_a_reboot_ends_a_trial(node, write_to):
    files, before = node.files(), node.kubelet().configz
    node.must_set(max_pod_grace_period=30, revert_after="1h", write_to=write_to)
    node.machine.boot()
    node.sleep(5)
    assert (node.files(), node.kubelet().configz, node.undo_is_active()) == (files, before, False)


def test_reading_reports_an_overdue_trial_and_leaves_ending_it_to_a_change(node):
    files = node.files()
    node.must_set(max_pod_grace_period=30, revert_after=20)
    node.machine.systemd.systemctl("stop", "headroom-eviction-undo-kubelet")
    node.sleep(60)
    overdue = node.state()
    assert "trial_overdue" in [each["code"] for each in node.info()["findings"]]
    assert node.must_set(check=True, state="no_trial")["changed"]
    node.sleep(10)
    assert node.state() == overdue
    node.must_set(state="no_trial")
    assert (node.files(), GRACE in node.kubelet().configz) == (files, False)


def test_a_change_starts_an_undo_service_that_was_stopped(node):
    files = node.files()
    node.must_set(max_pod_grace_period=30, revert_after=60)
    node.machine.systemd.systemctl("stop", "headroom-eviction-undo-kubelet")
    node.must_set(max_pod_grace_period=30, revert_after=60)
    node.sleep(70)
    assert (node.files(), GRACE in node.kubelet().configz) == (files, False)


def tasks(write_to):
    """By name, what comes first and the options of the task that fails."""
    one, other = ({"max_pod_grace_period": seconds, "write_to": write_to} for seconds in (20, 45))
    return {
        "first change": ([], one),
        "second change": ([Step("apply", {"options": one})], other),
        "absent": ([Step("apply", {"options": one})], {"state": "absent"}),
        "end of a trial": ([Step("trial", {"options": one})], {"state": "no_trial"}),
        "absent in a trial": (
            [Step("apply", {"options": one}), Step("trial", {"options": other})],
            {"state": "absent"},
        ),
    }


@pytest.mark.soak
@pytest.mark.parametrize("write_to", ["drop_in", "config_file"])
@pytest.mark.parametrize("task", tasks(None))
@pytest.mark.parametrize("kind", ["disk_full", "io_error", "hangup", "killed"])
def test_a_fault_at_any_point_leaves_the_old_state_or_the_new(kind, task, write_to):
    earlier, options = tasks(write_to)[task]
    for point in itertools.count(1):
        with SimulatedNode.booted() as node:
            sequence = Sequence(node)
            for step in earlier:
                sequence.take(step)
            print(f"The fault comes at point {point}.")
            sequence.take(Step("killed", {"options": options, "fault": Fault(kind, point)}))
            if not node.machine.injector.has_struck:
                break
            sequence.run([])
    assert point > 1
