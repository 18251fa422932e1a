"""Runs the scenarios on the lab that is up: Molecule's in `molecule`, and those of pytest alone in `tests/cluster`.

Most of a scenario is waiting for a kubelet, so several run at once, each on workers of its own. The longest that fits
starts whenever one ends.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
LAB = Path(os.environ.get("LAB_DIR") or ROOT / ".lab")
#: `whole` needs the cluster to itself, `quiet` also an idle host, and `own` makes its own lab.
PARTS = ("shared", "whole", "quiet", "own")
#: How much may run at once, counting a scenario that mostly waits as half of one.
MOST_LOAD = 3


@dataclass(frozen=True)
class Needs:
    #: Roughly how long it takes, or more for one that few others can run beside. Only the order counts.
    seconds: int = 60
    workers: int = 2
    load: float = 1
    part: str = "shared"
    #: The scenarios that it would disturb.
    apart: tuple[str, ...] = ()


ON_THE_CONTROL_PLANE = ("audit", "drills", "forecast", "install", "koordlet", "kubelet", "manual", "policy")
TIMING_TAINTS = ("drills", "harness", "history", "install", "taint")
NEEDS = {
    "manual": Needs(260, workers=3),
    "victim_order": Needs(170, workers=1, load=0.5, apart=("drills", "history")),  # The nodes share one disk.
    "drills": Needs(240, apart=("history",)),
    "harness": Needs(230),
    "rollback": Needs(200, workers=1),
    "prometheus": Needs(160, load=0.5),
    "kubelet": Needs(180, workers=1),
    "admission": Needs(170, workers=1),
    "rollout": Needs(300, apart=ON_THE_CONTROL_PLANE),
    "history": Needs(100, apart=("audit", "manual", "policy", "prometheus")),
    "memory": Needs(140, load=0.5),
    "upgrade": Needs(120),
    "allocatable": Needs(100, load=0.5),
    "taint": Needs(100, workers=1),
    "koordlet": Needs(100),
    "install": Needs(90, workers=1),
    "layouts": Needs(60, workers=1),
    "sizing": Needs(30, workers=1),
    # It keeps the taint controller busy, and adds Nodes that have no kubelet.
    "taint_fates": Needs(105, workers=1, apart=(*TIMING_TAINTS, "audit", "manual", "policy", "prometheus")),
    "forecast": Needs(30, workers=1),
    "access": Needs(10, workers=1),
    "render": Needs(10, workers=1),
    "fleet": Needs(200, part="whole"),
    "taint_controller": Needs(190, part="whole"),
    "awx": Needs(110, part="whole"),  # Every drill in the cluster would use the namespace that it adds and removes.
    "counters": Needs(60, part="quiet"),  # Inodes and processes are counted for the whole host.
    "machine": Needs(1, part="quiet"),  # An emulated machine needs the CPU.
    "example": Needs(part="own"),
}
WITH_EVERY_WORKER = ("fleet", "machine", "example")


@dataclass(frozen=True)
class Outcome:
    name: str
    passed: bool
    tests: int


def needs_of(name: str) -> Needs:
    return NEEDS.get(name, Needs())


def folders() -> dict[str, Path]:
    found = [*(path.parent for path in ROOT.glob("molecule/*/molecule.yml")), *ROOT.glob("tests/cluster/[!_]*/")]
    return {path.name: path for path in found if path.is_dir()}


def lay_out_lane(name: str, workers: list[str]) -> Path:
    """A folder that looks like a lab with only these workers."""
    inventory, lane = yaml.safe_load((LAB / "inventory.yml").read_text()), LAB / "lanes" / name
    inventory["all"]["children"]["lab"]["children"]["workers"]["hosts"] = dict.fromkeys(workers)
    lane.mkdir(parents=True, exist_ok=True)
    (lane / "inventory.yml").write_text(yaml.safe_dump(inventory))
    moved = f"export LAB_DIR={shlex.quote(str(lane))} ANSIBLE_INVENTORY={shlex.quote(str(lane / 'inventory.yml'))}"
    (lane / "env").write_text(f". {shlex.quote(str(LAB / 'env'))}\n{moved}\n")
    (lane / "kubeconfig").unlink(missing_ok=True)
    (lane / "kubeconfig").symlink_to(LAB / "kubeconfig")
    return lane


def run(name: str, workers: list[str]) -> Outcome:
    folder, log = folders()[name], LAB / "logs" / f"{name}.log"
    is_molecule = (folder / "molecule.yml").exists()
    command = ["molecule", "test", "-s", name] if is_molecule else ["pytest", "-v", "--durations=20", str(folder)]
    if needs_of(name).part != "own":
        lane = LAB if name in WITH_EVERY_WORKER else lay_out_lane(name, workers)
        command = ["bash", "-c", '. "$0" && exec "$@"', str(lane / "env"), *command]
    log.parent.mkdir(parents=True, exist_ok=True)
    began = time.monotonic()
    print(f"{name}: started at {time.strftime('%X')}", flush=True)
    with log.open("w") as output:
        env = {**os.environ, "NO_COLOR": "1"}
        status = subprocess.call(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    text = log.read_text()
    tests = sum(map(int, re.findall(r"^=+ .*?(\d+) passed", text, re.MULTILINE)))
    verdict = f"FAILED; from {log}:\n{text[-12000:]}" if status else f"{tests} tests passed"
    print(f"{name}: {time.monotonic() - began:.0f} s, {verdict}", flush=True)
    return Outcome(name, status == 0, tests)


def fits(name: str, running: list[str], free: int) -> bool:
    needs, others = needs_of(name), [needs_of(other) for other in running]
    if not running:
        return True
    return (
        all(each.part == "shared" for each in (needs, *others))
        and needs.workers <= free
        and needs.load + sum(each.load for each in others) <= MOST_LOAD
        and not set(needs.apart) & set(running)
        and not any(name in each.apart for each in others)
    )


def run_all(names: list[str], free: list[str]) -> list[Outcome]:
    waiting = sorted(names, key=lambda name: (PARTS.index(needs_of(name).part), -needs_of(name).seconds, name))
    running: dict[Future[Outcome], tuple[str, list[str]]] = {}
    outcomes = []
    with ThreadPoolExecutor(len(names) or 1) as pool:
        while waiting or running:
            for name in list(waiting):
                if fits(name, [other for other, _workers in running.values()], len(free)):
                    waiting.remove(name)
                    workers, free = free[: needs_of(name).workers], free[needs_of(name).workers :]
                    running[pool.submit(run, name, workers)] = name, workers
            for ended in wait(running, return_when=FIRST_COMPLETED).done:
                free += running.pop(ended)[1]
                outcomes.append(ended.result())
    return outcomes


def workers_for(names: list[str]) -> list[str]:
    most = max((needs_of(name).workers for name in names if needs_of(name).part != "own"), default=0)
    if not most:
        return []
    groups = yaml.safe_load((LAB / "inventory.yml").read_text())["all"]["children"]["lab"]["children"]
    if len(groups["workers"]["hosts"]) < most:
        sys.exit(f"These scenarios need a lab with {most} workers or more.")
    return list(groups["workers"]["hosts"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help="by default all")
    parser.add_argument("--part", choices=PARTS, help="only the scenarios of this part")
    parser.add_argument("--soak", action="store_true", help="run the tests that are marked soak, and no others")
    arguments, known = parser.parse_args(), folders()
    if unknown := set(arguments.scenarios) - known.keys():
        parser.error(f"no scenario is named {', '.join(unknown)}; there are {', '.join(sorted(known))}")
    names = [name for name in arguments.scenarios or known if arguments.part in (None, needs_of(name).part)]
    if "machine" in names and not arguments.scenarios and os.environ.get("LAB_IMAGE_SOURCE") != "packages":
        print("!!! SCENARIO machine DOES NOT RUN: machines are made from the node image that is built from packages.")
        names.remove("machine")
    if arguments.soak:
        os.environ["PYTEST_ADDOPTS"] = f"-m soak {os.environ.get('PYTEST_ADDOPTS', '')}"
        names = [name for name in names if any("mark.soak" in path.read_text() for path in known[name].rglob("*.py"))]
    outcomes = run_all(names, workers_for(names))
    failed = [outcome.name for outcome in outcomes if not outcome.passed]
    if failed:
        print(f"Failed scenarios: {', '.join(failed)}")
    print(f"scenarios: {sum(outcome.tests for outcome in outcomes)} passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
