"""One node's turn: hold it, see that its pods have room, note the way back, do the work, and await the evidence."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from .._action import as_failure
from .._k8s import nodes, paths
from .._k8s.model import cordons
from .._k8s.waiting import Deadline
from .._kubelet.model.fields import OPTIONS
from .._policy.model.document import OPTION_OF
from .._values.claims import Writer
from .._values.errors import EvictionError
from .._values.listing import some
from . import checks, displacing, drilling, evidence, policy_records, soak
from .features import Features, must
from .holding import Holding
from .model import node_record
from .model.change import change_of
from .model.node_record import Change, NodeRecord, Work
from .model.rollback import undone
from .model.room import Step
from .model.run import CORDON_OWNER, HostOutcome, Options, Turn, failure_of
from .records import Records

#: How long a kubelet's figures get to show that its pods have gone, a budget to count, and a Node to be Ready.
SETTLE_SECONDS, SETTLE_PAUSE = 60.0, 3.0
#: The failures that show harm. So does any of a restart that was begun, but for a look that could not be taken.
_CASUALTIES = ("soak_failed", "workload_not_ready", "node_not_ready")


class NodeUpdate:
    """Every method that returns an outcome has recorded it in the cluster, and raises nothing."""

    def __init__(self, features: Features, turn: Turn) -> None:
        self._features, self._task, self._turn, self._node = features, features.task, turn, turn["node"]
        self._job, self._options, self._playbook = turn["job"], turn["job"]["options"], turn["job"]["playbook"]
        self._holding = Holding(Records(self._task.api, turn["holder"]) if turn["has_cluster"] else None, turn)
        self._outcome = HostOutcome(state="unchanged", node=self._node, done=[])
        self._is_canary = self._kubelet_answered = self._has_cordoned = False
        self._step = Step(self._node)
        self._work: Work | None = None
        self._writer = Writer(self._job["by"])

    def run(self) -> HostOutcome:
        if self._playbook in ("verify", "cleanup"):
            return self._attempt(
                self._hold, self._change, self._drill, self._reopen, self._await_workloads, self._holding.release
            )
        return self._attempt(self._hold, self._change, self._reopen, self._await_workloads, self._soak)

    def begin(self) -> HostOutcome:
        """Drain the node for the user's own tasks, and keep holding it."""
        return self._attempt(self._hold, self._change)

    def end(self) -> HostOutcome:
        return self._attempt(self._await_node, self._reopen, self._await_workloads, self._holding.release)

    def take_back(self, before: HostOutcome) -> HostOutcome:
        """Return what the host's outcome becomes. Its first failure stays the one that is told."""
        try:
            self._take(heeds_halts=False)
            self._undo(before["change"])
            self._holding.edit(lambda record: record.pop("change", None))
            after = HostOutcome(state=before["state"] if "code" in before else "taken back", done=[])
            after["note"] = "It was taken back." if "code" in before else "the rollout was halted"
        except Exception as error:
            after = HostOutcome(state="failed", note=f"It was not taken back: {as_failure(error).message}")
            after.update({} if "code" in before else {"code": "not_taken_back", "msg": "The rollout was halted."})
        with suppress(EvictionError):  # The summary reads from the cluster whether the node is open.
            self._reopen()
        with suppress(EvictionError):
            self._holding.edit(lambda record: record.pop("work", None))
            self._holding.release()
        return after

    def _attempt(self, *steps: Callable[[], None]) -> HostOutcome:
        try:
            for step in steps:
                step()
        except Exception as error:
            self._fail(as_failure(error))
        if self._outcome["state"] == "unchanged" and self._outcome["done"]:
            self._outcome["state"] = "changed"
        return self._outcome

    def _call(
        self, module: str, options: Options, may_pass: Callable[[Options], bool] = lambda _failed: False
    ) -> Options:
        deadline = Deadline(SETTLE_SECONDS)
        while (result := self._features.call(module, options, self._job, writer=self._writer)).get("failed"):
            if deadline.expired or not may_pass(result):
                break
            deadline.sleep(SETTLE_PAUSE)
        return must(result)

    def _hold(self) -> None:
        if self._turn["progress"]:
            self._features.show(self._turn["progress"])
        repairs = self._playbook == "cleanup" or (self._job["drain"] or {}).get("state") == "uncordoned"
        self._take(heeds_halts=not repairs)

    def _take(self, heeds_halts: bool, resumes: bool = False) -> None:
        if self._turn["has_cluster"]:
            self._features.keep_alive(self._turn["holder"])
        self._holding.take(self._features.show, heeds_halts, resumes)

    def _change(self) -> None:
        """Decide anew what has to be done, as other turns have moved pods since the plan."""
        job = self._job
        check = checks.check_kubelet(self._features, job, job["kubelet"]) if job["kubelet"] is not None else {}
        self._prepare(check)
        self._note_change(check)
        self._drain()
        if job["kubelet"] is not None and check["changed"]:
            if job["settings"] and self._turn["has_cluster"]:
                policy_records.announce(self._task.api, self._features.host, self._node)
            self._restart(job["kubelet"], checks.kubelet_part(job))
        if job["taints"] is not None and self._step.tainting:
            self._call("node_taint", {**job["taints"], "nodes": [self._node]}, lambda failed: failed["code"] == "pdb")
            self._outcome["done"].append("taints")

    def _prepare(self, check: Options) -> None:
        if (records := self._holding.records) is None:
            return
        facts, job = checks.kubelet_facts(check) if check.get("changed") else None, self._job
        self._step, _drain = checks.step_of(self._features, job, nodes.get_node(self._task.api, self._node), facts)
        self._kubelet_answered = evidence.kubelet_answers(self._task.api, self._node)
        work = displacing.work_of(self._task, job, self._step, self._holding.found.get("work"), self._kubelet_answered)
        if work and self._step.removes_pods:
            self._holding.edit(lambda record: record["hold"].update({"removes_pods": True}))
            displacing.require_room(self._task, records, job, self._step, work)
        if work:
            self._work = work
            self._holding.edit(lambda record: record.update({"work": work}))

    def _note_change(self, check: Options) -> None:
        """Write the way back before the change. On a node that role maintenance holds, that role answers for it."""
        records, is_new = self._holding.records, bool(check.get("changed") or self._step.tainting)
        earlier = node_record.unfinished(self._holding.found) if self._playbook in ("configure", "revert") else None
        if not (is_new or earlier) or (records and not self._holding.is_held):
            return
        if earlier and earlier["after"] is not None and self._job["kubelet"] is None:  # It could not take that back.
            if "rollout_halted" not in self._options["allow"]:
                message = "An earlier rollout has changed its kubelet, and the soak has not passed. Run that again, or"
                raise EvictionError("rollout_halted", f"{message} revert it, or set eviction_allow: [rollout_halted].")
            earlier = None
        present = soak.look(self._task.api, [self._node])[self._node] if records else []
        self._outcome["change"] = change = change_of(self._job, check, self._step.tainting, earlier, present)
        self._outcome["done"] += [] if is_new else ["an earlier run's change"]
        self._is_canary = self._turn["canary"] or not (records and records.has_passed(change["policy"]))
        self._holding.edit(lambda record: record.update({"change": change}))

    def _drain(self) -> None:
        options = self._job["drain"]
        if options is None or not (self._step.drains or self._playbook == "drain"):
            return
        owner = options.get("cordon_owner")
        if self._playbook == "maintenance" and self._claimant() == CORDON_OWNER:
            # That rollout is dead, and the next must not open a node whose maintenance has failed.
            claim = {cordons.RECORD.annotation: cordons.RECORD.dump({"owner": owner})}
            self._task.api.patch(paths.nodes(self._node), {"metadata": {"annotations": claim}})
        result = self._features.call("pod_evict", {**options, "nodes": [self._node]}, self._job)
        self._has_cordoned = bool(result.get("cordoned"))
        if result.get("evicted") or (result["changed"] and owner != CORDON_OWNER):
            self._outcome["done"].append("uncordon" if result.get("uncordoned") else "drain")
        if evicted := [each["pod"] for each in result.get("evicted", ())]:
            self._features.show(f"Evicted from {self._node}: {some(evicted, 100)}")
        must(result)

    def _restart(self, options: Options, part: str) -> None:
        try:
            self._call("kubelet_eviction", options, lambda failed: self._step.drains and "guards" in failed)
        except EvictionError as error:
            self._outcome["done"] += [part] if error.details.get("rolled_back") is False else []
            raise
        self._outcome["done"].append(part)

    def _undo(self, change: Change) -> None:
        self._writer = Writer(restored=change["claims"])
        for state, listed in (("absent", change["taints_added"]), ("present", change["taints_removed"])):
            if listed:
                self._call("node_taint", {"nodes": [self._node], "taints": listed, "state": state})
        if change["after"] is None or self._job["kubelet"] is None:
            return
        options: Options = {**self._job["kubelet"], **dict.fromkeys([*OPTIONS, "revert_after"], "")}
        if change["on_trial"]:
            options["state"] = "no_trial"
        elif change["before"] is None:
            raise EvictionError("not_taken_back", "Its previous settings were those of a trial, which has ended.")
        else:
            info = must(self._features.call("kubelet_eviction_info", self._job["locate"], self._job, check=True))
            now = {OPTION_OF[name]: value for name, value in info["owned"].items()}
            target = undone(change["before"], change["after"], now)
            options |= {**target, "state": "present" if target else "absent", "exclusive": True}
        self._job = {**self._job, "taints": None, "by": "task"}
        self._prepare(checks.check_kubelet(self._features, self._job, options))
        self._drain()
        try:
            self._restart(options, "kubelet")
        except EvictionError as error:  # Pods that the policy was still evicting do not undo the rollback.
            if error.code not in ("pods_lost", "pods_unverified"):
                raise

    def _await_node(self) -> None:
        """The two halves of role maintenance need not be in one run."""
        self._take(heeds_halts=False, resumes=True)
        self._work = self._holding.found.get("work")
        answered = bool(self._work and self._work["kubelet_answered"])
        evidence.await_heartbeat(self._task.api, self._node, answered, self._options["timeout"])

    def _claimant(self) -> str | None:
        return cordons.claimant(nodes.get_node(self._task.api, self._node))

    def _reopen(self) -> None:
        """Lift the cordon of this kind of run, be it from this turn or from one that was cancelled."""
        owner = (self._job["drain"] or {}).get("cordon_owner")
        if self._holding.is_held and owner and self._claimant() == owner:
            options = {"nodes": [self._node], "state": "uncordoned", "cordon_owner": owner, "timeout": SETTLE_SECONDS}
            if self._call("pod_evict", options)["uncordoned"] and not self._step.drains:
                self._outcome["done"].append("uncordon")

    def _await_workloads(self) -> None:
        if self._work:
            may_be_pending = "no_room" in self._options["allow"]
            evidence.await_workloads(self._task.api, self._work, self._options["timeout"], may_be_pending)
            self._holding.edit(lambda record: record.pop("work", None))

    def _soak(self) -> None:
        """A canary is watched here, so that nothing else gets its policy meanwhile. The others are, by the batch."""
        change = self._outcome.get("change") if self._holding.is_held else None
        if change and not self._is_canary:
            self._holding.edit(lambda record: record["hold"].update({"in_flight": False}))
            return
        if change:
            soak.watch_canary(self._features, self._node, change, self._options, self._kubelet_answered)
            self._holding.edit(lambda record: record["change"].update({"passed": True}))
        self._holding.release()

    def _drill(self) -> None:
        if self._playbook == "cleanup":
            drilling.clean_up(self._features, self._job, self._node, self._outcome["done"])
        else:
            self._outcome.update(drilling.run_drills(self._features, self._job, self._node))
            self._holding.record_halt(self._outcome)

    def _fail(self, error: EvictionError) -> None:
        outcome, details, halt = self._outcome, error.details, error.details.get("halt")
        outcome.update(failure_of({**error.as_result(), "changed": details.get("changed") or outcome["done"]}))
        if halt:
            outcome["is_halted"] = halt["launch"] == self._turn["launch"]
            outcome.update({"casualty": halt["policy"]} if halt["policy"] else {})
            return
        if error.code in _CASUALTIES or ("rolled_back" in details and error.code != "pods_unverified"):
            outcome["casualty"] = self._job["policy"]
        self._holding.record_halt(outcome)
        with suppress(EvictionError):  # The summary reads from the cluster whether the node is open.
            if self._playbook == "drain" and details.get("unscheduled") and self._has_cordoned:
                self._call("pod_evict", {"nodes": [self._node], "state": "uncordoned"})
                outcome["note"] = "The node was uncordoned, so that they can return."
            elif self._playbook in ("configure", "revert", "verify"):
                self._reopen()
        with suppress(EvictionError):  # The next run takes up what the record then says.
            self._leave(
                is_changed=bool(set(outcome["done"]) - {"drain", "uncordon"}) or error.code == "connection_lost"
            )

    def _leave(self, is_changed: bool) -> None:
        """After a failure, the record keeps only what has really happened."""
        outcome, found = self._outcome, self._holding.found
        if not is_changed and "change" in outcome:
            del outcome["change"]
            outcome.update({"change": found["change"]} if node_record.unfinished(found) else {})

        def correct(record: NodeRecord) -> None:
            if not is_changed:
                record.pop("change", None)
                record.update({"change": found["change"]} if "change" in found else {})
            if not outcome["done"] and "work" not in found:
                record.pop("work", None)
            record["hold"]["in_flight"] = False

        self._holding.edit(correct)
        if not ("casualty" in outcome and "change" in outcome):  # That one stays held until it is taken back.
            self._holding.release()
