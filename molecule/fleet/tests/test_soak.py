"""A policy that is valid and still bad is caught on the canary."""

from support.lab import eventually
from support.workloads import containers, failures

HOG = "/bin/busybox dd if=/dev/zero bs=400M count=1 | /bin/busybox sleep 3600"


def test_a_threshold_that_starts_evicting_halts_the_rollout_and_is_taken_back(workers, lab, play, namespace):
    canary, spared = workers[:2]
    canary.must_set(max_pod_grace_period=7)
    before, untouched = (canary.files(), canary.configz()), spared.state()
    available = min(lab.stats(node.name)["node"]["memory"]["availableBytes"] for node in (canary, spared))
    policy = {"soft": {"memory.available": available - 200 * 2**20}, "soft_grace_period": "1s"}
    run = play.start(
        "headroom.eviction.configure",
        {
            "eviction_hosts": [canary.name, spared.name],
            "eviction_policy": {"kubelet": policy, "taints": ["never=applied:NoSchedule"]},
            "eviction_soak": "3m",
            "eviction_rollback": True,
        },
    )
    eventually(lambda: "Watching 1 changed node" in run.output or run.process.poll() is not None)
    assert "memory.available" in canary.configz().get("evictionSoft", {}), run.output
    lab.apply(lab.pod(namespace, "hog", canary.name, HOG))

    assert not run.ok
    assert run.results[-1]["code"] == "soak_failed", run.output
    assert "MemoryPressure" in run.output or f"{namespace}/hog was evicted" in run.output
    assert (canary.files(), canary.configz()) == before
    assert spared.state() == untouched
    assert "never" not in lab.kubectl("get", "nodes", "-o", "jsonpath={..taints}")
    assert "taken back" in "\n".join(run.results[-1]["summary"])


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
