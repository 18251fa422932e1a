"""Playbook check over 2,000 hosts in 5 pools must take under 15 CPU seconds."""

from __future__ import annotations

import json
import statistics
import tempfile
from pathlib import Path

from side_by_side import ROUNDS, cpu_seconds

POOLS, HOSTS_A_POOL, MOST_SECONDS = 5, 400, 15


def write_inventory(folder: Path) -> None:
    """Each host has a size of its own, one of three, as an inventory from the cluster gives it."""
    inventory = {}
    (folder / "group_vars").mkdir()
    for pool in range(POOLS):
        sizes = ({"cpu": 4 << host % 3, "memory": f"{16 << host % 3}Gi", "pods": 110} for host in range(HOSTS_A_POOL))
        hosts = {f"node-{pool}-{host}": {"eviction_capacity": size} for host, size in enumerate(sizes)}
        inventory[f"pool_{pool}"] = {"hosts": hosts, "vars": {"eviction_kubelet_version": "v1.34.3"}}
        kubelet = {"hard": {"memory.available": f"{500 + pool}Mi"}, "kube_reserved": "gke"}
        policy = {"kubelet": kubelet, "taints": [f"pool={pool}:NoSchedule"]}
        (folder / f"group_vars/pool_{pool}.yml").write_text(json.dumps({"eviction_policy": policy}))
    (folder / "hosts.json").write_text(json.dumps(inventory))


def checked(folder: Path) -> float:
    command = ["ansible-playbook", "-i", "hosts.json", "headroom.eviction.check", "-e", "check_report_dir=."]
    seconds = cpu_seconds(command, cwd=folder)
    if json.loads((folder / "check.json").read_text())["summary"]["hosts"]["ok"] != POOLS * HOSTS_A_POOL:
        raise RuntimeError("The check did not pass every host.")
    return seconds


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        write_inventory(Path(name))
        seconds = statistics.median(checked(Path(name)) for _round in range(ROUNDS))
    print(f"check   {seconds:5.1f} CPU seconds")
    return seconds < MOST_SECONDS
