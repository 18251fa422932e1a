"""The history of 30,000 pods and 50,000 events must take at most half of kubectl's time to get them, and 250 MB.

One pod's answer may take a second more than Ansible's own start and `kubectl get events` for that pod together.
A name that may be a workload's is timed too. It has no target, as no selector finds the events of a workload's pods.
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from side_by_side import ROUNDS, measure, playbook, typical
from support.fleet import REPLICAS, Fleet, fleet
from support.lab import Lab

#: A smaller number tries the benchmark itself. The targets are not meant for it, as Ansible's start then dominates.
PODS = int(os.environ.get("BENCH_HISTORY_PODS") or 30_000)
EVENTS, NODES = PODS * 5 // 3, max(PODS // 30, 1)
RATIO, MEGABYTES, SPARE_SECONDS = 0.5, 250, 1.0
#: The events of a pod that started and was evicted. Every tenth is an eviction, which makes a storm of 5,000.
LIFE = (
    "Scheduled",
    "Pulling",
    "Pulled",
    "Created",
    "Started",
    "Unhealthy",
    "Unhealthy",
    "BackOff",
    "Evicted",
    "Killing",
)
EVICTED = (
    "The node was low on resource: memory. Threshold quantity: 100Mi, available: 90000Ki. "
    "Container main was using 900000Ki, request is 256Mi, has larger consumption of memory. "
)
OLD, NEW = "web-6d4cf56db6", "web-7f8b9c5d44"
#: A pod's name, and words of its answer.
ANSWERS = {
    "app-0-6": "was evicted by the kubelet",
    "app-0-7": "is still running",
    f"{OLD}-bbbbb": "was replaced in a rollout",
    f"{OLD}-zzzzz": "none has left a trace",
}
SEARCHES = {"app-1": f"has {REPLICAS} pods running", "nothing-0": "No pod is named"}


def add_event(server: Fleet, number: int) -> None:
    index, step = divmod(number, len(LIFE))
    pod, reason, node = index * 6, LIFE[step], f"node-{index * 6 % NODES:04}"
    name = f"app-{pod // REPLICAS}-{pod}"
    message = EVICTED if reason == "Evicted" else f"{reason}: container main of default/{name} on {node}"
    write_event(server, "Pod", name, reason, message, node, step)


def write_event(server: Fleet, kind: str, name: str, reason: str, message: str, node: str = "", step: int = 0) -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    event = {
        "metadata": {"name": f"{name}.{step}"},
        "involvedObject": {"kind": kind, "namespace": "default", "name": name, "uid": f"gone-{name}"},
        "reason": reason,
        "message": message,
        "source": {"component": "kubelet", "host": node} if node else {"component": "replicaset-controller"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
        "type": "Warning" if reason in ("Unhealthy", "BackOff", "Evicted") else "Normal",
    }
    server.call("POST", "/api/v1/namespaces/default/events", event)


def add_rollout(server: Fleet) -> None:
    """What a Deployment leaves of its old pod: the empty ReplicaSet, and three events."""
    labels = {"pod-template-hash": OLD.rpartition("-")[2]}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "web"}]}}
    spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
    server.call("POST", "/apis/apps/v1/namespaces/default/replicasets", {"metadata": {"name": OLD}, "spec": spec})
    write_event(server, "ReplicaSet", NEW, "SuccessfulCreate", f"Created pod: {NEW}-ccccc")
    write_event(server, "ReplicaSet", OLD, "SuccessfulDelete", f"Deleted pod: {OLD}-bbbbb")
    write_event(server, "Pod", f"{OLD}-bbbbb", "Killing", "Stopping container main", "node-0000")


def spare_seconds(folder: Path, env: dict[str, str], name: str, words: str) -> float:
    """The name comes without its namespace, and there is no inventory."""
    env = {key: value for key, value in env.items() if key != "ANSIBLE_INVENTORY"}
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [{"ansible.builtin.debug": {"msg": name}}]}
    (folder / "start.yml").write_text(json.dumps([play]))
    commands = {
        "explain_pod": ["ansible-playbook", "headroom.eviction.explain", "-e", f"explain_pod={name}"],
        "Ansible's start": ["ansible-playbook", str(folder / "start.yml")],
        "kubectl get events": ["kubectl", "get", "events", "-A", f"--field-selector=involvedObject.name={name}"],
    }
    answer = subprocess.check_output(commands["explain_pod"], env=env, stdin=subprocess.DEVNULL, text=True)
    if words not in answer:
        raise AssertionError(answer)
    rounds = [[measure(command, env) for command in commands.values()] for _round in range(ROUNDS)]
    own, start, peer = costs = [typical(each) for each in zip(*rounds)]
    more = own.seconds - start.seconds - peer.seconds
    print(f"{words:28}", "   ".join(f"{title} {cost}" for title, cost in zip(commands, costs)), f"  {more:+.2f} s")
    return more


def main() -> bool:
    lab, ours, peers = Lab(), [], []
    with tempfile.TemporaryDirectory() as name, fleet(lab, Path(name)) as server:
        server.add_nodes(range(NODES))
        server.add_pods(range(PODS), nodes=NODES)
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(partial(add_event, server), range(EVENTS)))
        add_rollout(server)
        env = {**lab.env, "KUBECONFIG": server.kubeconfig}
        evictions = sum(LIFE[number % len(LIFE)] == "Evicted" for number in range(EVENTS))
        expected = f"result.summary.causes == {{'node_pressure': {evictions}}}"
        command = playbook(Path(name), "eviction_history_info", {}, expected)
        for _round in range(ROUNDS):
            ours.append(measure(command, env))
            peers.append(measure(["kubectl", "get", "pods,events", "-A", "-o", "json"], env))
        is_quick = max(spare_seconds(Path(name), env, *each) for each in ANSWERS.items()) <= SPARE_SECONDS
        for search in SEARCHES.items():
            spare_seconds(Path(name), env, *search)
    own, peer = typical(ours), typical(peers)
    ratio = own.seconds / peer.seconds
    print(
        f"{PODS:,} pods, {EVENTS:,} events, {evictions:,} evictions   history {own}   kubectl get {peer}   {ratio:.2f}x"
    )
    return ratio <= RATIO and own.megabytes <= MEGABYTES and is_quick
