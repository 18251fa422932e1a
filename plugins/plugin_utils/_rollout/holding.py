"""Rule 5: taking a node, once no one else holds it and the cluster has room for another in flight."""

from __future__ import annotations

import random
import time

from .._k8s.waiting import Deadline
from .._values.errors import EvictionError
from .model import node_record
from .model.node_record import Halt, Hold, NodeRecord
from .model.run import Turn
from .records import Records


def hold(records: Records, turn: Turn, heeds_halts: bool) -> NodeRecord:
    """Return the node's record with our hold in it.

    Each run writes its hold first and looks at the others' afterwards, so of two that race, one sees the other.
    """
    node, job = turn["node"], turn["job"]
    own = Hold(
        holder=turn["holder"],
        launch=turn["launch"],
        playbook=job["playbook"],
        policy=job["policy"],
        zone=turn["zone"],
        control_plane=turn["control_plane"],
        batch=turn["batch"],
        in_flight=True,
        removes_pods=False,
        renewed=0,
    )

    def take(record: NodeRecord) -> None:
        if "hold" not in record or records.holds(record) or not records.is_live(record["hold"]):
            record["hold"] = {**own, "renewed": time.time()}

    reason, deadline = None, Deadline(0)
    while True:
        obstacle = _obstacle(records, turn, own, heeds_halts)
        if not obstacle:
            record, obstacle = records.edit(node, take), "another run has just taken it"
            try:
                if records.holds(record) and not (obstacle := _obstacle(records, turn, own, heeds_halts)):
                    return record
            finally:
                if obstacle:
                    records.edit(node, records.release)
        if obstacle != reason:  # The queue moves.
            reason, deadline = obstacle, Deadline(job["options"]["queue_timeout"] + (job["options"]["soak"] or 0))
        if deadline.expired:
            message = f"{node} was not free within {deadline.seconds:g} s: {reason}. Wait for that run, or raise"
            raise EvictionError("node_busy", f"{message} kubelet_queue_timeout.")
        deadline.sleep(random.uniform(1, 4))


def halted(halt: Halt) -> EvictionError:
    remedy = "Change the policy, or to try it again" if halt["policy"] else "Run it anew; if that is refused too,"
    message = f"The run was halted on {halt['node']} ({halt['code']}). {remedy} set eviction_allow: [rollout_halted]."
    return EvictionError("rollout_halted", message, halt=halt)


def _obstacle(records: Records, turn: Turn, own: Hold, heeds_halts: bool) -> str | None:
    """Why the turn has to wait. What no waiting can cure is raised."""
    node, job, active = turn["node"], turn["job"], records.active()
    lifted = "rollout_halted" in job["options"]["allow"]
    holds = {name: each["hold"] for name, each in active.items() if "hold" in each and records.is_live(each["hold"])}
    holds = {name: each for name, each in holds.items() if name != node or each["holder"] != own["holder"]}
    is_untried = heeds_halts and job["playbook"] in ("configure", "revert") and not records.has_passed(job["policy"])
    if heeds_halts and (halt := node_record.halt_for(active, job["policy"], turn["launch"], lifted)):
        raise halted(halt)
    for name, other in holds.items() if heeds_halts and job["playbook"] == "maintenance" else ():
        # The user's tasks have failed there, so the role never got to its end.
        if other["holder"] == own["holder"] and other["batch"] != own["batch"]:
            raise halted(Halt(launch=turn["launch"], policy="", node=name, code="failed"))
    untried = [name for name, each in active.items() if _is_trial_of(each, job["policy"])] if is_untried else []
    if not lifted and node not in untried and (left := [name for name in untried if name not in holds]):
        message = f"An earlier run left this policy on {left[0]}, and its soak there has not passed. Run with that host"
        raise EvictionError("rollout_halted", f"{message}, or set eviction_allow: [rollout_halted].")
    return node_record.obstacle(node, own, holds, job["options"]["limit"], is_untried)


def _is_trial_of(record: NodeRecord, policy: str) -> bool:
    change = node_record.unfinished(record)
    return change is not None and policy in (change["policy"], *change["on_top_of"])
