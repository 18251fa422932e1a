"""Before a turn removes pods: see that they have room, and note which workloads have to come back."""

from __future__ import annotations

from .._k8s import nodes
from .._k8s.model.pod_summary import Reducer
from .._k8s.model.pods import is_ready
from .._k8s.task import Task
from .._values.errors import EvictionError
from .._values.listing import some
from . import evidence, room
from .model.node_record import Work
from .model.room import Step
from .model.run import Job
from .records import Records


def work_of(task: Task, job: Job, step: Step, earlier: Work | None, kubelet_answers: bool) -> Work | None:
    """The evidence that the turn will owe, with what an `earlier` run of the same kind still does."""
    earlier = earlier if earlier and earlier["policy"] == job["policy"] else None
    if not (step.removes_pods or earlier):
        return None
    work = Work(policy=job["policy"], kubelet_answered=kubelet_answers, workloads={}, pods=[])
    if earlier and (job["drain"] or {}).get("state") != "uncordoned":
        late = {name: earlier["workloads"][name] for name, pods in evidence.missing(task.api, earlier).items() if pods}
        work = {**earlier, "workloads": late, "kubelet_answered": earlier["kubelet_answered"] or kubelet_answers}
    reduce, longest = Reducer(), job["options"]["timeout"] / 2  # A longer toleration is not waited for.
    delays = [(pod, step.seconds_until_gone(reduce(pod), step.drains)) for pod in nodes.pods_on(task.api, step.node)]
    evidence.note_displaced(task.api, work, [pod for pod, delay in delays if delay is not None and delay <= longest])
    return work


def require_room(task: Task, records: Records, job: Job, step: Step, work: Work) -> None:
    """Count the nodes that others are emptying as closed, and do not go past one that has not come back."""
    closing = []
    for name, record in records.active().items():
        hold, left = record.get("hold"), record.get("work")
        if name == step.node:
            continue
        if hold and hold["removes_pods"] and hold["in_flight"] and records.is_live(hold):
            closing.append(Step(name, drains=True))
        elif left and "rollout_halted" not in job["options"]["allow"]:
            late = [each for each, pods in evidence.missing(task.api, left).items() if not all(map(is_ready, pods))]
            shared = sorted(work["workloads"].keys() & late)
            is_same = job["playbook"] == "maintenance" and left["policy"] == work["policy"]
            if shared or (is_same and not evidence.is_up(task.api, name, left["kubelet_answered"])):
                what = f"{some(shared)} has not come back" if shared else "the node is still down"
                message = f"An earlier run stopped on {name}, and {what}. Repair that"
                raise EvictionError("rollout_halted", f"{message}, or set eviction_allow: [rollout_halted].")
    for refusal in room.refusals(task, [closing, [step]], {step.node: job}).values():
        raise refusal
