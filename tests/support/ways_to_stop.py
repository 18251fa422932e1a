"""Stops a few dozen pods of one worker, each in a way chosen at random, and more on a Node that is then deleted.

Karpenter and the cluster autoscaler are stand-ins: the event that their source writes, and a real eviction.
"""

import json
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType
from typing import NamedTuple

from support.fleet import ready_status
from support.lab import eventually, is_ready
from support.terminations import BOX, SLEEP
from support.workloads import tolerate, workload

TAINT, SEAT = "example.com/history", "example.com/seat"
#: Keeps a deleted pod in the API, as a long grace period would.
FINALIZER = "example.com/history"
#: /dev/shm outlives a container, so that only its first run goes wrong.
ONCE = f"[ -e /dev/shm/ran ] && : >/dev/shm/well && {SLEEP}; : >/dev/shm/ran"
PROBE = {"exec": {"command": [BOX, "test", "-e", "/dev/shm/well"]}, "periodSeconds": 2, "failureThreshold": 2}
# containerd can miss the kill if the container ends in the same instant.
GREEDY = f"{BOX} sleep 2; {BOX} dd if=/dev/zero of=/dev/null bs=64M count=1; {BOX} sleep 3; exit 137"
NEVER = {"restartPolicy": "Never"}


class Way(NamedTuple):
    """What the history has to say, the pod that it takes, and an event that its evictor writes first."""

    cause: str
    by: str | None = None
    script: str = SLEEP
    container: Mapping = MappingProxyType({})
    spec: Mapping = MappingProxyType({})
    event: tuple = ()


WAYS = {
    "deleted": Way("unknown"),
    "kubectl-drain": Way("unknown"),
    "stranger": Way("unknown", "acme-reaper", event=("acme-reaper", "Reaped", "It cost too much")),
    "held": Way("api"),
    "karpenter": Way("autoscaler", "karpenter", event=("karpenter", "Evicted", "Evicted pod: Underutilized")),
    "autoscaler": Way(
        "autoscaler",
        "cluster-autoscaler",
        event=("cluster-autoscaler", "ScaleDown", "deleting pod for node scale down"),
    ),
    "our-drain": Way("api", "headroom.eviction"),
    "our-taint": Way("taint", "headroom.eviction", spec={"tolerations": []}),
    "unhealthy": Way("liveness", "kubelet", f"{ONCE}; {SLEEP}", {"livenessProbe": PROBE}),
    "unhealthy-job": Way("liveness", "kubelet", SLEEP, {"livenessProbe": PROBE}, NEVER),
    "crashing": Way("crash", None, f"{ONCE}; exit 3"),
    "finishing": Way("finished", None, "true", spec=NEVER),
    "limited": Way("oom_limit", "kernel", GREEDY, {"resources": {"limits": {"memory": "32Mi"}}}, NEVER),
    "too-big": Way("admission", "kubelet", container={"resources": {"requests": {"cpu": "1000"}}}),
}
#: These run until something is done to them.
LASTING = ("deleted", "kubectl-drain", "stranger", "held", "karpenter", "autoscaler", "our-drain", "our-taint")
#: The cause and the evictor of the other pods, by the start of their names.
OTHERS = {
    "rolled": ("rollout", "replicaset-controller"),
    "shrunk": ("scale_down", "replicaset-controller"),
    "db": ("unknown", None),
    "lowly": ("preemption", "default-scheduler"),
    "early": ("taint", "taint-eviction-controller"),
    "lost": ("node_removed", "pod-garbage-collector"),
}


def at_random(lab, play, namespace, node, chance, number):
    """Every way is taken at least once. Return the way of each pod, by its name."""
    ways = [*WAYS, *chance.choices(list(WAYS), k=number - len(WAYS))]
    chance.shuffle(ways)
    chosen = {f"p{index}": way for index, way in enumerate(ways)}
    lab.apply(*(_pod(lab, namespace, name, node, way) for name, way in chosen.items()))
    with ThreadPoolExecutor() as pool:
        others = [pool.submit(way, lab, namespace, node) for way in (_by_controllers, _by_preemption)]
        lasting = {name for name, way in chosen.items() if way in LASTING}
        eventually(
            lambda: lasting <= {pod["metadata"]["name"] for pod in lab.items("pods", namespace) if is_ready(pod)}
        )
        for name, way in chosen.items():
            if way == "deleted":
                lab.kubectl("-n", namespace, "delete", "pod", name, "--wait=false")
            elif way == "held" or WAYS[way].event:
                _evict(lab, namespace, name, *WAYS[way].event)
        for other in others:
            other.result()
    drain = {"nodes": node, "namespaces": namespace, "pod_selectors": "way=our-drain", "allow": "unmanaged_pods"}
    for module, options in (
        ("pod_evict", {**drain, "cordon": False}),
        ("node_taint", {"nodes": node, "taints": f"{TAINT}:NoExecute", "wait": True}),
    ):
        result = play.module(module, options)
        assert not result["failed"], result
    lab.kubectl("drain", node, "--force", "--pod-selector=way=kubectl-drain")
    return chosen


