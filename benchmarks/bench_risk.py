"""Playbook risk must stay within 300 MB over 30,000 pods. A stand-in answers for the API server and the kubelets."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

from side_by_side import measure
from support.ranked_cluster import RankedCluster, Resident, serving

PODS, NODES, MEGABYTES = 30_000, 1000, 300
#: With these a pod is about 5 KB of JSON, as that of a chart is.
_ANNOTATIONS = {f"example.com/setting-{number}": "0123456789abcdef" * 4 for number in range(50)}


def resident(number: int, replicas: int) -> Resident:
    """No two workloads have the same request, so none shares a spec with another."""
    app = number // replicas
    return Resident(
        f"app-{app}-7d9f8c6b5-{number:05}",
        f"node-{number % NODES}",
        used=50 + number * 7919 % 300,
        request=100 + app % 200,
        limit=400 + app,
        disk=number % 50,
        namespace=f"team-{app % 300}",
        deployment=f"app-{app}",
        metadata={"annotations": _ANNOTATIONS},
    )


def main() -> bool:
    met = True
    for replicas in (10, 1):
        cluster = RankedCluster([resident(number, replicas) for number in range(PODS)])
        with tempfile.TemporaryDirectory() as name, serving(cluster, Path(name)) as env:
            cost = measure(["ansible-playbook", "headroom.eviction.risk", "-e", f"risk_report_dir={name}"], env)
            summary = json.loads(Path(name, "risk.json").read_text())["summary"]
        print(f"{summary['pods']:,} pods of {sum(summary['memory'].values()):6,} workloads   risk {cost}", flush=True)
        met = met and summary["pods"] == PODS and cost.megabytes <= MEGABYTES
    return met
