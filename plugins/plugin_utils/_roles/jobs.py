"""From the hosts' variables to a run. Each host's options are read here once, and are its own."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ...module_utils._node.kubelet_facts import LOCATION_OPTIONS
from .._drills import variables as drill_variables
from .._drills.kinds.registry import KINDS
from .._drills.model.workload import AT_RISK
from .._drills.staging import may_stage
from .._k8s.model.taints import NO_EXECUTE, parse_taints
from .._k8s.selection import existing_nodes
from .._k8s.task import Task
from .._k8s.waiting import Deadline, within
from .._kubelet.model.wanted import Wanted
from .._policy import host as policy
from .._policy.names import role_defaults
from .._policy.variables import HostVariables
from .._report.hosts import accepted_by
from .._rollout import verify_scope
from .._rollout.checks import evicting_taints
from .._rollout.model import soak
from .._rollout.model.node_record import digest
from .._rollout.model.run import CORDON_OWNER, GUARDS, Drills, Job, RolloutOptions, Run, failure_of, needs_node
from .._values import lenient
from .._values.errors import EvictionError
from . import earlier_policy, heartbeat
from .patterns import is_slice

#: How long the API may take to say which Nodes exist.
LOOKUP_SECONDS = 15
#: A kubelet reports its Node's status at least every five minutes, and renews its Lease every ten seconds.
EVIDENCE_SECONDS, LEAST_EVIDENCE_SECONDS = 360, 30
_KOORDLET_RULE = (
    "koordlet's settings are for the whole cluster. For thresholds that differ, use koordlet_node_strategies."
)
#: The runs that apply a policy.
_APPLYING = ("configure", "kubelet", "taints", "koordlet")
#: The role whose variable may name a host's Node.
_NAMED_BY = {"configure": "taints", "revert": "taints", "maintenance": "drain", "cleanup": "verify"}


def new_run(playbook: str, host: HostVariables, names: Sequence[str]) -> Run:
    """A run that has no jobs yet. AWX gives the slices of a job one workflow."""
    holder = heartbeat.holder()
    launch = f"awx-{host.raw('awx_workflow_job_id')}" if is_slice(host.variables) else holder
    return Run(
        began=time.time(),
        playbook=playbook,
        holder=holder,
        launch=launch,
        batch_size="",
        together=False,
        hosts=list(names),
        visit=[],
        jobs={},
        outcomes={},
        failure=None,
    )


def add_jobs(run: Run, task: Task, hosts: Sequence[HostVariables]) -> None:
    """A host whose variables cannot be read is refused. `visit` gets those that have to be logged in to."""
    for host in hosts:
        try:
            run["jobs"][host.name] = job_of(host, run["playbook"])
        except EvictionError as error:
            run["outcomes"][host.name] = outcome = failure_of(error.as_result())
            with suppress(EvictionError):
                outcome["is_skipped"] = "refused" in _skipped(host, run["playbook"])
    parts = {name: job["koordlet"] or {} for name, job in run["jobs"].items()}
    if asking := {name: part for name, part in parts.items() if policy.asks_of_koordlet(part)}:
        agreed(asking, "koordlet", _KOORDLET_RULE)
    evicting = (
        _narrow(run, task, hosts[0].raw("groups")["all"])
        if any(job["by"] == "policy" for job in run["jobs"].values())
        else []
    )
    if run["playbook"] == "verify":
        _spare_known(run, task)
    for name, job in list(run["jobs"].items()):
        if not needs_node(job) and job["koordlet"] is None:
            del run["jobs"][name]
            run["outcomes"][name] = {"state": "unchanged", "note": "nothing is asked of it"}
    unnamed = {name: job for name, job in run["jobs"].items() if job["find_node"]}
    nodes: Mapping[str, object] = unnamed
    with suppress(EvictionError), within(Deadline(LOOKUP_SECONDS)):  # The plan says what is wrong with the cluster.
        nodes = existing_nodes(task.api, list(unnamed)) if unnamed else {}
    for name, job in unnamed.items():
        job["find_node"] = name not in nodes
    run["visit"] = [
        name for name, job in run["jobs"].items() if job["find_node"] or job["kubelet"] is not None or name in evicting
    ]


def _spare_known(run: Run, task: Task) -> None:
    """Most hosts then need no task. The plan chooses again once the others have said which Node they are."""
    names = {
        host: job["node"] for host, job in run["jobs"].items() if job["drills"] and job["drills"]["scope"] != "all"
    }
    found = existing_nodes(task.api, list(names.values())) if len(names) > 1 else {}
    nodes = {host: found[name] for host, name in names.items() if name in found}
    for host, outcome in verify_scope.spared(task.api, run["jobs"], nodes).items() if nodes else ():
        del run["jobs"][host]
        run["outcomes"][host] = outcome


def _narrow(run: Run, task: Task, inventory: Sequence[str]) -> set[str]:
    """Keep what earlier policies have left to do. Return the hosts on which that brings back a taint that evicts."""
    jobs, evicting = run["jobs"], set()
    earlier_policy.narrow_to_koordlet(task.api if task.cluster else None, jobs, inventory)
    for name, node in earlier_policy.narrow_to_nodes(task, jobs).items():
        with suppress(EvictionError):  # The plan refuses the host.
            evicting |= {name} if evicting_taints(jobs[name], node) else set()
    return evicting


def job_of(host: HostVariables, playbook: str) -> Job:
    """The roles taints and koordlet do their part of what playbook configure does."""
    reverting, is_whole = playbook == "revert", playbook in ("configure", "revert")
    kubelet = policy.wanted_kubelet(host, reverting) if is_whole or playbook == "kubelet" else None
    taints = policy.wanted_taints(host, reverting) if is_whole or playbook == "taints" else None
    node = policy.known_node(host, _NAMED_BY.get(playbook, playbook))
    access = policy.kubelet_access(host)
    job = Job(
        playbook="configure" if playbook in ("taints", "koordlet") else playbook,
        node=node or host.name,
        find_node=False,
        policy=playbook,
        by=policy.writer_of(host).by if playbook in _APPLYING else "task",
        settings=None,
        options=_options(host, playbook),
        locate={name: access[name] for name in LOCATION_OPTIONS if name in access},
        kubelet=kubelet,
        taints={**taints.options, "taints": taints.taints} if taints else None,
        koordlet=policy.wanted_koordlet(host, reverting) if is_whole or playbook == "koordlet" else None,
        drain=None,
        drills=None,
    )
    if playbook == "drain":
        job["drain"] = drain = policy.drain_options(host)
        if lenient.boolean(drain.get("degradation_allowed") or False, "drain_degradation_allowed"):
            job["options"]["allow"].append("no_room")
    elif playbook == "maintenance":
        if lenient.is_blank(owner := host.get("maintenance_owner")):
            raise lenient.invalid("maintenance_owner", owner, "is blank; the role would lift anyone's cordon")
        job["drain"] = {**policy.drain_options(host, policy.WHOLE_DRAIN), "cordon_owner": owner}
        job["policy"] = digest([playbook, owner])
    elif playbook in ("verify", "cleanup"):
        drills = _drills(host, job["options"]["drain"])
        job["drain"] = {**policy.drain_options(host, policy.WHOLE_DRAIN), "cordon_owner": CORDON_OWNER}
        job.update({"drills": drills, "policy": digest([playbook, drills["kinds"], drills["check"]])})
    elif playbook != "kubelet":
        job["drain"] = kubelet and {**policy.drain_options(host, policy.WHOLE_DRAIN), "cordon_owner": CORDON_OWNER}
        job["policy"] = _policy_key(job)
    if kubelet and (reverting or job["by"] == "policy"):
        job["settings"] = _lasting_settings(kubelet)
    job["find_node"] = not (node or policy.asks_of_kubelet(kubelet or {})) and needs_node(job)
    return job


def _drills(host: HostVariables, drain: str) -> Drills:
    kinds, check = drill_variables.kinds(host), drill_variables.check_options(host)
    is_needed = any(KINDS[kind].exclusive for kind in kinds) and AT_RISK not in check["allow"]
    wanted: object = host.name
    with suppress(EvictionError):  # A policy that cannot be read is like no other.
        taints = policy.wanted_taints(host)
        wanted = [asdict(Wanted.of_options(policy.kubelet_settings(host))), taints and taints.taints]
    return Drills(
        kinds=kinds,
        staging=drill_variables.staging(host),
        scope=drill_variables.scope(host),
        policy=digest([wanted]),
        drains=drain == "always" or (drain == "when_needed" and is_needed),
        check=check,
        restart=drill_variables.restart_options(host),
    )


def _lasting_settings(kubelet: Mapping[str, Any]) -> list[str] | None:
    """None where the run only begins or ends a trial."""
    if kubelet.get("state") == "no_trial" or not lenient.is_blank(kubelet.get("revert_after")):
        return None
    return [] if kubelet.get("state") == "absent" else Wanted.of_options(kubelet).labels


def needs_task(job: Job, check_mode: bool) -> bool:
    """Whether the host may get a turn, or in check mode has a drill's staging to check.

    Of taints, only one that evicts needs a turn. To take one of ours away may bring such a one back.
    """
    if check_mode:
        drills = job["drills"] if job["playbook"] == "verify" else None
        return drills is not None and any(may_stage(kind, drills["staging"]) for kind in drills["kinds"])
    taints = job["taints"]
    may_evict = taints is not None and (
        bool(_evicting(job)) or taints.get("state") == "absent" or taints.get("exclusive")
    )
    return bool(may_evict) or any(job[part] is not None for part in ("kubelet", "drain", "drills"))


def _evicting(job: Job) -> list[str]:
    taints = job["taints"] or {}
    removing = taints.get("state") == "absent"
    listed = parse_taints(taints.get("taints") or [], "taints_list", removing=removing)
    return sorted(str(taint) for taint in listed if taint.effect == NO_EXECUTE and not removing)


def _policy_key(job: Job) -> str:
    """Only what can cost a pod tells two policies apart, however it is written."""
    kubelet = job["kubelet"] or {}
    return digest([kubelet.get("state", "present"), asdict(Wanted.of_options(kubelet)), _evicting(job)])


def _skipped(host: HostVariables, playbook: str) -> list[str]:
    """What verify and cleanup find on one node says nothing of the next, unless it is a casualty."""
    skip = lenient.codes(host.get("eviction_skip"), "eviction_skip", ("unreachable", "refused"))
    return ["unreachable", "refused", "failed"] if playbook in ("verify", "cleanup") else skip


def _options(host: HostVariables, playbook: str) -> RolloutOptions:
    def given(name: str, default: object = None) -> tuple[Any, str]:
        value = None if name in host.foreign else host.get(name)
        return default if lenient.is_blank(value) else value, name

    seconds, rollback, drain = given("eviction_soak"), given("eviction_rollback"), given("eviction_drain", False)
    if seconds[0] is not None and lenient.seconds(*seconds) < 0:
        raise lenient.invalid("eviction_soak", seconds[0], "must not be negative")
    timeout = given("taints_timeout" if playbook == "taints" else "drain_timeout", EVIDENCE_SECONDS)
    limit = given("kubelet_max_concurrent_restarts", role_defaults("kubelet")["max_concurrent_restarts"])
    return RolloutOptions(
        zone_label=lenient.text(*given("eviction_zone_label", "")),
        soak=None if seconds[0] is None else lenient.seconds(*seconds),
        soak_ignore=lenient.codes(*given("eviction_soak_ignore", []), soak.KINDS),
        drain=lenient.choice(drain[0] or "never", drain[1], ("never", "when_needed", "always")),
        rollback=None if rollback[0] is None else lenient.boolean(*rollback),
        allow=lenient.codes(*given("eviction_allow", []), GUARDS),
        skip=_skipped(host, playbook),
        accept=accepted_by(host),
        limit=lenient.integer(*limit, 0, 1000),
        queue_timeout=lenient.seconds(*given("kubelet_queue_timeout", role_defaults("kubelet")["queue_timeout"])),
        timeout=max(LEAST_EVIDENCE_SECONDS, lenient.seconds(*timeout)),
    )


def agreed(requests: Mapping[str, Mapping[str, Any]], role: str, rule: str) -> dict[str, Any]:
    """What all hosts ask for. If they differ, the error names two of them, the variable and `rule`."""
    (first, wanted), *others = requests.items()
    for host, request in others:
        for option in sorted({*wanted, *request}) if wanted != request else ():
            values = [json.dumps(each.get(option, role_defaults(role).get(option, ""))) for each in (wanted, request)]
            if values[0] != values[1]:
                message = f"{role}_{option} is {values[0]} for {first}, but {values[1]} for {host}. {rule}"
                raise EvictionError("hosts_disagree", message)
    return dict(wanted)