def release(lab, namespace):
    """Let the pods go that the finalizer holds."""
    for pod in lab.items("pods", namespace, labels="way=held"):
        patch = '{"metadata": {"finalizers": null}}'
        lab.kubectl("-n", namespace, "patch", "pod", pod["metadata"]["name"], "--type=merge", "-p", patch)


def with_their_node(lab, namespace):
    """The Node has the namespace's name and no kubelet. A taint takes `early`, and `lost` goes with the Node."""
    size, closed = {"cpu": "1", "memory": "1Gi", "pods": "9"}, {"key": SEAT, "effect": "NoSchedule"}
    metadata = {"name": namespace, "labels": {SEAT: namespace}}
    status = {"capacity": size, **ready_status()}
    lab.apply(
        {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"taints": [closed]}, "status": status}
    )
    try:
        spec = {"early": [{"operator": "Exists", "effect": "NoSchedule"}], "lost": [{"operator": "Exists"}]}
        selector = {"nodeSelector": {SEAT: namespace}}
        lab.apply(*(lab.pod(namespace, name, "", tolerations=each, **selector) for name, each in spec.items()))
        eventually(lambda: len(lab.items("pods", namespace, fields=f"spec.nodeName={namespace}")) == 2)
        lab.kubectl("taint", "node", namespace, f"{TAINT}:NoExecute")
        eventually(lambda: lab.get("pods", "early", namespace) is None)
        # The controller tells of the removal only of a Node that it has registered.
        eventually(
            lambda: lab.items("events", "default", fields=f"involvedObject.name={namespace},reason=RegisteredNode")
        )
    finally:
        lab.kubectl("delete", "node", namespace)
    eventually(lambda: lab.get("pods", "lost", namespace) is None, 120)


def _spec(**more):
    return {"tolerations": [tolerate(TAINT)], "terminationGracePeriodSeconds": 1, **more}


def _pod(lab, namespace, name, node, way):
    pod = lab.pod(namespace, name, node, WAYS[way].script, labels={"way": way}, **_spec(**WAYS[way].spec))
    pod["spec"]["containers"][0] |= WAYS[way].container
    pod["metadata"]["finalizers"] = [FINALIZER] * (way == "held")
    return pod


def _evict(lab, namespace, name, component=None, reason=None, message=None):
    root = f"/api/v1/namespaces/{namespace}"
    if component:
        about = {"kind": "Pod", "namespace": namespace, "name": name}
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        event = {
            "metadata": {"name": f"{name}.evictor"},
            "involvedObject": {**about, "uid": lab.get("pods", name, namespace)["metadata"]["uid"]},
            "source": {"component": component},
            "reason": reason,
            "message": message,
            "lastTimestamp": now,
        }
        lab.kubectl("create", "--raw", f"{root}/events", "-f", "-", stdin=json.dumps(event))
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    lab.kubectl("create", "--raw", f"{root}/pods/{name}/eviction", "-f", "-", stdin=json.dumps(eviction))


def _by_controllers(lab, namespace, node):
    """A StatefulSet may also delete the pod that someone else has deleted, which does not make that ordinary."""
    spec = _spec(nodeName=node)
    shrunk, stateful = (workload(lab, namespace, name, **spec) for name in ("shrunk", "db"))
    lab.apply(workload(lab, namespace, "rolled", **spec), shrunk, stateful | {"kind": "StatefulSet"})
    for name in ("deployment/rolled", "deployment/shrunk", "statefulset/db"):
        lab.kubectl("-n", namespace, "rollout", "status", name)
    lab.kubectl("-n", namespace, "scale", "deployment/shrunk", "--replicas=0")
    lab.kubectl("-n", namespace, "delete", "pod", "db-0", "--wait=false")
    for command in ("restart", "status"):
        lab.kubectl("-n", namespace, "rollout", command, "deployment/rolled")


def _by_preemption(lab, namespace, node):
    """The node has one seat, which the scheduler takes from one pod for another."""

    def seats(number):
        patch = json.dumps({"status": {"capacity": {SEAT: number}, "allocatable": {SEAT: number}}})
        lab.kubectl("patch", "node", node, "--subresource=status", "--type=merge", "-p", patch)

    def seated(name, **spec):
        spec = _spec(nodeSelector={"kubernetes.io/hostname": node}, **spec)
        return lab.pod(namespace, name, "", resources={"limits": {SEAT: "1"}}, **spec)

    seats("1")
    try:
        lab.start(seated("lowly"))
        lab.start(seated("important", priorityClassName=namespace))
    finally:
        seats(None)
