"""The policy that recommend writes covers a daemon of known size, and is applied as it stands."""

import json

import pytest
import yaml
from support.known_daemon import DAEMON, known_daemon
from support.lab import eventually

MI = 2**20
#: The lab's nodes share the host's disk, which may be too full for the kubelet's default thresholds.
DISKS = dict.fromkeys(("nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree"), "1%")


def size(quantity):
    return int(quantity[:-2]) * {"Ki": 2**10, "Mi": MI, "Gi": 2**30}[quantity[-2:]]


@pytest.fixture
def daemon(kubelet):
    with known_daemon(kubelet):
        yield


@pytest.mark.usefixtures("daemon")
def test_the_policy_covers_the_daemon_and_passes_check_and_configure_unedited(kubelet, lab, play, namespace, tmp_path):
    def status():
        return lab.get("nodes", kubelet.name)["status"]

    def must(playbook, *options, **variables):
        run = play.playbook(f"headroom.eviction.{playbook}", {"eviction_hosts": kubelet.name, **variables}, options)
        assert run.ok, run.output

    kubelet.must_set(hard=DISKS)
    allocatable = size(status()["allocatable"]["memory"])
    lab.apply(lab.pod(namespace, "wide", kubelet.name, resources={"requests": {"memory": allocatable - 300 * MI}}))
    eventually(lambda: lab.stats(kubelet.name)["node"]["memory"]["workingSetBytes"] > DAEMON)

    before = kubelet.state()
    asked = {"period": 5, "surge_rate": "20Mi"}
    by_api = play.start_module("eviction_sizing_info", {"nodes": kubelet.name, "pool": "lab", **asked})
    given = {f"recommend_{name}": value for name, value in asked.items()}
    must("recommend", recommend_pool="lab", recommend_report_dir=str(tmp_path), **given)
    assert kubelet.state() == before
    with_host = json.loads((tmp_path / "recommend.json").read_text())["pools"]["lab"]
    for pool, host_read in ((with_host, True), (by_api.results[-1]["pools"]["lab"], False)):
        (usage,) = pool["usage"]
        assert (usage["host_read"], pool["trusted"]) == (host_read, False)
        assert DAEMON <= usage["system_memory"] < DAEMON + 200 * MI
        assert [each["rejected_pods"] for each in pool["comparison"][:2]] == [[f"{namespace}/wide"], []]

    lab.kubectl("-n", namespace, "delete", "pod", "wide")
    policy_file = ("-e", f"@{tmp_path}/lab.yml")
    must("check", *policy_file, check_fail_on="warning")
    must("configure", *policy_file, eviction_soak="2s")

    wanted, running = yaml.safe_load((tmp_path / "lab.yml").read_text())["eviction_policy"], kubelet.configz()
    assert running["evictionHard"] == wanted["kubelet"]["hard"]
    assert running["evictionHard"].items() >= DISKS.items()
    assert size(running["systemReserved"]["memory"]) > DAEMON
    assert size(status()["allocatable"]["memory"]) == with_host["comparison"][0]["allocatable"]["memory"]
