"""A policy that is valid and still bad is caught on the canary, and a good one raises no alarm."""

import json

import pytest
from support.lab import eventually
from support.workloads import containers, cordoned, failures, workload

HOG = "/bin/busybox dd if=/dev/zero bs=400M count=1 | /bin/busybox sleep 3600"


@pytest.mark.parametrize(
    "is_cancelled", [False, pytest.param(True, marks=pytest.mark.soak)], ids=["at once", "after a cancelled soak"]
)
def test_a_threshold_that_bites_is_taken_back_and_goes_no_further(workers, lab, play, namespace, is_cancelled):
    canary, spared = workers[:2]
    canary.must_set(max_pod_grace_period=7)
    before, untouched = (canary.files(), canary.configz()), spared.state()
    eventually(lambda: lab.pods_memory(canary.name) < 100 * 2**20, what="an earlier hog has left the figures")
    available = min(lab.stats(node.name)["node"]["memory"]["availableBytes"] for node in (canary, spared))
    policy = {"soft": {"memory.available": available - 200 * 2**20}, "soft_grace_period": "90s"}
    variables = {
        "eviction_hosts": [canary.name, spared.name],
        "eviction_policy": {"kubelet": policy, "taints": ["never=applied:NoSchedule"]},
    }
    run = play.start("headroom.eviction.configure", variables)
    eventually(lambda: "Watching 1 changed node for 2m" in run.output or run.process.poll() is not None)
    assert "memory.available" in canary.configz().get("evictionSoft", {}), run.output
    lab.apply(lab.pod(namespace, "hog", canary.name, HOG))
    if is_cancelled:
        run.kill()
        run = play.start("headroom.eviction.configure", variables)

    assert not run.ok
    assert run.results[-1]["code"] == "soak_failed", run.output
    assert "MemoryPressure" in run.output or f"{namespace}/hog was evicted" in run.output
    assert "It was taken back." in run.output
    lab.kubectl("-n", namespace, "delete", "pod", "hog")
    rerun = play.playbook("headroom.eviction.configure", variables)
    assert rerun.results[-1]["code"] == "rollout_halted", rerun.output
    assert ((canary.files(), canary.configz()), spared.state()) == (before, untouched)
    assert "never" not in lab.kubectl("get", "nodes", "-o", "jsonpath={..taints}")


def test_trouble_that_was_there_before_halts_nothing(workers, lab, play, namespace):
    first, second = workers[:2]
    limits = {"limits": {"memory": "20Mi"}}
    lab.apply(lab.pod(namespace, "leaky", first.name, "exec /bin/busybox dd if=/dev/zero bs=64M count=1", limits))
    lab.start(lab.pod(namespace, "calm", second.name))
    eventually(lambda: "OOMKilled" in str(lab.get("pods", "leaky", namespace)["status"]))
    calm = containers(lab, namespace)["calm"]
    variables = {"eviction_hosts": [first.name, second.name], "kubelet_max_pod_grace_period": 8, "eviction_soak": 6}
    run = play.playbook("headroom.eviction.configure", variables)
    assert run.ok, run.output
    assert "Watching 2 changed nodes for 6s." in run.output
    assert [node.configz()["evictionMaxPodGracePeriod"] for node in (first, second)] == [8, 8]
    assert (containers(lab, namespace)["calm"], failures(lab, namespace)) == (calm, {})


@pytest.mark.soak
def test_ten_default_runs_among_crashing_and_finishing_pods_raise_no_alarm(workers, lab, play, namespace, tmp_path):
    names, sleep = [node.name for node in workers[:2]], "/bin/busybox sleep"
    leak = {
        "script": f"{sleep} 4; exec /bin/busybox dd if=/dev/zero bs=64M count=1",
        "resources": {"limits": {"memory": "20Mi"}},
    }
    finishing = workload(lab, namespace, "batch", script=f"{sleep} 5", restartPolicy="Never")
    job = {"completions": 10_000, "parallelism": 2, "backoffLimit": 1000, "template": finishing["spec"]["template"]}
    lab.kubectl("cordon", *lab.workers[3:])
    lab.apply(
        workload(lab, namespace, "web", replicas=4),
        workload(lab, namespace, "crashing", replicas=3, script=f"{sleep} 3; exit 1"),
        workload(lab, namespace, "leaking", replicas=3, **leak),
        {**finishing, "apiVersion": "batch/v1", "kind": "Job", "spec": job},
    )
    eventually(lambda: "OOMKilled" in json.dumps(lab.items("pods", namespace)))
    (tmp_path / "work.yml").write_text(json.dumps([{"command": "systemctl restart kubelet"}]))
    role = {"role": "headroom.eviction.maintenance", "maintenance_tasks": str(tmp_path / "work.yml")}
    maintenance = [{"hosts": names, "gather_facts": False, "roles": [role]}], {}
    runs = [
        ("headroom.eviction.configure", {"kubelet_hard": "memory.available<150Mi"}),
        maintenance,
        ("headroom.eviction.configure", {"kubelet_kube_reserved": "memory=300Mi"}),
        ("headroom.eviction.drain", {}),
        ("headroom.eviction.drain", {"drain_state": "uncordoned"}),
        ("headroom.eviction.configure", {"kubelet_soft": "memory.available<300Mi", "kubelet_soft_grace_period": 20}),
        maintenance,
        ("headroom.eviction.verify", {"verify_kinds": "api"}),
        ("headroom.eviction.configure", {"taints_list": "retired:NoExecute"}),
        ("headroom.eviction.revert", {}),
    ]
    try:
        for playbook, variables in runs:
            run = play.playbook(playbook, {"eviction_hosts": names, **variables})
            assert run.ok, run.output
    finally:
        lab.kubectl("-n", namespace, "delete", "job", "batch")
    assert (set(cordoned(lab)), lab.items("nodes", labels="headroom.eviction/run")) == (set(lab.workers[3:]), [])
