"""The history of 30,000 pods and 50,000 events must take at most half of kubectl's time to get them, and 250 MB."""

from __future__ import annotations

import os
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
RATIO, MEGABYTES = 0.5, 250
#: The events of a pod that started and was evicted. Every tenth is an ending, which makes a storm of 5,000.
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


def add_event(server: Fleet, number: int) -> None:
    index, step = divmod(number, len(LIFE))
    pod, reason, node = index * 6, LIFE[step], f"node-{index * 6 % NODES:04}"
    name, now = f"app-{pod // REPLICAS}-{pod}", time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    event = {
        "metadata": {"name": f"{name}.{step}"},
        "involvedObject": {"kind": "Pod", "namespace": "default", "name": name, "uid": f"gone-{pod}"},
        "reason": reason,
        "message": EVICTED if reason == "Evicted" else f"{reason}: container main of default/{name} on {node}",
        "source": {"component": "kubelet", "host": node},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
        "type": "Warning" if reason in ("Unhealthy", "BackOff", "Evicted") else "Normal",
    }
    server.call("POST", "/api/v1/namespaces/default/events", event)


def main() -> bool:
    lab, ours, peers = Lab(), [], []
    with tempfile.TemporaryDirectory() as name, fleet(lab, Path(name)) as server:
        server.add_nodes(range(NODES))
        server.add_pods(range(PODS), nodes=NODES)
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(partial(add_event, server), range(EVENTS)))
        env = {**lab.env, "KUBECONFIG": server.kubeconfig}
        endings = sum(LIFE[number % len(LIFE)] == "Evicted" for number in range(EVENTS))
        expected = f"result.summary.causes == {{'node_pressure': {endings}}}"
        command = playbook(Path(name), "eviction_history_info", {}, expected)
        for _round in range(ROUNDS):
            ours.append(measure(command, env))
            peers.append(measure(["kubectl", "get", "pods,events", "-A", "-o", "json"], env))
    own, peer = typical(ours), typical(peers)
    ratio = own.seconds / peer.seconds
    print(f"{PODS:,} pods, {EVENTS:,} events, {endings:,} endings   history {own}   kubectl get {peer}   {ratio:.2f}x")
    return ratio <= RATIO and own.megabytes <= MEGABYTES
