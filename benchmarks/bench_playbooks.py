"""Beside a play of one task, configure and audit may take the same CPU time at 500 hosts, and verify 3 times that."""

from __future__ import annotations

import json
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from side_by_side import ROUNDS, cpu_seconds, measure
from support.fleet import fleet
from support.lab import Lab

SIZES = (50, 500)
#: The arguments of each playbook, and its limit. {turn} makes each run of configure write every Node.
RUNS = {
    "configure": (["-e", "eviction_policy='taints: pool={turn}:NoSchedule'"], 1.0),
    "audit": (["-e", "audit_read_hosts=false audit_fail_on=never"], 1.0),
    "verify": (["--check", "-e", "verify_kinds=api verify_scope=all"], 3.0),
}
UNCHANGED_TARGET = 2.5


def one_task(folder: Path, hosts: str, module: str) -> str:
    path = folder / f"{module}.yml"
    path.write_text(json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": [{module: {}}]}]))
    return str(path)


def median(arguments: Sequence[str], env: Mapping[str, str]) -> float:
    commands = (["ansible-playbook", *(each.format(turn=turn) for each in arguments)] for turn in range(ROUNDS))
    return statistics.median(cpu_seconds(command, env) for command in commands)


def on_many_nodes(lab: Lab, folder: Path) -> bool:
    with fleet(lab, folder) as server:
        env = {**lab.env, "KUBECONFIG": server.kubeconfig, "K8S_AUTH_KUBECONFIG": server.kubeconfig}
        env["ANSIBLE_INVENTORY"], loaded = str(folder / "hosts.json"), 0
        for size in SIZES:
            server.add_nodes(range(loaded, size))
            loaded, met = size, True
            hosts = dict.fromkeys(node["metadata"]["name"] for node in server.nodes())
            (folder / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
            debug = median([one_task(folder, "all", "debug")], env)
            print(f"{size:4} hosts   debug     {debug:5.1f} s")
            for name, (arguments, target) in RUNS.items():
                own = median([f"headroom.eviction.{name}", *arguments], env)
                print(f"{size:4} hosts   {name:9} {own:5.1f} s   {own / debug:.2f}x", flush=True)
                met &= own <= target * debug
            if not all(node["spec"].get("taints") for node in server.nodes()):
                raise RuntimeError("configure did not taint every Node.")
    return met


def on_unchanged_kubelets(lab: Lab, folder: Path) -> bool:
    """In wall-clock time, as the work on a node is done by no child of this process."""
    scope = ["-e", "eviction_hosts=workers eviction_batch_size=100%"]
    configure = ["ansible-playbook", "headroom.eviction.configure", *scope, "-e", "kubelet_hard=memory.available<200Mi"]
    commands = (["ansible-playbook", one_task(folder, "workers", "ping")], configure)
    try:
        measure(configure, lab.env)
        turns = [[measure(command, lab.env).seconds for command in commands] for _turn in range(ROUNDS)]
    finally:
        measure(["ansible-playbook", "headroom.eviction.revert", *scope], lab.env)
    ping, own = map(statistics.median, zip(*turns))
    print(f"{len(lab.workers):4} workers  ping {ping:5.1f} s   configure, unchanged {own:5.1f} s   {own / ping:.2f}x")
    return bool(own <= UNCHANGED_TARGET * ping)


def main() -> bool:
    lab = Lab()
    with tempfile.TemporaryDirectory() as name:
        return on_unchanged_kubelets(lab, Path(name)) & on_many_nodes(lab, Path(name))
