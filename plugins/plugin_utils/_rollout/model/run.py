"""What travels between the tasks of a run: what is asked of each host, the plan, and each host's outcome."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from ..._k8s.model.policy_record import PolicyRecord
from ..._values.claims import Author
from .node_record import Change

Options = dict[str, Any]
Result = Mapping[str, Any]
#: `pending` has work that is yet to be done.
State = Literal["failed", "refused", "unreachable", "not reached", "taken back", "changed", "pending", "unchanged"]

GUARDS = ("no_room", "rollout_halted")
UNREACHABLE = "host_unreachable"
#: Under this name a rollout records its cordons, so that a later one lifts what a cancelled one left.
CORDON_OWNER = "rollout"


class RolloutOptions(TypedDict):
    """How one host is rolled out. None leaves the soak to the policy, and the rollback to the kind of failure."""

    zone_label: str
    soak: float | None
    soak_ignore: list[str]
    drain: str
    rollback: bool | None
    allow: list[str]
    #: The states in which the host does not halt the others.
    skip: list[str]
    accept: list[str]
    #: The cluster's limit on nodes in flight, and how long to wait for one's turn.
    limit: int
    queue_timeout: float
    #: How long the node and the displaced workloads get to come back.
    timeout: float


class Drills(TypedDict):
    kinds: list[str]
    staging: str
    scope: str
    #: Equal for the hosts whose eviction settings are meant to be.
    policy: str
    #: Whether the node is drained first if it runs pods that a drain would move.
    drains: bool
    check: Options
    restart: Options


class Job(TypedDict):
    """All that is asked of one host. The parts are options of the modules, and None where nothing is asked."""

    playbook: str
    node: str
    #: Whether the host has to be asked which Node it is.
    find_node: bool
    #: Equal for the hosts on which the run does the same.
    policy: str
    by: Author
    #: The kubelet settings that the Node's record is to name afterwards. None leaves that record alone.
    settings: list[str] | None
    options: RolloutOptions
    locate: Options
    kubelet: Options | None
    taints: Options | None
    koordlet: Options | None
    drain: Options | None
    drills: Drills | None


class KubeletCheck(TypedDict):
    """A kubelet's change, as far as the plan needs it."""

    drain: bool
    control_plane: bool
    allocatable: dict[str, int]
    unready_workloads: list[str]


class KubeletDiff(TypedDict):
    before: list[str]
    after: list[str]
    restarted: bool


class HostOutcome(TypedDict, total=False):
    """What became of one host. It has a `code` if that fails the run.

    `done` names what the run has changed and left in force, and `todo` what it has yet to change. `casualty` is the
    policy that did harm, and `change` is what can be taken back.
    """

    state: State
    node: str
    code: str
    msg: str
    note: str
    done: list[str]
    todo: list[str]
    casualty: str
    #: It was stopped by what happened to another host of its launch.
    is_halted: bool
    #: Its variables could not be read into a job, but say that the others may go on.
    is_skipped: bool
    change: Change
    kubelet: KubeletCheck
    drills: list[Any]
    #: What the Node's record of its policy has yet to become.
    policy_record: PolicyRecord
    #: With --diff, each change of its kubelet, which is shown at the end with those that are like it.
    diffs: list[KubeletDiff]


Outcomes = dict[str, HostOutcome]


class Failure(TypedDict):
    code: str
    msg: str


class Run(TypedDict):
    """A run as it was asked for. `failure` is one that concerns no host in particular."""

    began: float
    playbook: str
    #: The ansible-playbook process, and what it shares with the other slices of an AWX job.
    holder: str
    launch: str
    batch_size: str
    #: All hosts make one batch, as the play gives no way to take them apart.
    together: bool
    hosts: list[str]
    #: The hosts that get a task of their own before the plan.
    visit: list[str]
    jobs: dict[str, Job]
    outcomes: Outcomes
    failure: Failure | None


class Batch(TypedDict):
    kind: Literal["unfinished", "canary", "workers", "control plane"]
    zone: str
    hosts: list[str]
    drains: list[str]


class Turn(TypedDict):
    """One host's part of the plan. `spare` is another Node, on which a halt outlives this one."""

    job: Job
    node: str
    holder: str
    launch: str
    zone: str
    control_plane: bool
    canary: bool
    batch: str
    progress: str
    spare: str
    has_cluster: bool


class Plan(TypedDict):
    """`earlier` holds the hosts that a cancelled or halted run of the same policy has changed."""

    batches: list[Batch]
    earlier: list[Batch]
    turns: dict[str, Turn]
    outcomes: Outcomes
    failure: Failure | None


def merged(plan: Plan, *later: Mapping[str, HostOutcome]) -> Outcomes:
    """Each host's one outcome. A step tells only what it has learned."""
    outcomes = {host: outcome.copy() for host, outcome in plan["outcomes"].items()}
    for news in later:
        for host, outcome in news.items():
            outcomes[host].update(outcome)
    return outcomes


def needs_node(job: Job) -> bool:
    """koordlet's settings are the whole cluster's."""
    return any(job[part] is not None for part in ("kubelet", "taints", "drain", "drills"))


def failure_of(result: Result) -> HostOutcome:
    """The outcome of a module, or of a whole task, that failed."""
    code = str(result.get("code") or (UNREACHABLE if result.get("unreachable") else "ansible_error"))
    began = result.get("changed") or "rolled_back" in result
    state: State = "unreachable" if code == UNREACHABLE else "failed" if began else "refused"
    return {"state": state, "code": code, "msg": " ".join(str(result.get("cause") or result.get("msg")).split())}


def outcome_in(result: Result) -> HostOutcome:
    """A task can be skipped, or fail before its action runs, as for a connection that is misconfigured."""
    if "outcome" not in result and not (result.get("failed") or result.get("unreachable")):
        return {"state": "refused", "code": "rollout_incomplete", "msg": "A condition has skipped one of its tasks."}
    outcome: HostOutcome = result["outcome"] if "outcome" in result else failure_of(result)
    return outcome


def outcomes_in(hosts: Iterable[str], results: Iterable[Result]) -> Outcomes:
    return {str(host): outcome_in(result) for host, result in zip(hosts, results)}


def halts(outcome: HostOutcome, job: Job | None) -> bool:
    """Whether the other hosts have to stop for this one."""
    is_skipped = outcome["state"] in job["options"]["skip"] if job else outcome.get("is_skipped")
    return "casualty" in outcome or ("code" in outcome and not is_skipped)


def is_halted(run: Run, outcomes: Outcomes) -> bool:
    return any(halts(outcome, run["jobs"].get(host)) for host, outcome in outcomes.items())


def is_shared(launch: str, holder: str, playbook: str) -> bool:
    """Whether only the cluster can tell the rest of a launch of a halt: other slices, or a play's later batches."""
    return launch != holder or playbook == "maintenance"
