"""Rule 5: taking a node once no one else holds it and the cluster has room for another in flight, and giving it up."""

from __future__ import annotations

import copy
import random
import time
from collections.abc import Callable

from .._k8s.waiting import Deadline
from .._values.errors import EvictionError
from .model import node_record
from .model.node_record import Halt, Hold, NodeRecord
from .model.run import HostOutcome, Turn, halts, is_shared
from .records import Records


class Holding:
    """One turn's hold on its node. Without one, as in a run that has no cluster, it keeps no record."""

    def __init__(self, records: Records | None, turn: Turn) -> None:
        self.records, self._turn, self._node, self._job = records, turn, turn["node"], turn["job"]
        self.is_held = False
        #: The node's record as the turn found it.
        self.found = NodeRecord()

    def take(self, show: Callable[[str], None], heeds_halts: bool, resumes: bool = False) -> None:
        """A run writes its hold first and looks at the others afterwards, so of two that race, one sees the other."""
        records, options = self.records, self._job["options"]
        if records is None:
            return
        record = records.of(self._node)
        if (
            records.holds(record)
            and record["hold"]["playbook"] == "maintenance"
            and (resumes or self._job["playbook"] != "maintenance")
        ):
            # Either the role is at its end, or this is one of the user's tasks and the role holds the node for it.
            self.is_held, self.found = resumes, record
            return
        reason, deadline = None, Deadline(0)
        while obstacle := self._obstacle(records, heeds_halts) or self._claim(records, heeds_halts):
            if reason is None:
                show(f"Waiting for {self._node}: {obstacle}.")
            if obstacle != reason:  # The queue moves.
                reason, deadline = obstacle, Deadline(options["queue_timeout"] + (options["soak"] or 0))
            if deadline.expired:
                message = f"{self._node} was not free within {deadline.seconds:g} s: {reason}. Wait for that run, or"
                raise EvictionError("node_busy", f"{message} raise kubelet_queue_timeout.")
            deadline.sleep(random.uniform(1, 4))

    def edit(self, change: Callable[[NodeRecord], object]) -> None:
        def while_held(record: NodeRecord) -> None:
            if not (self.records and self.records.holds(record)):
                raise EvictionError("node_busy", f"This run was taken for dead, and another has taken {self._node}.")
            change(record)

        if self.records and self.is_held:
            self.records.edit(self._node, while_held)

    def release(self) -> None:
        def release(record: NodeRecord) -> None:
            del record["hold"]
            # A halt of no policy has done its work once a later run has had the node.
            launch = self._turn["launch"]
            record["halts"] = [each for each in node_record.halts(record) if each["policy"] or each["launch"] == launch]

        self.edit(release)
        self.is_held = False

    def record_halt(self, outcome: HostOutcome) -> None:
        """Remember a policy's casualty, and any failure that other slices or later batches could not otherwise see."""
        turn, job = self._turn, self._job
        is_harmful = "casualty" in outcome and job["playbook"] in ("configure", "revert", "verify")
        is_told = is_shared(turn["launch"], turn["holder"], job["playbook"]) and halts(outcome, job)
        if self.records and (is_harmful or is_told):
            policy, nodes = (job["policy"], [self._node, turn["spare"]]) if is_harmful else ("", [self._node])
            self.records.halt(Halt(launch=turn["launch"], policy=policy, node=self._node, code=outcome["code"]), nodes)

    def _own(self) -> Hold:
        turn, job = self._turn, self._job
        return Hold(
            holder=turn["holder"],
            launch=turn["launch"],
            playbook=job["playbook"],
            policy=job["policy"],
            zone=turn["zone"],
            control_plane=turn["control_plane"],
            batch=turn["batch"],
            in_flight=True,
            removes_pods=False,
            renewed=time.time(),
        )

    def _claim(self, records: Records, heeds_halts: bool) -> str | None:
        def take(record: NodeRecord) -> None:
            if "hold" not in record or records.holds(record) or not records.is_live(record["hold"]):
                record["hold"] = self._own()

        self.found = copy.deepcopy(records.edit(self._node, take))
        try:
            obstacle = self._obstacle(records, heeds_halts) if records.holds(self.found) else "another run has it"
            self.is_held = obstacle is None
            return obstacle
        finally:
            if not self.is_held:
                records.edit(self._node, records.release)

    def _obstacle(self, records: Records, heeds_halts: bool) -> str | None:
        """Why the turn has to wait. What no waiting can cure is raised."""
        node, job, own, active = self._node, self._job, self._own(), records.active()
        lifted = "rollout_halted" in job["options"]["allow"]
        holds = {name: it["hold"] for name, it in active.items() if "hold" in it and records.is_live(it["hold"])}
        holds = {name: each for name, each in holds.items() if name != node or each["holder"] != own["holder"]}
        if heeds_halts and (halt := node_record.halt_for(active, job["policy"], own["launch"], lifted)):
            raise halted(halt)
        for name, other in holds.items() if heeds_halts and job["playbook"] == "maintenance" else ():
            # The user's tasks have failed there, so the role never got to its end.
            if other["holder"] == own["holder"] and other["batch"] != own["batch"]:
                raise halted(Halt(launch=own["launch"], policy="", node=name, code="failed"))
        is_untried = (
            heeds_halts and job["playbook"] in ("configure", "revert") and not records.has_passed(job["policy"])
        )
        tried_on = [name for name, each in active.items() if is_untried and _is_canary_of(each, job["policy"])]
        if not lifted and node not in tried_on and (left := [name for name in tried_on if name not in holds]):
            message = f"An earlier run left this policy on {left[0]}, and its soak has not passed. Run with that host"
            raise EvictionError("rollout_halted", f"{message}, or set eviction_allow: [rollout_halted].")
        return node_record.obstacle(node, own, holds, job["options"]["limit"], is_untried)


def halted(halt: Halt) -> EvictionError:
    again = "Change the policy, or to try it again set eviction_allow: [rollout_halted]."
    message = (
        f"The run was halted on {halt['node']} ({halt['code']}). {again if halt['policy'] else 'See to that first.'}"
    )
    return EvictionError("rollout_halted", message, halt=halt)


def _is_canary_of(record: NodeRecord, policy: str) -> bool:
    change = node_record.unfinished(record)
    return change is not None and policy in (change["policy"], *change["on_top_of"])
