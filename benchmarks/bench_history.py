"""The history of 30,000 pods and 50,000 events must take at most half of kubectl's time to get them, and 250 MB.

One pod's answer may take a second more than Ansible's own start and `kubectl get events` for that pod together.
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


def one_pod(folder: Path, env: dict[str, str]) -> bool:
    """The pod is named without its namespace, and there is no inventory."""
    env = {name: value for name, value in env.items() if name != "ANSIBLE_INVENTORY"}
    pod = "app-0-6"
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [{"ansible.builtin.debug": {"msg": pod}}]}
    (folder / "start.yml").write_text(json.dumps([play]))
    commands = {
        "explain_pod": ["ansible-playbook", "headroom.eviction.explain", "-e", f"explain_pod={pod}"],
        "Ansible's start": ["ansible-playbook", str(folder / "start.yml")],
        "kubectl get events": ["kubectl", "get", "events", "-A", f"--field-selector=involvedObject.name={pod}"],
    }
    answer = subprocess.check_output(commands["explain_pod"], env=env, stdin=subprocess.DEVNULL, text=True)
    if "was evicted by the kubelet" not in answer:
        raise AssertionError(answer)
    rounds = [[measure(command, env) for command in commands.values()] for _round in range(ROUNDS)]
    own, start, peer = costs = [typical(each) for each in zip(*rounds)]
    more = own.seconds - start.seconds - peer.seconds
    print("   ".join(f"{name} {cost}" for name, cost in zip(commands, costs)), f"  {more:+.2f} s")
    return more <= SPARE_SECONDS


def main() -> bool:
    lab, ours, peers = Lab(), [], []
    with tempfile.TemporaryDirectory() as name, fleet(lab, Path(name)) as server:
        server.add_nodes(range(NODES))
        server.add_pods(range(PODS), nodes=NODES)
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(partial(add_event, server), range(EVENTS)))
        env = {**lab.env, "KUBECONFIG": server.kubeconfig}
        evictions = sum(LIFE[number % len(LIFE)] == "Evicted" for number in range(EVENTS))
        expected = f"result.summary.causes == {{'node_pressure': {evictions}}}"
        command = playbook(Path(name), "eviction_history_info", {}, expected)
        for _round in range(ROUNDS):
            ours.append(measure(command, env))
            peers.append(measure(["kubectl", "get", "pods,events", "-A", "-o", "json"], env))
        is_quick = one_pod(Path(name), env)
    own, peer = typical(ours), typical(peers)
    ratio = own.seconds / peer.seconds
    print(
        f"{PODS:,} pods, {EVENTS:,} events, {evictions:,} evictions   history {own}   kubectl get {peer}   {ratio:.2f}x"
    )
    return ratio <= RATIO and own.megabytes <= MEGABYTES and is_quick
