"""One node's turn: hold it, see that its pods have room, note the way back, do the work, and await the evidence."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from .._action import as_failure
from .._k8s import nodes, paths
from .._k8s.model import cordons
from .._k8s.model.pod_summary import Reducer
from .._k8s.model.pods import is_ready
from .._k8s.model.taints import format_taint
from .._k8s.waiting import Deadline, poll
from .._kubelet.model.fields import OPTIONS
from .._policy.model.document import OPTION_OF
from .._values import lenient
from .._values.errors import EvictionError
from .._values.listing import some
from . import checks, drilling, evidence, holding, room, soak
from .features import Features, must
from .model import node_record
from .model.node_record import Change, Halt, NodeRecord, Work
from .model.rollback import undone
from .model.room import Step
from .model.run import CORDON_OWNER, HostOutcome, Options, Turn, failure_of, halts, is_shared
from .model.soak import STATES, seconds_needed
from .records import Records

#: How long a kubelet's figures get to show that its pods have gone, a budget to count, and a Node to be Ready.
SETTLE_SECONDS, SETTLE_PAUSE = 60.0, 3.0
#: The failures that show harm. So does any of a restart that was begun, but for a look that could not be taken.
_CASUALTIES = ("soak_failed", "workload_not_ready", "node_not_ready")


class NodeUpdate:
    """Every method that returns an outcome has recorded it in the cluster, and raises nothing."""

    def __init__(self, features: Features, turn: Turn) -> None:
        self._features, self._turn, self._job, self._node = features, turn, turn["job"], turn["node"]
        self._options, self._playbook = self._job["options"], self._job["playbook"]
        self._records = Records(features.task.api, turn["holder"]) if turn["has_cluster"] else None
        self._outcome = HostOutcome(state="unchanged", node=self._node, done=[], todo=[])
        self._record, self._found = NodeRecord(), NodeRecord()
        self._holds = self._is_canary = self._kubelet_answered = self._has_cordoned = False
        self._step = Step(self._node)
        self._work: Work | None = None

    def run(self) -> HostOutcome:
        if self._playbook == "verify":
            return self._attempt(self._hold, self._drill)
        if self._playbook == "cleanup":
            return self._attempt(self._hold, self._clean_up, self._release)
        return self._attempt(self._hold, self._change, self._reopen, self._await_workloads, self._soak)

    def begin(self) -> HostOutcome:
        """Drain the node for the user's own tasks, and keep holding it."""
        return self._attempt(self._hold, self._change)

    def end(self) -> HostOutcome:
        return self._attempt(self._resume, self._await_heartbeat, self._reopen, self._await_workloads, self._release)

    def take_back(self, before: HostOutcome) -> HostOutcome:
        """Return what the host's outcome becomes. Its first failure stays the one that is told."""
        try:
            self._hold(heeds_halts=False)
            self._undo(before["change"])
            self._edit(lambda record: record.pop("change", None))
            after = HostOutcome(state=before["state"] if "code" in before else "taken back", done=[])
            after["note"] = "It was taken back." if "code" in before else "the rollout was halted"
        except Exception as error:
            failure = failure_of(as_failure(error).as_result())
            after = {**failure, **before, "state": "failed", "note": f"It was not taken back: {failure['msg']}"}
            after.update({} if "code" in before else {"code": "not_taken_back", "msg": "The rollout was halted."})
        with suppress(EvictionError):
            self._reopen()
        with suppress(EvictionError):
            self._edit(lambda record: record.pop("work", None))
            self._release()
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

    def _hold(self, heeds_halts: bool = True) -> None:
        if self._records is None:
            return
        if self._turn["progress"] and heeds_halts:
            self._features.show(self._turn["progress"])
        held = node_record.read(nodes.get_node(self._features.task.api, self._node))
        if self._records.holds(held) and held["hold"]["playbook"] == "maintenance" != self._playbook:
            return  # This is one of the user's tasks, and role maintenance holds the node for it.
        repairs = self._playbook == "cleanup" or (self._job["drain"] or {}).get("state") == "uncordoned"
        self._features.keep_alive(self._turn["holder"])
        self._record = holding.hold(self._records, self._turn, heeds_halts and not repairs)
        self._holds, self._found = True, copy.deepcopy(self._record)

    def _resume(self) -> None:
        """The two halves of role maintenance need not be in one run."""
        self._record = self._found = node_record.read(nodes.get_node(self._features.task.api, self._node))
        self._holds = bool(self._records and self._records.holds(self._record))
        if not self._holds:
            self._hold(heeds_halts=False)
        self._work = self._record.get("work")

    def _change(self) -> None:
        """Decide anew what has to be done, as other turns have moved pods since the plan."""
        job = self._job
        check = checks.check_kubelet(self._features, job, job["kubelet"]) if job["kubelet"] is not None else {}
        self._prepare(check)
        self._note_change(check)
        self._drain()
        if job["kubelet"] is not None and check["changed"]:
            self._restart(job["kubelet"], checks.kubelet_part(job))
        if job["taints"] is not None and self._step.tainting:
            self._retry("node_taint", {**job["taints"], "nodes": [self._node]}, lambda result: result["code"] == "pdb")
            self._outcome["done"].append("taints")

    def _prepare(self, check: Options) -> None:
        """Refuse a turn whose pods have no room, and note which workloads it displaces."""
        if self._records is None:
            return
        api, job = self._features.task.api, self._job
        node, self._kubelet_answered = nodes.get_node(api, self._node), evidence.kubelet_answers(api, self._node)
        facts = checks.kubelet_facts(check) if check.get("changed") else None
        self._step, _drain = checks.step_of(self._features, job, node, facts)
        earlier = self._record.get("work")
        if not (self._step.removes_pods or (earlier and earlier["policy"] == job["policy"])):
            return
        work = Work(policy=job["policy"], kubelet_answered=self._kubelet_answered, workloads={}, pods=[])
        if earlier and earlier["policy"] == job["policy"] and (job["drain"] or {}).get("state") != "uncordoned":
            late = {name: earlier["workloads"][name] for name, pods in evidence.missing(api, earlier).items() if pods}
            work = {
                **earlier,
                "workloads": late,
                "kubelet_answered": earlier["kubelet_answered"] or work["kubelet_answered"],
            }
        if self._step.removes_pods:
            self._edit(lambda record: record["hold"].update({"removes_pods": True}))
            reduce, pods = Reducer(), nodes.pods_on(api, self._node)
            delays = [(pod, self._step.seconds_until_gone(reduce(pod), self._step.drains)) for pod in pods]
            limit = self._options["timeout"] / 2  # A longer toleration is not waited for.
            evidence.note_displaced(api, work, [pod for pod, delay in delays if delay is not None and delay <= limit])
            self._require_room(self._records, work)
        self._work = work
        self._edit(lambda record: record.update({"work": work}))

    def _require_room(self, records: Records, work: Work) -> None:
        """Count the nodes that others are emptying as closed, and do not go past one that has not come back."""
        api, closing = self._features.task.api, []
        others = {name: record for name, record in records.active().items() if name != self._node}
        for name, record in others.items():
            hold, left = record.get("hold"), record.get("work")
            if hold and hold["removes_pods"] and hold["in_flight"] and records.is_live(hold):
                closing.append(Step(name, drains=True))
            elif left and "rollout_halted" not in self._options["allow"]:
                late = [each for each, pods in evidence.missing(api, left).items() if not all(map(is_ready, pods))]
                shared = sorted(work["workloads"].keys() & late)
                is_same = self._playbook == "maintenance" and left["policy"] == work["policy"]
                if shared or (is_same and not evidence.is_up(api, name, left)):
                    what = f"{some(shared)} has not come back" if shared else "the node is still down"
                    message = f"An earlier run stopped on {name}, and {what}. Repair that"
                    raise EvictionError("rollout_halted", f"{message}, or set eviction_allow: [rollout_halted].")
        batches = [*([closing] if closing else []), [self._step]]
        for refusal in room.refusals(self._features.task, batches, {self._node: self._job}).values():
            raise refusal

    def _note_change(self, check: Options) -> None:
        """Write the way back before the change. One whose soak never passed stays part of it."""
        job, tainting = self._job, self._step.tainting
        earlier = node_record.unfinished(self._record) if self._playbook in ("configure", "revert") else None
        if not (check.get("changed") or tainting or earlier):
            return
        ours = set(map(format_taint, tainting.owned_before)) if tainting else set()
        change = Change(
            policy=job["policy"],
            on_top_of=sorted({earlier["policy"], *earlier["on_top_of"]} - {job["policy"]}) if earlier else [],
            before=check.get("owned_before"),
            after=check.get("owned_after"),
            on_trial=not lenient.is_blank((job["kubelet"] or {}).get("revert_after")),
            taints_added=list(map(format_taint, tainting.added)) if tainting else [],
            taints_removed=[each for each in map(format_taint, tainting.removed) if each in ours] if tainting else [],
            soak=0,
            known=[],
            passed=False,
        )
        present = soak.look(self._features.task.api, [self._node])[self._node] if self._records else []
        if earlier and earlier["after"] is not None:
            change.update(
                {"before": earlier["before"], "after": earlier["after"] if change["after"] is None else change["after"]}
            )
        if earlier:
            change["taints_added"] += earlier["taints_added"]
            change["taints_removed"] += earlier["taints_removed"]
            self._outcome["done"] += [] if check.get("changed") or tainting else ["an earlier run's change"]
        if earlier and "rollout_halted" not in self._options["allow"]:
            # What has come up since the earlier change counts, though another policy answers only for what lasts.
            change["known"] = list(earlier["known"])
            present = [each for each in present if earlier["policy"] != job["policy"] and each.kind not in STATES]
        change["known"] = sorted({*change["known"], *(each.key for each in present)})
        change["soak"] = seconds_needed(change["before"], change["after"])
        self._is_canary = self._turn["canary"] or not (self._records and self._records.has_passed(job["policy"]))
        self._outcome["change"] = change
        self._edit(lambda record: record.update({"change": change}))

    def _drain(self) -> None:
        options = self._job["drain"]
        if options is None or not (self._step.drains or self._playbook == "drain"):
            return
        api, owner = self._features.task.api, options.get("cordon_owner")
        if self._playbook == "maintenance" and cordons.claimant(nodes.get_node(api, self._node)) == CORDON_OWNER:
            # That rollout is dead, and the next must not open a node whose maintenance has failed.
            claim = {cordons.RECORD.annotation: cordons.RECORD.dump({"owner": owner})}
            api.patch(paths.nodes(self._node), {"metadata": {"annotations": claim}})
        result = self._features.call("pod_evict", {**options, "nodes": [self._node]}, self._job)
        self._has_cordoned = bool(result.get("cordoned"))
        if result.get("evicted") or (result["changed"] and owner != CORDON_OWNER):
            self._outcome["done"].append("uncordon" if result.get("uncordoned") else "drain")
        if evicted := [each["pod"] for each in result.get("evicted", ())]:
            self._features.show(f"Evicted from {self._node}: {some(evicted, 100)}")
        must(result)

    def _restart(self, options: Mapping[str, Any], part: str) -> None:
        try:
            self._retry("kubelet_eviction", options, lambda result: self._step.drains and "guards" in result)
        except EvictionError as error:
            self._outcome["done"] += [part] if error.details.get("rolled_back") is False else []
            raise
        self._outcome["done"].append(part)

    def _retry(self, module: str, options: Mapping[str, Any], may_pass: Callable[[Options], bool]) -> None:
        deadline = Deadline(SETTLE_SECONDS)
        while (result := self._features.call(module, options, self._job)).get("failed"):
            if deadline.expired or not may_pass(result):
                must(result)
            deadline.sleep(SETTLE_PAUSE)

    def _undo(self, change: Change) -> None:
        for state, listed in (("absent", change["taints_added"]), ("present", change["taints_removed"])):
            if listed:
                must(
                    self._features.call(
                        "node_taint", {"nodes": [self._node], "taints": listed, "state": state}, self._job
                    )
                )
        if change["after"] is None or self._job["kubelet"] is None:
            return
        options: Options = {
            **self._job["kubelet"],
            **dict.fromkeys(OPTIONS, ""),
            "revert_after": "",
            "state": "no_trial",
        }
        if not change["on_trial"]:
            if change["before"] is None:
                raise EvictionError("not_taken_back", "Its previous settings were those of a trial, which has ended.")
            owned = must(self._features.call("kubelet_eviction_info", self._job["locate"], self._job, check=True))[
                "owned"
            ]
            target = undone(change["before"], change["after"], {OPTION_OF[name]: owned[name] for name in owned})
            options |= {**target, "state": "present" if target else "absent", "exclusive": True}
        self._job = {**self._job, "taints": None}
        self._prepare(checks.check_kubelet(self._features, self._job, options))
        self._drain()
        try:
            self._restart(options, "kubelet")
        except EvictionError as error:  # Pods that the policy was still evicting do not undo the rollback.
            if error.code not in ("pods_lost", "pods_unverified"):
                raise

    def _await_heartbeat(self) -> None:
        work = self._work or Work(policy="", kubelet_answered=False, workloads={}, pods=[])
        evidence.await_heartbeat(self._features.task.api, self._node, work, self._options["timeout"])

    def _reopen(self) -> None:
        """Lift the cordon of this kind of run, be it from this turn or from one that was cancelled."""
        owner = (self._job["drain"] or {}).get("cordon_owner")
        if self._holds and owner and cordons.claimant(nodes.get_node(self._features.task.api, self._node)) == owner:
            options = {"nodes": [self._node], "state": "uncordoned", "cordon_owner": owner, "timeout": SETTLE_SECONDS}
            if must(self._features.call("pod_evict", options, self._job))["uncordoned"] and not self._step.drains:
                self._outcome["done"].append("uncordon")

    def _await_workloads(self) -> None:
        if self._work is None:
            return
        may_be_pending = "no_room" in self._options["allow"]
        evidence.await_workloads(self._features.task.api, self._work, self._options["timeout"], may_be_pending)
        self._edit(lambda record: record.pop("work", None))

    def _soak(self) -> None:
        """A canary is watched here, so that nothing else gets its policy meanwhile. The others are, by the batch."""
        change, api = self._outcome.get("change"), None if self._records is None else self._features.task.api
        if change is None or api is None:
            self._release()
            return
        if not self._is_canary:
            self._edit(lambda record: record["hold"].update({"in_flight": False}))
            return
        seconds, ignored = (
            change["soak"] if self._options["soak"] is None else self._options["soak"],
            self._options["soak_ignore"],
        )
        found = soak.watch(
            self._features,
            [self._node],
            seconds,
            lambda _node, it: it.key not in change["known"] and it.kind not in ignored,
        )
        for failure in found.values():
            raise failure
        if (
            self._kubelet_answered
            and "not_ready" not in ignored
            and not poll(lambda: evidence.kubelet_answers(api, self._node), Deadline(SETTLE_SECONDS), 1)
        ):
            raise soak.failure(["not_ready: its kubelet no longer answers"])
        self._edit(lambda record: record["change"].update({"passed": True}))
        self._release()

    def _drill(self) -> None:
        self._outcome.update(drilling.run_drills(self._features, self._job, self._node))
        self._record_halt()
        self._release()

    def _clean_up(self) -> None:
        drilling.clean_up(self._features, self._job, self._node, self._outcome["done"])

    def _fail(self, error: EvictionError) -> None:
        outcome, details = self._outcome, error.details
        outcome.update(failure_of({**error.as_result(), "changed": details.get("changed") or outcome["done"]}))
        if "halt" in details and details["halt"]["policy"]:
            outcome["casualty"] = details["halt"]["policy"]
        elif error.code in _CASUALTIES or ("rolled_back" in details and error.code != "pods_unverified"):
            outcome["casualty"] = self._job["policy"]
        if "halt" in details:
            outcome["is_halted"] = details["halt"]["launch"] == self._turn["launch"]
        else:
            self._record_halt()
        if not self._holds:
            return
        with suppress(EvictionError):  # The summary reads from the cluster whether the node is open.
            if self._playbook == "drain" and details.get("unscheduled") and self._has_cordoned:
                must(self._features.call("pod_evict", {"nodes": [self._node], "state": "uncordoned"}, self._job))
                outcome["note"] = "The node was uncordoned, so that they can return."
            elif self._playbook in ("configure", "revert"):
                self._reopen()
        is_changed = set(outcome["done"]) - {"drain", "uncordon"} or error.code == "connection_lost"
        if not is_changed and "change" in outcome:
            del outcome["change"]
            if earlier := node_record.unfinished(self._found):
                outcome["change"] = earlier

        def settle(record: NodeRecord) -> None:
            if not is_changed:
                record.pop("change", None)
                record.update({"change": self._found["change"]} if "change" in self._found else {})
            if self._work and not outcome["done"] and "work" not in self._found:
                del record["work"]
            record["hold"]["in_flight"] = False

        with suppress(EvictionError):
            self._edit(settle)
            if not ("casualty" in outcome and "change" in outcome):  # That one stays held until it is taken back.
                self._release()

    def _record_halt(self) -> None:
        if self._records:
            record_halt(self._records, self._turn, self._outcome)

    def _edit(self, change: Callable[[NodeRecord], object]) -> None:
        """Change the node's record, if this turn keeps one and still holds the node."""
        records = self._records
        if records is None or not self._holds:
            return

        def while_held(record: NodeRecord) -> None:
            if not records.holds(record):
                raise EvictionError("node_busy", f"This run was taken for dead, and another has taken {self._node}.")
            change(record)

        self._record = records.edit(self._node, while_held)

    def _release(self) -> None:
        def release(record: NodeRecord) -> None:
            del record["hold"]
            # A halt of no policy has done its work once a later run has had the node.
            record["halts"] = [
                it for it in node_record.halts(record) if it["policy"] or it["launch"] == self._turn["launch"]
            ]

        self._edit(release)
        self._holds = False


def record_halt(records: Records, turn: Turn, outcome: HostOutcome) -> None:
    """Remember a policy's casualty, and any failure that other slices or later batches could not otherwise see."""
    job = turn["job"]
    is_harmful = "casualty" in outcome and job["playbook"] in ("configure", "revert", "verify")
    if is_harmful or (is_shared(turn["launch"], turn["holder"], job["playbook"]) and halts(outcome, job)):
        halt = Halt(launch=turn["launch"], policy=job["policy"] * is_harmful, node=turn["node"], code=outcome["code"])
        records.halt(halt, [turn["node"], turn["spare"] * is_harmful])
