"""The forecast's order of victims, against the order in which the real kubelet evicts."""

import pytest
from support.lab import eventually

MI = 2**20


def pod(lab, name, script, requests=None, **spec):
    """It exits with 0 when it is asked to stop."""
    script = f"trap 'exit 0' TERM; {script}; /bin/busybox sleep 3600 & wait"
    return lab.pod("", name, "", script, {"requests": requests or {}}, terminationGracePeriodSeconds=5, **spec)


@pytest.fixture
def important(worker):
    """The part of a pod's spec that gives it a high priority."""
    name = worker.namespace
    worker.deploy(
        {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": 9}
    )
    return {"priorityClassName": name}


def forecast(worker, play, signal, least, measured):
    """`measured` takes a pod's stats, and has to reach the pod's entry in `least` first."""

    def all_measured():
        stats = {pod["podRef"]["name"]: pod for pod in worker.lab.stats(worker.name)["pods"]}
        return all(name in stats and measured(stats[name]) >= amount for name, amount in least.items())

    eventually(all_measured)
    (entry,) = play.module("eviction_forecast_info", {"nodes": worker.name, "signal": signal})["victim_order"]
    return [pod["pod"].partition("/")[2] for pod in entry["pods"] if pod["pod"].startswith(f"{worker.namespace}/")]


def assert_evicted(went, order, words):
    assert (went.order, went.ranking, went.survivors) == (order, order, [])
    assert {(each.cause, each.killed) for each in went} == {("node_pressure", False)}
    assert all(f"low on resource: {words}" in each.message for each in went)
    assert "Succeeded" in {each.phase for each in went}


def test_memory_ranks_by_request_then_priority_then_excess(lab, play, worker, important):
    # Neither name, size nor priority alone gives the order: it takes all three of the kubelet's steps.
    sizes = {
        "d-far-over": (35, 5),
        "c-large-but-close": (55, 45),
        "b-important": (50, 5),
        # Within its request only if the sidecar's adds to it, as it does from 1.34. Otherwise it would go second.
        "ab-with-sidecar": (50, 30),
        "a-within-request": (60, 200),
    }
    (idle,) = pod(lab, "", "true", {"memory": "30Mi"})["spec"]["containers"]
    sidecar = {"initContainers": [{**idle, "name": "sidecar", "restartPolicy": "Always"}]}
    extras = {"b-important": important, "ab-with-sidecar": sidecar}
    script = "/bin/busybox dd if=/dev/zero of=/dev/shm/held bs=1M count={}"
    worker.deploy(
        *(
            pod(lab, name, script.format(size), {"memory": f"{request}Mi"}, **extras.get(name, {}))
            for name, (size, request) in sizes.items()
        )
    )
    least = {name: size * MI for name, (size, _request) in sizes.items()}

    def used(stats):
        return stats.get("memory", {}).get("workingSetBytes", 0)

    order = forecast(worker, play, "memory.available", least, used)
    assert order == list(sizes)
    assert_evicted(worker.pressure("memory"), order, "memory")


def test_processes_rank_by_priority_and_then_by_number(lab, play, worker, important):
    counts = {"many": 12, "few": 2, "important": 18}
    script = "for i in $(/bin/busybox seq {}); do /bin/busybox sleep 3600 & done"
    extras = {"important": important}
    worker.deploy(*(pod(lab, name, script.format(count), **extras.get(name, {})) for name, count in counts.items()))

    def processes(stats):
        return stats.get("process_stats", {}).get("process_count", 0)

    order = forecast(worker, play, "pid.available", counts, processes)
    assert order == list(counts)
    assert_evicted(worker.pressure("pid"), order, "pids")


def test_disk_space_ranks_by_request_then_priority_then_excess(lab, play, worker, important):
    sizes = {"far-over": (6, 1), "large-but-close": (11, 9), "important": (10, 1), "within-request": (12, 50)}
    script, extras = "/bin/busybox dd if=/dev/zero of=/held bs=1M count={}", {"important": important}
    # The kubelet never measures a volume that nothing mounts.
    root = {"securityContext": {"runAsUser": 0}, "volumes": [{"name": "unused", "emptyDir": {}}]}
    worker.deploy(
        *(
            pod(lab, name, script.format(size), {"ephemeral-storage": f"{request}Mi"}, **root, **extras.get(name, {}))
            for name, (size, request) in sizes.items()
        )
    )

    def written(stats):
        return sum(each.get("rootfs", {}).get("usedBytes", 0) for each in stats.get("containers") or ())

    order = forecast(worker, play, "nodefs.available", {name: size * MI for name, (size, _) in sizes.items()}, written)
    assert order == list(sizes)
    assert_evicted(worker.pressure("disk"), order, "ephemeral-storage")
