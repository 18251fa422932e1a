"""Runs the Molecule scenarios on the lab that is up.

Most of a scenario is waiting for a kubelet, so they run in lanes, each with two workers of its own. Those that
would disturb the rest, or be disturbed by it, follow in stages.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

import yaml

ROOT = Path(__file__).resolve().parents[1]
LAB = Path(os.environ.get("LAB_DIR") or ROOT / ".lab")
#: Started first, so that no lane is left with a long one at the end.
LONGEST = (
    "drills",
    "rollback",
    "kubelet",
    "layouts",
    "admission",
    "taint",
    "upgrade",
    "example",
    "sequences",
    "policy",
    "install",
    "koordlet",
    "memory",
    "allocatable",
    "drain",
    "forecast",
    "audit",
    "descheduler",
    "sizing",
)
#: Each stage begins when the one before it has ended.
LATER_STAGES = (
    ("taint_controller",),  # It restarts the API server. It mostly waits, so the unit tests start beside it.
    # They restart the control plane's kubelet, keep the taint controller busy, or need a steady shared disk.
    # The last only fills a lane that would be free.
    ("rollout", "awx", "taint_fates", "history", "victim_order"),
    ("fleet",),  # It takes every worker.
)
#: These come last, when nothing else runs on the host.
QUIET_STAGES = (
    ("counters",),  # Inodes and processes are counted for the whole host.
    ("machine",),  # An emulated machine needs the CPU.
)
WHOLE_LAB = ("fleet", "machine")


@dataclass(frozen=True)
class Outcome:
    name: str
    passed: bool
    tests: int


def lay_out_lanes() -> list[Path]:
    """For each pair of workers, a folder that looks like a lab with only those two."""
    inventory = yaml.safe_load((LAB / "inventory.yml").read_text())
    group = inventory["all"]["children"]["lab"]["children"]["workers"]
    workers = list(group["hosts"])
    lanes = []
    for first in range(0, len(workers) - 1, 2):
        lane = LAB / f"lane{first // 2 + 1}"
        lane.mkdir(exist_ok=True)
        group["hosts"] = dict.fromkeys(workers[first : first + 2])
        (lane / "inventory.yml").write_text(yaml.safe_dump(inventory))
        moved = f"export LAB_DIR={shlex.quote(str(lane))} ANSIBLE_INVENTORY={shlex.quote(str(lane / 'inventory.yml'))}"
        (lane / "env").write_text(f". {shlex.quote(str(LAB / 'env'))}\n{moved}\n")
        (lane / "kubeconfig").unlink(missing_ok=True)
        (lane / "kubeconfig").symlink_to(LAB / "kubeconfig")
        lanes.append(lane)
    return lanes


def run(name: str, lane: Path) -> Outcome:
    log = LAB / "logs" / f"{name}.log"
    log.parent.mkdir(exist_ok=True)
    began = time.monotonic()
    print(f"{name}: started at {time.strftime('%X')}", flush=True)
    with log.open("w") as output:
        status = subprocess.call(
            ["bash", "-c", '. "$1" && exec molecule test -s "$2"', "-", lane / "env", name],
            cwd=ROOT,
            env={**os.environ, "NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    text = log.read_text()
    tests = sum(map(int, re.findall(r"^=+ .*?(\d+) passed", text, re.MULTILINE)))
    verdict = f"FAILED; from {log}:\n{text[-12000:]}" if status else f"{tests} tests passed"
    print(f"{name}: {time.monotonic() - began:.0f} s, {verdict}", flush=True)
    return Outcome(name, status == 0, tests)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help="by default all")
    parser.add_argument("--part", choices=("first", "later", "quiet"), help="only these stages")
    arguments = parser.parse_args()
    names = arguments.scenarios or sorted(path.parent.name for path in ROOT.glob("molecule/*/molecule.yml"))
    names.sort(key=lambda name: LONGEST.index(name) if name in LONGEST else len(LONGEST))
    if not arguments.scenarios and os.environ.get("LAB_IMAGE_SOURCE") == "official":
        print("!!! SCENARIO machine DOES NOT RUN: machines are made from the node image that is built from packages.")
        names.remove("machine")
    later = [[name for name in stage if name in names] for stage in LATER_STAGES]
    quiet = [[name for name in stage if name in names] for stage in QUIET_STAGES]
    first = [name for name in names if not any(name in stage for stage in later + quiet)]
    stages = {"first": [first], "later": later, "quiet": quiet, None: [first, *later, *quiet]}[arguments.part]
    lanes = lay_out_lanes()
    if not lanes:
        sys.exit("The scenarios need a lab with two workers or more.")
    free: SimpleQueue[Path] = SimpleQueue()
    for lane in lanes:
        free.put(lane)

    def run_in_free_lane(name: str) -> Outcome:
        lane = free.get()
        try:
            return run(name, LAB if name in WHOLE_LAB else lane)
        finally:
            free.put(lane)

    with ThreadPoolExecutor(len(lanes)) as pool:
        outcomes = [outcome for stage in stages for outcome in pool.map(run_in_free_lane, stage)]
    failed = [outcome.name for outcome in outcomes if not outcome.passed]
    if failed:
        print(f"Failed scenarios: {', '.join(failed)}")
    print(f"scenarios: {sum(outcome.tests for outcome in outcomes)} passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
