"""A forecast must take at most 0.33 times `kubectl get pods -A -o json` at 30,000 pods, and 300 MB at 150,000."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from side_by_side import ROUNDS, Cost, measure, playbook, typical
from support.fleet import fleet
from support.lab import Lab

#: kubectl is left out above the size at which it is compared, where it would take about 8 GB.
COMPARED, LARGEST = 30_000, 150_000
PODS_PER_NODE = 30
RATIO, MEGABYTES = 0.33, 300


def costs(lab: Lab, sizes: Sequence[int], realistic: bool) -> dict[int, tuple[Cost, float | None]]:
    """By the number of pods, what the forecast costs, and its time as a share of kubectl's."""
    found = {}
    with tempfile.TemporaryDirectory() as name, fleet(lab, Path(name)) as server:
        env, loaded = {**lab.env, "KUBECONFIG": server.kubeconfig}, 0
        for size in sizes:
            server.add_nodes(range(loaded // PODS_PER_NODE, size // PODS_PER_NODE))
            server.add_pods(range(loaded, size), nodes=size // PODS_PER_NODE, realistic=realistic)
            loaded, ours, peers = size, [], []
            # Every node is tainted, so that each pod gets a fate and each victim is checked against budgets and nodes.
            arguments = {"label_selectors": "fleet=yes", "taints": "maintenance:NoExecute"}
            command = playbook(Path(name), "eviction_forecast_info", arguments, f"result.summary.pods == {size}")
            for _round in range(ROUNDS):
                ours.append(measure(command, env))
                if size <= COMPARED:
                    peers.append(measure(["kubectl", "get", "pods", "-A", "-o", "json"], env))
            own = typical(ours)
            ratio = own.seconds / typical(peers).seconds if peers else None
            beside = f"   kubectl get {typical(peers)}   {ratio:.2f}x" if peers else ""
            print(f"{size:7,} pods of {server.pod_bytes() / 1000:.1f} KB   forecast {own}{beside}", flush=True)
            found[size] = own, ratio
    return found


def main() -> bool:
    lab = Lab()
    small = costs(lab, (3000, COMPARED, LARGEST), realistic=False)
    costs(lab, (COMPARED,), realistic=True)
    return (small[COMPARED][1] or 1) <= RATIO and small[LARGEST][0].megabytes <= MEGABYTES
