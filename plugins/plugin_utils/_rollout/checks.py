"""What a job would do to its node, found without changing anything. The plan asks, and each turn asks again."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._node.kubelet_facts import LOCATION_OPTIONS
from .._action import as_failure
from .._k8s.api import Object
from .._k8s.model import taints
from .._k8s.model.taints import parse_taints
from .._kubelet.observation import identify
from .._taints.model import evicting
from .._values import lenient
from .._values.claims import UNCLAIMED, Writer
from .._values.duration import format_duration
from .._values.errors import EvictionError, Finding
from .drilling import drains_first, run_drills
from .features import Features, must
from .model.room import Step
from .model.run import HostOutcome, Job, KubeletCheck, Options, failure_of

FIND_SECONDS = 60


def check_host(features: Features, job: Job) -> HostOutcome:
    """The part of the check that needs the host itself."""
    outcome = HostOutcome(state="unchanged", node=job["node"])
    try:
        if job["kubelet"] is not None:
            result = check_kubelet(features, job, job["kubelet"])
            outcome["node"] = result["node_name"]
            if result["changed"]:
                outcome.update({"state": "pending", "todo": [kubelet_part(job)], "kubelet": kubelet_facts(result)})
            elif not features.task.check_mode:  # No later call will warn.
                for each in (each for each in result.get("findings", ()) if each["code"] == UNCLAIMED):
                    features.advise(job, Finding(**each))
        elif job["find_node"]:
            outcome["node"] = _find_node(features, job)
        if job["playbook"] == "verify" and features.task.check_mode:
            outcome.update(run_drills(features, job, outcome["node"]))
    except Exception as error:
        outcome.update(failure_of({**as_failure(error).as_result(), "changed": False}))
    return outcome


def check_kubelet(features: Features, job: Job, options: Mapping[str, object]) -> Options:
    """The module's check. Its further key `drain` says whether the node has to be drained for the change."""
    drain = job["options"]["drain"]
    if drain != "always":
        result = features.call("kubelet_eviction", options, job, check=True)
        if drain == "never" or "guards" not in result:
            return must(result)
    result = features.call("kubelet_eviction", {**options, "assume_drained": True}, job, check=True)
    if "guards" in result:
        result["cause"] += " This is with the node drained, so a drain would not help."
    return {**must(result), "drain": bool(result["restarted"])}


def kubelet_facts(result: Options) -> KubeletCheck:
    return {
        "drain": bool(result.get("drain")),
        "control_plane": result["control_plane"],
        "allocatable": result["allocatable"],
        "unready_workloads": result.get("unready_workloads", []),
    }


def kubelet_part(job: Job) -> str:
    """How the summary names the change."""
    trial = (job["kubelet"] or {}).get("revert_after")
    if lenient.is_blank(trial):
        return "kubelet"
    return f"kubelet, on trial for {format_duration(lenient.seconds(trial, 'kubelet_revert_after'))}"


def taint_plan(job: Job, node: Object) -> taints.Plan | None:
    if job["taints"] is None:
        return None
    state, listed = job["taints"].get("state", "present"), job["taints"].get("taints")
    wanted = None if listed is None else parse_taints(listed, "taints_list", removing=state == "absent")
    return taints.plan(
        node, wanted, state=state, exclusive=bool(job["taints"].get("exclusive")), writer=Writer(job["by"])
    )


def evicting_taints(job: Job, node: Object) -> taints.Plan | None:
    """The plan for the Node's taints, if it adds one that removes pods."""
    plan = taint_plan(job, node)
    return plan if plan and evicting(plan.added) else None


def step_of(features: Features, job: Job, node: Object, kubelet: KubeletCheck | None) -> tuple[Step, Options]:
    """What the turn does to the node's pods, and the dry run of its drain if it has one. A refused drain raises."""
    name, is_own_drain = node["metadata"]["name"], job["playbook"] == "drain"
    drain: Options = {}
    is_asked = job["playbook"] in ("drain", "maintenance") or (kubelet and kubelet["drain"])
    if job["drain"] is not None and (is_asked or drains_first(features, job, name)):
        drain = must(features.call("pod_evict", {**job["drain"], "nodes": [name]}, job, check=True))
    options = job["drain"] or {}
    step = Step(
        name,
        drains=bool(drain) and options.get("state") != "uncordoned",
        evicted={each["uid"] for each in drain.get("evicted", ())} if is_own_drain else None,
        cordons=options.get("only") != "misplaced",
        owner=options.get("cordon_owner"),
        when_needed=bool(kubelet) and job["options"]["drain"] == "when_needed",
        allocatable=kubelet["allocatable"] if kubelet else None,
        tainting=evicting_taints(job, node),
    )
    return step, drain


def _find_node(features: Features, job: Job) -> str:
    if not features.is_remote:  # The kubelet of the controller or of a delegate would answer for every host.
        problem = f"The cluster has no Node named {job['node']}, and the host's tasks run on another machine."
        raise EvictionError("node_not_found", f"{problem} Set eviction_node_name.")
    task = features.task
    task.params.update({name: job["locate"].get(name) for name in LOCATION_OPTIONS})
    return identify(task, features.step, features.host, FIND_SECONDS)
