"""From what each host's check found to the batches of a run. Nothing on a node or in a workload changes here."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from functools import partial

from .._k8s.api import Object
from .._k8s.model import cordons, policy_record, taints
from .._k8s.model.nodes import is_control_plane
from .._k8s.parallel import attempt_all, run_all
from .._k8s.selection import existing_nodes
from .._policy.host import asks_of_taints
from .._taints.options import optional_count
from .._values import lenient
from .._values.errors import EvictionError, Finding
from .._values.listing import count, some
from . import checks, cluster_wide, holding, room, verify_scope
from .drilling import run_drills
from .features import Features, must
from .model import node_record, order
from .model.node_record import Halt, NodeRecord
from .model.room import Step
from .model.run import CORDON_OWNER, Batch, Failure, Job, Outcomes, Plan, Run, Turn, failure_of, is_halted, needs_node
from .records import Records

ZONE_LABEL = "topology.kubernetes.io/zone"
#: A longer run shows its progress.
SHORT = 3


def make_plan(features: Features, run: Run, checked: Outcomes) -> Plan:
    """`checked` holds the outcomes of `checks.check_host`, for the hosts that needed it."""
    planner = _Planner(features, run, checked)
    try:
        return planner.plan()
    except EvictionError as error:
        failure = Failure(code=error.code, msg=error.message)
        return Plan(batches=[], earlier=[], turns={}, outcomes=planner.outcomes, failure=failure)


class _Planner:
    def __init__(self, features: Features, run: Run, checked: Outcomes) -> None:
        self._features, self._run, self._task, self._jobs = features, run, features.task, run["jobs"]
        self.outcomes: Outcomes = {
            host: {"state": "unchanged", "node": job["node"]} for host, job in run["jobs"].items()
        }
        for host, outcome in (run["outcomes"] | checked).items():
            self.outcomes[host] = {**self.outcomes.get(host, {}), **outcome}
        self._nodes: dict[str, Object] = {}
        self._steps: dict[str, Step] = {}
        self._needs_turn = {host for host, outcome in self.outcomes.items() if "kubelet" in outcome}
        self._unfinished: set[str] = set()
        self._earlier: list[str] = []

    def plan(self) -> Plan:
        run, previewed = self._run, self._run["playbook"] == "verify" and self._task.check_mode
        if previewed:
            unchecked = [host for host in self._passing() if "drills" not in self.outcomes[host]]
            self.outcomes |= run_all(lambda host: checks.check_host(self._features, self._jobs[host]), unchecked)
        if previewed or is_halted(run, run["outcomes"]):
            for host in () if previewed else self._passing():
                self._give_turn(host, "its checks")
            return Plan(batches=[], earlier=[], turns={}, outcomes=self.outcomes, failure=None)
        if has_cluster := self._read_nodes():
            self._check_nodes()
            cluster_wide.check(self._features, run, self.outcomes, self._steps)
        if self._nodes:
            self._read_records()
        batches = self._batches(host for host in self._passing() if host in self._needs_turn)
        if has_cluster and not is_halted(run, self.outcomes):
            self._check_removals(batches)
            batches = self._batches(host for host in self._passing() if host in self._needs_turn)
        earlier = [host for host in self._earlier if host not in self._needs_turn]
        if is_halted(run, self.outcomes):
            batches, earlier = [], self._earlier
        is_long = len(batches) > SHORT or (len(batches) > 1 and any(batch["drains"] for batch in batches))
        if batches and self._task.check_mode:  # A real run names each batch when it gets there.
            as_wanted = sum(outcome["state"] == "unchanged" for outcome in self.outcomes.values())
            self._features.show("\n".join(order.plan_lines(batches, as_wanted)))
        turns = self._turns(batches, self._batches(earlier), order.progress(batches) if is_long else {}, has_cluster)
        return Plan(batches=batches, earlier=self._batches(earlier), turns=turns, outcomes=self.outcomes, failure=None)

    def _passing(self) -> list[str]:
        return [host for host in self._jobs if "code" not in self.outcomes[host]]

    def _refuse(self, host: str, error: EvictionError) -> None:
        self.outcomes[host].update(failure_of({**error.as_result(), "changed": False}))

    def _give_turn(self, host: str, part: str) -> None:
        self._needs_turn.add(host)
        self.outcomes[host].update({"state": "pending", "todo": [*self.outcomes[host].get("todo", ()), part]})

    def _read_nodes(self) -> bool:
        """A rollout that asks for nothing but kubelets runs without a cluster, as one zone and with no record."""

        def relies(job: Job) -> bool:
            options = job["options"]
            asked = options["zone_label"], options["soak"], options["drain"] != "never", job["koordlet"]
            return any(asked) or asks_of_taints(job["taints"] or {}) or job["kubelet"] is None

        hosts = self._passing()
        if not hosts or not (any(relies(self._jobs[host]) for host in hosts) or self._task.cluster):
            return False
        on_nodes = [host for host in hosts if needs_node(self._jobs[host])]
        found = existing_nodes(self._task.api, [self.outcomes[host]["node"] for host in on_nodes])
        firsts: dict[str, str] = {}
        for host in on_nodes:
            name = self.outcomes[host]["node"]
            if name not in found:
                problem = f"The cluster at {self._task.api.host} has no Node named {name}. Set eviction_node_name."
                self._refuse(host, EvictionError("node_not_found", problem))
            elif (first := firsts.setdefault(name, host)) == host:
                self._nodes[host] = found[name]
            elif any(self._jobs[first][part] != self._jobs[host][part] for part in ("policy", "taints")):
                problem = f"{first} and {host} ask for different things on the Node {name}."
                self._refuse(host, EvictionError("hosts_disagree", f"{problem} Give each its own eviction_node_name."))
        known = {label for node in self._nodes.values() for label in node["metadata"].get("labels") or ()}
        for label in {self._jobs[host]["options"]["zone_label"] for host in self._nodes} - known - {"", ZONE_LABEL}:
            similar = difflib.get_close_matches(label, known, 1, 0.3)
            hint = f"Did you mean {similar[0]}?" if similar else "kubectl get nodes --show-labels lists theirs."
            raise EvictionError("invalid_value", f"eviction_zone_label: no chosen Node has the label {label!r}. {hint}")
        return True

    def _check_nodes(self) -> None:
        """Check each drain and each taint that evicts with the host's own options, and then their sum."""
        if self._run["playbook"] == "cleanup":
            self._find_leftovers()
        elif self._run["playbook"] == "verify":
            for host, outcome in verify_scope.spared(self._task.api, self._jobs, self._nodes).items():
                self.outcomes[host] = outcome
                del self._nodes[host]
        counted = attempt_all(self._check_node, self._nodes, give_up_after=None)
        for host, error in counted.failed.items():
            self._refuse(host, error)
        self._warn_of_unclaimed_taints(counted.done)
        total = sum(counted.done.values())
        for host in (host for host, number in counted.done.items() if number):
            job, part = self._jobs[host], "drain" if self._run["playbook"] == "drain" else "taints"
            options = {"max_evictions": None, **((job["drain"] if part == "drain" else job["taints"]) or {})}
            limit = optional_count(options, "max_evictions")
            allowed = lenient.string_list(options.get("allow"), "allow")
            is_by_batch = part == "drain" and self._run["batch_size"]
            if limit is not None and total > limit and "max_evictions" not in allowed and not is_by_batch:
                message = f"{count(total, 'pod')} would be evicted in all, but {part}_max_evictions is {limit}."
                self._refuse(host, EvictionError("max_evictions", f"{message} Raise it, or choose fewer hosts."))

    def _check_node(self, host: str) -> int:
        """Return how many pods the host's taints, or playbook drain, would remove."""
        job, node, outcome = self._jobs[host], self._nodes[host], self.outcomes[host]
        if job["playbook"] == "verify" and job["drills"]:
            if job["drills"]["check"]["skip_control_plane"] and is_control_plane(node):
                outcome.update(run_drills(self._features, job, outcome["node"]))
            else:
                self._give_turn(host, "drills")
        if job["settings"] is not None:
            has_taints = job["by"] == "policy" and bool((job["taints"] or {}).get("taints"))
            record = policy_record.of(host, outcome["node"], job["settings"], has_taints)
            outcome.update({"policy_record": record} if record != policy_record.read(node) else {})
        step, drain = checks.step_of(self._features, job, node, outcome.get("kubelet"))
        self._steps[host] = step
        if self._task.check_mode and (evicted := [each["pod"] for each in drain.get("evicted", ())]):
            self._features.show(f"To evict from {step.node}: {some(evicted, 100)}")
        if job["playbook"] == "maintenance" or (job["playbook"] == "drain" and drain["changed"]):
            self._give_turn(host, "drain" if step.drains else "uncordon")
        if step.tainting and job["taints"] is not None:
            result = must(self._features.call("node_taint", {**job["taints"], "nodes": [step.node]}, job, check=True))
            self._give_turn(host, "taints that evict")
            return int(result["forecast"]["summary"]["disrupted"])
        return len(drain["evicted"]) if job["playbook"] == "drain" else 0

    def _warn_of_unclaimed_taints(self, hosts: Iterable[str]) -> None:
        found: dict[Finding, list[str]] = {}
        for host in (host for host in hosts if self._jobs[host]["by"] == "policy"):
            planned = checks.taint_plan(self._jobs[host], self._nodes[host])
            for finding in taints.unclaimed_in(planned) if planned else ():
                found.setdefault(finding, []).append(host)
        for finding, names in found.items():
            self._features.advise(self._jobs[names[0]], finding, some(names))

    def _find_leftovers(self) -> None:
        names = {self.outcomes[host]["node"]: host for host in self._nodes}
        for job in [self._jobs[host] for host in self._nodes][:1]:
            found = must(self._features.call("eviction_cleanup", {"nodes": list(names)}, job, check=True, warns=True))
            for name in found["unread_nodes"]:
                self.outcomes[names[name]]["note"] = "its kubelet did not say whether settings are staged"
            for name in {*found["changed_nodes"], *found["staged_nodes"]} & names.keys():
                self._give_turn(names[name], "cleanup")

    def _read_records(self) -> None:
        """Take up what earlier runs have left unfinished, and refuse what they have halted."""
        records, run = Records(self._task.api, self._run["holder"]), self._run
        names = {node["metadata"]["name"] for node in self._nodes.values()}
        active = records.without_dead_holds(names, self._task.check_mode)
        is_rollout = run["playbook"] in ("configure", "revert", "taints")
        found = (records.passed() if is_rollout else {}) | active
        for host in (host for host in self._passing() if host in self._nodes):
            job, outcome = self._jobs[host], self.outcomes[host]
            record = found.get(outcome["node"], NodeRecord())
            change, is_free = record.get("change"), "hold" not in record
            is_own = change is not None and change["policy"] == job["policy"]
            if change and is_own and is_free:
                outcome.update({"change": change, "done": ["an earlier run's change"]})
                self._earlier.append(host)
            is_cut_short = node_record.unfinished(record) and (is_own or (is_free and job["kubelet"] is not None))
            reopens = job["kubelet"] is not None or run["playbook"] == "cleanup"
            is_cordoned = reopens and cordons.claimant(self._nodes[host]) == CORDON_OWNER
            has_work = "work" in record and record["work"]["policy"] == job["policy"]
            if (is_rollout and is_cut_short) or (is_free and (is_cordoned or has_work)):
                self._unfinished.add(host)
                if host not in self._needs_turn:
                    self._give_turn(host, "an earlier run's work")
            lifted = "rollout_halted" in job["options"]["allow"]
            halt = node_record.halt_for(active, job["policy"], run["launch"], lifted)
            if halt and halt["policy"] and (host in self._needs_turn or is_own):
                self._refuse(host, holding.halted(halt))
                outcome["casualty"] = halt["policy"]
        lifting = {job["policy"] for job in self._jobs.values() if "rollout_halted" in job["options"]["allow"]}
        for name, record in active.items() if not self._task.check_mode else ():
            if any(halt["policy"] in lifting for halt in node_record.halts(record)):
                records.edit(name, partial(_lift, lifting, run["launch"]))

    def _removes_pods(self) -> bool:
        return any(self._steps[host].removes_pods for host in self._needs_turn if host in self._steps)

    def _check_removals(self, batches: list[Batch]) -> None:
        if not self._removes_pods():
            return
        hosts = {self._steps[host].node: host for batch in batches for host in batch["hosts"] if host in self._steps}
        if self._run["launch"] != self._run["holder"]:
            message = "A slice of a job cannot plan where the pods of the other slices go. Launch it with one slice."
            refusals = {
                name: EvictionError("sliced_run", message)
                for name, host in hosts.items()
                if self._steps[host].removes_pods
            }
        else:
            steps = [[self._steps[host] for host in batch["hosts"] if host in self._steps] for batch in batches]
            refusals = room.refusals(self._task, steps, {name: self._jobs[host] for name, host in hosts.items()})
        for name, error in refusals.items():
            self._refuse(hosts[name], error)

    def _batches(self, hosts: Iterable[str]) -> list[Batch]:
        moves_pods, pending = self._removes_pods(), []
        for host in hosts:
            step, job = self._steps.get(host, Step("")), self._jobs[host]
            removes = step.removes_pods or (moves_pods and step.when_needed) or job["playbook"] == "verify"
            traits = self._is_control_plane(host), self._zone(host), job["policy"], step.drains, removes
            kubelet = self.outcomes[host].get("kubelet")
            unready = frozenset(kubelet["unready_workloads"] if kubelet else ())
            pending.append(order.Pending(host, *traits, host in self._unfinished, unready))
        found = order.batches(pending, self._run["batch_size"], map(self._zone, self._jobs))
        names = [each.host for each in pending]
        return [Batch(kind="workers", zone="", hosts=names, drains=names)] if self._run["together"] and names else found

    def _turns(
        self, batches: list[Batch], earlier: list[Batch], progress: Mapping[str, str], has_cluster: bool
    ) -> dict[str, Turn]:
        names = [node["metadata"]["name"] for node in self._nodes.values()]
        return {
            host: Turn(
                job=self._jobs[host],
                node=self.outcomes[host]["node"],
                holder=self._run["holder"],
                launch=self._run["launch"],
                zone=batch["zone"],
                control_plane=self._is_control_plane(host),
                canary=batch["kind"] == "canary",
                batch=f"{self._run['began']}/{number}",
                progress=progress.get(host, ""),
                spare=next((name for name in reversed(names) if name != self.outcomes[host]["node"]), ""),
                has_cluster=has_cluster,
            )
            for number, batch in enumerate([*earlier, *batches])
            for host in batch["hosts"]
        }

    def _is_control_plane(self, host: str) -> bool:
        kubelet = self.outcomes[host].get("kubelet")
        return bool(kubelet and kubelet["control_plane"]) or is_control_plane(self._nodes.get(host, {}))

    def _zone(self, host: str) -> str:
        labels = self._nodes.get(host, {}).get("metadata", {}).get("labels") or {}
        return str(labels.get(self._jobs[host]["options"]["zone_label"] or ZONE_LABEL, ""))


def _lift(policies: set[str], launch: str, record: NodeRecord) -> None:
    def stays(halt: Halt) -> bool:
        return halt["policy"] not in policies or halt["launch"] == launch

    record["halts"] = list(filter(stays, node_record.halts(record)))
