"""What the guards and the forecasts say of a restart, against what the real kubelet then does."""

import json
from contextlib import contextmanager

from support.lab import eventually
from support.node import CONFIG
from support.workloads import containers, failures, labelled

DISK, WIDGET, GADGET = "example.com/disk", "example.com/widget", "example.com/gadget"


@contextmanager
def advertising(lab, node):
    """Yields a function that sets extended resources on the node, as an operator does by hand."""

    def advertise(amounts):
        patch = json.dumps({"status": {"capacity": amounts, "allocatable": amounts}})
        lab.kubectl("patch", "node", node, "--subresource=status", "--type=merge", "-p", patch)

    try:
        yield advertise
    finally:
        advertise({WIDGET: None, GADGET: None})


def test_pods_that_the_node_has_ceased_to_suit_are_foretold_and_refused(lab, play, kubelet, namespace):
    node = kubelet.name
    terms = {"nodeSelectorTerms": [{"matchExpressions": [{"key": DISK, "operator": "Exists"}]}]}
    shapes = {
        "selector": {"nodeSelector": {DISK: "ssd"}},
        "affinity": {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}},
        "resource-at-zero": {"resources": {"limits": {WIDGET: "1"}}},
        "resource-unlisted": {"resources": {"limits": {GADGET: "1"}}},
        "relabelled": {},
        "plain": {},
    }
    with advertising(lab, node) as advertise:
        advertise({WIDGET: "1", GADGET: "1"})
        with labelled(lab, node, DISK, "ssd"):
            lab.start(*(lab.pod(namespace, name, node, **shape) for name, shape in shapes.items()))
        advertise({WIDGET: "0", GADGET: None})
        lab.kubectl("-n", namespace, "label", "pod", "relabelled", "kubernetes.io/os=windows")
        before = containers(lab, namespace)

        message = kubelet.refuse("extended_resource_shortage", check=True, max_pod_grace_period=7)
        assert "allow: [extended_resource_shortage, node_affinity_mismatch, os_mismatch]" in message
        assert kubelet.refuse("extended_resource_shortage", max_pod_grace_period=7) == message
        assert (containers(lab, namespace), failures(lab, namespace)) == (before, {})

        (verdict,) = play.module("eviction_forecast_info", {"nodes": node, "restart": True})["verdicts"]
        info = kubelet.info()
        assert (info["next_restart"]["rejected"], info["next_restart"]["guards"]) == (
            verdict["rejected"],
            verdict["guards"],
        )
        assert all(guard in info["findings"] and guard["message"] in message for guard in verdict["guards"])

        kubelet.restart()
        foretold = {each["pod"].removeprefix(f"{namespace}/"): each["reason"] for each in verdict["rejected"]}
        assert foretold.keys() == {"selector", "affinity", "resource-at-zero", "relabelled"}
        eventually(lambda: failures(lab, namespace) == foretold, what=foretold)
        assert containers(lab, namespace) == {name: before[name] for name in ("resource-unlisted", "plain")}


def test_a_deferred_resize_does_not_stand_in_the_way_but_a_lack_of_pids_does(lab, kubelet, namespace):
    node = kubelet.name
    room = int(lab.get("nodes", node)["status"]["allocatable"]["memory"].removesuffix("Ki")) // 1024
    lab.start(
        *(lab.pod(namespace, name, node, resources={"requests": {"memory": "1Gi"}}) for name in ("grows", "stays"))
    )
    larger = {"spec": {"containers": [{"name": "main", "resources": {"requests": {"memory": f"{room - 100}Mi"}}}]}}
    lab.kubectl("-n", namespace, "patch", "pod", "grows", "--subresource=resize", "-p", json.dumps(larger))
    eventually(
        lambda: any(
            each.get("reason") == "Deferred" for each in lab.get("pods", "grows", namespace)["status"]["conditions"]
        )
    )
    before, process = containers(lab, namespace), kubelet.pid()

    most = lab.stats(node)["node"]["rlimit"]["maxpid"]
    message = kubelet.refuse("allocatable_below_usage", system_reserved={"pid": most - 2})
    assert f"leave the pods 2 of the node's {most} process IDs" in message
    assert f"{namespace}/grows" in message

    kubelet.must_set(system_reserved={"pid": most - 200})
    assert kubelet.pid() != process
    assert kubelet.shell("cat $(find /sys/fs/cgroup -path '*/kubepods.slice/pids.max' | head -1)").strip() == "200"
    assert (containers(lab, namespace), failures(lab, namespace)) == (before, {})


def test_a_kubelet_that_is_said_not_to_start_does_not(kubelet):
    kubelet.write(CONFIG, kubelet.read(CONFIG) + "enableSystemLogQuery: true\n")
    kubelet.refuse("feature_gate_missing", max_pod_grace_period=7, allow=["unapplied_changes"])
    assert not kubelet.info()["next_restart"]["starts"]
    kubelet.shell("systemctl restart kubelet")
    eventually(
        lambda: "NodeLogQuery feature gate is required" in kubelet.shell("journalctl -u kubelet -n 30 --no-pager")
    )
