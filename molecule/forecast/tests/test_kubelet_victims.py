"""Forecasts of the kubelet's choices against the real kubelet."""

import pytest
from kubernetes.utils import parse_quantity
from support.lab import eventually
from support.node import Node
from support.workloads import failures

MI = 2**20


@pytest.fixture
def node(lab, play):
    name = lab.workers[0]
    yield name
    assert not play.module("kubelet_eviction", {"state": "absent"}, host=name)["failed"]
    eventually(lambda: "taints" not in lab.get("nodes", name)["spec"])


def memory(lab, node, field):
    return int(parse_quantity(lab.get("nodes", node)["status"][field]["memory"]))


def holding(lab, namespace, node, name, mebibytes, request, **spec):
    """A pod whose working set is a file in shared memory."""
    script = f"/bin/busybox dd if=/dev/zero of=/dev/shm/held bs=1M count={mebibytes}; exec /bin/busybox sleep 3600"
    resources = {"requests": {"memory": f"{request}Mi"}}
    return lab.pod(namespace, name, node, script, resources, terminationGracePeriodSeconds=1, **spec)


@pytest.fixture
def priority_class(lab, namespace):
    lab.kubectl("create", "priorityclass", namespace, "--value=1000")
    yield namespace
    lab.kubectl("delete", "priorityclass", namespace)


def test_pods_are_evicted_for_memory_in_the_forecast_order(lab, play, node, namespace, priority_class):
    # Neither name, size nor priority alone gives the order: it takes all three of the kubelet's steps.
    sizes = {
        "a-within-request": (60, 200),
        # Within its request only if the sidecar's adds to it, as it does from 1.34. Otherwise it would go second.
        "ab-with-sidecar": (50, 30),
        "b-important": (50, 5),
        "c-large-but-close": (55, 45),
        "d-far-over": (35, 5),
    }
    (idle,) = lab.pod(namespace, "", node, resources={"requests": {"memory": "30Mi"}})["spec"]["containers"]
    extras = {
        "b-important": {"priorityClassName": priority_class},
        "ab-with-sidecar": {"initContainers": [{**idle, "name": "sidecar", "restartPolicy": "Always"}]},
    }
    lab.start(*(holding(lab, namespace, node, name, *size, **extras.get(name, {})) for name, size in sizes.items()))

    def measured():
        stats = {pod["podRef"]["name"]: pod.get("memory", {}) for pod in lab.stats(node)["pods"]}
        return all(
            stats.get(name, {}).get("workingSetBytes", 0) >= size * MI for name, (size, _request) in sizes.items()
        )

    eventually(measured)
    (entry,) = play.module("eviction_forecast_info", {"nodes": node, "signal": "memory.available"})["victim_order"]
    forecast = [pod["pod"].split("/")[1] for pod in entry["pods"] if pod["pod"].startswith(namespace)]
    assert forecast == sorted(sizes, reverse=True)

    unreachable = {"soft": "memory.available<99.99%", "soft_grace_period": "1s", "max_pod_grace_period": 1}
    applied = play.module("kubelet_eviction", {**unreachable, "allow": ["already_breached"]}, host=node)
    assert not applied["failed"], applied

    def evictions():
        events = lab.items("events", namespace, fields="reason=Evicted")
        # An event's name ends in the nanosecond of its making.
        ordered = sorted(events, key=lambda event: int(event["metadata"]["name"].rpartition(".")[2], 16))
        names = list(dict.fromkeys(event["involvedObject"]["name"] for event in ordered))
        return names if len(names) == len(sizes) else None

    assert eventually(evictions, 180) == forecast


def test_the_forecast_allocatable_and_rejected_pod_come_true(lab, play, node, namespace):
    capacity = memory(lab, node, "capacity") // MI
    for name, request in (("z-oldest", 600), ("too-big", 600), ("small", 100)):
        lab.start(lab.pod(namespace, name, node, resources={"requests": {"memory": f"{request}Mi"}}))
        created = lab.get("pods", name, namespace)["metadata"]["creationTimestamp"]
        eventually(lambda created=created: lab.shell(node, "date -u +%FT%TZ").strip() > created)
    settings = {"system_reserved": {"memory": f"{capacity - 1100}Mi"}, "hard": {"memory.available": "100Mi"}}
    (verdict,) = play.module("eviction_forecast_info", {"nodes": node, "kubelet": settings})["verdicts"]
    assert [(each["pod"], each["reason"]) for each in verdict["rejected"]] == [(f"{namespace}/too-big", "OutOfmemory")]

    applied = play.module("kubelet_eviction", {**settings, "allow": ["allocatable_below_requests"]}, host=node)
    assert not applied["failed"], applied
    eventually(lambda: memory(lab, node, "allocatable") == verdict["allocatable"]["memory"])
    lost = {each["pod"].split("/")[1]: each["reason"] for each in applied["lost_pods"]}
    assert lost in ({}, {"too-big": "OutOfmemory"})
    if not lost:  # The kubelet admitted its pods before it had published its new allocatable. The next one cannot.
        Node(lab, play, node).restart()
    assert eventually(lambda: failures(lab, namespace)) == {"too-big": "OutOfmemory"}
