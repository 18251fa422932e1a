"""Playbook recommend must size 200 nodes from 14 days in Prometheus within 30 s, and by one night's peak."""

from __future__ import annotations

import json
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from side_by_side import measure
from support import prometheus
from support.ranked_cluster import RankedCluster, Resident, serving
from support.recorded_nodes import DAY, HOUR, during, series_of
from support.sized_node import SizedNode

NODES, DAYS, SECONDS = 200, 14, 30
#: So many of the days have a sample every 30 s, and the others one every 5 minutes. Each takes half a minute to load.
DENSE_DAYS = int(os.environ.get("BENCH_PROMETHEUS_DENSE_DAYS") or 1)
#: Mebibytes that the daemons of every tenth node take for one hour of one night, beyond their usual 250.
PEAK = 1250


def history(now: int) -> Iterator[Any]:
    times = [*range(now - DAYS * DAY, now - DENSE_DAYS * DAY, 300), *range(now - DENSE_DAYS * DAY, now + 600, 30)]
    for number in range(NODES):
        more = {"pods": lambda moment: moment * 7919 % 4096 * 4096}
        night = {"system": during(now - 9 * DAY, HOUR, PEAK)} if number % 10 == 0 else {}
        series = series_of(SizedNode(f"node-{number}"), times, **more, **night)
        yield from (each for each in series if each[0].startswith("container_"))


def main() -> bool:
    cluster = RankedCluster([Resident(f"pod-{number}", f"node-{number}", 2048) for number in range(NODES)])
    with tempfile.TemporaryDirectory() as name, serving(cluster, Path(name)) as env:
        folder, started = Path(name), time.monotonic()
        prometheus.load(folder, history(int(time.time()) // 300 * 300))
        print(f"Loaded {DAYS} days, {DENSE_DAYS} of them dense, in {time.monotonic() - started:.0f} s.", flush=True)
        with prometheus.running(folder) as server:

            def recommend(days: int) -> tuple[float, str]:
                given = {"eviction_prometheus": server.url, "recommend_period": f"{days}d", "recommend_pool": "all"}
                variables = json.dumps({**given, "recommend_report_dir": name})
                cost = measure(["ansible-playbook", "headroom.eviction.recommend", "-e", variables], env)
                policy = json.loads((folder / "recommend.json").read_text())["pools"]["all"]["policy"]
                reserved = str(policy["kubelet"]["system_reserved"]["memory"])
                print(f"{NODES} nodes, {days:2} days   recommend {cost}   system_reserved {reserved}", flush=True)
                return cost.seconds, reserved

            (seconds, with_peak), (_seconds, without) = recommend(DAYS), recommend(1)
    return seconds <= SECONDS and int(with_peak.removesuffix("Mi")) > PEAK > int(without.removesuffix("Mi"))
