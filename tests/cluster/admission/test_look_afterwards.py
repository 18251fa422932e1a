"""After a restart, the task names the pods that it cost, and no others."""

import itertools
import time

import pytest
from support.lab import eventually
from support.stand_in import standing_in
from support.workloads import await_ready, containers, failures, labelled, uids, workload

DISK = "example.com/disk"
SLEEP = "/bin/busybox sleep"


def lost(result):
    assert (result["failed"], result.get("code")) == (True, "pods_lost"), result
    assert all(each["pod"] in result["msg"] for each in result["lost_pods"])
    return {each["pod"].partition("/")[2]: each["reason"] for each in result["lost_pods"]}


def test_losses_that_no_guard_could_foresee_fail_the_task_by_name(lab, kubelet, namespace):
    """The label goes and a container is killed while the kubelet is down, after the guards have passed."""
    node, wants = kubelet.name, {"nodeSelector": {DISK: "ssd"}}
    with kubelet.gated():
        with labelled(lab, node, DISK, "ssd"):
            lab.apply(workload(lab, namespace, "db", "StatefulSet", **wants))
            lab.start(
                lab.pod(namespace, "bare", node, **wants),
                *(lab.pod(namespace, name, node) for name in ("killed", "deleted", "kept")),
            )
            await_ready(lab, namespace, 5)
            before, first = containers(lab, namespace), uids(lab, namespace)["db-0"]
            run = kubelet.start_held("start-pre", max_pod_grace_period=7)
        kubelet.shell(f"ctr -n k8s.io task kill -s KILL {before['killed'].removeprefix('containerd://')}")
        lab.kubectl("-n", namespace, "delete", "pod", "deleted", "--wait=false")
    result = run.results[-1]
    try:
        assert lost(result) == {"bare": "NodeAffinity", "db-0": "NodeAffinity", "killed": "Error"}
        eventually(lambda: failures(lab, namespace) == {"bare": "NodeAffinity"})
        eventually(lambda: uids(lab, namespace).get("db-0") != first, what="its controller has deleted the pod")
        eventually(lambda: containers(lab, namespace)["killed"] != before["killed"])
        assert containers(lab, namespace)["kept"] == before["kept"]
    finally:
        lab.kubectl("-n", namespace, "delete", "statefulset", "db")


def test_a_loss_fails_the_task_even_if_its_guard_was_lifted(lab, kubelet, namespace):
    with labelled(lab, kubelet.name, DISK, "ssd"):
        lab.start(lab.pod(namespace, "picky", kubelet.name, nodeSelector={DISK: "ssd"}))
    result = kubelet.set(max_pod_grace_period=7, allow=["node_affinity_mismatch"])
    assert lost(result) == eventually(lambda: failures(lab, namespace)) == {"picky": "NodeAffinity"}


def churn(lab, namespace, node):
    """Return a step that starts one short-lived pod of each kind in turn, and deletes the oldest."""
    sidecar = {**lab.pod(namespace, "", node)["spec"]["containers"][0], "name": "sidecar", "restartPolicy": "Always"}
    kinds = (
        ("finishes", f"{SLEEP} 4", {"restartPolicy": "Never"}),
        ("fails", f"{SLEEP} 4; exit 3", {"restartPolicy": "Never"}),
        ("crashes", f"{SLEEP} 4; exit 1", {}),
        ("is-deleted", f"{SLEEP} 3600", {"terminationGracePeriodSeconds": 2}),
        ("has-a-sidecar", f"{SLEEP} 3", {"restartPolicy": "Never", "initContainers": [sidecar]}),
        ("retries", f"{SLEEP} 3; exit 1", {"restartPolicy": "OnFailure"}),
        ("runs-out-of-time", f"{SLEEP} 3600", {"restartPolicy": "Never", "activeDeadlineSeconds": 5}),
        ("fails-its-probe", f"{SLEEP} 3600", {}),
    )
    numbers, started = itertools.count(), []

    def step():
        number = next(numbers)
        kind, script, spec = kinds[number % len(kinds)]
        pod = lab.pod(namespace, f"{kind}-{number}", node, script, **spec)
        if kind == "fails-its-probe":
            probe = {"tcpSocket": {"port": 9}, "initialDelaySeconds": 3, "periodSeconds": 1, "failureThreshold": 1}
            pod["spec"]["containers"][0]["livenessProbe"] = probe
        lab.apply(pod)
        started.append(pod["metadata"]["name"])
        if len(started) > len(kinds):
            lab.kubectl("-n", namespace, "delete", "pod", started[-len(kinds) - 1], "--wait=false")
        if kind == "is-deleted":
            lab.kubectl("-n", namespace, "rollout", "restart", "deployment/rolling")
            lab.kubectl("-n", namespace, "scale", "deployment/rolling", f"--replicas={1 + number // len(kinds) % 2}")
        time.sleep(1.5)

    return step, started


@pytest.mark.parametrize("changes", [3, pytest.param(20, marks=pytest.mark.soak)])
def test_pods_that_come_and_go_by_themselves_raise_no_alarm(lab, kubelet, namespace, changes):
    node = kubelet.name
    lab.start(lab.pod(namespace, "steady", node))
    lab.apply(
        workload(lab, namespace, "rolling", nodeName=node),
        lab.pod(namespace, "crash-loop", node, f"{SLEEP} 5; exit 1"),
    )
    steady, processes = containers(lab, namespace)["steady"], {kubelet.pid()}
    step, started = churn(lab, namespace, node)
    with standing_in(step):
        eventually(lambda: len(started) > 2)
        for change in range(changes):
            assert not kubelet.must_set(max_pod_grace_period=10 + change)["warnings"]
            processes.add(kubelet.pid())
    assert len(processes) == changes + 1
    assert containers(lab, namespace)["steady"] == steady
    assert set(failures(lab, namespace).values()) <= {"DeadlineExceeded"}
    assert lab.get("pods", "crash-loop", namespace)["status"]["containerStatuses"][0]["restartCount"]
    print(f"{changes} changes beside {len(started)} short-lived pods")
