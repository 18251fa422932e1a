"""The whole loop: the defaults let the kernel kill, `explain` says so, and the policy of `recommend` ends that."""

import json

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.quantity import whole_units
from support import drills
from support.drills import MEBIBYTE

pytestmark = pytest.mark.soak
SURGE = {"rate": "20Mi", "max_memory": "2Gi"}


def surge(machine, **options):
    return drills.check(machine.play, machine.name, "surge", **SURGE, **options)


def test_a_surge_is_refused_beside_a_real_pod(machine, namespace):
    machine.lab.apply(machine.lab.pod(namespace, "tenant", machine.name))
    result = surge(machine)
    assert (result["code"], result["verdict"]) == ("workload_at_risk", "not_run"), result
    assert f"{namespace}/tenant" in result["msg"]
    assert drills.leftovers(machine.lab, machine.name) == []


def test_on_the_defaults_the_kernel_kills_and_the_journal_tells_so_afterwards(machine, tmp_path):
    lab, before = machine.lab, machine.kernel_kills()
    result = surge(machine)
    assert (result.get("code"), result["verdict"]) == ("oom_killed", "oom_killed"), result
    assert sum(machine.kernel_kills()) - sum(before) > 1000 * MEBIBYTE
    assert drills.leftovers(lab, machine.name) == []

    hog = next(pod for pod in result["evidence"]["pods"] if pod["role"] == "hog")
    assert lab.get("namespaces", hog["namespace"]) is None
    lab.kubectl("delete", "events", "--wait=false", f"--field-selector=involvedObject.name={machine.name},type=Warning")
    machine.must("explain", explain_report_dir=str(tmp_path))
    endings = json.loads((tmp_path / "explain.json").read_text())["evictions"]
    found = [(each["cause"], each["pod"], each["node"]) for each in endings if each["uid"] == hog["uid"]]
    assert found == [("oom_node", hog["name"], machine.name)], endings


@pytest.fixture(scope="module")
def recommended(machine, tmp_path_factory):
    """Applies what `recommend` writes, once `check` has passed it, and returns its kubelet settings."""
    folder = tmp_path_factory.mktemp("sizing")
    asked = {"recommend_period": 5, "recommend_surge_rate": SURGE["rate"], "recommend_pool": "lab"}
    machine.must("recommend", recommend_report_dir=str(folder), **asked)
    policy = ("-e", f"@{folder}/lab.yml")
    machine.must("check", *policy, check_fail_on="warning")
    with machine.restored():
        machine.must("configure", *policy)
        yield yaml.safe_load((folder / "lab.yml").read_text())["eviction_policy"]["kubelet"]


def test_the_recommended_policy_covers_the_daemon_and_leaves_pods_half(machine, recommended):
    running, status = machine.configz(), machine.status()
    assert running["evictionHard"] == recommended["hard"]
    assert whole_units(running["systemReserved"]["memory"]) > 200 * MEBIBYTE
    assert 0.5 <= whole_units(status["allocatable"]["memory"]) / whole_units(status["capacity"]["memory"]) < 0.8


@pytest.mark.usefixtures("recommended")
def test_on_it_the_kubelet_evicts_before_the_kernel_kills(machine, namespace):
    kills = machine.kernel_kills()
    for _surge in range(3):
        result = surge(machine, namespace=namespace)
        drills.assert_evicted_by_kubelet(machine.lab, result, "low on resource: memory")
        assert (result["staged"], result["findings"]) == (False, [])
    assert machine.kernel_kills() == kills


@pytest.mark.usefixtures("recommended")
def test_on_it_pods_are_held_to_allocatable(machine, namespace):
    result = drills.check(machine.play, machine.name, "allocatable", max_memory="2Gi", namespace=namespace)
    drills.assert_evicted_by_kubelet(machine.lab, result, "low on resource: memory")
    assert result["evidence"]["kubelet_evictions"] == {"allocatableMemory.available": 1}
