"""Random runs of every kind over a simulated fleet, held to the promises of the five rules after every step."""

import random
import time
from collections import Counter

from support.fleet_simulation.cluster import GRACE_SECONDS
from support.fleet_simulation.hosts import BAD
from support.fleet_simulation.world import World

NODES = ("a1", "a2", "a3", "b1", "b2", "b3")
TAINT = "retired:NoExecute"


class Broken(AssertionError):
    """A promise was not kept."""


class Sequence:
    def __init__(self, world, seed):
        self.world, self.cluster, self.random = world, world.cluster, random.Random(seed)
        self.counts, self.log, self._judged, self._is_condemned = Counter(), [], [], False
        for name in NODES:
            self.cluster.add_node(name, memory=8, zone=name[0])
        self.cluster.add_workload("local", 1, memory=2, nodeSelector={"kubernetes.io/hostname": "b3"})
        for number in range(self.random.randint(2, 4)):
            budget = self.random.choice([None, 1])
            self.cluster.add_workload(f"web{number}", self.random.randint(2, 4), memory=2, budget=budget)
        world.look = self.look

    def step(self):
        """Start one run or two, perhaps cancel them, and repair the fleet now and then."""
        chance = self.random.random
        if chance() < 0.15 and not any(machine.died for machine in self.cluster.machines.values()):
            self._kill(self.random.choice(NODES))
            self.world.pass_time(GRACE_SECONDS + 1)
        runs = [self._start()]
        if chance() < 0.5:
            self.world.pass_time(self.random.choice([0, 0, 3, 15]))
            runs.append(self._start())
        for run in runs:
            if chance() < 0.3:
                end = time.time() + self.random.uniform(0, 60)
                self.world.until(lambda run=run, end=end: run.is_over or time.time() >= end)
                self.world.clock.spend(self.random.random())
                run.cancel()
        self.world.until(lambda: all(run.is_over for run in runs))
        self.world.pass_time(1)
        if chance() < 0.4:
            self._repair()

    def look(self):
        for node, users in self.world.in_use.items():
            self._require(len(users) <= 1, f"two runs are working on {node}")
            self._require(
                node in self.cluster.cordoned() or not any(each.is_drained for each in users),
                f"{node} is in use and open",
            )
        bad = self.world.hosts.with_bad_policy()
        self._require(len(bad) <= 1, f"the bad policy is on {bad}")
        if not any(machine.died for machine in self.cluster.machines.values()):
            stranded = [pod["metadata"]["name"] for pod in self.cluster.homeless() if not self._awaits_its_node(pod)]
            self._require(not stranded, f"{stranded} have nowhere to run")
        for run in self.world.runs:
            if run.is_over and run not in self._judged:
                self._judged.append(run)
                self._judge(run, bad)

    def _judge(self, run, bad):
        is_bad = BAD.items() <= next(iter(run.variables.values())).items()
        for code in ["cancelled"] if run.cancelled else set(run.codes.values()) or ["ok"]:
            self.counts[run.playbook, code] += 1
        if run.cancelled:
            return
        self.log.append(f"{run.holder} ended: {run.codes or run.plan['failure'] or run.states}")
        self._require("internal_error" not in run.codes.values(), f"{run.outcomes}")
        if run.ok:
            self._require(not is_bad, "a run of the bad policy is green")
            killed = [
                name
                for name in run.variables
                if self.cluster.machines[name].died and getattr(run, "killed", None) == name
            ]
            self._require(not killed, f"a green run has killed {killed}")
        for name, outcome in run.outcomes.items():
            if is_bad and outcome.get("code") == "soak_failed":
                self._require(
                    not self._is_condemned or run.began < self._is_condemned, "a halted policy was tried again"
                )
                self._is_condemned = self._is_condemned or time.time()
                self._require(
                    name not in bad or "not taken back" in outcome.get("note", ""), f"{name} was not taken back"
                )

    def _awaits_its_node(self, pod):
        """A pod that only one node can run waits while a run, or what is left of one, has that node closed."""
        node = self.cluster.nodes.get(pod["spec"].get("nodeSelector", {}).get("kubernetes.io/hostname"))
        return node is not None and bool(node["spec"].get("unschedulable"))

    def _start(self):
        choose, tasks = self.random.choice, None
        hosts = sorted(self.random.sample(NODES, choose([1, 2, 3, 6])))
        drain = {"eviction_drain": choose(["never", "when_needed", "always"])}
        playbook, variables = choose(
            [
                ("configure", {"kubelet_max_pod_grace_period": choose(range(5)), **drain}),
                ("configure", {"kubelet_kube_reserved": f"memory={choose([1, 3, 5])}Gi", **drain}),
                ("configure", BAD),
                ("configure", BAD),
                ("configure", {"taints_list": TAINT}),
                ("revert", {"taints_state": "absent"}),
                ("drain", {}),
                ("drain", {"drain_state": "uncordoned"}),
                ("maintenance", {}),
                ("maintenance", {}),
                (
                    "verify",
                    {
                        "verify_kinds": "memory",
                        "verify_staging": "never",
                        "verify_scope": choose(["canary", "all"]),
                        **drain,
                    },
                ),
            ]
        )
        variables = {**variables, "drain_timeout": 60, "kubelet_queue_timeout": 200}
        variables |= choose([{}, {}, {"eviction_batch_size": 2}, {"eviction_skip": "unreachable"}])
        if playbook == "maintenance" and self.random.random() < 0.3:

            def tasks(name):
                run.killed = name
                self._kill(name)

        run = self.world.start(playbook, hosts, tasks, **variables)
        self.log.append(
            f"{run.holder} at {time.time() % 100_000:.0f}: {playbook} {hosts} {variables} {'kills' * bool(tasks)}"
        )
        return run

    def _kill(self, name):
        self.cluster.machines[name].died = time.time()
        self.log.append(f"{name} dies")

    def _repair(self):
        """The operator brings the dead back, and opens every node."""
        for name, node in self.cluster.nodes.items():
            self.cluster.machines[name].died, node["spec"] = None, {}
        self.cluster.settle()
        self.log.append("repaired")

    def _require(self, holds, problem):
        if not holds:
            raise Broken("\n".join([problem, *self.log[-12:], str(self.cluster.records())]))


def play(seed, steps):
    """Return how often each playbook ended with each code."""
    with World.running(seed) as world:
        sequence = Sequence(world, seed)
        for _step in range(steps):
            sequence.step()
        return sequence.counts
